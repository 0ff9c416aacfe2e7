package run

import (
	"strconv"
	"time"

	"github.com/pier/pier/internal/run/failure"
	"github.com/pier/pier/queue"
)

// This file has the rules for a run's course.

const (
	// MostSilences unanswered questions in a row cut a run, so that no model asks all night.
	MostSilences = 3
	// mostNudges is how often an incomplete reply is continued.
	mostNudges = 3
	// mostRefusals is how often an extension may ask again, at once, for a run that was refused.
	mostRefusals = 20
)

var zero time.Time

func (t *step) handed(running bool) {
	if !t.pi.handing {
		return
	}
	t.pi.handing, t.pi.running = false, t.pi.running || running
	if t.job == ContinueRun && !t.pi.running && t.run.last.Stop == "" && !t.mustHalt(t.Queue) {
		t.fail(pauseNotTaken, "")
	}
	t.idle()
}

func (t *step) starting() {
	t.begin()
	t.capRequests()
	if t.fx.Refuse = t.mustHalt(t.Queue) || t.Closed; !t.fx.Refuse {
		t.row.refusedInARow = 0
		t.reopen()
		return
	}
	t.run.cut = max(t.run.cut, halted)
	if t.Queue.PauseCause == queue.CauseStop {
		t.run.cut = stopped
	}
	if t.row.refusedInARow++; t.row.refusedInARow >= mostRefusals {
		t.row.refusedInARow = 0
		t.endPi(Stuck)
	}
}

func (t *step) begin() {
	if !t.pi.inRun() {
		t.run = attempt{}
	}
	t.pi.running, t.alive = true, t.Now
}

func (t *step) started() {
	t.begin()
	t.fx.Abort = !t.pi.endAt.IsZero() // the first abort may have overtaken the prompt
}

func (t *step) entered(rowID string) {
	t.LastRow, t.alive = rowID, t.Now
	t.row = rowWork{result: &Result{Outcome: Done}, unanswered: t.row.unanswered}
}

func (t *step) turnStarted() {
	t.run.midTurn, t.Ran, t.alive = true, true, t.Now
	if t.run.cut != stopped {
		t.Unfinished = true
	}
	if t.run.cut == uncut {
		t.Yielded = false
	}
}

func (t *step) turnEnded(turn Turn) {
	t.run.midTurn, t.run.yield, t.alive = false, false, t.Now
	// An abort that pier will follow up is no reason for the queue to park.
	if turn.Stop != queue.Aborted || t.run.cut != yielded && t.run.cut != stalled {
		t.observe(turn.Stop, turn.Error)
	}
	if t.run.last = turn; turn.Stop == queue.Aborted || turn.Stop == queue.Failed {
		return
	}
	t.row.requests++
	if turn.Stop == queue.Healthy {
		t.outage, t.row.nudges = outage{}, 0
	}
	switch t.row.repeats.add(turn.Digest) {
	case tell:
		t.fx.Note = noteLooping
	case giveUp:
		t.bar(pauseLooping)
	}
}

func (t *step) observe(stop queue.Stop, cause string) {
	t.fx.Observe = append(t.fx.Observe, queue.Observation{Kind: queue.Tail, Stop: stop, Error: cause})
}

func (t *step) offered(head Head) {
	over := t.run.last.Tools == 0
	pending := len(t.pi.background) > 0 && !head.passesBackground(over)
	halts := t.closing || t.barred || t.Spent.Parked || t.run.cut != uncut
	t.run.yield = head.NeedsIdlePi && head.Steers && !over
	t.fx.Refuse = halts || pending || head.NeedsIdlePi
}

func (t *step) leaving() {
	// Only a turn that called tools, failed or has a message behind it may be followed by a request.
	last := t.run.last
	if last.Stop == queue.Aborted || last.Tools == 0 && last.Stop != queue.Failed && !last.Queued && t.run.cut == uncut {
		return
	}
	t.capRequests()
	switch {
	case t.mustHalt(t.Queue) && t.run.cut == uncut:
		t.run.cut = halted
	case t.run.yield:
		t.run.cut = max(t.run.cut, yielded)
	}
	t.fx.Refuse = t.run.cut != uncut
}

// capRequests comes before each request that is not a row's first.
func (t *step) capRequests() {
	if t.row.requests >= t.Limits.Requests {
		t.bar(pauseRequests.With("count", strconv.Itoa(t.row.requests)))
		t.row.requests = 0
	}
}

func (t *step) silence(inARow int, parks bool) {
	if t.row.unanswered = parks; inARow >= MostSilences {
		t.row.unanswered = false
		t.bar(pauseSilences.With("count", strconv.Itoa(MostSilences)))
	}
}

func (t *step) rested() {
	t.fx.Observe = append(t.fx.Observe, queue.Observation{Kind: queue.AgentEnded})
	if t.alive = t.Now; !t.Queue.ErrorHold {
		t.parkIfUnanswered()
	}
}

// parkIfUnanswered follows a row in which a question went unanswered: the next may depend on what was refused.
func (t *step) parkIfUnanswered() {
	if t.row.unanswered && !t.onlyTheClients() {
		t.park(PauseUnanswered)
	}
	t.row.unanswered = false
}

func (t *step) background(names []string) {
	if len(t.pi.background) == 0 {
		t.pi.waitingSince = t.Now
	}
	t.pi.background = names
	t.idle()
}

// idle notes that pi may have stopped working.
func (t *step) idle() {
	if !t.pi.works() {
		t.pi.endAt = zero
	}
}

func (t *step) exited(cause string) {
	inUse := t.pi.busy() || t.job != "" && t.job != RunCommand && t.inLine == 0 || t.command != nil && t.command.inPi && !t.command.expired
	t.fx.Interrupt = t.pi.inRun() // a steering command does not outlive its run
	if t.pi.inRun() && (t.run.cut == uncut || !t.pi.ending) {
		t.run.cut = max(t.run.cut, halted)
	}
	if inUse && !t.pi.ending && !t.closing && !t.Closed {
		t.fail(pauseExited.With("error", cause), "PI_EXITED")
	}
	if t.pi.compacting {
		t.fx.Observe = append(t.fx.Observe, queue.Observation{Kind: queue.CompactionEnded, Compaction: queue.Manual})
	}
	t.pi.background, t.pi.compacting = nil, false
	t.pi.running, t.pi.handing = t.pi.inRun(), false
	t.settled()
	t.idle()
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

// settled decides what is left of a run that is over.
func (t *step) settled() {
	if !t.pi.running {
		return
	}
	t.pi.running, t.pi.calls, t.pi.waitingSince, t.alive = false, 0, t.Now, t.Now
	last := t.run.last
	answered := last.Stop == queue.Healthy && last.Tools == 0 && !t.run.midTurn
	switch {
	case t.run.cut == stopped:
		t.Unfinished = false
		t.conclude(Stopped, "")
	case t.run.cut == stalled:
		t.stalled(answered)
	case t.run.cut != uncut && answered:
		t.Unfinished = false
	case t.run.cut != uncut:
		t.Yielded = t.Yielded || t.run.cut == yielded
		t.conclude(Interrupted, "")
	case t.run.midTurn: // pi reports no error, as it cannot store that either
		t.fail(pauseDropped, "")
	case last.Stop == queue.Failed:
		t.failed(last.Error, last.Failure)
	case last.Stop == queue.Aborted: // by an extension, or by the client of `pier pi`
		t.Unfinished = false
		t.conclude(Stopped, "")
	case last.Stop == queue.Length:
		t.incomplete()
	case last.Stop == queue.Healthy:
		t.Unfinished = false
	}
	t.fx.Observe = append(t.fx.Observe, queue.Observation{Kind: queue.RunSettled})
	t.idle()
}

func (t *step) failed(cause string, why failure.Verdict) {
	t.fx.Failure = &Failure{Message: cause}
	t.conclude(Failed, cause)
	before := t.outage
	switch t.outage = (outage{}); why.Kind {
	case failure.Proxy:
		t.park(pauseProxy.With("variable", why.Variable).With("error", cause))
	case failure.Limit:
		t.park(pauseLimit.With("error", cause))
		fallthrough
	case failure.Outage:
		if !t.onlyTheClients() {
			t.outage = before.extended(t.Now, why, t.Limits)
		}
	}
}

func (t *step) incomplete() {
	switch t.row.nudges++; {
	case t.onlyTheClients():
		t.Unfinished = false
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
	case !t.run.replaced && answered: // in a compaction, which the next row will try again
		t.pi.endAt, t.Unfinished = zero, false
	case !t.run.replaced || t.outage.lasts():
		cause := "the provider sent nothing for " + limit + " (deadlines.stallMs)"
		t.pi.endAt = zero // background work may go on
		t.observe(queue.Failed, cause)
		t.failed(cause, failure.Verdict{Kind: failure.Outage})
	case t.row.stalls > 0:
		t.fail(pauseStuck.With("limit", limit), "PI_STUCK")
		t.row.stalls = 0
	default:
		t.row.stalls, t.Unfinished = 1, t.Unfinished && !answered
		t.Yielded = t.Unfinished
		t.fx.Failure = &Failure{Code: "PI_STUCK", Message: stuckFor(t.Limits) + ", and was replaced"}
		if !answered {
			t.conclude(Interrupted, "")
		}
	}
}

func stuckFor(limits Limits) string {
	return "pi, or one of its extensions, made no progress for " + limits.Stall.String() + " (deadlines.stallMs)"
}

// doubt says why a row that pi took and never stored may have had an effect all
// the same. It is empty if the row cannot have had one.
func (s *State) doubt(limits Limits) string {
	switch {
	case s.run.forCommand && s.run.cut == stalled:
		return stuckFor(limits)
	case s.run.forCommand && s.run.cut != uncut:
		return "it was interrupted"
	case s.run.cut != uncut:
		return ""
	}
	return "pi took the message but did not store it"
}
