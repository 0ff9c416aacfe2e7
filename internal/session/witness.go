package session

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/notify"
	"github.com/pier/pier/internal/report"
	"github.com/pier/pier/internal/run"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/util/clip"
	"github.com/pier/pier/queue"
)

// extensionsRun is the id of a run that no row led to.
const extensionsRun = "extension"

// witness is the session as a run.Witness.
type witness struct{ *Session }

func (w witness) Changed() { w.changed() }

func (w witness) JobBegan(head queue.Row) {
	q := w.queue.Brief()
	w.worked.Store(true)
	w.update(func() {
		w.record.Going.Unwatched = w.record.Going.On && (!q.Paused || q.ErrorHold)
		w.record.TitleFrom(head)
		w.record.UpdatedAt = time.Now()
	})
	w.nameBranch()
	w.stream.RefreshState()
}

func (w witness) runOf(row queue.Row) client.Run {
	begun, inRun := client.Run{RowID: row.ID, Text: clip.Bytes(withoutRestoreNote(row.Text), runText)}, w.review.RowID() != ""
	w.update(func() { begun.Task = w.record.Enter(row, inRun) })
	return begun
}

func (w witness) RowBegan(row queue.Row) {
	w.review.Begin(w.runOf(row))
	extended := false
	w.update(func() {
		w.record.TitleFrom(row)
		extended = w.record.Extended
	})
	w.nameBranch()
	if extended && strings.HasPrefix(row.Text, "/") { // an extension's command writes without a tool
		w.stream.Refresh() // readers learn of the row before what it shows
		w.review.Writing()
		_ = w.save(w.life, store.Write{}) // tried again in the background
	}
}

// RowResumed charges a run to the row that led to it. One that an extension starts before any row has a record of its own.
func (w witness) RowResumed(rowID string) {
	resumed := client.Run{RowID: cmp.Or(rowID, extensionsRun), Text: "(started by an extension)"}
	w.review.Wait()
	if w.flush(w.life) != nil {
		return
	}
	if stored, err := w.manager.Store.Run(w.life, w.id, resumed.RowID); err == nil {
		resumed = stored
	} else if rowID != "" { // pier was killed as the row entered
		row, unread := w.wholeRow(w.life, rowID)
		if !errors.Is(err, store.ErrNotFound) || unread != nil {
			return
		}
		resumed = w.runOf(row)
	}
	w.review.Begin(resumed)
}

func (w witness) RowEnded(result run.Result) {
	w.review.End(result.Outcome, result.Detail)
	w.update(func() { w.record.UpdatedAt = time.Now() })
}

func (w witness) CommandBegan(row queue.Row) func(run.Result) {
	begun := w.runOf(row)
	if tried, err := w.manager.Store.Run(w.life, w.id, row.ID); err == nil && tried.Checkpoints != nil && tried.Checkpoints.After != "" {
		begun.Checkpoints, begun.Files, begun.Omitted = tried.Checkpoints, tried.Files, tried.Omitted // what an earlier try wrote is still this row's
	}
	w.review.BeginCommand(begun)
	return func(result run.Result) {
		w.review.EndCommand(result.Outcome, result.Detail)
		w.update(func() { w.record.Awaits, w.record.UpdatedAt = nil, time.Now() })
	}
}

func (w witness) Spent(cost float64) { w.review.Spent(cost) }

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
		s.announce(notify.Done, info, "Everything in the queue has run.")
	case info.Status == client.StatusParked:
		s.announce(notify.Parked, info, report.WhyParked(info))
	}
}

func (s *Session) notify(kind notify.Kind, body string) {
	if s.manager.Notify != nil {
		s.manager.Notify(notify.Event{Kind: kind, SessionID: s.id, Title: s.info().Title, Body: body})
	}
}
