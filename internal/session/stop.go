package session

import (
	"context"
	"errors"
	"time"

	"github.com/pier/pier/internal/driver"
	"github.com/pier/pier/internal/session/record"
	"github.com/pier/pier/queue"
)

// Abort parks the queue and stops whatever runs. It returns once that is stored.
func (s *Session) Abort(ctx context.Context) error {
	if err := s.writable(); err != nil {
		return err
	}
	return s.stop(ctx)
}

func (s *Session) stop(ctx context.Context) error {
	s.update(func() {
		s.queue.Park(queue.CauseStop, "You stopped the run. Resume to go on with the next row.")
		s.record.Unfinished, s.outage, s.talking, s.silences = false, record.Outage{}, false, 0
	})
	s.interrupt()
	s.review.Wait()
	err := s.flush(ctx)
	s.update(func() { s.wrappingUp = false })
	return err
}

// interrupt ends the work under way, by force if pi does not stop in time. The
// caller has seen to it that no other starts.
func (s *Session) interrupt() {
	defer s.board.Suspend()()
	s.mu.Lock()
	w, b := s.work, s.bound
	s.mu.Unlock()
	s.queue.Interrupt()
	if w != nil {
		w.cancel()
	}
	patience, cancel := context.WithTimeoutCause(context.Background(), s.patience(), driver.ErrStuck)
	defer cancel()
	if b != nil && errors.Is(b.driver.Stop(patience), driver.ErrStuck) {
		s.log.Warn("pi did not stop in time, and was ended")
		s.discard(b)
	}
	if w == nil {
		return
	}
	select {
	case <-w.done:
	case <-time.After(s.patience()):
		if b := s.binding(); b != nil {
			s.discard(b)
		}
		<-w.done
	}
}

// restIfIdle begins to close a session that needs no owner, and reports whether it did.
func (s *Session) restIfIdle() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.describe()
	idle := !record.IsActive(r.Status) && s.bound == nil && !s.wrappingUp && !r.Queue.Editing
	s.closing = s.closing || idle && s.queueStored()
	return s.closing
}

// queueStored reports whether the store has the whole queue. What a failed write
// left exists only here, so another write is begun, for the next call to find done.
func (s *Session) queueStored() bool {
	atOnce, cancel := context.WithCancel(s.life)
	cancel()
	return s.queue.Flush(atOnce) == nil
}

// close parks what is under way, stores everything and gives the session up.
func (s *Session) close(ctx context.Context) error {
	var interrupted bool
	s.update(func() {
		r := s.describe()
		s.closing, s.outage = true, record.Outage{}
		if interrupted = record.IsActive(r.Status) && !r.Queue.Paused; interrupted {
			s.queue.Park(queue.CauseRestore, "pier was stopped with work left. Resume to go on.")
		}
	})
	s.board.ExpireAll()
	s.interrupt()
	if b := s.binding(); b != nil {
		s.discard(b)
	}
	s.review.Wait()
	err := s.flush(ctx)
	s.shutDown(ctx)
	if err == nil && !interrupted {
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
	if b := s.binding(); b != nil {
		s.discard(b)
	}
	s.shutDown(s.life)
	s.lease.Abandon()
}

func (s *Session) shutDown(ctx context.Context) {
	s.end()
	_ = s.queue.Close(ctx) // whatever could be stored has been
	<-s.conducted
	s.journal.committing.Lock()
	s.journal.closed = true
	s.journal.committing.Unlock()
	s.stream.Close()
}
