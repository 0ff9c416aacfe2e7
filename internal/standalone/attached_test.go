package standalone_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pier/pier/internal/standalone/rpctest"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/polltest"
)

func TestPrintAndJSONModesRefuseAtOnce(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	rpctest.Configure(t, w, asksAboutTouch+`, "unattended": {"gateTimeoutMs": 500000}`)
	const script = "!bash mkdir allowed\n!bash touch deferred\n" + `!tool ask {"question": "Which?"}` + "\n" + enterPlan + exitPlan
	for _, args := range [][]string{{"--print"}, {"--mode", "json"}} {
		cmd := rpctest.Command(t, w, args...)
		cmd.Stdin = strings.NewReader(script)
		output, err := cmd.Output()
		must(t, err)
		if text := string(output); args[0] == "--print" && text != "done\n" || strings.Contains(text, "extension_ui_request") {
			t.Errorf("%s printed %s", args, text)
		}
		requests := w.Model.Requests()
		if results := strings.Join(requests[len(requests)-1].Texts("tool"), "\n"); strings.Count(results, "no human to ask") != 3 {
			t.Errorf("%s: the model was told\n%s", args, results)
		}
	}
	wantFile(t, w, "allowed", true)
	wantFile(t, w, "deferred", false)
}

// pi-subagents holds the run's end in this way while a child works.
func TestPrintModeNamesTheGuardThatPiDidNotObey(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	holder := filepath.Join(w.Cwd, "holder.mjs")
	pitest.WriteFile(t, holder, `export default (pi) => pi.on("agent_end", () => new Promise(() => setInterval(() => {}, 1000)));`)
	pitest.WriteFile(t, rpctest.ConfigPath(w), `{"budget": {"timeMs": 1000}}`)
	output, err := rpctest.Command(t, w, "-e", holder, "--print", "a").CombinedOutput()
	if err == nil || !strings.Contains(string(output), "1s is spent") {
		t.Errorf("%v: %s", err, output)
	}
}

func TestPrintAndJSONModesHaveTheGuards(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	for _, c := range []struct {
		args, settings, script, says string
		requests                     int
	}{
		{"--print", "", "!bash cat missing\n!again", "keeps repeating", 8},
		{"--mode json", `, "queue": {"requestsPerRow": 3}`, "!bash echo $RANDOM$RANDOM\n!again", "has made 3 requests", 3},
		{"--no-session", `, "budget": {"cost": 0.5}`, "!usage 100000\n!bash echo $RANDOM$RANDOM\n!again", "$0.5 is spent", 2},
	} {
		pitest.WriteFile(t, rpctest.ConfigPath(w), `{"mode": "open"`+c.settings+"}")
		before, cmd := len(w.Model.Requests()), rpctest.Command(t, w, strings.Fields(c.args)...)
		cmd.Stdin = strings.NewReader(c.script)
		output, err := cmd.CombinedOutput()
		if got := len(w.Model.Requests()) - before; err == nil || got != c.requests || !strings.Contains(string(output), c.says) {
			t.Errorf("%s%s: %v after %d requests: %s", c.args, c.settings, err, got, output[max(0, len(output)-500):])
		}
	}
}

// The deadline is shortened only once the model has the request, which on a loaded machine takes seconds.
func TestPrintModeGivesUpOnASilentProvider(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	var said strings.Builder
	cmd := rpctest.Command(t, w, "--print", "!hold for-ever")
	cmd.Stderr = &said
	must(t, cmd.Start())
	must(t, w.Model.Held(pitest.Context(t), "for-ever"))
	pitest.WriteFile(t, rpctest.ConfigPath(w), `{"deadlines": {"stallMs": 200}}`)
	if err := cmd.Wait(); err == nil || len(w.Model.Requests()) != 1 || !strings.Contains(said.String(), "the provider sent nothing for 200ms") {
		t.Errorf("%v after %d requests: %s", err, len(w.Model.Requests()), &said)
	}
}

func TestPrintModesPromptsShareTheBudgetButNotTheCap(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	pitest.WriteFile(t, rpctest.ConfigPath(w), `{"queue": {"requestsPerRow": 2}, "budget": {"cost": 0.1}}`)
	output, err := rpctest.Command(t, w, "--print", "a", "b", "c\n!usage 100000", "d").CombinedOutput()
	if got := len(w.Model.Requests()); err == nil || got != 3 || !strings.Contains(string(output), "$0.1 is spent") {
		t.Errorf("%v after %d requests: %s", err, got, output)
	}
}

func TestArgumentsAndExitStatusArePis(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	wrapper := filepath.Join(w.Home, "wrapper")
	pitest.WriteFile(t, wrapper, "#!/bin/sh\nexec "+pitest.Binary(t)+` pi "$@"`)
	for _, c := range []struct {
		args, env, says string
		status          int
	}{
		{args: "--help", says: "pi - AI coding assistant"},
		{args: "list", says: "No packages installed"},
		{args: "--print -- --mode rpc", says: "rpc"},
		{args: "--mode rpc --provider nowhere --model none", says: "nowhere", status: 1},
		{args: "--print hello", env: "PIER_MODE=lax", says: `PIER_MODE: unknown mode "lax"`, status: 2},
		{args: "--print hello", env: "PIER_PI=" + wrapper, says: "set PIER_PI to the real pi", status: 1},
	} {
		cmd := rpctest.Command(t, w, strings.Fields(c.args)...)
		cmd.Env = append(cmd.Env, strings.Fields(c.env)...)
		output, _ := cmd.CombinedOutput()
		if status := cmd.ProcessState.ExitCode(); status != c.status || !strings.Contains(string(output), c.says) {
			t.Errorf("%s %s: status %d: %s", c.env, c.args, status, output)
		}
	}
}

// screen is a terminal of tmux's, on a server of its own.
type screen struct {
	t      *testing.T
	socket string
}

func openScreen(t *testing.T, cmd *exec.Cmd) screen {
	dir, err := os.MkdirTemp("", "tmux") //nolint:usetesting // a socket's path must be short
	must(t, err)
	s := screen{t, filepath.Join(dir, "socket")}
	start := exec.Command("tmux", append([]string{"-S", s.socket, "-f", os.DevNull, "new-session", "-d", "-x", "160", "-y", "60"}, cmd.Args...)...)
	start.Dir, start.Env = cmd.Dir, cmd.Env
	if output, err := start.CombinedOutput(); err != nil {
		t.Fatalf("tmux: %v: %s", err, output)
	}
	t.Cleanup(func() {
		_, _ = s.tmux("kill-server") // it has ended by itself, unless the test failed
		_ = os.RemoveAll(dir)
	})
	return s
}

func (s screen) tmux(args ...string) (string, error) {
	output, err := exec.Command("tmux", append([]string{"-S", s.socket}, args...)...).Output()
	return string(output), err
}

func (s screen) press(keys ...string) {
	s.t.Helper()
	_, err := s.tmux(append([]string{"send-keys"}, keys...)...)
	must(s.t, err)
}

// await returns the screen once it shows the text. An empty text waits for the program to end.
func (s screen) await(text string) (shown string) {
	s.t.Helper()
	polltest.UntilNil(s.t, func() error {
		var open bool
		switch shown, open = s.capture(); {
		case text == "" && !open, text != "" && strings.Contains(shown, text):
			return nil
		case !open:
			s.t.Fatalf("the screen closed before it showed %q: %s", text, shown)
		}
		return fmt.Errorf("the screen never showed %q:\n%s", text, shown)
	})
	return shown
}

func (s screen) capture() (shown string, open bool) {
	shown, err := s.tmux("capture-pane", "-p")
	return shown, err == nil
}

func TestTerminalAsksWithoutALimitAndCanAllowAlways(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	// Headless, these settings would refuse everything before a key could be pressed.
	rpctest.Configure(t, w, `"unattended": {"gateTimeoutMs": 0, "dialogTimeoutMs": 1}`)
	cmd := rpctest.Command(t, w, "!bash touch denied\n!bash touch always\n!bash touch always\n"+
		`!tool ask {"question": "Which \u001b[2Jport?", "options": ["80"]}`+"\n"+enterPlan+
		`!tool exit_plan_mode {"plan": "`+strings.Repeat(`Step\n`, 11)+`Last\u0020step"}`)
	cmd.Env = append(cmd.Env, "PIER_MODE=ask")
	s := openScreen(t, cmd)

	wantText(t, s.await("remember: exactly(touch denied)"), "Allow bash?", "Mode: ask")
	s.press("Escape")
	s.await("remember: exactly(touch always)")
	s.press("Down", "Down", "Enter")
	s.await(`Which \x1b[2Jport?`)
	s.press("Down", "Enter")
	s.await("submit")
	s.press("8080", "Enter")
	wantText(t, s.await("Keep planning"), "Approve this plan?", " Last step\n")
	s.press("Enter")
	s.await("The plan is approved")

	requests := w.Model.Requests()
	wantText(t, strings.Join(requests[len(requests)-1].Texts("tool"), "\n"), "denied by the human at the host", "answered: 8080")
	wantFile(t, w, "denied", false)
	wantFile(t, w, "always", true)
	settings, err := os.ReadFile(rpctest.ConfigPath(w))
	must(t, err)
	wantText(t, string(settings), `"projects": {`, `{"allow": ["exactly(touch always)"]}`)

	s.press("C-d")
	s.await("")
}
