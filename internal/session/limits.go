package session

import (
	"fmt"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/config"
	"github.com/pier/pier/queue"
)

// This file holds what keeps an unattended session from running away: budgets,
// unanswered dialogs and the pace of retries. Callers hold Session.mu unless a
// function takes it.

// spent is what a session has used of its budget.
type spent struct {
	Cost float64       `json:"cost,omitempty"`
	Time time.Duration `json:"time,omitempty"`
	// Parked means that it has parked the queue. The resume starts a new count.
	Parked bool `json:"parked,omitempty"`
}

// exhausted names the limit that is reached, if one is.
func (s spent) exhausted(b client.Budget) (limit string, ok bool) {
	switch allowed := time.Duration(b.TimeMs) * time.Millisecond; {
	case b.Cost > 0 && s.Cost >= b.Cost:
		return fmt.Sprintf("$%g", b.Cost), true
	case allowed > 0 && s.Time >= allowed:
		return allowed.String(), true
	}
	return "", false
}

func (s *Session) spentSoFar() spent {
	total := s.record.Spent
	if s.work != nil && !s.work.started.IsZero() {
		total.Time += time.Since(s.work.started)
	}
	return total
}

// enforceBudget reports whether it has just parked the queue.
func (s *Session) enforceBudget() bool {
	if s.record.Spent.Parked && !s.queue.Brief().Paused {
		s.resetBudget()
	}
	limit, exhausted := s.spentSoFar().exhausted(s.record.Budget)
	if !exhausted || s.record.Spent.Parked {
		return false
	}
	s.record.Spent.Parked = true
	s.queue.Park(queue.CauseBudget, "The budget of "+limit+" is spent. Resume to allow as much again, or change the budget.")
	return true
}

func (s *Session) resetBudget() {
	s.record.Spent = spent{}
	s.record.Spent.Time = -s.spentSoFar().Time // the work under way counts from now
}

// mostSilences unanswered dialogs in a row cut the run.
const mostSilences = 3

// parkIfUnattended parks the queue after a run in which a dialog went
// unanswered: the next row may depend on what was refused.
func (s *Session) parkIfUnattended() {
	if s.silences == 0 {
		return
	}
	s.silences = 0
	if c, err := s.manager.Config.For(s.cwd); err != nil || !c.Unattended.Continue {
		s.queue.Park(queue.CauseUnattended, "A question went unanswered, so part of the work may be undone. Look at the inbox, then resume.")
	}
}

// atBoundary is asked before each dispatch in mid-run, and reports whether to cut the run.
func (s *Session) atBoundary(at queue.Boundary) (halt bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.silences >= mostSilences:
		s.silences, halt = 0, true
		s.queue.Park(queue.CauseUnattended, fmt.Sprintf("%d questions in a row went unanswered. Look at the inbox, then resume to continue the run.", mostSilences))
	case at == queue.AgentEnd && !s.queue.Brief().ErrorHold:
		s.parkIfUnattended()
		s.approver.EndRun()
	}
	return s.enforceBudget() || halt || s.work != nil && s.work.pausing
}

const longestRetryDelay = 15 * time.Minute

// outage paces the retries of a run after pi's own have run out. The zero value is none.
type outage struct {
	since, next time.Time
	delay       time.Duration
}

// extended returns the outage after one more failure, or none once it has lasted too long.
func (o outage) extended(now time.Time, limits config.Deadlines) outage {
	if o.since.IsZero() {
		o.since = now
	}
	o.delay = max(limits.RetryFirstMs.Duration(), min(2*o.delay, longestRetryDelay))
	if o.next = now.Add(o.delay); o.next.Sub(o.since) > limits.RetryForMs.Duration() {
		return outage{}
	}
	return o
}

// pending reports whether a retry is to come. Any other pause, and anything
// that lifts the error hold, calls it off.
func (o outage) pending(q queue.Brief) bool {
	return !o.next.IsZero() && q.ErrorHold && q.PauseCause == queue.CauseError
}

// retryDue takes the lock, and returns a channel that is ready when the retry is.
func (s *Session) retryDue() <-chan time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing || !s.outage.pending(s.queue.Brief()) {
		return nil
	}
	return time.After(max(time.Until(s.outage.next), time.Millisecond))
}
