package run

import (
	"strconv"
	"time"

	"github.com/pier/pier/queue"
)

// This file has the rules for a run's course.

const (
	// MostSilences is how many questions in a row may go unanswered before the run is cut, so that no model asks all night.
	MostSilences = 3
	// mostRefusals is how often an extension may ask again, at once, for a run that was refused.
	mostRefusals = 20
)

var zero time.Time

func (t *step) handed(running bool) {
	if !t.pi.handing {
		return
	}
	t.pi.handing, t.pi.running = false, t.pi.running || running
	// What follows is for a run that never began. A command need not begin one.
	switch {
	case t.pi.running || t.run.origin == forCommand || t.run.last.Stop != "":
	case t.run.cut == stalled:
		t.endPi(Stuck)
		t.judge()
	case t.run.cut != uncut:
		t.judge()
	case t.job == ContinueRun && t.mustHalt(t.Queue):
		t.conclude(Interrupted, "")
	case t.job == ContinueRun:
		t.fail(pauseNotTaken, "")
	}
}

// threw parks nothing: pi counts the command as handled, so its row has left the queue.
func (t *step) threw(cause string) {
	if t.pi.handing && t.run.origin == forCommand {
		t.conclude(Failed, cause)
	}
}

func (t *step) starting() {
	t.begin()
	t.capRequests()
	t.fx.Refuse = t.mustHalt(t.Queue) || t.Closed
	if !t.fx.Refuse {
		t.row.refusedInARow = 0
		t.reopen()
		return
	}
	t.run.cut = max(t.run.cut, halted)
	if t.Queue.PauseCause == queue.CauseStop {
		t.run.cut = stopped
	}
	t.row.refusedInARow++
	if t.row.refusedInARow >= mostRefusals {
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
		t.Yielded, t.Delegated = false, len(t.pi.background) > 0
	}
}

func (t *step) turnEnded(turn Turn) {
	t.run.last, t.run.midTurn, t.run.yield, t.alive = turn, false, false, t.Now
	// An abort that pier will follow up is no reason for the queue to park.
	if turn.Stop != queue.Aborted || !t.run.cut.goesOn() {
		t.observe(turn.Stop, turn.Error)
	}
	if turn.Stop == queue.Aborted || turn.Stop == queue.Failed {
		// A failed request counts only in a run that an extension began: pier paces its own retries, but nothing else bounds those.
		if t.run.origin == unbidden && (turn.Stop == queue.Failed || t.run.cut == uncut) {
			t.row.requests++
		}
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

// preempted treats the abort as pier's own, so that the run goes on after the compaction.
func (t *step) preempted() {
	t.pi.compacting, t.alive = true, t.Now
	if t.pi.running && !t.onlyTheClients() {
		t.run.cut = max(t.run.cut, yielded)
		t.row.requests++
	}
}

func (t *step) observe(stop queue.Stop, cause string) {
	t.fx.Observe = append(t.fx.Observe, queue.Observation{Kind: queue.Tail, Stop: stop, Error: cause})
}

func (t *step) offered(head Head) {
	over := t.run.last.Tools == 0
	pending := len(t.pi.background) > 0 && !head.passesBackground(over)
	halts := t.awaitsPerson() || t.run.cut != uncut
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
	if t.row.requests >= t.Limits.Requests && !t.awaitsPerson() {
		t.bar(pauseRequests.With("count", strconv.Itoa(t.row.requests)))
		t.row.requests = 0
	}
}

func (t *step) silence(inARow int, parks bool) {
	t.row.unanswered = (parks || t.row.unanswered) && inARow < MostSilences
	if inARow >= MostSilences {
		t.bar(pauseSilences.With("count", strconv.Itoa(MostSilences)))
	}
}

func (t *step) rested() {
	t.fx.Observe = append(t.fx.Observe, queue.Observation{Kind: queue.AgentEnded})
	t.alive = t.Now
	if !t.Queue.ErrorHold && t.run.last.Stop != queue.Length && !t.run.cut.goesOn() { // otherwise the row may go on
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
	if !t.pi.ending {
		t.Delegated = len(names) > 0 && (t.Delegated || t.pi.running && t.run.cut != stopped)
	}
}
