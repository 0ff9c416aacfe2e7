package session

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/chunks"
	"github.com/pier/pier/internal/command"
	"github.com/pier/pier/internal/driver"
	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/worker"
	"github.com/pier/pier/queue"
)

// binding is a pi while it serves this session's present file.
type binding struct {
	worker *worker.Worker
	driver *driver.Driver
	chunks chunks.Translator
	// over is closed once the session has let go of the worker.
	over chan struct{}

	// These belong to Session.mu.
	borrowers int
	discarded bool
}

// borrow returns the session's pi, getting one if it has none. The caller gives it back.
func (s *Session) borrow(ctx context.Context) (*binding, error) {
	for {
		select {
		case s.borrowing <- struct{}{}:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
		b, err := s.bind(ctx)
		alive := err == nil && b.worker.Err() == nil
		if alive {
			s.mu.Lock()
			b.borrowers++
			s.mu.Unlock()
		}
		<-s.borrowing
		if alive || err != nil {
			return b, err
		}
		<-b.over
	}
}

func (s *Session) giveBack(b *binding) {
	s.mu.Lock()
	b.borrowers--
	s.mu.Unlock()
	s.letGoIfUnused()
}

// withPi lends the session's pi to a function.
func (s *Session) withPi(ctx context.Context, use func(*pi.Process) error) error {
	b, err := s.borrow(ctx)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNoPi, err)
	}
	defer s.giveBack(b)
	return use(b.worker.Process)
}

func (s *Session) binding() *binding {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.bound
}

// bind returns the present binding, or makes one. The caller holds borrowing.
func (s *Session) bind(ctx context.Context) (*binding, error) {
	if b := s.binding(); b != nil {
		return b, nil
	}
	w, err := s.acquire(ctx)
	if err != nil {
		return nil, err
	}
	b := &binding{worker: w, chunks: chunks.Translator{SessionID: s.id}, over: make(chan struct{})}
	if err = s.tune(ctx, w); err == nil {
		b.driver, err = driver.New(driver.Options{
			SessionID: s.id, Queue: s.queue, Process: w.Process, File: w.File, Patience: s.patience(),
			Prepare: command.Prepare(w.Process), AtBoundary: s.atBoundary, YieldsTo: s.yieldsTo, Owned: s.lease.Valid, Entered: s.entered,
			Settled: func(result driver.Result) {
				if result.Failure != "" {
					w.Doubt()
				}
				s.settled(result)
			},
		})
	}
	if err != nil {
		w.Release()
		return nil, err
	}
	s.update(func() { s.bound, s.record.Error = b, "" })
	w.Listen(func(e pi.Event) { s.listen(b, e) })
	go s.watch(b)
	return b, nil
}

// acquire waits its turn for a worker, and sees that the store knows its file
// before any row can be written there.
func (s *Session) acquire(ctx context.Context) (*worker.Worker, error) {
	s.mu.Lock()
	want := worker.Want{Cwd: s.cwd, File: s.record.SessionFile, Trusted: s.record.Trusted}
	s.mu.Unlock()
	if _, err := os.Stat(want.File); want.File != "" && os.IsNotExist(err) {
		s.stream.Warn("pi's file for this session is gone, so a new conversation begins.")
		want.File = ""
	}
	want.Waiting = func(position int) {
		if position > 0 {
			s.setWait(&client.Wait{For: client.ForWorker, Reason: fmt.Sprintf("Every worker is busy. This session is number %d in line.", position)})
		}
	}
	w, err := s.manager.Pool.Acquire(ctx, want)
	s.update(func() {
		if s.wait != nil && s.wait.For == client.ForWorker {
			s.wait = nil
		}
		if err == nil {
			s.record.AddFile(w.File)
		}
	})
	if err == nil && (s.life.Err() != nil || !s.lease.Valid()) {
		w.Release()
		return nil, ErrClosing
	}
	return w, err
}

func (s *Session) setWait(wait *client.Wait) { s.update(func() { s.wait = wait }) }

// tune gives a pi the session's model and thinking level, which pi restores
// only for a file that has a message, and learns what that pi offers.
func (s *Session) tune(ctx context.Context, w *worker.Worker) error {
	s.mu.Lock()
	s.tuned = s.tuned && w.Kept
	model, thinking, tuned := s.record.Model, s.record.Thinking, s.tuned
	s.mu.Unlock()
	if tuned {
		return nil
	}
	s.meet(w.Info())
	ctx, cancel := context.WithTimeout(ctx, s.patience())
	defer cancel()
	state, err := w.State(ctx)
	if err == nil && (model != "" && model != state.Model || thinking != "" && thinking != state.Thinking) {
		state, err = command.Choose(ctx, w.Process, model, thinking)
	}
	if err == nil {
		s.update(func() {
			s.record.SetModel(state)
			s.tuned = true
		})
	}
	return err
}

// learnModel asks pi, after anything that may have changed its model.
func (s *Session) learnModel(ctx context.Context, p *pi.Process) error {
	state, err := p.State(ctx)
	if err == nil {
		s.update(func() { s.record.SetModel(state) })
	}
	return err
}

// meet takes in a handshake.
func (s *Session) meet(info pi.Info) {
	s.update(func() { s.tools, s.record.SkippedResources = info.Tools, info.SkippedResources })
	s.recountUnknownTools()
	if len(info.StartupDialogs) > 0 {
		s.stream.Warn("An extension asked while pi was starting, and was cancelled: " + strings.Join(info.StartupDialogs, "; "))
	}
	if c, err := s.manager.Config.For(s.cwd); err != nil {
		s.stream.Warn(err.Error())
	} else if len(c.Notes) > 0 {
		s.stream.Warn(strings.Join(c.Notes, "\n"))
	}
}

// letGoIfUnused returns the pi to the pool, unless it is borrowed, at work or
// waiting for an answer.
func (s *Session) letGoIfUnused() {
	if s.binding() == nil {
		return
	}
	s.borrowing <- struct{}{}
	defer func() { <-s.borrowing }()
	s.mu.Lock()
	b := s.bound
	unused := b != nil && b.borrowers == 0 && !b.discarded && len(s.board.Open()) == 0 && b.worker.Err() == nil && !b.driver.Running()
	if unused {
		s.bound = nil // from here on, discard leaves it to the pool
	}
	s.mu.Unlock()
	if unused {
		s.unbind(b, b.worker.Release)
	}
}

// unbind ends a binding. The caller holds borrowing.
func (s *Session) unbind(b *binding, dispose func()) {
	b.worker.Detach()
	b.driver.Close()
	s.mu.Lock()
	s.bound = nil
	s.mu.Unlock()
	dispose()
	// The end of a compaction would now never be heard.
	s.queue.Observe(queue.Observation{Kind: queue.CompactionEnded, Compaction: queue.Manual})
	close(b.over)
}

// discard ends a pi on purpose, and returns once it and its run are over.
func (s *Session) discard(b *binding) {
	s.mu.Lock()
	ours := s.bound == b
	b.discarded = true
	s.mu.Unlock()
	if ours {
		b.worker.Stop()
		<-b.over
	}
}

// watch clears up after a pi that ends while it is bound.
func (s *Session) watch(b *binding) {
	select {
	case <-b.over:
		return
	case <-b.worker.Done():
	}
	s.mu.Lock()
	crashed := s.bound == b && !b.discarded && (b.borrowers > 0 || b.driver.Running())
	b.discarded = true
	s.mu.Unlock()
	if crashed {
		s.fail("PI_EXITED", "pi ended unexpectedly", b.worker.Err())
	}
	b.driver.Exited(b.worker.Err())

	s.borrowing <- struct{}{}
	defer func() { <-s.borrowing }()
	if s.binding() == b {
		s.unbind(b, b.worker.Discard)
	}
}
