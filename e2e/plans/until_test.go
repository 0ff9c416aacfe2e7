package plans

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/run/command"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/polltest"
	"github.com/pier/pier/internal/testkit/servertest"
	"github.com/pier/pier/queue"
)

// untilCounting is a check that notes each of its runs in a file, and passes from the nth on.
func untilCounting(file string, n int) string {
	return fmt.Sprintf("echo >> %[1]s; n=$(grep -c '' %[1]s); echo /new; echo run $n; test $n -ge %[2]d", file, n)
}

func untilChecks(w *pitest.World, file string) int {
	text, _ := os.ReadFile(filepath.Join(w.Cwd, file))
	return len(text)
}

// untilRepairs returns the repairs in the model's latest request.
func untilRepairs(w *pitest.World) (texts []string) {
	requests := w.Model.Requests()
	for _, m := range requests[len(requests)-1].Messages {
		if m.Role == "user" && strings.HasPrefix(m.Text, command.RepairPrefix) {
			texts = append(texts, m.Text)
		}
	}
	return texts
}

func TestUntilOnOneServer(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	w.Extension(t, "commands", `export default (pi) => {
	pi.registerCommand("hello", { handler: async (_, context) => context.ui.notify("Hello from an extension", "info") });
	pi.registerCommand("boom", { handler: async () => { throw new Error("the extension broke"); } });
};`)
	s := servertest.Spawn(t, w, "serve")
	id, ctx := s.NewSession(t), pitest.Context(t)
	must := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	stage := func(texts ...string) {
		t.Helper()
		var plan client.Plan
		for _, text := range texts {
			row := client.PlanRow{Text: text}
			if rest, steers := strings.CutPrefix(text, ">"); steers {
				row = client.PlanRow{Lane: queue.Steer, Text: rest}
			}
			plan.Rows = append(plan.Rows, row)
		}
		must(s.Stage(ctx, id, plan))
	}
	expect := func(what string, status client.Status, file string, checks, repairs int) {
		t.Helper()
		got := s.AwaitStatus(t, id, status)
		if untilChecks(w, file) != checks || len(untilRepairs(w)) != repairs {
			t.Fatalf("%s: %d checks and the repairs %q, want %d and %d; %s", what, untilChecks(w, file), untilRepairs(w), checks, repairs, got.PauseReason)
		}
	}
	pier := func(exit int, plan string, args []string, want ...string) {
		t.Helper()
		cmd := exec.CommandContext(ctx, pitest.Binary(t), append(args, "-s", id)...)
		cmd.Env, cmd.Dir, cmd.Stdin = w.Environ, w.Cwd, strings.NewReader(plan)
		out, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != exit || slices.ContainsFunc(want, func(text string) bool { return !strings.Contains(string(out), text) }) {
			t.Fatalf("pier %v ended with %v, want %d and %q:\n%s", args, cmd.ProcessState, exit, want, out)
		}
	}
	run := []string{"run", "-"}

	pier(0, "- !say work\n- /until "+untilCounting("a", 3)+"\n", run, "✗ The check failed: exit status 1", "run 2", command.RepairPrefix, "✓ The check passed")
	expect("two repairs", client.StatusDone, "a", 3, 2)
	if second := untilRepairs(w)[1]; !strings.Contains(second, "\n| /new\n| run 2\n") || !strings.Contains(second, "Do not weaken") {
		t.Errorf("the model was told %q", second)
	}

	pier(0, "- /hello\n- /boom\n", run, "/hello\nHello from an extension\n", "/boom\n  ✗ the extension broke", "failed", "Done: 2 rows")
	pier(0, "", []string{"send", "--wait", "/hello"}, "Hello from an extension")
	pier(0, "", []string{"send", "--wait", "/boom"}, "the extension broke")

	stage("/new", "!bash true\n!bash true\n!bash touch b-done", ">/until --tries 1 echo >> b; test -f b-done")
	expect("a steer is checked again only after the run", client.StatusDone, "b", 2, 1)

	servertest.Configure(t, w, `{"deadlines": {"verifyMs": 4000}}`) // each check has to start within it
	stage("/new", "/pier:until echo >> c; test -f c-slept || { touch c-slept; echo hanging; sleep 600; }")
	expect("a deadline, in an empty conversation", client.StatusDone, "c", 2, 1)
	if told := untilRepairs(w)[0]; !strings.Contains(told, "no result within 4s") || !strings.Contains(told, "| hanging") {
		t.Errorf("the model was told %q", told)
	}
	servertest.Configure(t, w, `{}`)

	stage("/pier:until echo >> spent; sleep 600")
	polltest.Until(t, "the check", func() bool { return untilChecks(w, "spent") == 1 })
	must(s.Update(ctx, id, client.SessionPatch{Budget: &client.Budget{TimeMs: 1}}))
	expect("a spent budget", client.StatusParked, "spent", 1, 1)
	if left, err := s.ClearQueue(ctx, id); err != nil || len(left.RowIDs) != 1 {
		t.Fatalf("the spent budget left %+v, %v", left, err)
	}
	must(s.Update(ctx, id, client.SessionPatch{Budget: &client.Budget{}}))

	stage("/new", "!say work", "/verify false", "!say last")
	s.AwaitStatus(t, id, client.StatusParked)
	must(s.Send(ctx, id, client.Prompt{Message: "/until " + untilCounting("d", 2)}))
	expect("a paused queue", client.StatusParked, "d", 2, 1)
	pier(0, "", []string{"stop"}) // the check stays the reason, so a skip passes over it
	pier(0, "", []string{"run", "--skip"}, "last")
	pier(1, "", []string{"repair"}, "nothing to repair")

	// The second and the third run of this check hang: one until Stop, and one until a crash.
	stage("/new", "!say work", "/until --tries 2 "+untilCounting("e", 6)+" && exit; case $n in 2|3) while ! test -f e-$n; do sleep 0.05; done; esac; false")
	polltest.Until(t, "the next check", func() bool { return untilChecks(w, "e") == 2 })
	must(nil, s.Abort(ctx, id))
	expect("Stop", client.StatusParked, "e", 2, 1)
	must(s.Operate(ctx, id, queue.Operation{Type: queue.OpResume}))
	polltest.Until(t, "the next check", func() bool { return untilChecks(w, "e") == 3 })
	s.Kill(t)
	pitest.WriteFile(t, filepath.Join(w.Cwd, "e-3"), "")
	pier(3, "", []string{"run"}, "Have the agent repair it")
	pier(0, "", []string{"repair"}, command.RepairPrefix, "Done")
	if repairs := untilRepairs(w); len(repairs) != 3 || !strings.Contains(repairs[2], "| run 5\n") {
		t.Errorf("after two repairs and one by hand, the model has had %q", repairs)
	}

	servertest.Configure(t, w, `{"queue": {"resumeAfterRestart": true}}`)
	s = servertest.Spawn(t, w, "serve")
	sleeping := func() client.Wait {
		return *s.Await(t, id, func(got client.Session) bool { return got.Wait != nil && !got.Wait.Until.IsZero() }).Wait
	}
	stage("/pier:sleep 1h")
	first := sleeping()
	must(nil, s.Abort(ctx, id))
	must(s.Operate(ctx, id, queue.Operation{Type: queue.OpResume}))
	resumed := sleeping()
	s.Kill(t)
	s = servertest.Spawn(t, w, "serve")
	if restarted := sleeping(); !resumed.Until.Equal(first.Until) || !restarted.Until.Equal(first.Until) {
		t.Errorf("a sleep until %s lasts until %s after Stop, and %s after a crash", first.Until, resumed.Until, restarted.Until)
	}
}
