package server_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/server"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/polltest"
	"github.com/pier/pier/internal/testkit/servertest"
	"github.com/pier/pier/queue"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sleeping is a session whose pi runs a long command, with a steer queued behind it.
type sleeping struct {
	id string
	// pis may hold a spare, and others are the command and its warden.
	pis, others []string
}

func startSleeping(t *testing.T, s *servertest.Server) sleeping {
	t.Helper()
	ctx, id := pitest.Context(t), s.NewSession(t)
	_, err := s.Send(ctx, id, client.Prompt{Message: "!bash echo $PPID $$ > pids; sleep 600"})
	check(t, err)
	var pids []string
	polltest.Until(t, "the command to start", func() bool {
		text, _ := os.ReadFile(filepath.Join(s.Cwd, "pids"))
		pids = strings.Fields(string(text))
		return len(pids) == 2 && len(s.Pis()) > 0
	})
	_, err = s.Steer(ctx, id, client.Prompt{Message: "steer"})
	check(t, err)
	return sleeping{id, s.Pis(), pids}
}

// resume checks that the steer is parked for a reason, and that resuming delivers it once.
func (run sleeping) resume(t *testing.T, s *servertest.Server, reason string) {
	t.Helper()
	ctx := pitest.Context(t)
	s.AwaitStatus(t, run.id, client.StatusParked)
	q, err := s.Queue(ctx, run.id)
	check(t, err)
	if len(q.Rows) != 1 || q.Rows[0].Text != "steer" || !q.Paused || !strings.Contains(q.PauseReason, reason) {
		t.Fatalf("the queue is %+v", q)
	}
	_, err = s.Operate(ctx, run.id, queue.Operation{Type: queue.OpResume})
	check(t, err)
	s.AwaitStatus(t, run.id, client.StatusDone)
	requests := s.Model.Requests()
	said := requests[len(requests)-1].Texts("user")
	if slices.Index(said, "steer") != len(said)-1 {
		t.Errorf("the model was told %q", said)
	}
}

func (run sleeping) gone() bool {
	return !slices.ContainsFunc(slices.Concat(run.pis, run.others), servertest.Alive)
}

func open(t *testing.T) *pitest.World {
	t.Parallel()
	w := pitest.New(t)
	servertest.Configure(t, w, `{"mode":"open"}`)
	return w
}

func TestAKillLosesNothingAndLeavesNothingRunning(t *testing.T) {
	w := open(t)
	first := servertest.Spawn(t, w)
	run := startSleeping(t, first)
	first.Kill(t)
	polltest.Until(t, "pi and its command to end", run.gone)
	run.resume(t, servertest.Start(t, w), "restart")
}

func TestSIGTERMParksEndsStreamsAndFreesTheFolder(t *testing.T) {
	w := open(t)
	first := servertest.Spawn(t, w, "serve")
	run := startSleeping(t, first)

	second := exec.CommandContext(pitest.Context(t), pitest.Binary(t), "--listen", "127.0.0.1:0")
	second.Env = w.Environ
	if said, _ := second.CombinedOutput(); second.ProcessState.ExitCode() != 1 || !strings.Contains(string(said), first.URL) {
		t.Errorf("a second pier ended with %v: %s", second.ProcessState, said)
	}
	check(t, filepath.WalkDir(w.DataDir, func(path string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		if errors.Is(err, fs.ErrNotExist) { // the server is at work, and has removed it
			return nil
		}
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
		if path == filepath.Join(w.DataDir, "checkpoints") { // git chooses the modes below this private folder
			return fs.SkipDir
		}
		return err
	}))

	var last client.State
	for frame, err := range first.Stream(pitest.Context(t), run.id) {
		if err == nil && frame.Payload != nil && frame.Payload.Snapshot != nil {
			last = *frame.Payload.Snapshot
			first.Stop(t) // it fails unless pier exits with 0
		}
	}
	if last.Busy || last.Status != client.StatusParked || !run.gone() {
		t.Errorf("the stream ended on %+v; pi and its command are gone: %v", last, run.gone())
	}
	run.resume(t, servertest.Start(t, w), "")
}

func TestAfterPiCrashesResumeStartsAnother(t *testing.T) {
	s := servertest.Start(t, open(t))
	run := startSleeping(t, s)
	check(t, exec.Command("kill", "-9", run.pis[0]).Run())
	if crashed := s.AwaitStatus(t, run.id, client.StatusParked); !strings.Contains(crashed.Error, "killed") {
		t.Errorf("the session shows %q", crashed.Error)
	}
	polltest.Until(t, "its command to end", func() bool { return !servertest.Alive(run.others[1]) })
	run.resume(t, s, "killed")
}

func TestAPiThatCannotStartSaysWhyAndKeepsTheRows(t *testing.T) {
	w := open(t)
	wrapper := filepath.Join(w.Home, "my-pi")
	install := func(script string) { pitest.WriteFile(t, wrapper, "#!/bin/sh\n"+script+"\n") }
	install("echo out of order >&2; exit 7")
	s := servertest.Start(t, w, func(o *server.Options) { o.Pi, o.Warm = wrapper, true })
	ctx, id := pitest.Context(t), s.NewSession(t)
	polltest.Until(t, "the server to say why", func() bool {
		info, err := s.Info(ctx)
		return err == nil && strings.Contains(info.Setup, "out of order")
	})
	_, err := s.Send(ctx, id, client.Prompt{Message: "steer"})
	check(t, err)
	s.AwaitStatus(t, id, client.StatusParked)
	install(fmt.Sprintf(`exec %q %q "$@"`, w.Runtime.Node, w.Runtime.Pi))
	sleeping{id: id}.resume(t, s, "out of order")
}

func TestWithoutAModelPierSaysHowToLogIn(t *testing.T) {
	w := open(t)
	check(t, os.RemoveAll(w.AgentDir))
	s := servertest.Start(t, w, func(o *server.Options) { o.Warm = true })
	polltest.Until(t, "the probe", func() bool {
		info, err := s.Info(pitest.Context(t))
		return err == nil && info.NoModel
	})
	if said := s.Log(); !strings.Contains(said, "/login") || !strings.Contains(said, "pier demo") {
		t.Error("pier gave no advice")
	}
}

func TestTheDemoKeepsToItsScratchFolder(t *testing.T) {
	w := open(t)
	check(t, os.RemoveAll(w.AgentDir))
	s := servertest.Spawn(t, w, "demo")
	ctx := pitest.Context(t)
	info, err := s.Info(ctx)
	check(t, err)
	id, err := s.Create(ctx, client.NewSession{Cwd: info.Cwd})
	check(t, err)
	_, err = s.Send(ctx, id, client.Prompt{Message: "!bash sh check.sh > result"})
	check(t, err)
	s.AwaitStatus(t, id, client.StatusDone)
	if result, err := os.ReadFile(filepath.Join(info.Cwd, "result")); !info.Demo || len(result) == 0 || !strings.Contains(s.Log(), "scripted") {
		t.Errorf("%+v gave %q, %v", info, result, err)
	}
	s.Stop(t)
	for _, path := range []string{info.Cwd, w.DataDir, w.AgentDir} {
		if _, err := os.Stat(path); err == nil {
			t.Errorf("%s exists", path)
		}
	}
}

func TestAFailedStartNamesItsCauseAndHoldsNothing(t *testing.T) {
	w := open(t)
	other := servertest.New(t)
	broken := filepath.Join(w.Home, "broken.json")
	pitest.WriteFile(t, broken, `{"moed":"ask"}`)
	for want, o := range map[string]server.Options{
		"moed":         {Config: broken},
		"--listen":     {Listen: strings.TrimPrefix(other.URL, "http://")},
		"--public-url": {PublicURL: "pier.example"},
	} {
		if o.DataDir = w.DataDir; o.Config == "" {
			o.Config = filepath.Join(w.Home, "none.json")
		}
		if _, err := server.Start(t.Context(), o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a word of %s", err, want)
		}
	}
	servertest.Start(t, w)
}
