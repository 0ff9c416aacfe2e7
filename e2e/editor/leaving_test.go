package editor

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/servertest"
)

func TestWorkGoesOnWithoutTheEditor(t *testing.T) {
	t.Parallel()
	s, ctx := servertest.Spawn(t, pitest.New(t), "serve"), pitest.Context(t)
	e := spawn(t, s.World, "--mode", "ask").initialize(object{})
	id := e.create()
	const script = "!bash touch one\n!hold later\n!bash touch two"
	e.prompt(id, script)
	e.question()
	e.leave()
	answerElsewhere(t, s, id, true)
	must(t, s.Model.Held(ctx, "later"))

	// The editor returns in the middle of a reply.
	e = spawn(t, s.World).initialize(object{})
	has(t, e.load(id), "modes.currentModeId", `"ask"`)
	e.nth(0, isUpdate("agent_message_chunk"))
	s.Model.Release("later")
	e.choose(e.question(), "allow")
	e.awaitText("agent: done")
	page, err := s.Messages(ctx, id, client.Page{})
	must(t, err)
	e.shows("user: "+script, "execute (completed): touch one", "agent: "+strings.TrimSpace(page.Messages[3].Content[0].Text),
		"execute (completed): touch two", "other (completed): Question closed: bash: touch two", "agent: done")

	// The server dies under a turn, and the adapter takes its place.
	cut, next := e.prompt(id, "!hold crash"), e.prompt(id, "next")
	must(t, s.Model.Held(ctx, "crash"))
	s.Await(t, id, func(now client.Session) bool { return now.Queued == 1 })
	s.Kill(t)
	s.Model.Release("crash")
	cut.fails("/pier:resume")
	next.fails("/pier:resume")
	e.prompt(id, "/pier:resume").ends("end_turn")
	received(t, s.World, script, "!hold crash", "next")
}

func TestASessionKeepsItsEnvironmentUntilThatIsLost(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	stage := func(name string) []string { return append(s.Environ, "STAGE="+name) }
	id, err := s.Create(pitest.Context(t), client.NewSession{Cwd: s.Cwd, Env: stage("shell")})
	must(t, err)
	for _, want := range []string{"shell", "editor"} {
		e := connect(t, s, client.NewSession{Env: stage("editor")}).initialize(object{})
		e.load(id)
		e.prompt(id, `/verify test "$STAGE" = `+want).ends("end_turn")
		e.leave()
		s.Stop(t)
		s = servertest.Start(t, s.World)
	}
}

func TestWithoutAServerLeavingParksTheWork(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	servertest.Configure(t, w, "{}")
	e := spawn(t, w).initialize(object{})
	id := e.create()
	e.prompt(id, "!hold leaving")
	e.awaitText("agent: holding") // so pi has read the reply that is to be cut
	e.prompt(id, "sent at the last moment")
	e.call("session/list", object{})
	e.leave()
	w.Model.Release("leaving")

	e = spawn(t, w).initialize(object{})
	e.load(id)
	e.awaitText("`/pier:resume` goes on")
	if shown := e.shown(); len(shown) != 3 {
		t.Errorf("the editor shows more than the prompt, the cut reply and the pause: %q", shown)
	}
	has(t, e.latest("plan"), "entries.#.content", `["sent at the last moment"]`)
	e.prompt(id, "/pier:resume").ends("end_turn")
	received(t, w, "!hold leaving", "sent at the last moment")
}

// The manual's first recipe for CI.
func TestAJobEndsAtATaskThatNeedsAYes(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	servertest.Configure(t, w, `{"highConsequence": ["touch *"], "unattended": {"gateTimeoutMs": 0}}`)
	pitest.WriteFile(t, filepath.Join(w.Cwd, "Makefile"), "test:\n\ttrue\n")
	pitest.WriteFile(t, filepath.Join(w.Cwd, "tasks.md"), "- Write\n  !bash echo low > tide\n- Ask\n  !bash touch mark\n")
	manual, err := os.ReadFile("../../docs/editors.md")
	must(t, err)
	_, recipe, _ := strings.Cut(string(manual), "```sh\n")
	recipe, _, _ = strings.Cut(recipe, "```")
	job := exec.CommandContext(pitest.Context(t), "bash", "-ec", `pier() { "$0" "$@"; }
git init -q; git config user.name User; git config user.email user@example.com; git add .; git commit -qm first
trap 'git ls-files; cat report.md' EXIT
`+recipe, pitest.Binary(t))
	job.Dir, job.Env = w.Cwd, w.Environ
	output, err := job.Output()
	if job.ProcessState.ExitCode() != 3 || touched(w, "mark") || !strings.Contains(string(output), "tasks.md\ntide\n# ") {
		t.Errorf("the job: %v\n%s", err, output)
	}
}

// The manual's second recipe for CI.
func TestAcpxRunsATask(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	servertest.Configure(t, w, "{}")
	for policy, runs := range map[string]bool{"--approve-all": true, "--approve-reads": false} {
		file := "mark" + policy
		acpx := exec.CommandContext(pitest.Context(t), filepath.Join(w.Modules(t, "editors"), ".bin", "acpx"),
			"--agent", pitest.Binary(t)+" acp --mode ask", policy, "exec", "!bash touch "+file+"\n!say The work is over.")
		acpx.Dir, acpx.Env = w.Cwd, w.Environ
		output, err := acpx.CombinedOutput()
		if runs != (err == nil) || touched(w, file) != runs || !strings.Contains(string(output), "The work is over.") {
			t.Errorf("with %s: %v\n%s", policy, err, output)
		}
	}
}
