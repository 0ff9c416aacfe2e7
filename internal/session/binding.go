package session

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/pi/transcript"
	"github.com/pier/pier/internal/pi/worker"
	"github.com/pier/pier/internal/run/command"
	"github.com/pier/pier/internal/sandbox/confine"
)

// binding is a pi while it serves this session.
type binding struct {
	worker *worker.Worker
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
		alive := err == nil && b.worker.Wake()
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

// followTrust ends a pi that stays bound, if it started before its folder was trusted or distrusted.
func (s *Session) followTrust() {
	if b := s.binding(); b != nil && b.worker.TrustMoved() {
		s.renew()
	}
}

// bind returns the present binding, or makes one. The caller holds borrowing.
func (s *Session) bind(ctx context.Context) (*binding, error) {
	if b := s.binding(); b != nil {
		err := s.retune(ctx, b.worker.Process)
		if b.worker.Err() != nil {
			err = nil // borrow gets another
		}
		return b, err
	}
	if err := s.mendFile(ctx); err != nil {
		return nil, err
	}
	want := s.want()
	s.loop.Turn(want.File, s.loop.View().Read) // a mended file may have a new place
	w, err := s.acquire(ctx, want)
	if err != nil {
		return nil, err
	}
	if err = s.tune(ctx, w); err != nil {
		w.Release()
		return nil, err
	}
	if !w.Kept {
		s.noteDamage(w.File)
	}
	b := &binding{worker: w, over: make(chan struct{})}
	if w.Info().Extended { // such a pi serves no other session, so all that it starts is this one's
		s.manager.Keeper.Adopt(s.id, w.Mark(), w.PID())
	}
	s.loop.Attach(w.Process, w.File)
	s.update(func() { s.bound, s.record.Error = b, "" })
	if now := s.want(); now.Trusted != want.Trusted || !slices.Equal(now.Environ, want.Environ) { // patched during the wait
		s.loop.Renew()
	}
	w.Listen(func(e pi.Event) { s.listen(b, e) })
	go s.watch(b)
	return b, nil
}

func (s *Session) want() worker.Want {
	s.mu.Lock()
	defer s.mu.Unlock()
	return worker.Want{Cwd: s.record.Cwd, File: s.record.SessionFile, Trusted: s.trusts(), Environ: s.manager.environs.of(s.id)}
}

// acquire waits its turn for a worker, and sees that the store knows its file
// before any row can be written there.
func (s *Session) acquire(ctx context.Context, want worker.Want) (*worker.Worker, error) {
	if err := confine.CheckPin(s.manager.gateIn(want.Cwd)); err != nil {
		return nil, err
	}
	gone := want.File != "" && !transcript.Usable(want.File)
	if gone {
		want.File = ""
		if s.loop.View().Read.At != "" { // else it never had a message
			s.stream.Warn("pi's file for this session is gone, so a new conversation begins.")
		}
	}
	beforeLoading := func() func() { return confine.BeforeLoading(s.manager.DataDir, want.Cwd) }
	release := beforeLoading()
	want.Waiting = func(position int) {
		release()
		if position == 0 { // jobs are stopped only while pi loads, not during the wait in line
			release = beforeLoading()
		} else {
			wait := &client.Wait{For: client.ForWorker, Reason: fmt.Sprintf("Every worker is busy. This session is number %d in line.", position)}
			s.update(func() { s.inLine = wait })
		}
	}
	w, err := s.manager.Pool.Acquire(ctx, want)
	release()
	s.update(func() {
		s.inLine = nil
		if err == nil {
			s.record.AddFile(w.File, gone)
		}
	})
	if err == nil && (s.life.Err() != nil || !s.lease.Valid()) {
		w.Release()
		return nil, ErrClosing
	}
	return w, err
}

// tune learns what a newly acquired pi offers, and retunes it.
func (s *Session) tune(ctx context.Context, w *worker.Worker) error {
	s.mu.Lock()
	s.tuned = s.tuned && w.Kept
	tuned := s.tuned
	s.mu.Unlock()
	if !tuned {
		s.meet(w.Info())
	}
	return s.retune(ctx, w.Process)
}

// retune gives a pi the session's model and thinking level, unless it has them.
// pi restores them only for a file that has a message.
func (s *Session) retune(ctx context.Context, p *pi.Process) error {
	s.mu.Lock()
	model, thinking, tuned := s.record.Model, s.record.Thinking, s.tuned
	s.mu.Unlock()
	if tuned {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, s.patience())
	defer cancel()
	state, err := p.State(ctx)
	if err == nil && (model != "" && model != state.Model || thinking != "" && thinking != state.Thinking) {
		state, err = command.Choose(ctx, p, model, thinking)
	}
	if err == nil {
		s.update(func() {
			s.record.SetModel(state)
			s.tuned = true
		})
	}
	return err
}

// meet takes in a handshake.
func (s *Session) meet(info pi.Info) {
	s.update(func() {
		s.tools, s.record.SkippedResources = info.Tools, info.SkippedResources
		s.record.Shell, s.record.Extended = info.Shell, info.Extended
	})
	s.recountUnknownTools()
	if len(info.StartupDialogs) > 0 {
		s.stream.Warn("An extension asked while pi was starting, and was cancelled: " + strings.Join(info.StartupDialogs, "; "))
	}
	if c, err := s.manager.Config.For(s.cwd()); err != nil {
		s.stream.Warn(err.Error())
	} else if len(c.Notes) > 0 {
		s.stream.Warn(strings.Join(c.Notes, "\n"))
	}
}

// letGoIfUnused gives up the pi's turn, unless it is borrowed, at work or waiting for an answer.
func (s *Session) letGoIfUnused() {
	if s.binding() == nil {
		return
	}
	s.borrowing <- struct{}{}
	ended := s.letGo()
	<-s.borrowing
	if ended != nil {
		<-ended.over
	}
}

// letGo returns the binding if it has ended its pi. The caller holds borrowing.
func (s *Session) letGo() (ended *binding) {
	s.mu.Lock()
	b, v := s.bound, s.loop.View()
	if b == nil || b.borrowers > 0 || b.discarded || len(s.board.Open()) > 0 || b.worker.Err() != nil || v.UsesPi {
		s.mu.Unlock()
		return nil
	}
	info := b.worker.Info()
	ends := v.Stale || info.Extended && (!info.HasModel || s.record.Archived)
	b.discarded = ends
	if !ends && !info.Extended {
		s.bound = nil // from here on, discard leaves it to the pool
	}
	s.mu.Unlock()
	switch {
	case ends: // while it is bound, so that the loop hears the end of a run that an extension has just begun
		b.worker.Stop()
		return b
	case info.Extended: // it stays bound, as its extensions may start a run
		b.worker.Rest()
	default:
		s.unbind(b, b.worker.Release)
	}
	return nil
}

// unbind ends a binding. The caller holds borrowing.
func (s *Session) unbind(b *binding, dispose func()) {
	b.worker.Detach()
	s.loop.Detach()
	s.mu.Lock()
	s.bound = nil
	s.mu.Unlock()
	dispose()
	close(b.over)
}

// discard ends the pi on purpose, if there is one, and returns once it and its run are over.
func (s *Session) discard(jobsToo bool) {
	s.mu.Lock()
	b := s.bound
	if b != nil {
		b.discarded = true
	}
	s.mu.Unlock()
	if b == nil {
		return
	}
	b.worker.Stop()
	if jobsToo {
		b.worker.EndJobs()
	}
	<-b.over
}

// watch clears up after a pi that ends while it is bound.
func (s *Session) watch(b *binding) {
	select {
	case <-b.over:
		return
	case <-b.worker.Done():
	}
	s.mu.Lock()
	ours := s.bound == b
	b.discarded = true
	s.mu.Unlock()
	if !ours {
		return
	}
	s.loop.Exited(b.worker.Process)
	s.endReply()
	s.borrowing <- struct{}{}
	defer func() { <-s.borrowing }()
	s.unbind(b, func() {
		b.worker.Discard()
		if s.archived.Load() { // pi's children count as jobs only now that it is gone
			b.worker.EndJobs()
		}
		s.manager.Keeper.Forget(b.worker.Mark())
	})
}
