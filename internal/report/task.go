package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/run/command"
	"github.com/pier/pier/internal/util/clip"
	"github.com/pier/pier/internal/util/spell"
	"github.com/pier/pier/queue"
)

// This file judges one task by its runs.

// How many bytes a report keeps of a task's text, and of the end of a reply or of a check's output.
const (
	textKept = 500
	endKept  = 800
)

// ending has the runs that decide a task's outcome. A later run of a kind takes the place of an earlier.
type ending struct {
	message, check, other *client.Run
	// passedOver is a check that failed, and that another followed with no repair between them.
	passedOver *client.Run
	repairs    []*client.Run
}

func endingOf(runs []client.Run) (e ending) {
	repaired := false
	for i := range runs {
		run := &runs[i]
		switch c, isCommand := queue.ParseCommand(queue.Row{Text: run.Text}); {
		case c.Traits().Checks:
			if e.check != nil && e.check.Outcome != done && !repaired && checked(e.check) != checked(run) {
				e.passedOver = e.check
			} else if e.passedOver != nil && checked(e.passedOver) == checked(run) {
				e.passedOver = nil
			}
			e.check, repaired = run, false
		case c.Name == "retry" && run.Outcome == done: // a retry that worked has no bearing on the outcome
		case isCommand:
			e.other = run
		default:
			// A row that runs again keeps its place, so a check may be listed before the repair that made it pass.
			own := isOwn(run.Text) && !strings.HasPrefix(run.Text, command.RetriedPrefix)
			if own && e.check != nil && (e.check.Outcome != done || e.check.StartedAt.After(run.StartedAt)) {
				e.repairs, repaired = append(e.repairs, run), true
			}
			e.message = run
		}
	}
	e.check = cmp.Or(e.passedOver, e.check)
	return e
}

func checked(run *client.Run) string {
	line, _, _ := command.CheckOf(run.Text)
	return line
}

func (t *task) report(active bool) client.TaskReport {
	r := client.TaskReport{RowID: t.id, Text: t.text, Denied: t.denied}
	runs := t.runs
	if !t.kept && t.asideAt < len(runs) {
		runs = runs[t.asideAt:] // it was taken up again, and only that counts
	}
	e := endingOf(runs)
	r.Outcome, r.Reason = t.outcome(runs, e, active)
	if r.Outcome == setAside || r.Outcome == restored {
		r.Pause = &t.aside.Pause
	}
	if e.message != nil && e.message.Outcome != failed {
		r.Reply = endOf(e.message.Detail)
	}
	if c := e.check; c != nil && c.Outcome != running {
		r.Check = &client.CheckReport{Command: checked(c), Passed: c.Outcome == done, Repairs: len(e.repairs)}
		if !r.Check.Passed {
			r.Check.Output = endOf(c.Detail)
		}
	}
	t.addUp(&r)
	if paths := changedBy(e.repairs); r.Outcome == done && len(paths) > 0 { // a repair may have weakened the check
		r.Remarks = append(r.Remarks, "Its check passed only after a repair, which changed: "+clip.Line(strings.Join(paths, ", "), textKept))
	}
	if c := e.other; c != nil && c.Outcome == done && c.Detail != "" && (c.Commit == "" || strings.Contains(strings.TrimSpace(c.Detail), "\n")) {
		r.Remarks = append(r.Remarks, clip.Line(c.Detail, textKept)) // why there is no commit, or what it leaves out
	}
	if c := e.other; c != nil && c.Outcome == failed && t.kept { // the reason is then the pause's, which has no output
		r.Remarks = append(r.Remarks, clip.Line(endOf(c.Detail), endKept))
	}
	if asks(r) {
		r.Remarks = append(r.Remarks, "Its reply ends in a question.")
	}
	return r
}

func changedBy(runs []*client.Run) (paths []string) {
	for _, run := range runs {
		if run.UndoneBy == "" {
			for _, f := range run.Files {
				paths = append(paths, f.Path)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func endOf(text string) string { return clip.LastBytes(strings.TrimSpace(text), endKept) }

func (t *task) outcome(runs []client.Run, e ending, active bool) (outcome, reason string) {
	switch {
	case t.kept:
		return setAside, t.aside.Reason
	case t.aside != nil && t.asideAt == len(t.runs):
		return restored, t.aside.Reason
	case len(runs) == 0:
		return queued, ""
	case active && (t.pending || slices.ContainsFunc(runs, func(run client.Run) bool { return run.Outcome == running })):
		return running, ""
	}
	if by := undoneBy(runs); by != "" {
		return undone, by + " took its changes out."
	}
	for _, run := range []*client.Run{e.message, e.check, e.other} {
		switch {
		case run == nil || run.Outcome == done:
		case run.Outcome == stopped:
			return stopped, "It was stopped."
		case run.Outcome != failed:
			return stopped, "It was interrupted."
		case run == e.check:
			return failed, "Its check failed."
		default:
			return failed, cmp.Or(clip.Line(run.Detail, textKept), "It failed.")
		}
	}
	if t.pending {
		return stopped, "The rest of it waits in the queue."
	}
	return done, ""
}

// undoneBy names the undo after which none of the runs' changes is left, if there is one.
func undoneBy(runs []client.Run) (by string) {
	for _, run := range runs {
		if run.UndoneBy == "" && len(run.Files) > 0 {
			return ""
		}
		if cmp.Or(len(run.UndoneBy)-len(by), strings.Compare(run.UndoneBy, by)) > 0 { // undo-10 follows undo-9
			by = run.UndoneBy
		}
	}
	return by
}

// counts reports whether a run's files are among its task's. A task that is out of the folder lists all that it had changed.
func counts(run client.Run, taskOutcome string) bool {
	return run.UndoneBy == "" || slices.Contains([]string{setAside, restored, undone}, taskOutcome)
}

// addUp gives a report the sums over all of the task's runs.
func (t *task) addUp(r *client.TaskReport) {
	var files changes
	said := map[string]bool{"": true}
	remark := func(text string) {
		if !said[text] {
			r.Remarks, said[text] = append(r.Remarks, text), true
		}
	}
	for _, run := range t.runs {
		r.Runs, r.Cost, r.DurationMs, r.Commit = append(r.Runs, run.RowID), r.Cost+run.Cost, r.DurationMs+run.DurationMs, cmp.Or(run.Commit, r.Commit)
		if counts(run, r.Outcome) {
			files.add(run.Files)
		} else if len(run.Files) > 0 {
			remark(fmt.Sprintf("%s took out the changes of %s.", run.UndoneBy, run.RowID))
		}
		if run.Untracked != "" {
			remark("Not all changes were recorded: " + run.Untracked)
		}
		if run.Omitted > 0 {
			remark(spell.Count(run.Omitted, "more file") + " changed in " + run.RowID + ".")
		}
		for _, text := range run.Remarks {
			remark(text)
		}
	}
	r.Files = slices.DeleteFunc(files.list, func(f client.FileChange) bool { return f.Status == "" })
}

// changes joins the lists of files of successive runs. Lines are summed, so one that two runs wrote counts twice: only git knows better.
type changes struct {
	// list has no status for a file that came and went.
	list  []client.FileChange
	index map[string]int
}

func (c *changes) add(files []client.FileChange) {
	if c.index == nil {
		c.index = map[string]int{}
	}
	for _, f := range files {
		was := cmp.Or(f.From, f.Path)
		i, known := c.index[was]
		if f.Diff, f.Truncated = "", false; !known || c.list[i].Status == "" {
			c.index[f.Path], c.list = len(c.list), append(c.list, f)
			continue
		}
		delete(c.index, was)
		c.index[f.Path] = i
		sum := &c.list[i]
		sum.Path, sum.Added, sum.Removed = f.Path, sum.Added+f.Added, sum.Removed+f.Removed
		switch {
		case sum.Status == "added" && f.Status == "deleted":
			sum.Status = ""
		case sum.Status == "deleted":
			sum.Status = "modified"
		case sum.Status != "added" && f.Status != "modified":
			sum.Status, sum.From = f.Status, cmp.Or(sum.From, f.From)
		}
	}
}
