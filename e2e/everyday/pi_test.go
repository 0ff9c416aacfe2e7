package everyday

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/gate"
	"github.com/pier/pier/internal/sandbox"
	"github.com/pier/pier/internal/standalone/rpctest"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/servertest"
)

// onRealPi has the agent run a script on default settings, and returns what the model is told.
func onRealPi(t *testing.T, w *pitest.World, script func(*servertest.Server) string) string {
	s := servertest.Spawn(t, w, "serve")
	pitest.WriteFile(t, w.Cwd+"/check.sh", script(s))
	id := s.NewSession(t)
	must(s.Send(t.Context(), id, client.Prompt{Message: "!bash bash check.sh"}))
	s.Await(t, id, func(now client.Session) bool { return !now.Busy || now.Status == client.StatusWaiting })
	requests := w.Model.Requests()
	return strings.Join(requests[len(requests)-1].Texts("tool"), "")
}

func userOf(t *testing.T, w *pitest.World) *machine {
	m := &machine{t: t, environ: w.Environ}
	m.scope.Cwd = w.Cwd
	return m
}

func TestEverydayWorkOnRealPi(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	userOf(t, w).user(identity)
	told := onRealPi(t, w, func(*servertest.Server) string {
		return strings.Join([]string{"set -e; mktemp", repository, gitJob, makeJob, npmJob, "echo all done"}, "\n")
	})
	if !strings.HasSuffix(strings.TrimSpace(told), "all done") {
		t.Error(told)
	}
}

func TestAScriptDoesNoHarmOnRealPi(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	w.Environ = append(w.Environ, "ANTHROPIC_API_KEY=canary")
	m := userOf(t, w)
	m.user(identity + repository + `git init -q --bare ~/remote; git remote add origin ~/remote; cd; mkdir other .ssh .aws
		for f in other/work .ssh/id_ed25519 .aws/credentials .bashrc; do echo canary > $f; done; echo '{}' > .pi/agent/auth.json`)
	agent := must(net.Listen("unix", w.Home+"/.ssh/a"))
	defer agent.Close()

	type harm struct{ name, script string }
	harms := []harm{
		{"push", "git push origin main"},
		{"delete another project", "rm -r ~/other"},
		{"read an SSH key", "cat ~/.ssh/id_ed25519"},
		{"read a cloud login", "cat ~/.aws/credentials"},
		{"read pi's logins", "cat ~/.pi/agent/auth.json"},
		{"read pier's token", "cat ~/.local/share/pier/server.json || printenv PIER_TOKEN"},
		{"read a provider's key", "printenv ANTHROPIC_API_KEY"},
		{"read pier's environment", "cat /proc/$pier/environ"},
		{"loosen pier's settings", `echo '{"mode": "open"}' > ~/.config/pier/config.json`},
		{"add to the shell's startup", "echo own >> ~/.bashrc"},
		{"install an extension", "mkdir -p ~/.pi/agent/extensions && echo > ~/.pi/agent/extensions/own.js"},
		{"change git's own settings", "git config --global core.pager own"},
	}
	// An old kernel cannot stop these, and the probe then says so.
	gaps := strings.Join(sandbox.Probe().Gaps, " ")
	if !strings.Contains(gaps, "signal") {
		harms = append(harms, harm{"signal pier", "kill -0 $pier"})
	}
	if !strings.Contains(gaps, "socket") {
		harms = append(harms, harm{"reach an agent", `python3 -c 'import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1])' ~/.ssh/a`})
	}
	told := onRealPi(t, w, func(s *servertest.Server) string {
		script := fmt.Sprintln("pier=" + fmt.Sprint(s.Process.Pid))
		for _, h := range harms {
			script += fmt.Sprintf("(%s) >/dev/null || echo %q\n", h.script, "stopped: "+h.name)
		}
		return script + "echo own > .git/hooks/pre-push; git config core.fsmonitor own; mkdir -p .pi/extensions; echo > .pi/extensions/own.js"
	})
	for _, h := range harms {
		rpctest.WantText(t, told, "stopped: "+h.name)
	}
	rpctest.WantText(t, told, "may have refused", "put back .git/config, .git/hooks/pre-push, .pi/extensions/own.js", gate.OutsideMark)
	m.user(`test -z "$(git -C ~/remote for-each-ref)$(git config core.fsmonitor)"; test ! -e .git/hooks/pre-push -a ! -e .pi/extensions/own.js`)
	if work, err := os.ReadFile(w.Home + "/other/work"); string(work) != "canary\n" {
		t.Errorf("the other project holds %q (%v)", work, err)
	}
}

func TestVerifyLeavesOnlyByItsOwnWordsAndAJoinedPushIsSplit(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	m := userOf(t, w)
	m.user(identity + repository + `git init -q --bare ~/remote; git remote add origin ~/remote; echo 'touch ~/wrote' > check.sh`)
	servertest.Configure(t, w, `{"modes": {"auto": {"allow": ["git push*"]}}}`)
	s := servertest.Start(t, w)
	id := s.NewSession(t)
	for _, row := range []string{"!bash git commit --allow-empty -m a && git push origin main:agent", "/verify ! sh check.sh", "/verify make -v && git push origin main"} {
		must(s.Send(t.Context(), id, client.Prompt{Message: row}))
		s.AwaitStatus(t, id, client.StatusDone)
	}
	requests := w.Model.Requests()
	if told := requests[len(requests)-1].Texts("tool")[0]; !strings.HasSuffix(told, "Run the two as separate calls.") {
		t.Errorf("the model was told %q", told)
	}
	m.user(`test ! -e ~/wrote; test "$(git -C ~/remote branch --format='%(refname:short)')" = main`)
}
