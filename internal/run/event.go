package run

import (
	"time"

	"github.com/pier/pier/internal/run/failure"
	"github.com/pier/pier/queue"
)

// World is what a step may know beside the state.
type World struct {
	Now   time.Time
	Queue queue.Brief
	// Head is the row that would go next if pi were idle.
	Head Head
	// Asking means that a question waits for a person.
	Asking bool
	// Closed means that the host lets nothing start, as in an archived session.
	Closed bool
	// Occupied means that no job may start: pi has yet to answer a prompt of `pier pi`'s client, or pier is changing the folder.
	Occupied bool
	Limits   Limits
}

// Head describes a row that is due. The zero value is none.
type Head struct {
	Ready, Command bool
	// Steers and ReplacesRun are as for a queue.Row.
	Steers, ReplacesRun bool
	// NeedsIdlePi means that it cannot go while pi is held at a boundary: a wait,
	// which would keep that pi from others, or an extension's command, which may wait for the run.
	NeedsIdlePi bool
}

// passesBackground reports whether the row may go while an extension works in the
// background. The row before is not over then, so nothing may follow it or, once its run is over, check it.
func (h Head) passesBackground(runOver bool) bool { return h.Steers && (!runOver || !h.Command) }

// Limits are the settings that bear on runs.
type Limits struct {
	Tool, Stall, Patience time.Duration
	RetryFirst, RetryFor  time.Duration
	Requests              int
}

// Event is something that happened. Its Kind says which fields count.
type Event struct {
	Kind Kind

	Text   string
	Count  int
	Cost   float64
	Length time.Duration
	Flag   bool
	Names  []string
	Head   Head
	Turn   Turn
	Budget Budget
	Pause  queue.Pause
}

// Kind names an event.
type Kind string

// What the loop does.
const (
	// Tick is the passing of time, or a change of the world.
	Tick Kind = "tick"
	// Free says that the loop has nothing to do, and asks for the next job. JobDone ends that job.
	Free    Kind = "free"
	JobDone Kind = "job-done"
	// Borrowing and Borrowed enclose a wait for a pi.
	Borrowing Kind = "borrowing"
	Borrowed  Kind = "borrowed"
	// Handing precedes a prompt, or a continuation, for an idle pi. If that is an extension's command, Text is its row's id.
	Handing Kind = "handing"
	// NothingToContinue means that pi's file shows the run as finished.
	NothingToContinue Kind = "nothing-to-continue"
	// Offered asks whether Head may go at the boundary that pi is held at.
	Offered Kind = "offered"
	// Leaving asks whether pi may go on from a turn's end.
	Leaving Kind = "leaving"
	// CommandBegan: Length is its limit, and Flag says that it only waits.
	CommandBegan Kind = "command-began"
	// CommandInPi says, by Flag, whether the command now depends on pi's answer.
	CommandInPi  Kind = "command-in-pi"
	CommandEnded Kind = "command-ended"
	// Fault is trouble outside the run, for which it has to be cut: Pause. Text is the code of a Failure, if it is one.
	Fault Kind = "fault"
	// PiEnded follows the effect EndPi.
	PiEnded Kind = "pi-ended"
)

// What pi does.
const (
	// Handed answers Handing. Flag: a run is under way.
	Handed Kind = "handed"
	// Threw means that an extension's command has failed, for the reason in Text.
	Threw Kind = "threw"
	// Starting asks whether a run, or a retry, that pier did not ask for may send a request.
	Starting Kind = "starting"
	Started  Kind = "started"
	// Entered: the row with the id Text has joined the conversation.
	Entered     Kind = "entered"
	TurnStarted Kind = "turn-started"
	// Progress is any sign of life. Length is a delay that pi has announced.
	Progress Kind = "progress"
	// Calls: Count tool calls are being executed.
	Calls     Kind = "calls"
	TurnEnded Kind = "turn-ended" // Turn
	// Rested means that the agent has nothing left to do, though its run is still open.
	Rested  Kind = "rested"
	Settled Kind = "settled"
	// Preempted means that pi was asked to compact, for which it aborts any run.
	Preempted Kind = "preempted"
	// Compacting says, by Flag, whether pi is summarising the conversation.
	Compacting Kind = "compacting"
	// Background: the extensions in Names have work under way.
	Background Kind = "background"
	// Spent: Cost. Count is how many replies subagents have had for it.
	Spent Kind = "spent"
	// Exited: pi's process has ended, for the reason in Text.
	Exited Kind = "exited"
)

// What people do, or fail to.
const (
	// Sent means that a person has sent a message to run at once.
	Sent Kind = "sent"
	// Cleared means that nothing unanswered is left in the inbox. Flag: a row takes the place of any run that was cut.
	Cleared Kind = "cleared"
	// Prompted means that the client of `pier pi` has sent pi a prompt of its own.
	Prompted Kind = "prompted"
	// Silence: Count questions in a row went unanswered. Flag: the queue is to park after their row.
	Silence Kind = "silence"
	// Stop gives the run up. Flag: the client of `pier pi` is aborting it itself.
	Stop      Kind = "stop"
	Skip      Kind = "skip"
	SetBudget Kind = "set-budget" // Budget
	// Close cuts whatever runs, for the next owner to continue.
	Close Kind = "close"
)

// Turn is a reply with the results of its tools.
type Turn struct {
	Stop  queue.Stop
	Error string
	// Failure classifies Error.
	Failure failure.Verdict
	Tools   int
	// Queued means that an extension has a message waiting for the model.
	Queued bool
	// Digest is equal for turns that make the same calls with the same results.
	// It is zero for one without calls, and for one that waited.
	Digest uint64
}

// Job is a way to start work.
type Job string

// The jobs.
const (
	DeliverRow  Job = "deliver"
	RunCommand  Job = "command"
	ContinueRun Job = "continue"
)

// Effects are what the loop is to do after a step. The zero value is nothing.
type Effects struct {
	// These go to the queue, in this order, before any other step.
	Observe []queue.Observation
	Unpark  bool
	Park    *queue.Pause
	// Interrupt ends the job and the dispatch under way.
	Interrupt bool
	// Expire fails the command under way with this cause.
	Expire string

	// Begin answers Free. After Borrowed, it repeats the job if that is still due.
	Begin Job
	// Refuse answers Handing, Offered, Starting and Leaving.
	Refuse bool
	// Note is for the model.
	Note string

	// Abort tells pi to stop at once, and EndPi ends one that will not.
	Abort bool
	EndPi Ending
	// Reopen takes up the record of the last row again, and Conclude closes it.
	Reopen   bool
	Conclude *Result
	// Failure is news of a run that went wrong.
	Failure *Failure
}

// Ending says why a pi is ended.
type Ending string

// The endings.
const (
	// Stuck means that it does not answer.
	Stuck Ending = "stuck"
	// Working means that it has background work, which is to end with it.
	Working Ending = "working"
	// Stale means that it no longer agrees with its file, or harbours a tool that never returned.
	Stale Ending = "stale"
)

// Result is how a row's work ended. A Detail takes the place of the last reply.
type Result struct{ Outcome, Detail string }

// The outcomes.
const (
	Done        = "done"
	Failed      = "failed"
	Stopped     = "stopped"
	Interrupted = "interrupted"
)

// Failure is an error for the session's readers. Code is empty for the run's own,
// and otherwise names a fault of pi's process.
type Failure struct{ Code, Message string }
