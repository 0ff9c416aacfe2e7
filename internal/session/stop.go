package session

import (
	"context"

	"github.com/pier/pier/internal/sandbox/confine"
	"github.com/pier/pier/internal/session/record"
	"github.com/pier/pier/queue"
)

// Abort parks the queue and stops whatever runs. It returns once that is stored.
func (s *Session) Abort(ctx context.Context) error {
	if err := s.writable(); err != nil {
		return err
	}
	s.loop.Stop()
	return s.flush(ctx)
}

// restIfIdle begins to close a session that needs no owner, and reports whether it did.
func (s *Session) restIfIdle() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.describe()
	idle := !record.IsActive(r.Status) && s.bound == nil && !s.loop.View().Unsaved && !r.Queue.Editing
	s.closing = s.closing || idle && s.queue.Stored() // what a failed write left exists only here
	return s.closing
}

// close parks what is under way, stores everything and gives the session up.
func (s *Session) close(ctx context.Context) error {
	s.update(func() { s.closing = true })
	before := s.queue.Brief().PauseCause
	s.board.ExpireAll()
	_ = s.loop.Close(ctx)                            // if ctx has ended, so does pi
	owed := s.manager.Passive && s.lease.Inherited() // it stays an orphan, for a node that may resume it
	interrupted := (before != queue.CauseRestore || owed) && s.queue.Brief().PauseCause == queue.CauseRestore
	s.discard(false)
	s.review.Wait()
	err := s.flush(ctx)
	s.shutDown(ctx)
	if err == nil && !interrupted && s.pendingReversal() == nil {
		s.lease.Release()
	} else {
		s.lease.Abandon()
	}
	return err
}

// abandon ends a session that this node no longer owns. It stores nothing.
func (s *Session) abandon() {
	s.update(func() { s.closing = true })
	s.end()
	s.discard(true)
	s.endCommands()
	s.shutDown(s.life)
	s.lease.Abandon()
}

func (s *Session) shutDown(ctx context.Context) {
	s.end()
	s.manager.terminals.End(s.id)
	_ = s.loop.Shut(ctx) // whatever could be stored has been
	s.review.Close()
	confine.Shell{Keeper: s.manager.Keeper, Session: s.id}.Forget()
	s.journal.committing.Lock()
	s.journal.closed = true
	s.journal.committing.Unlock()
	s.stream.Close()
}
