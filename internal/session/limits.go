package session

import (
	"fmt"
	"time"

	"github.com/pier/pier/internal/approval"
	"github.com/pier/pier/internal/session/record"
	"github.com/pier/pier/queue"
)

// This file holds what keeps an unattended session from running away: budgets,
// unanswered dialogs and the pace of retries. Callers hold Session.mu unless a
// function takes it.

func (s *Session) spentSoFar() record.Spent {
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
	limit, exhausted := s.spentSoFar().Exhausted(s.record.Budget)
	if !exhausted || s.record.Spent.Parked {
		return false
	}
	s.record.Spent.Parked = true
	s.queue.Park(queue.CauseBudget, "The budget of "+limit+" is spent. Resume to allow as much again, or change the budget.")
	return true
}

func (s *Session) resetBudget() {
	s.record.Spent = record.Spent{}
	s.record.Spent.Time = -s.spentSoFar().Time // the work under way counts from now
}

// parkIfUnattended parks the queue after a run in which a dialog went
// unanswered: the next row may depend on what was refused.
func (s *Session) parkIfUnattended() {
	if s.silences == 0 {
		return
	}
	s.silences = 0
	if approval.SilenceParks(s.manager.Config, s.cwd) {
		s.queue.Park(queue.CauseUnattended, "A question went unanswered, so part of the work may be undone. Look at the inbox, then resume.")
	}
}

// atBoundary is asked before each dispatch in mid-run, and reports whether to cut the run.
func (s *Session) atBoundary(at queue.Boundary) (halt bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.silences >= approval.MostSilences:
		s.silences, halt = 0, true
		s.queue.Park(queue.CauseUnattended, fmt.Sprintf("%d questions in a row went unanswered. Look at the inbox, then resume.", approval.MostSilences))
	case at == queue.AgentEnd && !s.queue.Brief().ErrorHold:
		s.parkIfUnattended()
		s.approver.EndRun()
	}
	return s.enforceBudget() || halt || s.work != nil && s.work.pausing
}

// retryDue takes the lock, and returns a channel that is ready when the retry is.
func (s *Session) retryDue() <-chan time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing || !s.outage.Pending(s.queue.Brief()) {
		return nil
	}
	return time.After(max(time.Until(s.outage.Next), time.Millisecond))
}
