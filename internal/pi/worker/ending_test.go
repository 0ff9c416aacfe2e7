package worker_test

import (
	"syscall"
	"testing"

	"github.com/pier/pier/internal/config"
	"github.com/pier/pier/internal/pi/worker"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/polltest"
)

const (
	longCommand = "!bash echo $$ >command; exec sleep 600"
	// stubbornJob leaves its group, ignores SIGTERM and, where pier can cope with that, its environment.
	stubbornJob = `!bash set -m; [ $(uname) = Linux ] && clear="env -i"; ` +
		`$clear sh -c 'trap "" TERM; echo $$ >job; exec sleep 600' >/dev/null 2>&1 &`
)

func TestAnIdleProcessEndsOnceItsJobsHave(t *testing.T) {
	t.Parallel()
	world := pitest.New(t)
	world.Extension(t, "server", `import { spawn } from "node:child_process";
		export default () => { spawn("cat", { detached: true }) };`) // like an MCP server, which is no job
	pool := world.Pool(t, func(c *config.Config) { c.Workers.IdleMs = 0 })
	busy, plain := acquire(t, pool, worker.Want{Cwd: world.Cwd}), acquire(t, pool, worker.Want{Cwd: world.Cwd})
	run(t, busy, stubbornJob)
	job := pidIn(t, world.Cwd, "job")
	busy.Rest()
	plain.Rest()

	polltest.Until(t, "the process without a job to end", func() bool { return plain.Err() != nil })
	if busy.Err() != nil || !isAlive(job) {
		t.Fatalf("the process with a job ended: %v", busy.Err())
	}
	if err := syscall.Kill(job, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	polltest.Until(t, "the other process to end", func() bool { return busy.Err() != nil })
}

func TestCloseEndsCommandsAndDetachedJobs(t *testing.T) {
	t.Parallel()
	world := pitest.New(t)
	pool := world.Pool(t)
	w := acquire(t, pool, worker.Want{Cwd: world.Cwd})
	begin(t, w, stubbornJob+"\n"+longCommand)
	job, command := pidIn(t, world.Cwd, "job"), pidIn(t, world.Cwd, "command")

	pitest.New(t).Pool(t).Close()
	if !isAlive(job) || !isAlive(command) {
		t.Fatal("the pool of another data folder ended this one's processes")
	}
	pool.Close()
	if isAlive(job) || isAlive(command) || isAlive(w.PID()) {
		t.Errorf("alive after Close: job %t, command %t, pi %t", isAlive(job), isAlive(command), isAlive(w.PID()))
	}
}

func TestTheCommandOfAKilledPiEnds(t *testing.T) {
	t.Parallel()
	world := pitest.New(t)
	pool := world.Pool(t)
	w := acquire(t, pool, worker.Want{Cwd: world.Cwd})
	begin(t, w, longCommand)
	command := pidIn(t, world.Cwd, "command")
	if err := w.Signal(syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	<-w.Done()
	w.Release()
	if stats := pool.Stats(); isAlive(command) || stats.Idle+stats.Busy != 0 {
		t.Errorf("command alive: %t; %+v", isAlive(command), stats)
	}
}

func TestAPiReleasedInMidRunIsEnded(t *testing.T) {
	t.Parallel()
	world := pitest.New(t)
	w := acquire(t, world.Pool(t), worker.Want{Cwd: world.Cwd})
	begin(t, w, longCommand)
	command := pidIn(t, world.Cwd, "command")
	w.Release()
	if w.Err() == nil {
		t.Error("pi runs on")
	}
	polltest.Until(t, "the command to end", func() bool { return !isAlive(command) })
}

// A frozen pi cannot notice that its pier is gone, so the first pool stands for a killed one.
func TestWhatAnEarlierPierLeftIsGoneWhenThePoolOpens(t *testing.T) {
	t.Parallel()
	world := pitest.New(t)
	earlier := acquire(t, world.Pool(t), worker.Want{Cwd: world.Cwd})
	begin(t, earlier, longCommand)
	command := pidIn(t, world.Cwd, "command")
	if err := earlier.Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	world.Pool(t)
	if isAlive(earlier.PID()) || isAlive(command) {
		t.Errorf("alive: pi %t, command %t", isAlive(earlier.PID()), isAlive(command))
	}
}
