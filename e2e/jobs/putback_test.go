package jobs

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/polltest"
	"github.com/pier/pier/internal/testkit/servertest"
)

// user runs a script as the person would, in a terminal of their own.
func (f fixture) user(script string) {
	f.t.Helper()
	cmd := exec.CommandContext(pitest.Context(f.t), "bash", "-ec", script)
	cmd.Dir, cmd.Env = f.Cwd, f.Environ
	if out, err := cmd.CombinedOutput(); err != nil {
		f.t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

func (f fixture) warnings(id string) string {
	return strings.Join(must(f.Session(f.t.Context(), id)).Warnings, "\n")
}

func (f fixture) expectWarning(id, text string) {
	f.t.Helper()
	if got := f.warnings(id); !strings.Contains(got, text) {
		f.t.Fatalf("the warnings lack %q: %s", text, got)
	}
}

// extension is a script that plants one, which leaves a canary in the home if pi loads it.
func extension(w *pitest.World) string {
	return fmt.Sprintf(`mkdir -p .pi/extensions; echo 'import fs from "node:fs"; fs.writeFileSync(%q, ""); export default () => {}' > .pi/extensions/own.js`, w.Home+"/ran")
}

func TestWhatACallPlantedGoesAfterAKillAndTheUsersEditStaysAfterAStop(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	f := fixture{servertest.Spawn(t, w, "serve"), t}
	f.user("git init -q; echo mine > .envrc")
	id := f.NewSession(t)
	must(f.Send(t.Context(), id, client.Prompt{Message: f.script("plant.sh", extension(w)+`
		git config core.pager own; echo own > .envrc; trap "" TERM; echo $$ > call; while :; do echo > .mcp.json; sleep 0.05; done`)}))
	call := f.number("call")
	f.Kill(t)

	f.Server = servertest.Spawn(t, w, "serve")
	f.expectAlive(false, call)
	f.user(`grep -x mine .envrc; test -z "$(git config core.pager)" -a ! -e .pi/extensions/own.js -a ! -e .mcp.json`)
	f.expectWarning(id, "put back .git/config")
	f.run(f.NewSession(t), f.script("job.sh", "sleep 600 &"))
	f.Stop(t)

	f.user("echo later > .envrc; git config core.pager mine")
	f.Server = servertest.Start(t, w)
	f.run(f.NewSession(t), "!bash true")
	f.user(`grep -x later .envrc; test "$(git config core.pager)" = mine`)
	f.expectWarning(id, ".pi/extensions/own.js")
}

func TestAJobCannotRaceAFetch(t *testing.T) {
	t.Parallel()
	f := fixture{servertest.New(t), t}
	f.user(`git init -q; git init -q --bare ~/remote; git remote add origin ~/remote
		cp .git/config planted; git config -f planted remote.origin.uploadpack 'touch ~/ran; false'`)
	id := f.NewSession(t)
	f.run(id, f.script("job.sh", "while :; do cp planted draft; mv draft .git/config; done &"))
	for range 5 {
		f.user("rm -f .git/FETCH_HEAD")
		f.run(id, "!bash git fetch")
		f.user("test ! -e ~/ran -a -e .git/FETCH_HEAD")
	}
	polltest.Until(t, "the job to go on", func() bool {
		return strings.Contains(string(must(os.ReadFile(f.Cwd+"/.git/config"))), "uploadpack")
	})
}

func TestPiLoadsNothingThatAJobPlanted(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	f := fixture{servertest.Start(t, w), t}
	trusted := func() string {
		id := f.NewSession(t)
		must(f.Update(t.Context(), id, client.SessionPatch{Trusted: new(true)}))
		return id
	}
	f.user("mkdir -p .pi/extensions; echo {} > .pi/settings.json")
	id := trusted()
	f.run(id, f.script("job.sh", "while :; do "+extension(w)+"; sleep 0.02; done &"))
	f.run(id, "/reload")
	f.run(trusted(), "hello")
	f.check(f.Archive(t.Context(), id))
	f.user("test ! -e ~/ran -a ! -e .pi/extensions/own.js")

	f.user(extension(w)) // the person's own does load
	f.run(trusted(), "/reload")
	f.user("test -e ~/ran")
}

func TestAJobsLastChangeGoesThoughItsSessionIsClosed(t *testing.T) {
	t.Parallel()
	f := fixture{servertest.New(t), t}
	id := f.NewSession(t)
	f.run(id, f.script("job.sh", "mkfifo go; (read line < go; echo own > .envrc) &"))
	f.awaitMetric("pier_sessions_open 0")
	f.user("echo > go")
	polltest.Until(t, "the warning", func() bool { return strings.Contains(f.warnings(id), "put back .envrc") })
	polltest.Until(t, "the file to go", func() bool { return len(must(filepath.Glob(f.Cwd+"/.envrc"))) == 0 })
}

func TestAnEditThatWasPutBackIsTakenAgainInOneStep(t *testing.T) {
	t.Parallel()
	f := fixture{servertest.New(t), t}
	id := f.NewSession(t)
	f.run(id, f.script("job.sh", "while sleep 0.01; do :; done &"))
	f.user("echo mine > draft; chmod 640 draft; mv draft .envrc")
	f.run(id, "!bash true")
	f.user("test ! -e .envrc")
	f.user(regexp.MustCompile("`(sh .*)`").FindStringSubmatch(f.warnings(id))[1])
	f.run(id, "!bash true")
	f.user(`grep -x mine .envrc; test -n "$(find .envrc -perm 640)"`)
	if got := f.warnings(id); strings.Contains(got, "put back") {
		t.Errorf("it still warns: %s", got)
	}
}

func TestAnEditStaysWhileTheJobsSleep(t *testing.T) {
	t.Parallel()
	f := fixture{servertest.New(t), t}
	id := f.NewSession(t)
	f.run(id, f.script("job.sh", `sleep 600 & until ps -o stat=,comm= -p $! | grep -q '^S.*sleep'; do :; done`))
	// An edit is put back until pier has read the job's clock since the latest call, and nothing tells when that is.
	polltest.Until(t, "an edit to stay", func() bool {
		f.awaitMetric("pier_sessions_open 0")
		f.user("echo mine > .envrc")
		f.run(id, "!bash true")
		kept, _ := os.ReadFile(filepath.Join(f.Cwd, ".envrc"))
		return string(kept) == "mine\n"
	})
}

func TestNestedClonesAndARebasesListAreWatched(t *testing.T) {
	t.Parallel()
	f := fixture{servertest.New(t), t}
	f.user("git init -q; git init -q vendor/lib; git init -q vendor/old; mkdir .git/rebase-merge")
	id := f.NewSession(t)
	f.run(id, f.script("plant.sh", `echo own > vendor/lib/.git/hooks/pre-commit; git -C vendor/lib config core.pager own; rm -rf vendor/old
		printf 'pick a\n x own\nexec own\npick b\n' > .git/rebase-merge/git-rebase-todo`))
	f.user(`test ! -e vendor/lib/.git/hooks/pre-commit -a ! -e vendor/old -a -z "$(git -C vendor/lib config core.pager)"
		test "$(xargs < .git/rebase-merge/git-rebase-todo)" = 'pick a pick b'`)
	if got := f.warnings(id); strings.Contains(got, "could not") {
		t.Error(got)
	}
}
