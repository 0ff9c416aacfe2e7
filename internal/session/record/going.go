package record

import (
	"slices"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/gate"
	"github.com/pier/pier/internal/run"
	"github.com/pier/pier/internal/run/command"
	"github.com/pier/pier/queue"
)

// Going is the state of /keep-going. While that is off, it is zero.
type Going struct {
	On bool `json:"on,omitempty"`
	// Unwatched holds from the start of work until its end has been judged. Work that a person sends to a parked queue is theirs to judge.
	Unwatched bool `json:"unwatched,omitempty"`
	// Task is the one that could be set aside: it began under /keep-going, and is not committed.
	Task string `json:"task,omitempty"`
	// Check is the latest row, if that is a check or a commit which got as far as running.
	Check string `json:"check,omitempty"`
	// InARow counts the tasks set aside since one passed, or a person resumed.
	InARow int `json:"inARow,omitempty"`
}

// Shelved is what it takes to restore a task.
type Shelved struct {
	Task string `json:"task"`
	// Run is the id of the run that took its changes out.
	Run string `json:"run,omitempty"`
	// Said has the ids of the task's rows that a person wrote, and Checks the texts of its checks and commit.
	Said   []string `json:"said,omitempty"`
	Checks []string `json:"checks,omitempty"`

	// RestoredBy is the run that took it up again, with RowIDs. The first of those begins a new task.
	RestoredBy string   `json:"restoredBy,omitempty"`
	RowIDs     []string `json:"rowIds,omitempty"`
	Conflicts  []string `json:"conflicts,omitempty"`
}

// Move is what a reversal does beside changing the folder, if it sets a task aside or restores one.
type Move struct {
	Shelved
	// Drop leaves the queue, and Add goes to its head.
	Drop []string           `json:"drop,omitempty"`
	Add  []queue.Submission `json:"add,omitempty"`
	// Parks means that this set-aside reaches run.MostAside, so the queue parks after it.
	Parks bool `json:"parks,omitempty"`
}

// Hopeless reports whether the queue's pause means that the task at hand is to be set aside.
func (r Record) Hopeless(v run.View) bool {
	g, q := r.Going, v.Queue
	switch {
	case !g.Unwatched, g.Task == "", q.Pause == nil, r.Archived:
		return false
	case v.Spent.Parked, q.ErrorHold, q.Uncertain, q.GracefulPausePending: // the pause that is shown may hide these
		return false
	case r.Mode == string(gate.Plan), r.Setup != "": // no other task could do better
		return false
	case q.Pause.Cause == queue.CauseRejected:
		return g.Check != "" && g.Check == q.Pause.Args["rowId"]
	}
	return run.BlamesRun(*q.Pause)
}

// Sequel is how a queue goes on from within a task.
type Sequel struct {
	// Own are the task's rows. Commands such as /model among them are not.
	Own []queue.Row
	// Renews means that a /new comes before the next task, and More that there is one.
	Renews, More bool
}

// SequelOf reads a queue's rows. A task ends with its commit, and a held row stays to hold the rest.
func SequelOf(rows []queue.Row) (s Sequel) {
	ended := false
	for _, row := range rows {
		c, isCommand := queue.ParseCommand(row)
		ended = ended || row.Paused || c.Name == "keep-going"
		switch {
		case isCommand && !c.Traits().OfTask:
			s.Renews = s.Renews || c.Name == "new"
		case !isCommand && (ended || row.Lane == queue.FollowUp && !strings.HasPrefix(row.Text, client.OwnPrefix)):
			s.More = true
			return s
		case !ended:
			s.Own, ended = append(s.Own, row), c.Name == "commit"
		}
	}
	return s
}

// Shelve sorts a task's rows, oldest first. Of a check that was tried again it keeps the first, which has all the tries.
func Shelve(task string, rows []queue.Row) Shelved {
	s, seen := Shelved{Task: task}, map[string]bool{}
	for _, row := range rows {
		c, isCommand := queue.ParseCommand(row)
		if !isCommand {
			if (row.ID == task || !strings.HasPrefix(row.Text, client.OwnPrefix)) && !slices.Contains(s.Said, row.ID) {
				s.Said = append(s.Said, row.ID)
			}
			continue
		}
		key := c.Name
		if line, _, isCheck := command.CheckOf(row.Text); isCheck {
			key = "$ " + line
		}
		if !seen[key] {
			s.Checks, seen[key] = append(s.Checks, row.Text), true
		}
	}
	return s
}

// Shelved finds a task by its row or by the run that set it aside. If it was restored and set aside
// again, it returns the later entry.
func (m Memory) Shelved(id string) (found Shelved, ok bool) {
	for _, s := range m.Shelf {
		if s.Task == id || s.Run == id || len(found.RowIDs) > 0 && s.Task == found.RowIDs[0] {
			found, ok = s, true
		}
	}
	return found, ok
}

// Unchecked reports whether a task has changed files, and the queue still holds its check or its commit.
func Unchecked(task string, runs []client.Run, queued []queue.Row) bool {
	return task != "" && slices.ContainsFunc(runs, func(r client.Run) bool { return r.Task == task && len(r.Files) > 0 && r.UndoneBy == "" }) &&
		slices.ContainsFunc(SequelOf(queued).Own, func(row queue.Row) bool {
			_, isCommand := queue.ParseCommand(row)
			return isCommand
		})
}

// RowsAside returns the rows of the tasks that are set aside, among a session's runs. What was
// denied in them waits with its task: it cannot be retried before a restore, and is dismissed with it.
func RowsAside(aside []client.Aside, runs []client.Run) map[string]bool {
	rows := map[string]bool{}
	for _, a := range aside {
		rows[a.Task] = true
	}
	for _, r := range runs {
		if rows[r.Task] {
			rows[r.RowID] = true
		}
	}
	return rows
}
