package client

import (
	"time"

	"github.com/pier/pier/queue"
)

// OwnPrefix begins what pier itself tells the model. Such a row belongs to the task before it.
const OwnPrefix = "[pier] "

// Plan is a set of rows to add at once: those of a plan file, or a list.
type Plan struct {
	Plan   string    `json:"plan,omitempty" doc:"The text of a plan file."`
	Rows   []PlanRow `json:"rows,omitempty"`
	Paused bool      `json:"paused,omitempty" doc:"Park the queue first, so that nothing runs yet."`
	PlanOptions
}

// PlanOptions add rows around each task. A task is a follow-up message, with the steers, checks and commit behind it.
type PlanOptions struct {
	Verify    string `json:"verify,omitempty" doc:"A command for an /until after each task."`
	Tries     *int   `json:"tries,omitempty" minimum:"0" maximum:"100" doc:"The most repairs of each task. 3 unless set."`
	Commit    bool   `json:"commit,omitempty" doc:"A /commit after each task."`
	Fresh     bool   `json:"fresh,omitempty" doc:"A /new before each task."`
	KeepGoing bool   `json:"keepGoing,omitempty" doc:"Set a task aside if it cannot be finished, and go on."`
}

// PlanRow is one row of a Plan.
type PlanRow struct {
	Lane queue.Lane `json:"lane,omitempty" enum:"steer,followUp" doc:"followUp unless set."`
	Text string     `json:"text"`
}

// PlanPreview is how a plan is read.
type PlanPreview struct {
	Title   string    `json:"title,omitempty"`
	Rule    string    `json:"rule" doc:"What split it into rows."`
	Rows    []PlanRow `json:"rows" doc:"With those that its options add."`
	Skipped []string  `json:"skipped,omitempty" doc:"What is done already."`
}

// Staged names the rows that were added.
type Staged struct {
	OK      bool     `json:"ok"`
	RowIDs  []string `json:"rowIds"`
	Skipped []string `json:"skipped,omitempty" doc:"The ticked items of a plan file."`
}

// Aside is a task that could not be finished. Its changes have left the folder, and are kept.
type Aside struct {
	Task     string      `json:"task" doc:"The row of its message."`
	Text     string      `json:"text" doc:"The start of that row."`
	Run      string      `json:"run" doc:"The record that took its changes out, such as undo-1."`
	At       time.Time   `json:"at"`
	Reason   string      `json:"reason" doc:"One sentence, with no command's output in it."`
	Pause    queue.Pause `json:"pause" doc:"The same as codes."`
	Restored bool        `json:"restored,omitempty"`
}

// Restore says how to take up a task that was set aside.
type Restore struct {
	Message string `json:"message,omitempty" doc:"What else to tell the agent."`
}

// Restored is the result. On a conflict with later work the agent is given the task's diff instead.
type Restored struct {
	Run       *Run     `json:"run,omitempty" doc:"The record that brought its changes back."`
	Conflicts []string `json:"conflicts,omitempty"`
	RowIDs    []string `json:"rowIds" doc:"The message that continues it, and its checks and commit."`
}

// Report is what a session has done, task by task, and what is left for a person.
type Report struct {
	Session Session      `json:"session"`
	Tasks   []TaskReport `json:"tasks" doc:"Oldest first, and then those that are still queued."`
	Needs   []Need       `json:"needs"`
	Summary string       `json:"summary" doc:"One line, with no output of a command or the model in it."`
}

// TaskReport sums up the runs of one task.
type TaskReport struct {
	RowID      string       `json:"rowId"`
	Text       string       `json:"text" doc:"The start of its message, or of a command that belongs to no task."`
	Outcome    string       `json:"outcome" enum:"done,running,queued,failed,stopped,set-aside,restored,undone"`
	Reason     string       `json:"reason,omitempty" doc:"Why it is not done."`
	Pause      *queue.Pause `json:"pause,omitempty" doc:"The same as codes, if it was set aside."`
	Reply      string       `json:"reply,omitempty" doc:"The end of the model's last one."`
	Check      *CheckReport `json:"check,omitempty" doc:"Its last /until or /verify."`
	Commit     string       `json:"commit,omitempty"`
	Cost       float64      `json:"cost"`
	DurationMs int64        `json:"durationMs"`
	Files      []FileChange `json:"files,omitempty" doc:"Without diffs."`
	Denied     []string     `json:"denied,omitempty" doc:"The calls that did not run."`
	Remarks    []string     `json:"remarks,omitempty"`
	Runs       []string     `json:"runs,omitempty" doc:"The ids of its runs."`
	UndoneBy   string       `json:"undoneBy,omitempty" doc:"If it is undone, and not by a rewind: the record whose undo brings it back."`
}

// CheckReport is the result of a check.
type CheckReport struct {
	Command string `json:"command"`
	Passed  bool   `json:"passed"`
	Repairs int    `json:"repairs,omitempty"`
	Output  string `json:"output,omitempty" doc:"Its end, if it failed."`
}

// Need is something that waits for a person.
type Need struct {
	Kind    string   `json:"kind" enum:"question,denial,set-aside,check,parked,merge" doc:"check is a queue that a failed check has parked."`
	ID      string   `json:"id,omitempty" doc:"Of the dialog, the verdict or the row."`
	Text    string   `json:"text"`
	Command []string `json:"command" doc:"The words after pier that deal with it, without the session."`
}

// NewSchedule describes work that starts by itself, each time in a new session.
type NewSchedule struct {
	Name    string     `json:"name,omitempty" maxLength:"200"`
	Cron    string     `json:"cron" minLength:"1" doc:"Five fields, or a word such as @daily."`
	Zone    string     `json:"zone,omitempty" doc:"A name such as Europe/Paris. The server's unless set."`
	Session NewSession `json:"session" doc:"It cannot have env."`
	Plan    Plan       `json:"plan"`
}

// Schedule is a stored one.
type Schedule struct {
	ID string `json:"id"`
	NewSchedule
	CreatedAt time.Time `json:"createdAt"`
	Next      time.Time `json:"next,omitzero"`
	Last      *Firing   `json:"last,omitempty"`
	Dormant   bool      `json:"dormant,omitempty" doc:"The server that answers fires no schedules, as it is not pier serve."`
}

// Firing is one start of a schedule.
type Firing struct {
	At        time.Time `json:"at"`
	SessionID string    `json:"sessionId,omitempty"`
	Problem   string    `json:"problem,omitempty" doc:"Why it started nothing."`
}

// ScheduleList holds all schedules, without the texts of their plans.
type ScheduleList struct {
	Schedules []Schedule `json:"schedules"`
}
