package run

import (
	"strconv"

	"github.com/pier/pier/internal/run/failure"
	"github.com/pier/pier/queue"
)

// This file has the rules for a run's end.

// mostNudges is how often an incomplete reply is continued.
const mostNudges = 3

func (t *step) exited(cause string) {
	byJob := t.lent && t.job != RunCommand // outside that loan, the pool may end an idle pi, which is no failure
	byCommand := t.command != nil && t.command.inPi && !t.command.expired
	inUse, expected := t.pi.busy() || byJob || byCommand, t.pi.ending || t.closing || t.Closed
	t.fx.Interrupt = t.pi.inRun() // a steering command does not outlive its run
	if t.pi.inRun() && (t.run.cut == uncut || !t.pi.ending) {
		t.run.cut = max(t.run.cut, halted)
	}
	if inUse && !expected {
		t.fail(pauseExited.With("error", cause), "PI_EXITED")
	}
	if t.pi.compacting {
		t.fx.Observe = append(t.fx.Observe, queue.Observation{Kind: queue.CompactionEnded, Compaction: queue.Manual})
	}
	t.pi.background, t.pi.compacting = nil, false
	t.pi.running, t.pi.handing = t.pi.inRun(), false
	t.settled()
	t.Unfinished = t.Unfinished || t.Delegated
}

// fail parks for a failure that no turn reports.
func (t *step) fail(p queue.Pause, code string) {
	t.park(p)
	p.Advice = ""
	t.fx.Failure = &Failure{Code: code, Message: Wording.Sentence(p)}
	t.conclude(Failed, t.fx.Failure.Message)
}

func (t *step) conclude(outcome, detail string) {
	if t.row.result != nil && t.row.result.Outcome != Failed {
		t.row.result = &Result{outcome, detail}
	}
}

func (t *step) settled() {
	if !t.pi.running {
		return
	}
	t.pi.running, t.pi.calls, t.pi.waitingSince, t.alive = false, 0, t.Now, t.Now
	t.judge()
	t.fx.Observe = append(t.fx.Observe, queue.Observation{Kind: queue.RunSettled})
}

// judge decides what is left of a run that is over.
func (t *step) judge() {
	if t.run.cut.goesOn() {
		t.pi.endAt = zero // pi has stopped the run as told, so it is kept, with its background work
	}
	last, answered := t.run.last, t.run.answered()
	switch {
	case t.run.cut == stopped:
		t.Unfinished = false
		t.conclude(Stopped, "")
	case t.run.cut == overdue && !t.run.replaced:
		t.fx.Failure = &Failure{Message: overdueFor(t.Limits)}
		t.Yielded = true
		t.conclude(Interrupted, "")
	case t.run.cut == overdue || t.run.cut == stalled:
		t.stalled(answered)
	case t.run.cut != uncut && answered:
		t.Unfinished = false
	case t.run.cut == yielded && last.Stop == queue.Failed && !t.run.midTurn: // the error counts, as the queue has already parked for it
		t.failed(last.Error, last.Failure)
	case t.run.cut != uncut:
		t.Yielded = t.Yielded || t.run.cut == yielded
		t.conclude(Interrupted, "")
	case t.run.midTurn: // pi reports no error, as it cannot store that either
		t.fail(pauseDropped, "")
	case last.Stop == queue.Failed:
		t.failed(last.Error, last.Failure)
	case last.Stop == queue.Aborted && t.onlyTheClients():
		t.Unfinished = false
		t.conclude(Stopped, "")
	case last.Stop == queue.Aborted: // by an extension, perhaps before the model has seen the row
		t.park(pauseAborted)
		t.conclude(Interrupted, "")
	case last.Stop == queue.Length:
		t.incomplete()
	case last.Stop == queue.Healthy:
		t.Unfinished = false
	}
}

func (t *step) failed(cause string, why failure.Verdict) {
	t.fx.Failure = &Failure{Message: cause}
	t.conclude(Failed, cause)
	before := t.outage
	t.outage = outage{}
	switch why.Kind {
	case failure.Proxy:
		t.park(pauseProxy.With("variable", why.Variable).With("error", cause))
	case failure.Limit:
		t.park(pauseLimit.With("error", cause))
		fallthrough
	case failure.Outage:
		if !t.onlyTheClients() && !t.awaitsPerson() {
			t.outage = before.extended(t.Now, why, t.Limits)
		}
	}
}

func (t *step) incomplete() {
	t.row.nudges++
	switch {
	case t.onlyTheClients():
		t.Unfinished = false
		t.conclude(Interrupted, "")
	case t.row.nudges <= mostNudges:
		t.Yielded = true
		t.conclude(Interrupted, "")
	default:
		t.fail(pauseIncomplete.With("count", strconv.Itoa(t.row.nudges)), "")
		t.row.nudges = 0
	}
}

// stalled follows a run that made no progress. If pi could abort it, it was
// waiting for the provider. Otherwise pi was stuck, and another gets one try.
func (t *step) stalled(answered bool) {
	limit := t.Limits.Stall.String()
	switch {
	case !t.run.replaced && answered: // it stalled in a compaction, which the next row will try again
		t.Unfinished = false
	case !t.run.replaced && t.awaitsPerson(): // the queue is already parked, for a reason that says more
		t.conclude(Interrupted, "")
	case !t.run.replaced || t.outage.lasts():
		cause := "the provider sent nothing for " + limit + " (deadlines.stallMs)"
		t.observe(queue.Failed, cause)
		t.failed(cause, failure.Verdict{Kind: failure.Outage})
	case t.row.stalls > 0:
		t.fail(pauseStuck.With("limit", limit), "PI_STUCK")
		t.row.stalls = 0
	default:
		t.row.stalls, t.Unfinished = 1, t.Unfinished && !answered
		t.Yielded = t.Unfinished
		t.fx.Failure = &Failure{Code: "PI_STUCK", Message: stuckFor(t.Limits) + ", and was replaced"}
		if t.run.cut == overdue {
			t.fx.Failure.Message = overdueFor(t.Limits) + ", and pi was replaced"
		}
		if !answered {
			t.conclude(Interrupted, "")
		}
	}
}

func stuckFor(limits Limits) string {
	return "pi, or one of its extensions, made no progress for " + limits.Stall.String() + " (deadlines.stallMs)"
}

func overdueFor(limits Limits) string {
	return "a tool call did not end within " + limits.Tool.String() + " (deadlines.toolMs)"
}

// doubt says why a row that pi took and never stored may have had an effect all
// the same. It is empty if the row cannot have had one.
func (s *State) doubt(limits Limits) string {
	switch {
	case s.run.origin == forCommand && s.run.cut == stalled:
		return stuckFor(limits)
	case s.run.origin == forCommand && s.run.cut != uncut:
		return "it was interrupted"
	case s.run.cut != uncut:
		return ""
	}
	return "pi took the message but did not store it"
}
