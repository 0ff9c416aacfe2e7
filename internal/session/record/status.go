package record

import (
	"cmp"
	"slices"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/run"
	"github.com/pier/pier/queue"
)

// Derive fills in the fields that follow from the session's loop. inLine is set while it waits for a worker.
func (r *Record) Derive(v run.View, inLine *client.Wait) {
	q, busy, wait := v.Queue, v.Busy || r.Reversal != nil || r.Writing != "" || r.Hopeless(v), cmp.Or(inLine, v.Wait)
	r.Saved, r.Queue, r.Stats.Cost, r.Stats.Tokens = v.Saved, q, v.Used.Cost, v.Used.Tokens
	r.BudgetUsed = spentOf(r.Budget, v)
	r.Busy, r.Queued, r.PauseReason, r.Pause, r.Wait = busy, q.Rows, q.PauseReason, q.Pause, nil
	needsResume := q.Rows > 0 || r.Unfinished || slices.Contains([]queue.Cause{queue.CauseError, queue.CauseUnattended, queue.CauseStorage, queue.CauseConflict}, q.PauseCause)
	switch {
	case r.Archived && !busy:
		r.Status = client.StatusArchived
	case r.Dialogs > 0:
		r.Wait = &client.Wait{For: client.ForPerson, Reason: "A question waits for your answer."}
	case wait != nil:
		r.Wait = wait
	case busy:
		r.Status = client.StatusRunning
	case q.Paused && needsResume:
		r.Status = client.StatusParked
	case q.Rows > 0:
		r.Wait = &client.Wait{For: client.ForPerson, Reason: "The next row is held or being edited."}
	case r.Ran:
		r.Status = client.StatusDone
	default:
		r.Status = client.StatusIdle
	}
	if r.Wait != nil {
		r.Status = client.StatusWaiting
	}
}

// spentOf leaves out what has no limit, and parts of a second, as each change costs a frame.
func spentOf(limit client.Budget, v run.View) (spent client.Budget) {
	if limit.Cost > 0 {
		spent.Cost = v.Spent.Cost
	}
	if limit.TimeMs > 0 {
		spent.TimeMs = v.TimeSpent.Truncate(time.Second).Milliseconds()
	}
	return spent
}

// IsActive reports whether a session of that status needs an owner.
func IsActive(status client.Status) bool {
	return status == client.StatusRunning || status == client.StatusWaiting
}
