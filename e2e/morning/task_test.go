package morning

import (
	"fmt"
	"slices"
	"testing"

	"github.com/pier/pier/client"
)

func counted(files []client.FileChange) (lines []string) {
	for _, f := range files {
		lines = append(lines, fmt.Sprintf("%s +%d -%d", f.Path, f.Added, f.Removed))
	}
	return lines
}

// wantTaskDiff checks the files of the first task's diff, and that the report agrees.
func (d *desk) wantTaskDiff(task string, want ...string) {
	d.t.Helper()
	diff, err := d.TaskDiff(d.ctx, d.id, task)
	d.check(err)
	got := slices.Concat(diff.Remarks, counted(diff.Files))
	if !slices.Equal(got, want) {
		d.t.Fatalf("its diff has %q, and not %q", got, want)
	}
	report, err := d.Report(d.ctx, d.id)
	d.check(err)
	if got = counted(report.Tasks[0].Files); !slices.Equal(got, want) {
		d.t.Fatalf("the report has %q, and not %q", got, want)
	}
}

func TestATaskIsShownAndUndoneWholeWithoutTheUsersEdits(t *testing.T) {
	d := newDesk(t, repository)
	task := d.work("!bash sed -i 1s/.*/draft/ a.txt; touch scratch", "/verify sed -i s/draft/final/ a.txt; rm scratch")[0]
	d.wantTaskDiff(task, "a.txt +1 -1")
	d.sh("sed -i 10s/.*/mine/ a.txt b.txt")
	d.work("/verify sed -i 20s/.*/formatted/ a.txt")
	d.wantTaskDiff(task, "a.txt +2 -2")

	const state = "grep -h '[a-z]' a.txt b.txt | xargs"
	_, err := d.Undo(d.ctx, d.id, task, client.Undo{Task: true})
	d.check(err)
	d.want(state, "mine mine")
	d.wantTaskDiff(task, "a.txt +2 -2")
	if again, err := d.Undo(d.ctx, d.id, task, client.Undo{Task: true}); err != nil || again.Run != nil {
		t.Errorf("a second undo gave %+v, %v", again.Run, err)
	}
	report, err := d.Report(d.ctx, d.id)
	d.check(err)
	_, err = d.Undo(d.ctx, d.id, report.Tasks[0].UndoneBy, client.Undo{})
	d.check(err)
	d.want(state, "final mine formatted mine")
}

func TestCommandRunsLackThoseThatAreOlderOrRewound(t *testing.T) {
	d := newDesk(t, repository)
	rows := d.work("/verify echo first", "a message", "/verify echo second", "/verify echo third")
	_, err := d.Rewind(d.ctx, d.id, rows[3])
	d.check(err)
	for since, want := range map[int64][]string{0: {"first\n", "second\n"}, d.run(rows[2]).StartedAt.UnixMilli(): {"second\n"}} {
		ran, err := d.CommandRuns(d.ctx, d.id, since)
		d.check(err)
		if !slices.EqualFunc(ran.Commands, want, func(c client.CommandRun, output string) bool { return c.Output == output }) {
			t.Errorf("since %d: %+v", since, ran.Commands)
		}
	}
}

func TestAnEditOfTheUsersComesBackFromATaskThatWasSetAside(t *testing.T) {
	d := newDesk(t, repository)
	_, err := d.Stage(d.ctx, d.id, client.Plan{Rows: []client.PlanRow{{Text: "/keep-going"}, {Text: "!bash echo agent >> a.txt\n!hold edit"}, {Text: "/verify false"}}})
	d.check(err)
	d.check(d.Model.Held(d.ctx, "edit"))
	d.sh("echo mine >> b.txt")
	d.Model.Release("edit")
	d.AwaitStatus(t, d.id, client.StatusDone)
	d.want("git status --short", "")
	_, err = d.Undo(d.ctx, d.id, "undo-1", client.Undo{Path: "b.txt"})
	d.check(err)
	d.want("tail -qn 1 a.txt b.txt | xargs", "20 mine")
}
