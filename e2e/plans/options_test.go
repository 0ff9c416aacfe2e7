package plans

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/servertest"
)

func TestOptionsAndNames(t *testing.T) {
	t.Parallel()
	s, ctx := servertest.New(t), pitest.Context(t)
	pitest.WriteFile(t, filepath.Join(s.Cwd, ".pi", "prompts", "fix.md"), "Mend $1")
	command := []string{"run", "-"}
	run := func(plan string, status int, want string, flags ...string) {
		t.Helper()
		cmd := exec.CommandContext(ctx, pitest.Binary(t), slices.Concat(command, flags, []string{"--url", s.URL, "--token", servertest.Token})...)
		cmd.Dir, cmd.Env, cmd.Stdin = s.Cwd, s.Environ, strings.NewReader(plan)
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != status || !strings.Contains(string(out), want) {
			t.Fatalf("%q %q: exit %d, want %d and %q in:\n%s", plan, flags, cmd.ProcessState.ExitCode(), status, want, out)
		}
	}

	run("- first\n- /fix roof", 1, "--trust")
	if page, err := s.Sessions(ctx, client.SessionQuery{}); err != nil || len(page.Sessions) > 0 {
		t.Fatalf("a refused plan left %v, %v", page.Sessions, err)
	}
	id := s.NewSession(t)
	if _, err := s.Stage(ctx, id, client.Plan{Plan: "- first\n- /verfy false"}); err == nil || !strings.Contains(err.Error(), "did you mean /verify?") {
		t.Fatalf("a slip gave %v", err)
	}
	if n := len(s.Model.Requests()); n > 0 {
		t.Fatalf("%d requests came of plans that were refused", n)
	}

	// The session's pi has already found the folder untrusted.
	cwd, err := filepath.EvalSymlinks(s.Cwd)
	if err != nil {
		t.Fatal(err)
	}
	trust := filepath.Join(s.AgentDir, "trust.json")
	pitest.WriteFile(t, trust, fmt.Sprintf("{%q: true}", cwd))
	run("- /fix door", 0, "Done", "--session", id)
	s.Request(t, "Mend door")

	// Each task has the notes and no earlier message, the first one too.
	run("## Work\n- [ ] one\n- [ ] /etc/hosts is two\n## Notes\n- Use tabs", 0, "[4/4]", "--session", id, "--fresh", "--allow", "git push*")
	requests := s.Model.Requests()
	for i, start := range []string{"one", "/etc/hosts is two"} {
		r := requests[len(requests)-2+i]
		if !strings.HasPrefix(r.Prompt(), start) || !strings.HasSuffix(r.Prompt(), "- Use tabs") || len(r.Messages) != 2 {
			t.Errorf("task %d was sent as %q, among %d messages", i+1, r.Prompt(), len(r.Messages))
		}
	}
	if got, err := s.Session(ctx, id); err != nil || !slices.Equal(got.Grants, []string{"git push*"}) {
		t.Errorf("allow rules: %q, %v", got.Grants, err)
	}

	// A repeat gets the first answer, although the session has rows by then.
	other := s.NewSession(t)
	for range 2 {
		staged, err := s.Stage(client.WithKey(ctx, "once"), other, client.Plan{Plan: "- a\n- b", Paused: true, PlanOptions: client.PlanOptions{Fresh: true}})
		if err != nil || len(staged.RowIDs) != 3 {
			t.Fatalf("staged %v, %v", staged, err)
		}
	}

	pitest.WriteFile(t, trust, "{}")
	run("- /fix gate", 1, "--trust", "--session", id)
	run("- /fix wall\n- !bash touch allowed\n- `/verify test ! -e allowed`", 3, `"/verify test ! -e allowed" failed`, "--trust", "--mode", "ask", "--allow", "touch *")
	s.Request(t, "Mend wall")
	command = []string{"queue", "add", "--wait", "--file", "-"}
	run("- /fix gate", 0, "[2/2]", "--trust", "--fresh", "--session", id)
	s.Request(t, "Mend gate")
}
