package worker_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/pier/pier/internal/config"
	"github.com/pier/pier/internal/pi/install"
	"github.com/pier/pier/internal/pi/worker"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/polltest"
)

func wantHistory(t *testing.T, world *pitest.World, w *worker.Worker, prompt string, earlier ...string) {
	t.Helper()
	run(t, w, prompt)
	if got := world.Request(t, prompt).Texts("user"); !slices.Equal(got, append(earlier, prompt)) {
		t.Errorf("with %q the model saw %q, want %q before it", prompt, got, earlier)
	}
}

func TestOneProcessServesTheSessionsOfAFolder(t *testing.T) {
	t.Parallel()
	world := pitest.New(t)
	pool := world.Pool(t)
	a := acquire(t, pool, worker.Want{Cwd: world.Cwd})
	wantHistory(t, world, a, "a1")
	a.Release()
	a.Discard() // too late to count

	b := acquire(t, pool, worker.Want{Cwd: world.Cwd})
	wantHistory(t, world, b, "b1")
	b.Release()

	again := acquire(t, pool, worker.Want{Cwd: world.Cwd, File: a.File})
	wantHistory(t, world, again, "a2", "a1")
	again.Release()

	if got, want := pool.Stats(), (worker.Stats{Idle: 1, Starts: 1}); got != want {
		t.Errorf("stats = %+v, want %+v", got, want)
	}
	if got, want := sessionFiles(world), []string{a.File, b.File}; !slices.Equal(got, want) {
		t.Errorf("files = %q, want %q", got, want)
	}
}

func TestAFileIsReloadedOnlyIfItChanged(t *testing.T) {
	t.Parallel()
	world := pitest.New(t)
	pool := world.Pool(t)
	w := acquire(t, pool, worker.Want{Cwd: world.Cwd})
	wantHistory(t, world, w, "one")
	w.Release()

	same := worker.Want{Cwd: world.Cwd, File: w.File}
	w = acquire(t, pool, same)
	w.Release()
	if !w.Kept {
		t.Error("pi opened the unchanged session again")
	}

	terminal := world.Runtime.Command(world.Environ)
	terminal.Dir, terminal.Args = world.Cwd, append(terminal.Args, "--session", w.File, "--print", "from the terminal")
	if output, err := terminal.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	if w = acquire(t, pool, same); w.Kept {
		t.Error("a session that was reloaded counts as kept")
	}
	wantHistory(t, world, w, "two", "one", "from the terminal")
}

func TestTrustIsNeverInheritedFromAnotherSession(t *testing.T) {
	t.Parallel()
	world := pitest.New(t)
	pitest.WriteFile(t, filepath.Join(world.Cwd, ".pi", "APPEND_SYSTEM.md"), "The project's own words.")
	pool := world.Pool(t)
	for _, trusted := range []bool{true, false} {
		w := acquire(t, pool, worker.Want{Cwd: world.Cwd, Trusted: trusted})
		run(t, w, fmt.Sprint(trusted))
		loaded := strings.Contains(world.Request(t, fmt.Sprint(trusted)).Texts("system")[0], "The project's own words.")
		if skipped := w.Info().SkippedResources; loaded != trusted || skipped == trusted {
			t.Errorf("trusted %t: loaded %t, reported as skipped %t", trusted, loaded, skipped)
		}
		w.Release()
	}
}

func TestWaitingIsFairAndVisible(t *testing.T) {
	t.Parallel()
	world := pitest.New(t)
	pool := world.Pool(t, func(c *config.Config) { c.Workers.Max = 1 })
	holder := acquire(t, pool, worker.Want{Cwd: world.Cwd})

	type waiter struct {
		places chan int
		leave  context.CancelFunc
		got    chan *worker.Worker
	}
	expect := func(w waiter, place int) {
		t.Helper()
		if got := <-w.places; got != place {
			t.Fatalf("place = %d, want %d", got, place)
		}
	}
	var line []waiter
	for i := range 3 {
		ctx, leave := context.WithCancel(pitest.Context(t))
		defer leave()
		w := waiter{make(chan int, 8), leave, make(chan *worker.Worker, 1)}
		go func() {
			got, _ := pool.Acquire(ctx, worker.Want{Cwd: world.Cwd, Waiting: func(place int) { w.places <- place }})
			w.got <- got
		}()
		expect(w, i+1)
		line = append(line, w)
	}

	line[1].leave()
	if <-line[1].got != nil {
		t.Error("a session that left the line got a worker")
	}
	expect(line[2], 2)
	holder.Release()
	expect(line[0], 0)
	expect(line[2], 1)
	first := <-line[0].got
	if got, want := pool.Stats(), (worker.Stats{Busy: 1, Waiting: 1, Starts: 1}); got != want {
		t.Errorf("stats = %+v, want %+v", got, want)
	}

	pool.Close()
	if <-line[2].got != nil || first.Err() == nil {
		t.Error("Close left a wait or a process")
	}
	if _, err := pool.Acquire(pitest.Context(t), worker.Want{Cwd: world.Cwd}); !errors.Is(err, worker.ErrClosed) {
		t.Errorf("Acquire after Close: %v", err)
	}
}

// The benchmark's load mode does the same through the server, with 16 workers.
func TestFiftySessionsShareFourWorkers(t *testing.T) {
	t.Parallel()
	const sessions, limit = 50, 4
	world := pitest.New(t)
	pool := world.Pool(t, func(c *config.Config) { c.Workers.Max = limit })
	var running atomic.Int32
	var all sync.WaitGroup
	for i := range sessions {
		all.Go(func() {
			w, err := pool.Acquire(pitest.Context(t), worker.Want{Cwd: world.Cwd})
			if err != nil {
				t.Error(err)
				return
			}
			defer w.Release()
			defer running.Add(-1)
			if n := running.Add(1); n > limit {
				t.Errorf("%d sessions run at once", n)
			}
			prompt := fmt.Sprint("session ", i)
			run(t, w, prompt)
		})
	}
	all.Wait()
	requests := world.Model.Requests()
	for _, request := range requests {
		if texts := request.Texts("user"); len(texts) != 1 {
			t.Errorf("sessions were mixed: %q", texts)
		}
	}
	if stats := pool.Stats(); len(requests) != sessions || len(sessionFiles(world)) != sessions || stats.Busy != 0 || stats.Idle > limit {
		t.Errorf("%d requests, %d files, %+v", len(requests), len(sessionFiles(world)), stats)
	}
}

func TestAnotherFolderDisplacesAnIdleProcess(t *testing.T) {
	t.Parallel()
	world := pitest.New(t)
	pool := world.Pool(t, func(c *config.Config) { c.Workers.Max = 1 })
	here := acquire(t, pool, worker.Want{Cwd: world.Cwd})
	here.Release()
	if there := acquire(t, pool, worker.Want{Cwd: world.Home}); there.Info().Cwd != world.Home {
		t.Errorf("pi works in %s", there.Info().Cwd)
	}
	polltest.Until(t, "the idle process to end", func() bool { return here.Err() != nil })
}

func TestAGrownProcessIsReplaced(t *testing.T) {
	t.Parallel()
	world := pitest.New(t)
	leak := filepath.Join(world.Home, "leak.cjs") // no extension, or the process would serve one session anyway
	pitest.WriteFile(t, leak, `globalThis.leak = Buffer.alloc(220 << 20, 1)`)
	world.Environ = append(world.Environ, "NODE_OPTIONS=--require "+leak)
	pool := world.Pool(t)
	grown := acquire(t, pool, worker.Want{Cwd: world.Cwd})
	run(t, grown, "grow")
	grown.Release()
	same := acquire(t, pool, worker.Want{Cwd: world.Cwd, File: grown.File})
	if same.PID() != grown.PID() {
		t.Error("a session lost its process, though the memory may be its own")
	}
	same.Release()
	if next := acquire(t, pool, worker.Want{Cwd: world.Cwd}); next.PID() == grown.PID() || grown.Err() == nil {
		t.Error("the grown process serves on")
	}
}

func TestAFailedStartSaysWhyAndLeavesNothing(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		extension, cwd, file, want string
		patience                   config.Millis
	}{
		"missing folder":   {cwd: "gone", want: "this machine has no folder"},
		"missing file":     {file: "/nowhere/session.jsonl", want: "/nowhere/session.jsonl"},
		"broken extension": {extension: `throw new Error("no such luck")`, want: "no such luck"},
		"endless start":    {extension: `for (;;);`, patience: 300, want: "pi did not start within 300ms"},
	} {
		t.Run(name, func(t *testing.T) {
			world := pitest.New(t)
			world.Extension(t, "mine", c.extension)
			pool := world.Pool(t, func(settings *config.Config) {
				if c.patience != 0 {
					settings.Deadlines.PatienceMs = c.patience
				}
			})
			_, err := pool.Acquire(pitest.Context(t), worker.Want{Cwd: filepath.Join(world.Cwd, c.cwd), File: c.file})
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("error = %v, want %q in it", err, c.want)
			}
			if stats, files := pool.Stats(), sessionFiles(world); stats.Busy+stats.Idle+len(files) != 0 {
				t.Errorf("left behind: %+v, %q", stats, files)
			}
		})
	}
}

func TestALoginIsNoticedAtTheNextPrompt(t *testing.T) {
	t.Parallel()
	world := pitest.New(t)
	if err := os.RemoveAll(world.AgentDir); err != nil {
		t.Fatal(err)
	}
	pool := world.Pool(t, func(c *config.Config) { c.Workers.Max = 1 })
	if err := pool.Probe(pitest.Context(t), world.Cwd); !errors.Is(err, worker.ErrNoModel) || len(sessionFiles(world)) != 0 {
		t.Fatalf("without any settings, Probe = %v and leaves %q", err, sessionFiles(world))
	}
	w := acquire(t, pool, worker.Want{Cwd: world.Cwd})
	w.Release()
	if err := world.Model.WriteAgentDir(world.AgentDir); err != nil {
		t.Fatal(err)
	}
	wantHistory(t, world, acquire(t, pool, worker.Want{Cwd: world.Cwd, File: w.File}), "now")
	if err := pool.Probe(pitest.Context(t), world.Cwd); err != nil {
		t.Errorf("Probe = %v", err)
	}
}

func TestAPiThatIsTooOldGivesWayToThePinnedOne(t *testing.T) {
	world := pitest.NewOld(t)
	users := world.Runtime.Pi
	pitest.New(t) // installs the pinned one

	pool := world.Pool(t)
	w := acquire(t, pool, worker.Want{Cwd: world.Cwd})
	wantHistory(t, world, w, "hello")
	r, err := pool.Runtime(t.Context())
	if err != nil || w.Info().Version != install.PinnedVersion || !strings.HasPrefix(r.Note, users+" ("+pitest.OldVersion+") is too old") {
		t.Errorf("pi %s runs, as %+v, %v", w.Info().Version, r, err)
	}
}

func TestAProcessWithAnExtensionServesOneSession(t *testing.T) {
	t.Parallel()
	world := pitest.New(t)
	world.Extension(t, "any", `export default () => {}`)
	pool := world.Pool(t)
	errand := acquire(t, pool, worker.Want{Cwd: world.Cwd, Errand: true})
	errand.Release()
	first := acquire(t, pool, worker.Want{Cwd: world.Cwd})
	run(t, first, "hello")
	first.Release()
	if second := acquire(t, pool, worker.Want{Cwd: world.Cwd}); first.PID() != errand.PID() || second.PID() == first.PID() {
		t.Errorf("the errand had process %d, and the sessions %d and %d", errand.PID(), first.PID(), second.PID())
	}
}
