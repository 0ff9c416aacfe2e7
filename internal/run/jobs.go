package run

import "github.com/pier/pier/queue"

// This file has the rules for starting work, and for what people ask.

// free closes the last row's record and, at the next asking, names what is due.
func (t *step) free() {
	if t.job != "" || !t.pi.takesWork() {
		return
	}
	if t.row.result != nil && !t.pi.busy() {
		t.fx.Conclude, t.row.result = t.row.result, nil
		t.parkIfUnanswered()
		return
	}
	t.unparkForLoneRow()
	switch t.job = t.due(t.World); {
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
		t.fx.Begin = t.job
	}
}

func (t *step) handing(rowID string) {
	forCommand := rowID != ""
	if !t.pi.running {
		t.run = attempt{}
	}
	if t.job == ContinueRun {
		t.capRequests()
	}
	if t.fx.Refuse = t.mustHalt(t.Queue) || t.pi.ending || t.job == RunCommand; t.fx.Refuse {
		return
	}
	t.pi.handing, t.run.forCommand, t.alive, t.outage.next = true, forCommand, t.Now, zero
	switch {
	case t.job == ContinueRun:
		if t.reopen(); t.row.stalls > 0 && t.Yielded {
			t.fx.Note = noteReplaced
		}
	case forCommand:
		t.row.result, t.Ran = &Result{Outcome: Done}, true
		if !t.Unfinished {
			t.LastRow = rowID
		}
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
	t.Unfinished, t.Yielded, t.outage = false, false, outage{}
}

func (t *step) commandEnded() {
	if t.command, t.alive = nil, t.Now; !t.pi.inRun() {
		t.parkIfUnanswered()
	}
}

func (t *step) jobDone() {
	if t.job == RunCommand && t.outOfTime() && t.Queue.PauseCause == queue.CauseUncertain {
		t.parkForBudget() // that, and no accident, is why the command was interrupted
	}
	t.job = ""
}

func (t *step) retrying() {
	if q := t.Queue; q.PauseCause == queue.CauseUnattended && !q.Uncertain && !q.ErrorHold {
		t.Unfinished = t.Unfinished && t.Busy()
		t.unpark()
	}
}

func (t *step) prompted() {
	if t.Queue.Paused && t.Queue.Rows == 0 && t.Queue.PauseCause != queue.CauseUser && !t.Queue.GracefulPausePending {
		t.Unfinished = t.Unfinished && t.pi.inRun()
		t.unpark()
	}
	if t.letGoOn(); !t.pi.inRun() {
		t.row, t.Yielded, t.outage = rowWork{clients: true, result: t.row.result}, false, outage{}
	}
}

// onlyTheClients reports whether the run is a client's own, with no row behind it. What follows it is then up to that client.
func (t *step) onlyTheClients() bool { return t.row.clients && t.Queue.Rows == 0 }

func (t *step) stop(byClient bool) {
	if !byClient || t.Queue.Rows > 0 { // otherwise pi is to behave as it does alone
		t.bar(pauseStopped)
	}
	t.Unfinished, t.Yielded, t.outage, t.row.unanswered = false, false, outage{}, false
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
