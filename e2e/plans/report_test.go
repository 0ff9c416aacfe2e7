package plans

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/servertest"
)

func reportHas(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is not in:\n%s", part, text)
		}
	}
}

func TestTheReportOfANightLeadsThroughTheMorning(t *testing.T) {
	t.Parallel()
	notices := make(chan string, 20)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		notices <- r.Header.Get("Title") + "\n" + string(body)
	}))
	defer hook.Close()
	w, ctx := pitest.New(t), pitest.Context(t)
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	sh := func(script string) string { // what it prints is judged, as a parked session exits with 3
		cmd := exec.CommandContext(ctx, "bash", "-ec", `pier() { "$0" "$@"; }; `+script, pitest.Binary(t))
		cmd.Dir, cmd.Env = w.Cwd, w.Environ
		out, _ := cmd.CombinedOutput()
		return string(out)
	}
	sh("git init -qb main; git config user.name User; git config user.email user@example.com; echo hunter2 > words; git add .; git commit -qm first")
	servertest.Configure(t, w, `{"notify": {"webhook": "`+hook.URL+`#ntfy"}, "worktree": {"setup": "true"}, "unattended": {"gateTimeoutMs": 50, "continue": true}}`)
	s := servertest.Start(t, w)
	id, err := s.Create(ctx, client.NewSession{Cwd: w.Cwd, Title: "Night", Mode: "ask", Worktree: true})
	check(err)
	s.AwaitStatus(t, id, client.StatusDone)
	var plan client.Plan
	for _, text := range []string{
		"Choose\n!say I could not do this. A or B?", "/verify echo one > made", "/commit", "/new",
		"Touch\n!bash touch asked", "Break", "/verify cat words; false", "Last",
	} {
		plan.Rows = append(plan.Rows, client.PlanRow{Text: text})
	}
	_, err = s.Stage(ctx, id, plan)
	check(err)
	tree := s.AwaitStatus(t, id, client.StatusParked).Worktree
	next := func() string {
		select {
		case notice := <-notices:
			if strings.Contains(notice, "hunter2") {
				t.Errorf("a notice has the password:\n%s", notice)
			}
			return notice
		case <-ctx.Done():
			return "no notice"
		}
	}
	reportHas(t, next(), "Needs you: Night", "bash") // and none for the setup
	reportHas(t, next(), "Parked: Night", `"/verify cat words; false" failed.`, "4 tasks: 2 done, 1 failed, 1 queued.",
		"1 check to repair, 1 branch to merge", "- done, with a question: Choose", "- done, 1 call denied: Touch", "- failed: Break")
	s.Stop(t)

	var r, after client.Report
	check(json.Unmarshal([]byte(sh("pier report --json")), &r))
	if first := r.Tasks[0]; first.Commit+"\n" != sh("git rev-parse "+tree.Branch) || len(first.Files) != 1 || first.Files[0].Path != "made" || !first.Check.Passed {
		t.Errorf("the first task: %+v", first)
	}
	reportHas(t, sh("pier inbox"), "touch asked", "Night (parked", "pier repair -s "+id[:8])
	text := sh("pier report")
	reportHas(t, text, "A or B?", "Denied: `bash: touch asked`", "exit status 1\nhunter2", "pier repair -s", "--skip")
	paste := func(command string) string {
		return sh(regexp.MustCompile(`(?m)^    pier ` + command + `.*`).FindString(text))
	}
	reportHas(t, paste("retry"), "Allowed once: touch asked")
	reportHas(t, next(), "- done: Touch")
	_, err = os.Stat(filepath.Join(tree.Path, "asked"))
	check(err)

	check(json.Unmarshal([]byte(sh("pier report --json")), &after))
	if touch, broken := after.Tasks[1], after.Tasks[2]; touch.Denied != nil || len(touch.Files) != 1 || broken.Check.Repairs != 0 || len(after.Needs) != 2 {
		t.Errorf("after the retry: %+v", after)
	}
	reportHas(t, paste("merge"), "Merged into main")
	reportHas(t, sh("pier report"), "1 thing needs you")
	reportHas(t, sh("pier run -s "+id), "For the report: pier report -s "+id[:8])
	reportHas(t, next(), "Parked: Night", "For you: 1 check to repair.")
}
