package run

import (
	"fmt"
	"strings"
	"time"

	"github.com/pier/pier/queue"
)

// This file has the rules that hold after every step: nothing hangs, and a spent budget halts.

// abortGrace is how long pi gets to stop when a deadline has passed. A person's Stop is more patient.
const abortGrace = 3 * time.Second

// Budget limits what a session spends between two resumes. Zero means no limit.
type Budget struct {
	Cost float64
	Time time.Duration
}

// Spending is what a session has used of its budget.
type Spending struct {
	Cost float64       `json:"cost,omitempty"`
	Time time.Duration `json:"time,omitempty"`
	// Parked means that it has parked the queue. Whatever lets work go on starts a new count.
	Parked bool `json:"parked,omitempty"`
}

func (s *State) outOfMoney() bool { return s.Budget.Cost > 0 && s.Spent.Cost >= s.Budget.Cost }
func (s *State) outOfTime() bool  { return s.Budget.Time > 0 && s.Spent.Time >= s.Budget.Time }

// timed reports whether the time budget is running. Waits for a pi, for a retry and in a wait row are free.
func (s *State) timed() bool {
	return s.pi.works() || s.command != nil && !s.command.waits && s.inLine == 0
}

func (s *State) timeSpent(now time.Time) time.Duration {
	if s.timed() && now.After(s.stepped) {
		return s.Spent.Time + now.Sub(s.stepped)
	}
	return s.Spent.Time
}

// spend counts a cost. Past the budget, a request that is under way may finish. A tool call that is
// itself spending, as a subagent does, is aborted.
func (t *step) spend(cost float64, subagentReplies int) {
	t.Spent.Cost += cost
	if cost > 0 && t.outOfMoney() && t.pi.calls > 0 {
		t.abort(halted, t.grace())
	}
	if subagentReplies == 0 || !t.pi.works() {
		return
	}
	if t.row.requests += subagentReplies; t.row.requests >= t.Limits.Requests { // pier cannot hold a subagent between two requests
		t.capRequests()
		t.row.requests = 0
		t.abort(halted, t.grace())
	}
}

func (t *step) setBudget(b Budget) {
	t.Budget, t.Spent = b, Spending{}
	if t.Queue.PauseCause == queue.CauseBudget && !t.Queue.GracefulPausePending {
		t.unpark()
	}
}

func (t *step) parkForBudget() {
	limit := t.Budget.Time.String()
	if t.outOfMoney() {
		limit = fmt.Sprintf("$%g", t.Budget.Cost)
	}
	t.park(pauseBudget.With("limit", limit))
	t.Spent.Parked = true
}

func (t *step) grace() time.Duration { return min(abortGrace, t.Limits.Patience) }

// abort ends all work now, and gives pi so long to stop.
func (t *step) abort(why cut, grace time.Duration) {
	t.fx.Interrupt = true
	if t.pi.inRun() {
		t.run.cut = max(t.run.cut, why)
	}
	if t.pi.onlyInBackground() && why == stopped {
		t.conclude(Stopped, "")
	}
	t.fx.Abort = t.pi.inForeground()
	if t.pi.works() && !t.pi.stopping() {
		t.pi.endAt = t.Now.Add(grace)
	}
}

func (t *step) endPi(why Ending) {
	if !t.pi.ending {
		t.fx.EndPi, t.run.replaced = why, true
	}
	t.pi.ending, t.pi.endAt, t.pi.background = true, zero, nil
}

// stallAt is when pi has been silent for too long, or zero if nothing depends on it.
func (s *State) stallAt(w World) time.Time {
	switch {
	case w.Asking || s.pi.stopping():
		return zero // a question has a deadline of its own
	case s.command != nil && !s.command.inPi, s.command != nil && s.command.expired, s.command == nil && !s.pi.inForeground():
		return zero
	case s.pi.calls > 0:
		// The bridge ends a call at its limit. This is for a pi that no longer can.
		return s.alive.Add(w.Limits.Tool + abortGrace)
	case s.pi.running && s.run.answered() && len(s.pi.background) > 0: // an extension keeps the run open for that work
		return s.alive.Add(w.Limits.Tool)
	}
	return s.alive.Add(w.Limits.Stall)
}

func (s *State) commandAt() time.Time {
	if s.command == nil || s.command.expired || s.inLine > 0 {
		return zero
	}
	return s.command.since.Add(s.command.limit)
}

func (s *State) backgroundAt(w World) time.Time {
	if !s.pi.onlyInBackground() {
		return zero
	}
	return s.pi.waitingSince.Add(w.Limits.Tool)
}

// Deadline returns when the next Tick is needed, or zero if none is.
func (s *State) Deadline(w World) (next time.Time) {
	times := []time.Time{s.pi.endAt, s.stallAt(w), s.commandAt(), s.backgroundAt(w)}
	if s.timed() && s.Budget.Time > 0 && !s.outOfTime() {
		times = append(times, s.stepped.Add(s.Budget.Time-s.Spent.Time))
	}
	if s.outage.pending(w.Queue) && s.outage.next.After(s.stepped) { // from then on it is due, and waits only for its turn
		times = append(times, s.outage.next)
	}
	for _, at := range times {
		if next.IsZero() || !at.IsZero() && at.Before(next) {
			next = at
		}
	}
	return next
}

func (t *step) reached(deadline time.Time) bool { return !deadline.IsZero() && !t.Now.Before(deadline) }

func (t *step) enforce() {
	if !t.pi.works() {
		t.pi.endAt = zero // it has stopped
	}
	t.enforceBudget()
	t.enforceProgress()
	t.enforceEnd()
	if t.inLine > 0 && t.job != "" && t.job != RunCommand && !t.pi.busy() && t.due(t.World) == "" {
		t.fx.Interrupt = true // there is no longer a use for a pi
	}
}

// enforceBudget parks, and aborts what no boundary would halt in time.
func (t *step) enforceBudget() {
	if (t.outOfMoney() || t.outOfTime()) && !t.Spent.Parked {
		t.parkForBudget()
	}
	if !t.pi.stopping() && (t.outOfTime() && t.timed() || t.outOfMoney() && t.pi.onlyInBackground()) {
		t.abort(halted, t.grace())
	}
}

// enforceProgress gives up on a command or a run that has taken too long.
func (t *step) enforceProgress() {
	late, silent := t.reached(t.commandAt()), t.reached(t.stallAt(t.World))
	switch {
	case late && t.command.waits:
		t.expire(fmt.Sprintf("the wait reached its limit of %s", t.command.limit))
	case late:
		t.expire(fmt.Sprintf("no result within %s", t.command.limit))
	case silent && t.command != nil:
		t.expire(stuckFor(t.Limits))
	case silent && t.pi.calls > 0:
		t.abort(overdue, t.grace())
	case silent:
		t.abort(stalled, t.grace())
	}
}

// enforceEnd ends a pi whose work nothing else can end.
func (t *step) enforceEnd() {
	switch {
	case t.pi.onlyInBackground() && !t.pi.endAt.IsZero(): // no abort reaches such work
		if t.row.result != nil && t.row.result.Outcome == Done {
			t.conclude(Interrupted, "")
		}
		t.endPi(Working)
	case t.reached(t.pi.endAt):
		t.endPi(Stuck)
	case t.reached(t.backgroundAt(t.World)):
		t.fail(pauseBackground.With("names", strings.Join(t.pi.background, ", ")).With("limit", t.Limits.Tool.String()), "")
		t.endPi(Working)
	}
}

func (t *step) expire(cause string) { t.fx.Expire, t.command.expired = cause, true }
