package session

import (
	"context"
	"errors"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/run"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/queue"
)

// Via says how a prompt was sent.
type Via int

// The ways to send a prompt.
const (
	// Message runs now if the session is idle, even if it is parked.
	Message Via = iota
	// Steer goes before the first follow-up.
	Steer
	// FollowUp goes last.
	FollowUp
)

// Send adds a prompt to the queue, and returns its row once that is stored. The
// caller has put any attachments into its text and images.
func (s *Session) Send(ctx context.Context, via Via, requestID string, p client.Prompt) (rowID string, err error) {
	if err := s.accepts(ctx, requestID); err != nil {
		return "", err
	}
	row := queue.Submission{Lane: queue.Steer, Text: p.Message, Images: p.Images}
	if via == FollowUp || via == Message && p.StreamingBehavior == string(queue.FollowUp) {
		row.Lane = queue.FollowUp
	}
	if strings.TrimSpace(row.Text) == "" && len(row.Images) == 0 {
		return "", invalid("message", "the message is empty")
	}
	if err := queue.CheckLines(queue.Row{Text: row.Text, Images: row.Images}); err != nil {
		return "", err
	}
	if err := s.readyTree(ctx); err != nil {
		return "", err
	}
	ids, _, err := s.queue.Submit(ctx, requestID, s.placed(via, row))
	if err != nil {
		return "", err
	}
	if via == Message {
		s.loop.Sent() // before the reply, or the next row sent could arrive first and keep the pause
	}
	s.approver.ResetSilence()
	return ids[0], nil
}

// placed says where a prompt goes at this moment.
func (s *Session) placed(via Via, row queue.Submission) queue.Submission {
	switch v := s.loop.View(); {
	case via == Message && !v.Busy && (!s.tree.setupWaits.Load() || v.Queue.Paused):
		row.Place, row.Express = queue.First, true
	case row.Lane == queue.Steer:
		// A plan that was staged beside a run waits for a person, but the run does not.
		staged := v.Queue.Paused && v.Queue.Pause.Code == run.PauseStaged.Code && !v.Queue.ErrorHold
		row.Place, row.Express = queue.BeforeFollowUps, v.Talking || staged && v.Working
	}
	return row
}

// Do serves a request of the queue's wire.
func (s *Session) Do(ctx context.Context, r queue.Request, withSnapshot bool) (queue.Reply, error) {
	if err := s.accepts(ctx, r.RequestID); err != nil && r.Operation.Type != queue.OpSnapshot {
		return queue.Reply{}, err
	}
	goesOn := r.Operation.Type == queue.OpResume || r.Operation.Type == queue.OpSkip
	if goesOn {
		if err := s.readyTree(ctx); err != nil {
			return queue.Reply{}, err
		}
		if waits, err := s.planWaits(ctx, r.RequestID); err != nil {
			return queue.Reply{}, err
		} else if waits {
			reply := queue.Reply{Version: queue.Version, RequestID: r.RequestID, Code: queue.Conflict, Error: answerThePlan}
			if withSnapshot {
				reply.Snapshot = new(s.Queue())
			}
			return reply, nil
		}
	}
	do := s.queue.DoBrief
	if withSnapshot {
		do = s.queue.Do
	}
	reply := do(ctx, r)
	if reply.OK && goesOn {
		s.approver.ResetSilence()
	}
	return reply, nil
}

// Served reports whether the queue has served a request.
func (s *Session) Served(ctx context.Context, requestID string) (bool, error) {
	return s.queue.Served(ctx, requestID)
}

// Queue returns the whole queue.
func (s *Session) Queue() queue.Snapshot { return s.queue.Snapshot() }

// Row returns one row of the queue.
func (s *Session) Row(id string) (queue.Row, bool) { return s.queue.Row(id) }

// Stage adds rows at the end, all or none. If paused, none of them starts.
func (s *Session) Stage(ctx context.Context, requestID string, rows []queue.Submission, paused bool) (ids []string, err error) {
	if err := s.accepts(ctx, requestID); err != nil {
		return nil, err
	}
	if err := s.readyTree(ctx); err != nil {
		return nil, err
	}
	if paused {
		ids, _, err = s.queue.SubmitPaused(ctx, requestID, run.PauseStaged, rows...)
	} else {
		ids, _, err = s.queue.Submit(ctx, requestID, rows...)
	}
	return ids, err
}

// Requeue adds rows of the history to the queue again, under new ids: last, or where the list's order has them.
func (s *Session) Requeue(ctx context.Context, requestID string, list client.RowList) ([]string, error) {
	rows, copies := make([]queue.Row, len(list.RowIDs)), make([]queue.Submission, len(list.RowIDs))
	for i, id := range list.RowIDs {
		past, err := s.manager.Store.PastRow(ctx, s.id, id)
		if errors.Is(err, store.ErrNotFound) {
			return nil, invalid("rowIds", "the history has no row %q", id)
		} else if err != nil {
			return nil, storageError(err)
		}
		rows[i], copies[i] = past, past.Copy()
	}
	if len(list.Order) == 0 {
		return s.Stage(ctx, requestID, copies, false)
	}
	if err := s.accepts(ctx, requestID); err != nil {
		return nil, err
	}
	if err := s.readyTree(ctx); err != nil {
		return nil, err
	}
	return s.queue.PutBack(ctx, requestID, rows, list.Order)
}

// Clear takes back every row that is not in flight.
func (s *Session) Clear(ctx context.Context, requestID string) (client.Retrieved, error) {
	if err := s.accepts(ctx, requestID); err != nil {
		return client.Retrieved{}, err
	}
	rows, err := s.queue.Retrieve(ctx, requestID)
	taken := client.Retrieved{Steering: []string{}, FollowUp: []string{}}
	for _, row := range rows {
		if row.Lane == queue.Steer {
			taken.Steering = append(taken.Steering, row.Text)
		} else {
			taken.FollowUp = append(taken.FollowUp, row.Text)
		}
		taken.Images, taken.RowIDs = append(taken.Images, row.Images...), append(taken.RowIDs, row.ID)
		taken.Rows = append(taken.Rows, client.RetrievedRow{Lane: row.Lane, Images: len(row.Images)})
	}
	return taken, err
}
