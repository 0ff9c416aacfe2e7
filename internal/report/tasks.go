package report

import (
	"slices"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/run/command"
	"github.com/pier/pier/internal/session/record"
	"github.com/pier/pier/internal/util/clip"
	"github.com/pier/pier/queue"
)

// This file sorts runs, denied calls and queued rows into tasks.

// task is the material for one TaskReport.
type task struct {
	id, text string
	runs     []client.Run
	denied   []string
	// aside is the latest time that it was set aside, when it had so many runs. kept means that it still is.
	aside   *client.Aside
	asideAt int
	kept    bool
	// pending means that rows of it are still in the queue.
	pending bool
}

type sorter struct {
	tasks       []*task
	byID, byRow map[string]*task
	// latest is the task that a check at the head of the queue belongs to.
	latest *task
	// denied has the row of each verdict whose call has not been run after all.
	denied map[string]string
	// retrying is the task of the latest denied call that was retried.
	retrying *task
}

func tasksOf(in Input) []client.TaskReport {
	rewinds := map[string]bool{}
	for _, run := range in.Runs {
		rewinds[run.RowID] = len(run.Conversations) > 0
	}
	tasks := sorted(in).tasks
	reports := make([]client.TaskReport, len(tasks))
	for i, t := range tasks {
		reports[i] = t.report(record.IsActive(in.Session.Status))
		if by := undoneBy(t.runs); reports[i].Outcome == undone && !rewinds[by] {
			reports[i].UndoneBy = by
		}
	}
	return reports
}

// Writers returns, for each task, the runs whose files the report lists for it.
func Writers(in Input) map[string][]client.Run {
	writers := map[string][]client.Run{}
	for _, t := range sorted(in).tasks {
		outcome := t.report(false).Outcome
		writers[t.id] = slices.DeleteFunc(t.runs, func(run client.Run) bool { return len(run.Files) == 0 || !counts(run, outcome) })
	}
	return writers
}

func sorted(in Input) sorter {
	s := sorter{byID: map[string]*task{}, byRow: map[string]*task{}, denied: map[string]string{}}
	for _, call := range in.Denied {
		s.denied[call.ID] = call.RowID
	}
	for _, run := range in.Runs {
		s.addRun(in.Session, run)
	}
	for _, aside := range in.Session.Aside {
		t := s.task(aside.Task, aside.Text) // its runs may have been pruned
		t.aside, t.kept = &aside, true
	}
	for _, call := range in.Denied {
		if t := s.byRow[s.denied[call.ID]]; t != nil {
			t.denied = append(t.denied, callOf(call))
		}
	}
	for _, row := range in.Queued {
		s.addRow(row)
	}
	return s
}

func callOf(e client.TraceEntry) string {
	return strings.TrimSuffix(e.Tool+": "+e.Preview, ": ")
}

func (s *sorter) task(id, text string) *task {
	if s.byID[id] == nil {
		s.byID[id] = &task{id: id, text: clip.Bytes(strings.TrimSpace(text), textKept)}
		s.tasks = append(s.tasks, s.byID[id])
	}
	return s.byID[id]
}

func (s *sorter) addRun(session client.Session, run client.Run) {
	c, isCommand := queue.ParseCommand(queue.Row{Text: run.Text})
	id := run.Task
	if IsSetup(session, run) {
		id = ""
	}
	switch {
	case run.Aside != nil:
		t := s.task(run.Aside.Task, run.Aside.Text)
		t.aside, t.asideAt, t.kept = run.Aside, len(t.runs), !run.Aside.Restored && run.UndoneBy == ""
	case strings.HasPrefix(run.RowID, "undo-") && id == "": // what it did shows in the runs that it undid
	case c.Name == "retry" && run.Outcome == done:
		verdict, _, _ := strings.Cut(c.Args, " ")
		if s.retrying = s.byRow[s.denied[verdict]]; s.retrying != nil {
			s.join(s.retrying, run)
		}
		delete(s.denied, verdict)
	case s.retrying != nil && strings.HasPrefix(run.Text, command.RetriedPrefix): // other tasks may have run since
		s.join(s.retrying, run)
	case id == "" && run.Outcome == done && strings.HasPrefix(run.Text, command.AsideCommit):
	case id == "" && isCommand && run.Outcome == done && (!c.Traits().OfTask || IsSetup(session, run)):
	case id == "":
		s.join(s.task(run.RowID, run.Text), run)
	default:
		if s.latest = s.task(id, run.Text); run.RowID == id { // a restore may have come first
			s.latest.text = clip.Bytes(strings.TrimSpace(run.Text), textKept)
		}
		s.join(s.latest, run)
	}
}

func (s *sorter) join(t *task, run client.Run) { t.runs, s.byRow[run.RowID] = append(t.runs, run), t }

// addRow foresees what record.Memory.Enter will make of a row.
func (s *sorter) addRow(row queue.Row) {
	c, isCommand := queue.ParseCommand(row)
	joins := isCommand || row.Lane == queue.Steer || isOwn(row.Text)
	switch {
	case s.byRow[row.ID] != nil: // under way, or back for another try
	case isCommand && (!c.Traits().OfTask || s.latest == nil):
	case joins && s.latest != nil:
		s.latest.pending = true
	default:
		s.latest = s.task(row.ID, row.Text)
		s.latest.pending = len(s.latest.runs) > 0
	}
}

func isOwn(text string) bool { return strings.HasPrefix(text, client.OwnPrefix) }

// IsSetup reports whether a run is that of worktree.setup, which is no task's work and takes no checkpoint.
func IsSetup(s client.Session, run client.Run) bool {
	return s.Worktree != nil && run.Checkpoints == nil && strings.HasPrefix(run.RowID, "steer-") && strings.HasPrefix(run.Text, "/pier:verify ")
}
