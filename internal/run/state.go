package run

import (
	"time"

	"github.com/pier/pier/queue"
)

// Memory is the part of the state that outlasts its owner.
type Memory struct {
	Ran bool `json:"ran,omitempty"`
	// Unfinished holds from the start of each turn until the run finishes or a person
	// gives it up. LastRow is the row that it was working on.
	Unfinished bool   `json:"unfinished,omitempty"`
	LastRow    string `json:"lastRow,omitempty"`
	// Yielded means that pier cut the run meaning to continue it, and that it has had no turn since.
	Yielded bool `json:"yielded,omitempty"`
	// Delegated means that the run has background work whose end was not seen. If pi ends first, the run is Unfinished.
	Delegated bool     `json:"delegated,omitempty"`
	Budget    Budget   `json:"-"`
	Spent     Spending `json:"spent,omitzero"`
	// Sleep is the latest /sleep that began.
	Sleep Sleep `json:"sleep,omitzero"`
}

// Sleep keeps the end of a /sleep, which holds for as long as its row says the same.
type Sleep struct {
	RowID string    `json:"rowId"`
	Args  string    `json:"args"`
	Until time.Time `json:"until"`
}

// State is where a session's runs stand. The zero value, with a Memory, is at rest.
//
// Work goes round one cycle, which a run that an extension starts joins at Starting:
//
//	at rest ─Free→ job ─Handing→ handing ─Handed→ running ─Settled→ over ─Free→ at rest
//	                                    Starting ─↗
//
// Three questions steer it. due says which job starts at rest, mustHalt whether a
// request may be sent, and judge what is left of a run that is over: nothing, or an
// Unfinished run that goes on at once, at the outage's next try, or after a resume.
// Beside the cycle, enforce acts on the deadlines after every event.
type State struct {
	Memory

	job    Job
	inLine int // how many waits for a pi are under way
	// lent means that the job has got a pi, and has yet to hand it the work.
	lent    bool
	command *commandRow
	pi      activity
	// run describes the latest run, and row the work of which it is a part.
	run    attempt
	row    rowWork
	outage outage

	// barred means that the queue parked to keep the model from going on, so that
	// no extension may start it either. It lasts until a person lets work go on.
	barred bool
	// talksIn is set during a talk: the rows that a person sends to a parked queue, which run in
	// spite of it. It is the queue's epoch at the talk's start, so any new pause ends the talk.
	talksIn int64
	closing bool

	// stepped is the time of the last step, and alive that of the last sign of life.
	stepped, alive time.Time
	asking         bool
}

// activity is what pi is doing.
type activity struct {
	// handing means that it has been given work, and has not said whether a run began.
	handing, running, compacting bool
	calls                        int
	background                   []string
	// waitingSince is when its last run settled, or its background work began.
	waitingSince time.Time
	// endAt is set while it has been told to stop: it is ended if it still works then.
	endAt time.Time
	// ending means that the host is ending it.
	ending bool
}

func (a activity) inRun() bool        { return a.handing || a.running }
func (a activity) inForeground() bool { return a.inRun() || a.compacting }
func (a activity) works() bool        { return a.inForeground() || len(a.background) > 0 }
func (a activity) busy() bool         { return a.works() || a.ending }

func (a activity) onlyInBackground() bool { return len(a.background) > 0 && !a.inForeground() }

// stopping reports whether it has been told to stop, or is being ended.
func (a activity) stopping() bool { return a.ending || !a.endAt.IsZero() }

// takesWork reports whether it can be given more, which background work does not prevent.
func (a activity) takesWork() bool { return !a.inForeground() && !a.stopping() }

// commandRow is one under way.
type commandRow struct {
	limit time.Duration
	since time.Time
	// waits means that it only waits, and inPi that it depends on pi's answer just now.
	waits, inPi bool
	expired     bool
}

// attempt is one run.
type attempt struct {
	cut     cut
	midTurn bool
	last    Turn // zero before its first turn has ended
	// yield means that a steering row is waiting for an idle pi.
	yield  bool
	origin origin
	// replaced means that its pi had to be ended.
	replaced bool
}

// answered reports whether the model has had its last word.
func (a attempt) answered() bool {
	return a.last.Stop == queue.Healthy && a.last.Tools == 0 && !a.midTurn
}

// origin says what began a run.
type origin int

const (
	unbidden   origin = iota // an extension, or the client of `pier pi`
	forRow                   // a message, or the continuation of its run
	forCommand               // an extension's command, which may have acted without a trace
)

// cut says why a run is ending early. A later one in this list outranks an earlier.
type cut int

const (
	uncut   cut = iota
	yielded     // for a steering row or a compaction, after which it goes on
	overdue     // for a tool call that outlasted its limit
	stalled     // for want of any other progress
	halted      // until a person resumes
	stopped     // for good
)

// goesOn reports whether pier itself follows the cut up.
func (c cut) goesOn() bool { return uncut < c && c < halted }

// rowWork counts what one row has used, over all its runs.
type rowWork struct {
	// result is set while the row's record is open.
	result *Result
	// clients means that it is a prompt of `pier pi`'s client, and no row.
	clients                  bool
	requests, nudges, stalls int
	refusedInARow            int
	// unanswered means that the queue is to park after it, for a question that nobody answered.
	unanswered bool
	repeats    repeats
}

// Busy reports whether any work is under way.
func (s *State) Busy() bool { return s.job != "" || s.pi.busy() }

// AtRest reports whether, beyond that, the last row's record is closed.
func (s *State) AtRest() bool { return !s.Busy() && s.row.result == nil }

func (s *State) talking(q queue.Brief) bool {
	return q.Paused && s.talksIn != 0 && s.talksIn == q.Epoch
}

// awaitsPerson reports whether the model is to get no request until a person says so.
func (s *State) awaitsPerson() bool {
	return s.closing || s.barred || s.Spent.Parked || s.outOfTime() // time may have run out in this very step
}

// mustHalt reports whether the model is to get no further request just now.
func (s *State) mustHalt(q queue.Brief) bool {
	return s.awaitsPerson() || q.GracefulPausePending || s.pi.inRun() && s.run.cut != uncut
}

// due returns the job that would start now, if any.
func (s *State) due(w World) Job {
	goesOn := s.Unfinished && (!w.Queue.Paused || s.Yielded && s.talking(w.Queue))
	switch {
	case s.closing || w.Closed || w.Occupied || w.Queue.GracefulPausePending:
		return ""
	case s.outage.pending(w.Queue) && !w.Now.Before(s.outage.next):
		return ContinueRun
	case goesOn && (!s.Yielded || !w.Head.Steers): // a steering row goes before the run's next request
		return ContinueRun
	case len(s.pi.background) > 0 && !w.Head.passesBackground(!s.Yielded):
		return ""
	case w.Head.Command:
		return RunCommand
	case w.Head.Ready:
		return DeliverRow
	}
	return ""
}

// step is a state in the course of one event. Its World follows its own effects.
type step struct {
	*State
	World
	fx Effects
}

// Step applies an event.
func (s *State) Step(e Event, w World) Effects {
	t := &step{State: s, World: w}
	t.catchUp()
	t.apply(e)
	t.enforce()
	return t.fx
}

// catchUp takes in what has happened without an event: time has passed, and the queue may have been resumed.
func (t *step) catchUp() {
	t.Spent.Time = t.timeSpent(t.Now)
	if t.asking || t.Asking {
		t.alive = t.Now
	}
	t.stepped, t.asking = t.Now, t.Asking
	if !t.Queue.Paused {
		t.letGoOn()
	}
	if !t.Busy() && !t.outage.pending(t.Queue) {
		t.outage = outage{}
	}
}

// letGoOn follows a person's wish that work go on in spite of a pause.
func (t *step) letGoOn() {
	t.barred = false
	if t.Spent.Parked {
		t.Spent = Spending{}
	}
}

func (t *step) apply(e Event) {
	switch e.Kind {
	case Free:
		t.free()
	case JobDone:
		t.jobDone()
	case Borrowing:
		t.inLine++
	case Borrowed:
		t.borrowed()
	case Handing:
		t.handing(e.Text)
	case NothingToContinue:
		t.nothingToContinue()
	case Offered:
		t.offered(e.Head)
	case Leaving:
		t.leaving()
	case CommandBegan:
		t.commandBegan(e.Length, e.Flag)
	case CommandInPi:
		t.commandInPi(e.Flag)
	case CommandEnded:
		t.commandEnded()
	case Fault:
		t.fault(e.Pause, e.Text)
	case PiEnded:
		t.pi.ending = false

	case Handed:
		t.handed(e.Flag)
	case Threw:
		t.threw(e.Text)
	case Starting:
		t.starting()
	case Started:
		t.started()
	case Entered:
		t.entered(e.Text)
	case TurnStarted:
		t.turnStarted()
	case Progress:
		t.alive = t.Now.Add(e.Length)
	case Calls:
		t.pi.calls, t.alive = e.Count, t.Now
	case TurnEnded:
		t.turnEnded(e.Turn)
	case Rested:
		t.rested()
	case Settled:
		t.settled()
	case Preempted:
		t.preempted()
	case Compacting:
		t.pi.compacting, t.alive = e.Flag, t.Now
	case Background:
		t.background(e.Names)
	case Spent:
		t.spend(e.Cost, e.Count)
	case Exited:
		t.exited(e.Text)

	case Sent:
		t.unparkForLoneRow()
	case Cleared:
		t.cleared(e.Flag)
	case Prompted:
		t.prompted()
	case Silence:
		t.silence(e.Count, e.Flag)
	case Stop:
		t.stop(e.Flag)
	case Skip:
		t.leaveRun()
	case SetBudget:
		t.setBudget(e.Budget)
	case Close:
		t.close()
	}
}

// park pauses the queue. Every pause ends a talk and an outage, but some keep the reason that is there.
func (t *step) park(p queue.Pause) {
	q := &t.Queue
	switch {
	case t.fx.Park != nil && t.fx.Park.Cause == queue.CauseStop:
		p = *t.fx.Park // a step has one pause, and the queue must not miss this one
	case q.Uncertain && q.Pause != nil && (p.Cause == queue.CauseError || p.Cause == queue.CauseBudget && t.job != RunCommand):
		p = *q.Pause // the warning that a row may already have run matters more
	}
	if p.Cause == queue.CauseStop || q.PauseCause != queue.CauseStop && q.PauseCause != queue.CauseUser {
		q.PauseCause = p.Cause // as in the queue, what a person did outranks what happened afterwards
	}
	t.fx.Park, q.Paused, t.Head = &p, true, Head{}
	t.talksIn, t.outage = 0, outage{}
}

// bar parks, and keeps the model from any further request.
func (t *step) bar(p queue.Pause) {
	t.park(p)
	t.barred = true
}

func (t *step) unpark() {
	t.fx.Unpark = true
	t.Queue.Paused, t.Queue.ErrorHold, t.Queue.PauseCause = false, false, ""
	t.letGoOn()
}

// leaveRun gives up what is left of the last run.
func (t *step) leaveRun() {
	t.Unfinished, t.Yielded, t.Delegated, t.outage = false, false, false, outage{}
}

// lostBackground reports whether the model waits for a report that will not come.
func (s *State) lostBackground() bool { return s.Delegated && len(s.pi.background) == 0 }
