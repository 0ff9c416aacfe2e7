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

func TestAnIdleProcessEndsAndLeavesItsJobs(t *testing.T) {
	t.Parallel()
	world := pitest.New(t)
	w := acquire(t, world.Pool(t, func(c *config.Config) { c.Workers.IdleMs = 0 }), worker.Want{Cwd: world.Cwd})
	run(t, w, stubbornJob)
	job := pidIn(t, world.Cwd, "job")
	w.Rest()
	<-w.Done()
	if w.Discard(); !isAlive(job) {
		t.Fatal("the job ended with its idle pi")
	}
	if w.EndJobs(); isAlive(job) {
		t.Error("the job cannot be ended without its pi")
	}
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
