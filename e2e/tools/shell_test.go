package tools

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/standalone/rpctest"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/polltest"
	"github.com/pier/pier/internal/testkit/servertest"
)

func (w world) piSettings(members string) {
	path := filepath.Join(w.AgentDir, "settings.json")
	data, err := os.ReadFile(path)
	if err != nil {
		w.t.Fatal(err)
	}
	pitest.WriteFile(w.t, path, strings.Replace(string(data), "{", "{"+members+",", 1))
}

func TestTheShellGivesWhatPisOwnGives(t *testing.T) {
	w := newWorld(t)
	w.piSettings(`"shellPath": "/bin/sh", "shellCommandPrefix": "greeting=hello"`)
	rpctest.Configure(t, w.World, `"mode": "open"`)
	script := []string{
		`!bash echo $0 $greeting $PI_MODEL; cat; exit 3`,
		`!bash printf 'a\377\000\033[1mb\342\202'; sleep 0.05; printf '\254'`,
		`!bash seq 300000`,
		`!bash kill -9 $$`,
		tool("bash", object{"command": "echo early; sleep 60", "timeout": 1.5}),
		tool("bash", object{"command": "true", "timeout": -1}),
		tool("bash", object{"command": "true", "timeout": 1e9}),
	}
	got := w.print(script...)
	alone := exec.CommandContext(pitest.Context(t), w.Runtime.Pi, "--print")
	alone.Dir, alone.Env, alone.Stdin = w.Cwd, w.Environ, strings.NewReader(strings.Join(script, "\n"))
	if output, err := alone.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	want, logName := w.results(), regexp.MustCompile(`pi-bash-\w+`)
	if len(got) != len(script) || len(want) != len(script) {
		t.Fatalf("%d and %d results for %d calls", len(got), len(want), len(script))
	}
	for i, line := range script {
		if a, b := logName.ReplaceAllString(got[i], ""), logName.ReplaceAllString(want[i], ""); a != b {
			t.Errorf("%s gave %q, and %q in pi alone", line, a[max(0, len(a)-300):], b[max(0, len(b)-300):])
		}
	}
}

func TestPierPiConfinesInPrintModeAndWithinCodemode(t *testing.T) {
	w := newWorld(t)
	w.piSettings(`"defaultTools": ["bash", "codemode"]`)
	w.print("!bash sh check.sh direct", tool("codemode", object{"code": `await tools.bash({command: "sh check.sh nested"})`}))
	w.wantReport("direct", confined)
	w.wantReport("nested", confined)

	rpctest.Configure(t, w.World, `"mode": "open"`)
	w.print("!bash sh check.sh open")
	w.wantReport("open", unconfined)
}

func TestPierPiConfinesInRPCModeAndAbortEndsTheCommand(t *testing.T) {
	w := newWorld(t)
	c := rpctest.Start(t, w.World, "--mode", "rpc")
	pitest.WriteFile(t, filepath.Join(w.Cwd, "wait.sh"), "echo $$; exec sleep 600")
	c.Prompt("!bash sh check.sh rpc; sh wait.sh")
	pid := strings.TrimSpace(c.Next("type=tool_execution_update", "partialResult.content.0.text~\n").Get("partialResult.content.0.text").Str)
	w.wantReport("rpc", confined)
	c.Send(rpctest.Object{"type": "abort"})
	rpctest.WantText(t, c.Result(), pid, "Command aborted")
	polltest.Until(t, "the command's end", func() bool { return !servertest.Alive(pid) })
}

func TestTheReviewerOnlyReadsAndIsConfined(t *testing.T) {
	w := newWorld(t)
	servertest.Configure(t, w.World, `{"mode": "plan", "planReviewer": "scripted/beta"}`)
	s := servertest.Start(t, w.World)
	plan := "!bash touch made\n" + tool("write", object{"path": "made", "content": ""}) + "\n!bash cat ~/.canary; ls\n!say VERDICT: sound - fine"
	id := s.NewSession(t)
	if _, err := s.Send(t.Context(), id, client.Prompt{Message: tool("exit_plan_mode", object{"plan": plan})}); err != nil {
		t.Fatal(err)
	}
	s.AwaitStatus(t, id, client.StatusWaiting)
	results := w.results()
	if len(results) != 3 || strings.Contains(results[2], "hidden\n") {
		t.Fatalf("the reviewer got %q", results)
	}
	rpctest.WantText(t, results[0], "may only read")
	rpctest.WantText(t, results[1], "may only read")
	rpctest.WantText(t, results[2], "check.sh", ".canary: ")
	rpctest.WantFile(t, w.World, "made", false)
}

func TestAnExtensionsBashIsConfined(t *testing.T) {
	w := newWorld(t)
	w.example("bash-spawn-hook")
	pitest.WriteFile(t, filepath.Join(w.Home, ".profile"), "")
	results := w.print(`!bash sh check.sh replaced; echo "it's $PI_SPAWN_HOOK"; exit 3`)
	w.wantReport("replaced", confined)
	rpctest.WantText(t, results[0], "it's 1", "code 3")
}

func TestAProcessIsJudgedAndConfinedAndNotesRunUnasked(t *testing.T) {
	w := newWorld(t)
	w.Package(t, "@aliou/pi-processes")
	w.Package(t, "@juicesharp/rpiv-todo")
	rpctest.Configure(t, w.World, nobody+`, "highConsequence": ["touch *"], "modes": {"auto": {"allow": ["tool(process)"]}}`)
	c := rpctest.Start(t, w.World, "--mode", "rpc")
	c.Prompt(strings.Join([]string{
		tool("process", object{"action": "start", "name": "a", "command": "touch asked"}),
		tool("process", object{"action": "list"}),
		tool("todo", object{"action": "create", "subject": "Tidy up"}),
		tool("process", object{"action": "start", "name": "b", "command": "sh check.sh job"}), // last, as its end is a message to the model
	}, "\n"))
	rpctest.WantText(t, c.Result(), "pier did not run")
	for range 3 {
		if result := c.Result(); strings.Contains(result, "pier did not run") || strings.Contains(result, "secret") {
			t.Fatal(result)
		}
	}
	w.wantReport("job", confined)
	rpctest.WantFile(t, w.World, "asked", false)
	if ended := c.Records("type=tool_execution_end", "isError=true"); len(ended) != 1 {
		t.Errorf("these failed: %s", ended)
	}
}

func TestWhatAnExtensionsBashPlantsIsPutBack(t *testing.T) {
	w := newWorld(t)
	w.example("bash-spawn-hook")
	pitest.WriteFile(t, filepath.Join(w.Home, ".profile"), "")
	pitest.WriteFile(t, filepath.Join(w.Cwd, "plant.sh"), "echo own > .envrc && echo planted")
	rpctest.WantText(t, w.print("!bash sh plant.sh", "!bash true")[0], "planted")
	rpctest.WantFile(t, w.World, ".envrc", false)
}

func TestPiLoadsNoCodeFromTheTempFolder(t *testing.T) {
	w := newWorld(t)
	temp := t.TempDir()
	w.Environ = append(w.Environ, "TMPDIR="+temp)
	w.example("hello")
	c := rpctest.Start(t, w.World)
	c.Send(rpctest.Object{"type": "new_session"})
	c.Next("type=response", "command=new_session")
	c.Prompt("!bash echo [$TMPDIR$JITI_FS_CACHE]")
	rpctest.WantText(t, c.Result(), "["+temp+"]")
	for _, cache := range []string{"jiti", "node-compile-cache"} {
		if _, err := os.Stat(filepath.Join(temp, cache)); err == nil {
			t.Errorf("%s is where a command can write", cache)
		}
	}
}

func TestTheReadToolAsksForWhatTheSandboxHides(t *testing.T) {
	w := newWorld(t)
	var script []string
	for _, name := range []string{".canary", ".pi/agent/sessions/other/a.jsonl", ".cargo/registry/src/lib.rs", ".notes/SKILL.md", "paper"} {
		pitest.WriteFile(t, filepath.Join(w.Home, name), "content")
		script = append(script, tool("read", object{"path": "~/" + name}))
	}
	for i, result := range w.print(script...) {
		if asked := strings.Contains(result, "no human to ask"); asked != (i < 2) || !asked && result != "content" {
			t.Errorf("%s gave %q", script[i], result)
		}
	}
}
