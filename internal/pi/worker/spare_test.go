package worker_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pier/pier/internal/config"
	"github.com/pier/pier/internal/pi/worker"
	"github.com/pier/pier/internal/testkit/pitest"
)

// refuseSwitch makes a rebind impossible, so that a test sees when there is none.
const refuseSwitch = `export default (pi) => pi.on("session_before_switch", () => ({ cancel: true }));`

func TestTheSpareIsReadyBoundAndUnseen(t *testing.T) {
	t.Parallel()
	world := pitest.New(t)
	world.Extension(t, "refuse", refuseSwitch)
	pool := world.Pool(t, func(c *config.Config) { c.Workers.Max = 1 })
	pool.Warm(world.Cwd)
	pool.Warm(world.Cwd)
	awaitIdle(t, pool, 1)
	if files, requests := sessionFiles(world), world.Model.Requests(); len(files)+len(requests) != 0 {
		t.Errorf("the spare left the files %q and made the requests %v", files, requests)
	}

	w := acquire(t, pool, worker.Want{Cwd: world.Cwd})
	begin(t, w, "!hold first")
	world.Request(t, "!hold first")
	stored, _ := os.ReadFile(w.File)
	if !strings.HasPrefix(string(stored), `{"type":"session"`) || !strings.Contains(string(stored), "!hold first") {
		t.Errorf("before the first reply the file holds:\n%s", stored)
	}
	if starts := pool.Stats().Starts; starts != 1 {
		t.Errorf("%d starts", starts)
	}

	// A process that cannot be rebound is replaced.
	w.Discard()
	next := acquire(t, pool, worker.Want{Cwd: world.Cwd})
	next.Release()
	wantHistory(t, world, acquire(t, pool, worker.Want{Cwd: world.Cwd}), "after a refusal")
}

func TestTheSpareDoesNotServeStaleInstructions(t *testing.T) {
	t.Parallel()
	world := pitest.New(t)
	pool := world.Pool(t, func(c *config.Config) { c.Workers.Max = 1 })
	pool.Warm(world.Cwd)
	awaitIdle(t, pool, 1)
	pitest.WriteFile(t, filepath.Join(world.Cwd, "AGENTS.md"), "Written just now.")
	run(t, acquire(t, pool, worker.Want{Cwd: world.Cwd}), "go")
	if !strings.Contains(world.Request(t, "go").Texts("system")[0], "Written just now.") {
		t.Error("the model did not get the new AGENTS.md")
	}
	if files := sessionFiles(world); len(files) != 1 {
		t.Errorf("files = %q", files)
	}
}

func TestSessionsInTurnNeedTwoProcesses(t *testing.T) {
	t.Parallel()
	world := pitest.New(t)
	pool := world.Pool(t)
	pool.Warm(world.Cwd)
	for _, prompt := range []string{"a", "b", "c", "d"} {
		w := acquire(t, pool, worker.Want{Cwd: world.Cwd})
		wantHistory(t, world, w, prompt)
		w.Release()
		pool.Warm(world.Cwd)
		awaitIdle(t, pool, 2)
	}
	pool.Close()
	if starts, files := pool.Stats().Starts, sessionFiles(world); starts != 2 || len(files) != 4 {
		t.Errorf("%d starts, and the files %q", starts, files)
	}
}
