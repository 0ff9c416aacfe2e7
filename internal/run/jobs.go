package run

import (
	"time"

	"github.com/pier/pier/queue"
)

// This file has the rules for starting work, and for what people ask.

// free does one thing at a time: it closes the last row's record, or else names the job that is due.
func (t *step) free() {
	if t.job != "" || !t.pi.takesWork() {
		return
	}
	if t.recordEnds() {
		t.fx.Conclude, t.row.result = t.row.result, nil
		if !t.Unfinished || !t.Yielded && !t.outage.pending(t.Queue) { // otherwise the row goes on
			t.parkIfUnanswered()
		}
		return
	}
	t.unparkForLoneRow()
	t.job = t.due(t.World)
	switch {
	case t.job == "" && !t.pi.busy():
		t.talksIn = 0
	case t.job != "" && t.job != ContinueRun && t.Queue.Paused && !t.talking(t.Queue):
		// A person has sent this row to a parked queue. The older rows stay parked.
		t.talksIn, t.Yielded, t.outage = t.Queue.Epoch, false, outage{}
		t.Unfinished = t.Unfinished && !t.Head.ReplacesRun
		t.letGoOn()
	}
	t.fx.Begin = t.job
}

// recordEnds reports whether the open record is to be closed now. Background work keeps it
// open, but a row that takes over from it would close it as done, whatever became of its run.
func (t *step) recordEnds() bool {
	result := t.row.result
	return result != nil && (!t.pi.busy() || result.Outcome != Done && t.due(t.World) == DeliverRow)
}

// unparkForLoneRow lifts a pause when the only row is about to run in spite of
// it. With no older row to protect, only a pause that a person asked for is
// worth keeping.
func (t *step) unparkForLoneRow() {
	q, leavesCutRun := t.Queue, t.Unfinished && !t.Head.ReplacesRun
	if t.Head.Ready && !t.Busy() && q.Paused && q.Rows == 1 && q.PauseCause != queue.CauseUser && !leavesCutRun && !t.talking(q) {
		t.Unfinished = false
		t.unpark()
	}
}

func (t *step) borrowed() {
	t.inLine, t.alive = t.inLine-1, t.Now
	if t.command != nil {
		t.command.since = t.Now
	}
	if t.due(t.World) == t.job && t.pi.takesWork() { // getting a pi may have taken long
		t.fx.Begin, t.lent = t.job, true
	}
}

// handing answers whether pi may be given the job's work. commandID is that of a row which is an extension's command.
func (t *step) handing(commandID string) {
	t.lent = false
	continues := t.job == ContinueRun
	if continues {
		t.capRequests()
	}
	lapsed := t.job == RunCommand || continues && t.due(t.World) != ContinueRun
	t.fx.Refuse = lapsed || t.mustHalt(t.Queue) || t.pi.ending
	if t.fx.Refuse {
		return
	}
	if !t.pi.running {
		t.run = attempt{}
	}
	t.pi.handing, t.run.origin, t.alive, t.outage.next = true, forRow, t.Now, zero
	switch {
	case continues:
		t.reopen()
		if t.lostBackground() {
			t.fx.Note = noteLostWork
		} else if t.row.stalls > 0 && t.Yielded {
			t.fx.Note = noteReplaced
		}
	case commandID == "": // its record opens once it has entered
	case t.Unfinished: // the command comes between two runs of another row
		t.run.origin, t.row.result = forCommand, &Result{Outcome: Done}
	default:
		t.run.origin, t.Ran = forCommand, true
		t.entered(commandID)
	}
}

func (t *step) reopen() {
	t.fx.Reopen = t.row.result == nil
	t.row.result = &Result{Outcome: Done}
}

func (t *step) nothingToContinue() {
	if t.outage.pending(t.Queue) {
		t.unpark()
	}
	t.leaveRun()
}

func (t *step) commandBegan(limit time.Duration, waits bool) {
	t.command, t.Ran = &commandRow{limit: limit, since: t.Now, waits: waits}, true
}

func (t *step) commandInPi(inPi bool) {
	if t.command != nil {
		t.command.inPi, t.alive = inPi, t.Now
	}
}

func (t *step) commandEnded() {
	t.command, t.alive = nil, t.Now
	if !t.pi.inRun() && !t.Unfinished {
		t.parkIfUnanswered()
	}
}

func (t *step) jobDone() {
	if t.job == RunCommand && t.outOfTime() && t.Queue.PauseCause == queue.CauseUncertain {
		t.parkForBudget() // the spent budget is what interrupted the command, so the pause says that
	}
	t.job, t.lent = "", false
}

// fault parks, and lets no further request out. With a code, readers are also told of a failure.
func (t *step) fault(p queue.Pause, code string) {
	t.bar(p)
	t.lent = false // no work will be handed over, so the end of that pi is no news
	if code != "" {
		t.fail(p, code)
	}
}

func (t *step) cleared(replaced bool) {
	t.row.unanswered = false
	if q := t.Queue; q.PauseCause == queue.CauseUnattended && !q.Uncertain && !q.ErrorHold {
		t.Unfinished = t.Unfinished && (t.Busy() || !replaced)
		t.unpark()
	}
}

func (t *step) prompted() {
	if t.Queue.Paused && t.Queue.Rows == 0 && t.Queue.PauseCause != queue.CauseUser && !t.Queue.GracefulPausePending {
		t.Unfinished = t.Unfinished && t.pi.inRun()
		t.unpark()
	}
	t.letGoOn()
	if !t.pi.inRun() {
		t.row, t.Yielded, t.outage = rowWork{clients: true, result: t.row.result}, false, outage{}
	}
}

// onlyTheClients reports whether the run is a client's own, with no row behind it. What follows it is then up to that client.
func (t *step) onlyTheClients() bool { return t.row.clients && t.Queue.Rows == 0 }

func (t *step) stop(byClient bool) {
	if !byClient || t.Queue.Rows > 0 { // otherwise pi is to behave as it does alone
		t.bar(pauseStopped)
	}
	t.leaveRun()
	t.row.unanswered = false
	t.abort(stopped, t.Limits.Patience)
	t.fx.Abort = t.fx.Abort && (!byClient || t.Queue.InFlight)
}

func (t *step) close() {
	atWork := t.Busy() || t.due(t.World) != "" || t.Queue.Rows > 0
	if atWork && !t.Queue.Paused || t.outage.pending(t.Queue) || t.Busy() && t.outage.lasts() {
		t.park(pauseClosed)
	}
	t.closing = true
	t.abort(halted, t.Limits.Patience)
}
