package session

import (
	"cmp"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/notify"
	"github.com/pier/pier/internal/run"
	"github.com/pier/pier/internal/util/clip"
	"github.com/pier/pier/internal/workspace/review"
	"github.com/pier/pier/queue"
)

// witness is the session as a run.Witness.
type witness struct{ *Session }

func (w witness) Changed() { w.changed() }

func (w witness) JobBegan(head queue.Row) {
	w.update(func() {
		w.record.TitleFrom(head)
		w.record.UpdatedAt = time.Now()
	})
	w.stream.RefreshState()
}

func (w witness) RowBegan(row queue.Row) {
	w.review.Begin(client.Run{RowID: row.ID, Text: clip.Bytes(row.Text, runText)})
	w.update(func() { w.record.TitleFrom(row) })
}

// RowResumed charges a run to the row that led to it. One that an extension starts before any row has a record of its own.
func (w witness) RowResumed(rowID string) {
	resumed := client.Run{RowID: cmp.Or(rowID, "extension"), Text: "(started by an extension)"}
	if w.review.Wait(); w.flush(w.life) != nil {
		return
	}
	if stored, err := w.manager.Store.Run(w.life, w.id, resumed.RowID); err == nil {
		resumed = stored
	} else if rowID != "" {
		return
	}
	w.review.Begin(resumed)
}

func (w witness) RowEnded(result run.Result) {
	w.review.End(result.Outcome, result.Detail)
	w.update(func() { w.record.UpdatedAt = time.Now() })
}

func (w witness) CommandBegan(row queue.Row) func(run.Result) {
	command := &client.Run{RowID: row.ID, Text: clip.Bytes(row.Text, runText), Outcome: review.Running, StartedAt: time.Now()}
	w.saveRun(*command)
	w.update(func() { w.command = command })
	return func(result run.Result) {
		w.update(func() { w.command, w.record.Awaits, w.record.UpdatedAt = nil, nil, time.Now() })
		command.Outcome, command.Detail, command.DurationMs = result.Outcome, result.Detail, time.Since(command.StartedAt).Milliseconds()
		w.saveRun(*command)
	}
}

func (w witness) Spent(cost float64) {
	if !w.review.Spent(cost) {
		w.update(func() {
			if w.command != nil {
				w.command.Cost += cost
			}
		})
	}
}

// Failed shows a fault of pi's process until a pi has started again.
func (w witness) Failed(f run.Failure) {
	if b := w.binding(); b != nil {
		b.worker.Doubt()
	}
	if f.Code == "" {
		w.stream.Publish(client.Chunk{Type: "error", ErrorText: f.Message})
		return
	}
	w.log.Warn("a run failed for a fault of pi's process", "code", f.Code)
	w.update(func() { w.record.Error = f.Message })
	w.stream.Error(f.Code, f.Message)
}

func (w witness) Rested() {
	w.changed()
	w.stream.Refresh()
	w.announceRest()
}

// announceRest tells absent people that the session is done, or has parked
// without their asking.
func (s *Session) announceRest() {
	info, cause := s.Info(), s.queue.Brief().PauseCause
	switch {
	case cause == queue.CauseUser || cause == queue.CauseStop:
	case info.Status == client.StatusDone:
		s.notify(notify.Done, "Everything in the queue has run.")
	case info.Status == client.StatusParked:
		s.notify(notify.Parked, info.PauseReason)
	}
}

func (s *Session) notify(kind notify.Kind, body string) {
	if s.manager.Notify != nil {
		s.manager.Notify(notify.Event{Kind: kind, SessionID: s.id, Title: s.Info().Title, Body: body})
	}
}
