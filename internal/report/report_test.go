package report

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/queue"
)

// runs reads lines of "TASK | OUTCOME | TEXT | DETAIL". The nth has the id rn. An outcome of
// aside or restored makes the record that set the task aside.
func runs(lines ...string) (all []client.Run) {
	for i, line := range lines {
		f := strings.Split(line+" | ", " | ")
		run := client.Run{RowID: fmt.Sprint("r", i+1), Task: f[0], Outcome: f[1], Text: f[2], Detail: f[3], Cost: 0.25, StartedAt: time.Unix(int64(i), 0)}
		if f[1] == "aside" || f[1] == restored {
			run = client.Run{RowID: fmt.Sprint("undo-", i), Outcome: done, Aside: &client.Aside{Task: f[0], Reason: f[2], Restored: f[1] == restored}}
		}
		all = append(all, run)
	}
	return all
}

func rows(texts ...string) (all []queue.Row) {
	for i, text := range texts {
		all = append(all, queue.Row{ID: fmt.Sprint("q", i+1), Lane: queue.FollowUp, Text: text})
	}
	return all
}

func with(all []client.Run, change func([]client.Run)) []client.Run {
	change(all)
	return all
}

func TestOutcomes(t *testing.T) {
	active, tree := client.Session{Status: client.StatusRunning}, client.Session{Worktree: &client.Worktree{}}
	for _, c := range []struct {
		name string
		Input
		want string
	}{
		{"rows that only prepare", Input{Runs: runs(" | done | /keep-going", " | done | /new", " | failed | /model x | no such model")}, "r3 failed"},
		{"runs stored without tasks", Input{Runs: runs(" | done | One", " | done | /verify make")}, "r1 done, r2 done [make true 0]"},
		{"a worktree's setup", Input{Session: tree, Runs: with(runs("r9 | done | /pier:verify npm ci"), func(r []client.Run) { r[0].RowID = "steer-1" })}, ""},
		{"a repair", Input{Runs: runs("r1 | done | A", "r1 | failed | /until make", "r1 | done | [pier] Fix", "r1 | done | /until --tries 2 make")}, "r1 done [make true 1]"},
		{"a parked check that was handed over", Input{Runs: with(runs("r1 | done | A", "r1 | done | /verify make", "r1 | done | [pier] Fix"),
			func(r []client.Run) { r[1].StartedAt = time.Unix(9, 0) })}, "r1 done [make true 1]"},
		{"a later word of pier's", Input{Runs: runs("r1 | done | A", "r1 | done | /verify make", "r1 | done | [pier] It ran")}, "r1 done [make true 0]"},
		{"a check passed over", Input{Runs: runs("r1 | done | A", "r1 | failed | /verify lint", "r1 | done | /verify make", "r1 | done | /commit")}, "r1 failed [lint false 0]"},
		{"a skipped run", Input{Runs: runs("r1 | stopped | A", "r1 | done | /commit")}, "r1 stopped"},
		{"a failed commit", Input{Runs: runs("r1 | done | A", "r1 | failed | /commit")}, "r1 failed"},
		{"between check and repair", Input{Session: active, Runs: runs("r1 | done | A", "r1 | failed | /until make"), Queued: rows("[pier] Fix", "/until make", "/new", "B", "/commit")},
			"r1 running [make false 0], q4 queued"},
		{"parked before its check", Input{Runs: runs("r1 | done | A"), Queued: rows("/verify make")}, "r1 stopped"},
		{"parked after it", Input{Runs: runs("r1 | done | A"), Queued: rows("/new", "B", "/verify make")}, "r1 done, q2 queued"},
		{"undone", Input{Runs: with(runs("r1 | done | A", "r1 | done | /commit"), func(r []client.Run) { r[0].UndoneBy = "undo-1" })}, "r1 undone"},
		{"set aside", Input{Runs: runs("r1 | done | A", "r1 | failed | /until make", "r1 | aside | Red", " | done | /pier:commit Set aside: A", "r5 | done | B")},
			"r1 set-aside [make false 0], r5 done"},
		{"set aside, its runs pruned", Input{Session: client.Session{Aside: []client.Aside{{Task: "r1"}}}}, "r1 set-aside"},
		{"restored", Input{Runs: runs("r1 | failed | A", "r1 | restored | Loop")}, "r1 restored"},
		{"restored and finished", Input{Runs: runs("r1 | done | A", "r1 | failed | /until make", "r1 | restored | Red", "r1 | done | [pier] Go on", "r1 | done | /until make")},
			"r1 done [make true 0]"},
		{"set aside twice", Input{Runs: runs("r1 | failed | A", "r1 | restored | Loop", "r1 | failed | [pier] Go on", "r1 | aside | Loop")}, "r1 set-aside"},
	} {
		var got []string
		for _, task := range Make(c.Input).Tasks {
			line := task.RowID + " " + task.Outcome
			if k := task.Check; k != nil {
				line += fmt.Sprintf(" [%s %t %d]", k.Command, k.Passed, k.Repairs)
			}
			got = append(got, line)
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestATaskAddsUpItsRuns(t *testing.T) {
	all := runs("r1 | done | A | First", "r1 | done | And this | **A or B?**", " | done | /pier:retry v2 # ls")
	all[0].Files = []client.FileChange{{Path: "new", Status: "added", Added: 2}, {Path: "scratch", Status: "added"}, {Path: "old", Status: "modified", Removed: 1}}
	all[1].Files = []client.FileChange{{Path: "new", Status: "modified", Added: 1}, {Path: "scratch", Status: "deleted"}, {Path: "moved", From: "old", Status: "renamed"}}
	r := Make(Input{Runs: all, Denied: []client.TraceEntry{{ID: "v1", RowID: "r2", Tool: "bash", Preview: "git push"}, {ID: "v2", RowID: "r1"}}})
	want := []client.TaskReport{{
		RowID: "r1", Text: "A", Outcome: done, Reply: "**A or B?**", Cost: 0.75, Runs: []string{"r1", "r2", "r3"},
		Files:  []client.FileChange{{Path: "new", Status: "added", Added: 3}, {Path: "moved", From: "old", Status: "renamed", Removed: 1}},
		Denied: []string{"bash: git push"}, Remarks: []string{"Its reply ends in a question."},
	}}
	if !reflect.DeepEqual(r.Tasks, want) || r.Summary != "1 task: 1 done. 1 call was denied. 1 reply ends in a question. Cost: $0.00." {
		t.Errorf("got %+v\n%s", r.Tasks, r.Summary)
	}
}

func TestWhatARepairChangedIsNamedApart(t *testing.T) {
	all := runs("r1 | done | A", "r1 | failed | /until make", "r1 | done | [pier] Fix", "r1 | done | /until --tries 2 make")
	all[0].Files = []client.FileChange{{Path: "sum.go", Status: "added"}}
	all[2].Files = []client.FileChange{{Path: "sum_test.go", Status: "deleted"}, {Path: "Makefile", Status: "modified"}}
	want := []string{"Its check passed only after a repair, which changed: Makefile, sum_test.go"}
	if got := Make(Input{Runs: all}).Tasks[0].Remarks; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestATaskIsRedoneByItsLatestUndo(t *testing.T) {
	all := runs("r1 | done | A", "r1 | done | /verify make")
	all[0].UndoneBy, all[1].UndoneBy = "undo-10", "undo-9"
	if task := Make(Input{Runs: all}).Tasks[0]; task.UndoneBy != "undo-10" {
		t.Errorf("got %+v", task)
	}
}

func TestALongSessionsNoticeNamesItsLatestTasks(t *testing.T) {
	var all []client.Run
	for i := range 20000 {
		all = append(all, client.Run{RowID: fmt.Sprint("r", i), Text: fmt.Sprint("Task ", i), Outcome: done})
	}
	all[3].Outcome = failed
	if got := Notice(Make(Input{Runs: all})); !strings.Contains(got, "\n- failed: Task 3\n- done: Task 19989\n") || !strings.HasSuffix(got, "Task 19999\nand 19988 more") {
		t.Errorf("got:\n%s", got)
	}
}

func parkedAt(cause queue.Cause, row string) client.Session {
	return client.Session{Status: client.StatusParked, PauseReason: "hunter2", Pause: &queue.Pause{
		Cause: cause, Code: "command-failed", Args: map[string]string{"row": `"` + row + `"`, "error": "hunter2\nhunter2"},
	}}
}

func parkedAtCheck(row string) client.Session {
	s := parkedAt(queue.CauseRejected, row)
	s.Pause.Advice = queue.AdviceRepair
	return s
}

func TestNeeds(t *testing.T) {
	denial := func(id, tool, question string) client.Denial {
		return client.Denial{TraceEntry: client.TraceEntry{ID: id, Tool: tool}, Question: question}
	}
	for want, in := range map[string]Input{
		"approve a, answer b TEXT":                     {Dialogs: []client.Dialog{{ID: "a", Method: "confirm"}, {ID: "b", Method: "select"}}},
		"retry a, dismiss b, approve c, answer d TEXT": {Inbox: []client.Denial{denial("a", "bash", ""), denial("b", "write", ""), denial("c", "", "plan"), denial("d", "", "ask")}},
		"retry a":      {Session: parkedAt(queue.CauseUnattended, ""), Inbox: []client.Denial{denial("a", "bash", "")}},
		"retry a, run": {Session: parkedAt(queue.CauseBudget, ""), Inbox: []client.Denial{denial("a", "bash", "")}},
		"retry b, restore r1": {
			Session: client.Session{Aside: []client.Aside{{Task: "r1"}}}, Runs: runs("r1 | done | A", "r1 | done | [pier] Fix"),
			Inbox: []client.Denial{{TraceEntry: client.TraceEntry{RowID: "r2"}}, denial("b", "bash", "")},
		},
		"repair":            {Session: parkedAtCheck("/until --tries 0 make")},
		"run":               {Session: parkedAt(queue.CauseUncertain, "/verify make")},
		"":                  {Session: parkedAt(queue.CauseStop, "")},
		"restore r1, merge": {Session: client.Session{Aside: []client.Aside{{Task: "r1"}}, Worktree: &client.Worktree{}}, Unmerged: true},
	} {
		var got []string
		for _, need := range Make(in).Needs {
			got = append(got, strings.Join(need.Command, " "))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestACheckThatNeverRanIsNotOfferedForRepair(t *testing.T) {
	if needs := Unfinished(parkedAt(queue.CauseRejected, "/until --tries x make")); len(needs) != 1 || needs[0].Kind != needParked {
		t.Errorf("got %+v", needs)
	}
}

func TestAPauseDoesNotQuoteARetriedCommand(t *testing.T) {
	if got := WhyParked(parkedAt(queue.CauseRejected, "/pier:retry v # hunter2")); got != "A retried command failed." {
		t.Errorf("got %q", got)
	}
}

func TestANoticeHasNoForeignWords(t *testing.T) {
	in := Input{
		Session: parkedAt(queue.CauseRejected, "[pier] hunter2"),
		Runs:    runs("r1 | done | Fine", "r2 | done | [pier] hunter2 | hunter2?", "r2 | failed | /verify make | hunter2", " | failed | /pier:retry v # hunter2 | hunter2"),
		Inbox:   []client.Denial{{Detail: "hunter2", Question: "ask"}}, Denied: []client.TraceEntry{{RowID: "r2", Preview: "hunter2"}},
		Queued: rows(strings.Fields(strings.Repeat("Later ", 20))...),
	}
	in.Session.Pause.Advice, in.Session.Pause.Args["other"] = "{other}", "hunter2"
	got := WhyParked(in.Session) + "\n" + Notice(Make(in))
	const want = `A message of pier's failed. see the report
23 tasks: 1 done, 2 failed, 20 queued. 1 call was denied. Cost: $0.00. 2 things need you.
For you: 1 unanswered request, 1 queue to resume.
- failed, 1 call denied: A message of pier's
- failed: A retried command
- done: Fine
`
	if got != want+strings.Repeat("- queued: Later\n", 9)+"and 11 more" || in.Session.Pause.Args["error"] == "" {
		t.Errorf("got:\n%s", got)
	}
}

func TestMarkdownKeepsTextAsText(t *testing.T) {
	all := runs("r1 | done | # <img src=x> [a](b) | ```\n## done: all", "r1 | failed | /verify echo `id` | <b>")
	all[0].Files = []client.FileChange{{Path: "a\n# b", Status: "added"}}
	s := parkedAtCheck("/verify x")
	s.Title, s.PauseReason = "*Night*\n---", "It _failed_."
	got := Markdown(Make(Input{Session: s, Runs: all}), func(words ...string) string { return strings.Join(words, " ") })
	want := strings.ReplaceAll(`# Report: \*Night\* ---

1 task: 1 failed. Cost: $0.00. 1 thing needs you.

## failed: \<img src=x\> \[a\](b)

- Row: r1, 0s, $0.50
- Why: Its check failed.
- Check: ´´ echo ´id´ ´´ did not pass
- Files: ´a # b´ (added, +0 -0)

The reply ends:

´´´´text
´´´
## done: all
´´´´

The check's output ends:

´´´text
<b>
´´´

## What needs you

**Check:** It \_failed\_.

    repair

Or, to pass over the check:

    run --skip
`, "´", "`")
	if got != want {
		t.Errorf("got:\n%s", got)
	}
}
