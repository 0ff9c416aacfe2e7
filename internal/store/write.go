package store

import (
	"context"
	"slices"

	"github.com/pier/pier/client"
	"github.com/pier/pier/queue"
)

// Write is one atomic change to a session. Every part is optional.
type Write struct {
	SessionID string
	// Fence is that of the writer's lease. SQLite has no leases, and ignores it.
	Fence int64

	Session *Session
	Queue   *queue.Delta
	// Runs replace those with the same RowID.
	Runs  []client.Run
	Trace []Verdict
	// Dialogs replaces the open ones.
	Dialogs *[]client.Dialog
	// Dismiss names the verdicts that leave the inbox.
	Dismiss []string
	Mirror  []Chunk
}

// Commit applies the write and syncs it. It returns ErrFenced, and changes
// nothing, if the lease has ended or the queue is not at a revision that the
// delta can follow.
func (s *Store) Commit(ctx context.Context, write Write) error {
	var w script
	id := write.SessionID
	if s.Shared() {
		w.checkFence(id, write.Fence)
	}
	if write.Session != nil {
		w.updateSession(id, write.Session)
	}
	if write.Queue != nil {
		w.applyDelta(id, write.Queue)
	}
	for _, run := range write.Runs {
		w.putRun(id, run)
	}
	for _, verdict := range write.Trace {
		w.addVerdict(id, verdict)
	}
	for _, traceID := range write.Dismiss {
		w.dismiss(id, traceID)
	}
	if write.Dialogs != nil {
		w.replaceDialogs(id, *write.Dialogs)
	}
	for _, chunk := range write.Mirror {
		w.mirror(chunk)
	}
	if write.Session != nil || write.changesInbox() {
		s.announce(&w, id)
	}
	return s.committer.run(ctx, &w)
}

func (w Write) changesInbox() bool {
	return w.Dialogs != nil || len(w.Dismiss) > 0 || slices.ContainsFunc(w.Trace, func(v Verdict) bool { return v.Inbox })
}

// Loaded is what an owner needs to carry a session on.
type Loaded struct {
	Session
	// Queue is nil if no delta was ever written.
	Queue   *queue.Saved
	Dialogs []client.Dialog
}

// Load reads a session whole. The parts agree because the caller is its owner,
// and nobody else can write.
func (s *Store) Load(ctx context.Context, id string) (loaded Loaded, err error) {
	if loaded.Session, err = s.Session(ctx, id); err != nil {
		return Loaded{}, err
	}
	if loaded.Queue, err = s.queue(ctx, id); err != nil {
		return Loaded{}, err
	}
	loaded.Dialogs, err = s.Dialogs(ctx, id)
	return loaded, err
}
