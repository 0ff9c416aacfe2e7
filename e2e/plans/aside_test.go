package plans

import (
	"errors"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/servertest"
	"github.com/pier/pier/queue"
)

const asideCheck = "/verify test ! -e bad || { echo it is bad; false; }"

// asideDesk is a session in a repository, in whose a.txt the user has changed the last line.
type asideDesk struct {
	*servertest.Server
	t  *testing.T
	id string
}

func newAsideDesk(t *testing.T) *asideDesk {
	t.Parallel()
	w := pitest.New(t)
	servertest.Configure(t, w, `{"workers": {"max": 1}, "unattended": {"gateTimeoutMs": 100}}`)
	d := &asideDesk{Server: servertest.Start(t, w), t: t}
	d.want("git init -q; git config user.name U; git config user.email u@example.com; seq 20 >a.txt; git add .; git commit -qm first; echo mine >>a.txt", "")
	d.id = d.NewSession(t)
	return d
}

func (d *asideDesk) check(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

func (d *asideDesk) want(script, printed string) {
	d.t.Helper()
	cmd := exec.Command("bash", "-ec", script)
	cmd.Dir, cmd.Env = d.Cwd, d.Environ
	if out, err := cmd.CombinedOutput(); err != nil || strings.Join(strings.Fields(string(out)), " ") != printed {
		d.t.Fatalf("%s: %v, and printed\n%s\nand not\n%s", script, err, out, printed)
	}
}

// rest returns the session as it is when a watcher first sees it at rest.
func (d *asideDesk) rest(status client.Status, aside int) client.Session {
	d.t.Helper()
	s := d.Await(d.t, d.id, func(s client.Session) bool { return s.Status == client.StatusDone || s.Status == client.StatusParked })
	if s.Status != status || len(s.Aside) != aside {
		d.t.Fatalf("the session is %+v", s)
	}
	return s
}

func (d *asideDesk) stage(texts ...string) []string {
	d.t.Helper()
	var plan client.Plan
	for _, text := range texts {
		plan.Rows = append(plan.Rows, client.PlanRow{Text: text})
	}
	staged, err := d.Stage(d.t.Context(), d.id, plan)
	d.check(err)
	return staged.RowIDs
}

func TestTasksAreSetAsideAndRestored(t *testing.T) {
	d, ctx := newAsideDesk(t), t.Context()
	const good = "Good\n!bash echo good >shared; sed -i 9s/.*/good/ a.txt"
	ids := d.stage("/keep-going",
		"Red\n!bash sed -i 1s/.*/red/ a.txt; echo red >red; touch bad; git add bad; sleep 600 >/dev/null 2>&1 &", asideCheck, "/commit",
		"Loop\n!bash echo loop >shared; git add shared; git commit -qm own shared\n!again", asideCheck, "/commit",
		good, asideCheck, "/commit",
		"Push\n!bash git push --force origin main", asideCheck, "/commit")
	s := d.rest(client.StatusDone, 3)
	d.want("git log --format=%s --name-only; git status --porcelain; git diff -U0 | tail -n +6",
		"Good a.txt shared Set aside: Loop shared own shared first a.txt M a.txt +mine")
	for i, code := range []string{"command-failed", "looping", "unanswered"} {
		if a := s.Aside[i]; a.Pause.Code != code || strings.Contains(a.Reason, "\n") {
			t.Errorf("set aside for %+v, not %s", a, code)
		}
	}
	if jobs, err := d.Jobs(ctx, d.id); err != nil || len(jobs) > 0 {
		t.Errorf("jobs: %v, %v", jobs, err)
	}
	if told := strings.Join(d.Request(t, good).Texts("user"), "\n"); !strings.Contains(told, `The task "Red" could not be finished`) {
		t.Errorf("the model was told %s", told)
	}
	inbox, err := d.Inbox(ctx)
	d.check(err)
	if len(inbox.Denials) > 0 {
		t.Errorf("the inbox offers a retry that would be refused: %+v", inbox.Denials)
	}
	trace, err := d.Trace(ctx, d.id, client.Page{Limit: 1})
	d.check(err)
	if err := d.Retry(ctx, d.id, trace.Entries[0].ID); err == nil || !strings.Contains(err.Error(), "pier restore "+ids[10]) {
		t.Errorf("a retry without the task's changes: %v", err)
	}

	first, err := d.Restore(ctx, d.id, ids[1], client.Restore{Message: "!bash rm bad; git add bad"})
	d.check(err)
	d.rest(client.StatusDone, 2)
	if again, err := d.Restore(ctx, d.id, s.Aside[0].Run, client.Restore{}); err != nil || len(again.RowIDs) != 3 || !slices.Equal(again.RowIDs, first.RowIDs) {
		t.Errorf("restored as %+v, and again as %+v, %v", first, again, err)
	}
	d.want("git log -1 --format=%s --name-only; git status --porcelain; git diff -U0 | tail -n +6", "Red a.txt red M a.txt +mine")
	if row, err := d.Row(ctx, d.id, first.RowIDs[0]); err != nil || !strings.Contains(row.Text, "> it is bad") {
		t.Errorf("continued with %q, %v", row.Text, err)
	}
	report, err := d.Report(ctx, d.id)
	d.check(err)
	if continued := report.Tasks[len(report.Tasks)-1]; !strings.HasSuffix(continued.Text, "git add bad") || report.Tasks[0].Pause.Code != "command-failed" {
		t.Errorf("the report has %+v, continued as %q", report.Tasks[0], continued.Text)
	}
	if len(report.Needs) != 2 {
		t.Errorf("a loop and an unanswered push need %+v", report.Needs)
	}

	// The plan is over, so the loop parks.
	clash, err := d.Restore(ctx, d.id, ids[4], client.Restore{})
	d.check(err)
	if row, err := d.Row(ctx, d.id, clash.RowIDs[0]); err != nil || !strings.Contains(row.Text, "+loop") || !slices.Equal(clash.Conflicts, []string{"shared"}) {
		t.Errorf("%+v continued with %q, %v", clash, row.Text, err)
	}
	d.rest(client.StatusParked, 1)
	if _, err := d.Restore(ctx, d.id, ids[10], client.Restore{}); err == nil {
		t.Error("a task was restored into the middle of another")
	}
	d.check(d.Dismiss(ctx, d.id, ids[10]))
	if s := d.rest(client.StatusParked, 0); s.Denied > 0 {
		t.Errorf("a dismissed task leaves %d denials", s.Denied)
	}
}

func TestADenialThatIsSetAsideHoldsNothingUp(t *testing.T) {
	d, ctx := newAsideDesk(t), t.Context()
	d.stage("/keep-going", "Push\n!bash git push --force origin main")
	d.rest(client.StatusDone, 1)
	ids := d.stage("Push another\n!bash git push --force origin other", "!say last")
	d.rest(client.StatusParked, 1)
	inbox, err := d.Inbox(ctx)
	if err != nil || len(inbox.Denials) != 1 || inbox.Denials[0].RowID != ids[0] {
		t.Fatalf("the inbox has %+v, %v", inbox.Denials, err)
	}
	d.check(d.Dismiss(ctx, d.id, inbox.Denials[0].ID))
	d.rest(client.StatusDone, 1)
}

func TestKeepGoingParksWhenItMust(t *testing.T) {
	d, ctx := newAsideDesk(t), t.Context()
	ids := d.stage("/keep-going", "One\n!bash echo one >>one", "/verify false", "Two", "/verify false", "Three", "/verify false",
		"Four\n!bash echo four >four", "/model none-such", "/verify false", "/keep-going off")
	if s := d.rest(client.StatusParked, 3); s.Pause.Code != "set-aside-in-a-row" || s.Queued != 4 {
		t.Fatalf("the session is %+v", s)
	}
	// A restored task passes the pause. If it is set aside again, what was restored goes with it.
	_, err := d.Restore(ctx, d.id, ids[1], client.Restore{})
	d.check(err)
	d.rest(client.StatusParked, 2)
	d.want("ls; cat one", "a.txt one one one")
	_, err = d.Operate(ctx, d.id, queue.Operation{Type: queue.OpResume})
	d.check(err)
	d.rest(client.StatusParked, 3) // no task is to blame for an unknown model
	d.want("ls", "a.txt four")

	d.want("echo mine >four", "")
	for _, op := range []queue.Operation{{Type: queue.OpRemove, ID: ids[8]}, {Type: queue.OpResume}} {
		_, err = d.Operate(ctx, d.id, op)
		d.check(err)
	}
	if s := d.rest(client.StatusParked, 3); s.Pause.Code != "command-failed" || !strings.Contains(s.PauseReason, "(later changes conflict in four)") {
		t.Fatalf("the session is %+v", s)
	}
	d.want("cat four; echo four >four", "mine")

	// With no server, the shell resumes it.
	d.Stop(t)
	pier := func(args ...string) (status int) {
		cmd := exec.CommandContext(pitest.Context(t), pitest.Binary(t), append(args, "--session", d.id)...)
		cmd.Dir, cmd.Env = d.Cwd, d.Environ
		out, err := cmd.CombinedOutput()
		t.Logf("%s", out)
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			return exit.ExitCode()
		}
		d.check(err)
		return 0
	}
	if status := pier("run"); status != 3 {
		t.Errorf("run ended with %d", status)
	}
	d.want("ls", "a.txt")
	pier("restore", ids[7])
	d.want("cat four", "four")
}
