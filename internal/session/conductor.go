package session

import (
	"context"
	"errors"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/notify"
	"github.com/pier/pier/internal/session/record"
	"github.com/pier/pier/internal/transcript"
	"github.com/pier/pier/queue"
)

// work is one thing that the conductor does: a run of pi, or a command row.
type work struct {
	kind   workKind
	ctx    context.Context
	cancel context.CancelFunc
	done   chan struct{}

	// These belong to Session.mu.
	started time.Time // zero while it waits for a pi, or only waits
	pausing bool
}

type workKind int

const (
	deliverRow workKind = iota
	runCommand
	continueRun
	// joinRun follows a run that one of pi's extensions started.
	joinRun
)

// conduct starts whatever is due, one thing at a time, until the session closes.
func (s *Session) conduct() {
	defer close(s.conducted)
	for {
		worked := false
		for w := s.nextWork(); w != nil; w = s.nextWork() {
			s.stream.RefreshState()
			s.perform(w)
			s.finish(w)
			worked = true
		}
		s.letGoIfUnused()
		if worked {
			s.wrapUp()
		}
		select {
		case <-s.wake:
		case <-s.retryDue():
		case <-s.life.Done():
			return
		}
	}
}

// nextWork claims what is due, or returns nil.
func (s *Session) nextWork() *work {
	s.mu.Lock()
	defer s.mu.Unlock()
	kind, due := s.due()
	if due && kind != joinRun && s.enforceBudget() {
		kind, due = s.due()
	}
	if !due {
		return nil
	}
	if head, ready := s.queue.Ready(queue.Idle); ready && kind != joinRun {
		s.record.TitleFrom(head)
		s.beginTalking(head)
	}
	s.work = &work{kind: kind, done: make(chan struct{})}
	s.work.ctx, s.work.cancel = context.WithCancel(s.life)
	s.record.UpdatedAt = time.Now()
	return s.work
}

// due says what to do next. The caller holds mu.
func (s *Session) due() (workKind, bool) {
	q := s.queue.Brief()
	head, ready := s.queue.Ready(queue.Idle)
	_, command := queue.ParseCommand(head)
	atBoundary := s.record.Yielded && ready && head.Steers() // the row goes before the run's next request
	switch {
	case s.closing || s.record.Archived || s.life.Err() != nil || !s.lease.Valid():
		return 0, false
	case s.bound != nil && s.bound.driver.Running():
		return joinRun, true
	case s.record.Unfinished && !q.Paused && !atBoundary, s.outage.Pending(q) && !time.Now().Before(s.outage.Next):
		return continueRun, true
	case command:
		return runCommand, ready
	}
	return deliverRow, ready
}

// beginTalking notes that a row is about to run although the queue is parked.
func (s *Session) beginTalking(row queue.Row) {
	s.unparkForLoneRow()
	if s.talking = s.queue.Brief().Paused; s.talking {
		s.record.Unfinished, s.outage = s.record.LeavesCutRun(row), record.Outage{}
	}
}

// unparkForLoneRow lifts a pause when the only row is about to run in spite of
// it. With no older row to protect, only a pause that a person asked for is
// worth keeping.
func (s *Session) unparkForLoneRow() {
	q := s.queue.Brief()
	row, ready := s.queue.Ready(queue.Idle)
	if ready && s.work == nil && q.Paused && q.Rows == 1 && q.PauseCause != queue.CauseUser && !s.record.LeavesCutRun(row) {
		s.record.Unfinished, s.outage = false, record.Outage{}
		s.queue.Unpark()
	}
}

// reconsider gives up the wait for a pi if there is no longer a use for one.
func (s *Session) reconsider() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if w := s.work; w != nil && w.kind != runCommand && s.bound == nil && w.started.IsZero() {
		if _, due := s.due(); !due {
			w.cancel()
		}
	}
}

func (s *Session) perform(w *work) {
	if w.kind == runCommand {
		s.dispatch(w)
		return
	}
	b, err := s.borrow(w.ctx)
	if err != nil {
		if w.ctx.Err() == nil {
			s.fail("PI_START_FAILED", "pi could not start", err)
		}
		return
	}
	defer s.giveBack(b)
	s.mu.Lock()
	w.started = time.Now()
	kind, due := s.due() // getting a pi may have taken long
	s.mu.Unlock()
	switch {
	case !due || kind != w.kind || kind == joinRun:
	case !b.worker.Info().HasModel:
		s.fail("NO_MODEL", "pi has no model", errors.New("log in with `pier pi` and /login, or set a provider's API key"))
	case kind == continueRun:
		s.continueRun(w, b)
	default:
		s.dispatch(w)
	}
	_ = b.driver.Wait(context.Background()) // the run ends with its pi, at the latest

	ctx, cancel := context.WithTimeout(w.ctx, s.patience())
	defer cancel()
	_ = s.learnModel(ctx, b.worker.Process) // an extension may have changed it; if pi is gone, the record stands
}

func (s *Session) dispatch(w *work) {
	// The queue has parked itself, with the reason.
	if _, err := s.queue.Dispatch(w.ctx, queue.Idle); err != nil && s.life.Err() == nil {
		s.stream.Error("DISPATCH_FAILED", err.Error())
	}
}

// continueRun finishes the run that was cut, if pi's file shows one.
func (s *Session) continueRun(w *work, b *binding) {
	unfinished, err := transcript.Unfinished(b.worker.File)
	if err != nil {
		s.fail("TRANSCRIPT_UNREADABLE", "pi's session file cannot be read", err)
		return
	}
	var row string
	s.update(func() { s.record.Unfinished, s.outage.Next, row = unfinished, time.Time{}, s.record.LastRow })
	if !unfinished {
		return
	}
	if s.flush(w.ctx) == nil {
		if run, err := s.manager.Store.Run(w.ctx, s.id, row); err == nil {
			s.review.Begin(run)
		}
	}
	b.driver.Continue(w.ctx)
}

func (s *Session) finish(w *work) {
	s.update(func() {
		s.parkIfUnattended()
		s.record.Spent = s.spentSoFar()
		s.record.UpdatedAt = time.Now()
		s.work, s.wait, s.talking, s.wrappingUp = nil, nil, false, true
	})
	w.cancel()
	close(w.done)
}

// wrapUp stores what the work left, and only then shows the session at rest.
func (s *Session) wrapUp() {
	s.review.Wait()
	if err := s.flush(s.life); err != nil && s.life.Err() == nil {
		s.log.Warn("the end of a run could not be stored", "err", err)
	}
	s.update(func() { s.wrappingUp = false })
	s.stream.Refresh()
	s.announceRest()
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

// fail parks the queue for a fault of pi's process, and shows it until a pi has started again.
func (s *Session) fail(code, what string, cause error) {
	message := what + ": " + cause.Error()
	s.log.Warn(what, "code", code)
	s.update(func() {
		s.record.Error, s.outage = message, record.Outage{}
		s.queue.Park(queue.CauseError, what+". The rows are kept; resume to try again.\n"+cause.Error())
	})
	s.stream.Error(code, message)
}
