package worker_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/pi/worker"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/polltest"
)

func acquire(t *testing.T, pool *worker.Pool, want worker.Want) *worker.Worker {
	t.Helper()
	w, err := pool.Acquire(pitest.Context(t), want)
	if err != nil {
		t.Fatal(err)
	}
	if bound := w.Info().SessionFile; bound != w.File || want.File != "" && bound != want.File {
		t.Fatalf("pi writes %s; the worker says %s, and %q was wanted", bound, w.File, want.File)
	}
	return w
}

// begin sends a prompt, allows every tool, and returns a channel that says when pi has settled.
func begin(t *testing.T, w *worker.Worker, prompt string) <-chan struct{} {
	t.Helper()
	settled := make(chan struct{}, 1)
	w.Listen(func(e pi.Event) {
		switch {
		case e.Hook != nil:
			e.Hook.Allow(pi.Permit{})
		case e.Type == "agent_settled":
			settled <- struct{}{}
		}
	})
	if _, err := w.Deliver(pitest.Context(t), pi.Prompt, []pi.Message{{Stamp: "row", Text: prompt}}); err != nil {
		t.Error(err)
	}
	return settled
}

func run(t *testing.T, w *worker.Worker, prompt string) {
	t.Helper()
	select {
	case <-begin(t, w, prompt):
	case <-w.Done():
		t.Errorf("pi ended: %v", w.Err())
	case <-pitest.Context(t).Done():
		t.Errorf("%q never settled", prompt)
	}
}

func awaitIdle(t *testing.T, pool *worker.Pool, count int) {
	t.Helper()
	polltest.Until(t, strconv.Itoa(count)+" idle workers", func() bool { return pool.Stats().Idle == count })
}

// pidIn waits for a command to write its process id to a file.
func pidIn(t *testing.T, dir, name string) (pid int) {
	t.Helper()
	polltest.Until(t, name, func() bool {
		data, _ := os.ReadFile(filepath.Join(dir, name))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(data)))
		return pid != 0
	})
	return pid
}

func isAlive(pid int) bool {
	state, err := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
	return err == nil && !strings.HasPrefix(strings.TrimSpace(string(state)), "Z")
}

func sessionFiles(world *pitest.World) []string {
	files, _ := filepath.Glob(filepath.Join(world.AgentDir, "sessions", "*", "*"))
	return files
}
