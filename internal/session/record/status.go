package record

import (
	"slices"

	"github.com/pier/pier/client"
	"github.com/pier/pier/queue"
)

// Derive fills in the fields that follow from the queue and the work under way.
func (r *Record) Derive(busy bool, wait *client.Wait, retry Outage) {
	q := r.Queue
	r.Busy, r.Queued, r.PauseReason, r.Wait = busy, q.Rows, q.PauseReason, nil
	needsResume := q.Rows > 0 || r.Unfinished || slices.Contains([]queue.Cause{queue.CauseError, queue.CauseUnattended, queue.CauseStorage}, q.PauseCause)
	switch {
	case r.Archived && !busy:
		r.Status = client.StatusArchived
	case r.Dialogs > 0:
		r.Wait = &client.Wait{For: client.ForPerson, Reason: "A question waits for your answer."}
	case wait != nil:
		r.Wait = wait
	case busy:
		r.Status = client.StatusRunning
	case retry.Pending(q):
		r.Wait = &client.Wait{For: client.ForRetry, Reason: "The provider is failing, and pier will try again.", Until: retry.Next}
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

// IsActive reports whether a session of that status needs an owner.
func IsActive(status client.Status) bool {
	return status == client.StatusRunning || status == client.StatusWaiting
}
