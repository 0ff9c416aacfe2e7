package pi_test

import (
	"bytes"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/testkit/pitest"
)

// start runs pi without a pool, and returns what it prints if it is attached.
func start(t *testing.T, world *pitest.World, o pi.Options) (*session, *bytes.Buffer) {
	t.Helper()
	s, printed := newSession(t, world), new(bytes.Buffer)
	cmd := world.Runtime.Command(world.Environ)
	cmd.Dir, cmd.Stdout = world.Cwd, printed
	o.Bridge, o.Listen = filepath.Join(world.DataDir, "bridge"), s.listen
	if !o.Attached {
		o.Args = []string{"--mode", "rpc"}
	}
	var err error
	s.Process, err = pi.Start(cmd, o)
	s.must(err)
	t.Cleanup(s.Stop)
	s.must(s.Ready(s.ctx))
	return s, printed
}

func TestHandshakeControlAndStop(t *testing.T) {
	t.Parallel()
	world := pitest.New(t)
	world.Extension(t, "asks", `export default (pi) => pi.on("session_start", (_, { ui }) => ui.confirm("Sure?", ""));`)
	s, _ := start(t, world, pi.Options{Control: true})
	info := s.Info()
	if info.Version != world.Runtime.Version() || !pi.IsHeadless(info.Mode) || !info.HasModel ||
		info.Cwd != world.Cwd || slices.Contains(info.Tools, "powershell") || !slices.Equal(info.StartupDialogs, []string{"Sure?"}) {
		t.Errorf("info = %+v", info)
	}

	s.must(s.Write([]byte(`{"id":"mine","type":"prompt","message":"/queue-steer-control {\"v\":1}"}`)))
	control := s.hook(pi.HookControl)
	control.Result("the reply", false)
	if notice, id := s.event("extension_ui_request").Get("message").Str, s.event("response").Get("id").Str; notice != "the reply" ||
		id != "mine" || string(control.Input) != `{"v":1}` {
		t.Errorf("request %s, notice %q, response to %q", control.Input, notice, id)
	}
	if _, err := s.Call(s.ctx, "no_such_command", nil); err == nil || s.Err() != nil {
		t.Errorf("an unknown command gave %v, and pi's error is %v", err, s.Err())
	}

	s.send(pi.Prompt, "!bash touch unanswered")
	call := s.hook(pi.HookToolCall)
	s.Stop()
	<-call.Context().Done()
	<-s.Done()
	if _, err := s.State(s.ctx); !errors.Is(err, pi.ErrStopped) || s.ExitCode() != 128+int(syscall.SIGTERM) {
		t.Errorf("after Stop: %v, status %d", err, s.ExitCode())
	}
	s.wantNoFile("unanswered")
	s.wantRequests("!bash touch unanswered")
}

func TestACrashFailsWhatWaitsAndSaysWhy(t *testing.T) {
	t.Parallel()
	world := pitest.New(t)
	world.Extension(t, "crash", `export default (pi) => pi.on("input", () => { console.error("out of luck"); process.exit(7) });`)
	s, _ := start(t, world, pi.Options{})
	_, err := s.Deliver(s.ctx, pi.Prompt, []pi.Message{{Text: "go"}})
	if err == nil || err.Error() != "pi ended (exit status 7): out of luck" {
		t.Errorf("error = %v", err)
	}
}

func TestAFrozenPiIsKilled(t *testing.T) {
	t.Parallel()
	s, _ := start(t, pitest.New(t), pi.Options{Patience: time.Millisecond})
	s.must(s.Signal(syscall.SIGSTOP))
	err := s.Write(bytes.Repeat([]byte(" "), 1<<20-2)) // more than a socket holds
	if err == nil || !strings.Contains(err.Error(), "did not read its input") || s.ExitCode() != 128+int(syscall.SIGKILL) {
		t.Errorf("error = %v", err)
	}
}

func TestPrintModeIsGatedToo(t *testing.T) {
	t.Parallel()
	s, printed := start(t, pitest.New(t), pi.Options{Attached: true, Args: []string{"--print", "!bash touch printed"}})
	s.hook(pi.HookToolCall).Block("no")
	if code := s.ExitCode(); code != 0 || printed.String() != "done\n" || s.Info().HasUI {
		t.Errorf("status %d, output %q, %+v", code, printed, s.Info())
	}
	s.wantNoFile("printed")
}
