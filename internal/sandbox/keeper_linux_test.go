package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// terminal runs scripts for one session.
type terminal struct {
	t            *testing.T
	keeper       *Keeper
	session, dir string
}

func (s terminal) command(script string) Command {
	return Command{Args: []string{"sh", "-c", script}, Environ: []string{"PATH=" + os.Getenv("PATH")}, Dir: s.dir, Walls: wallsAround(s.dir)}
}

func (s terminal) run(script string) (said string, status int) {
	s.t.Helper()
	var output bytes.Buffer
	c := s.command(script)
	c.Output = &output
	status, err := s.keeper.Run(s.t.Context(), s.session, c)
	check(s.t, err)
	return strings.TrimSpace(output.String()), status
}

func (s terminal) number(script string) int {
	said, _ := s.run(script)
	return must(strconv.Atoi(said))
}

const detachedJob = `setsid sleep 600 >/dev/null 2>&1 & echo $!`

type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) { f(p); return len(p), nil }

func inTerminals(t *testing.T, test func(*testing.T, terminal)) {
	atEachABI(t, []int{4, newest}, func(t *testing.T, k *Keeper) { test(t, terminal{t, k, "a", scratch(t)}) })
}

func TestSessionsEndOnlyTheirOwnJobs(t *testing.T) {
	inTerminals(t, func(t *testing.T, a terminal) {
		b := a
		b.session = "b"
		job := a.number(detachedJob)
		if _, status := b.run(fmt.Sprint("kill ", job)); status == 0 || !alive(job) {
			t.Error("another session ended the job")
		}
		if _, status := a.run("kill 0"); status != 128+int(unix.SIGTERM) || !alive(job) {
			t.Errorf("kill 0: status %d", status)
		}
		if said, status := a.run("kill -STOP $PPID || kill -9 $PPID"); status == 0 {
			t.Errorf("the warden was signalled: %s", said)
		}
		if said, status := a.run(fmt.Sprint("kill ", job)); status != 0 {
			t.Fatal(said)
		}
		awaitEnd(t, job)
	})
}

func TestJobsCanSignalAsTheyShutDown(t *testing.T) {
	inTerminals(t, func(t *testing.T, s terminal) {
		// A child that is signalled before its exec misses it. In the foreground it would then keep the trap from running.
		s.run(`mkfifo ready; (trap 'sleep 0.1; sleep 60 & kill -9 $! && : > done; exit' TERM; echo > ready; while :; do sleep 60 & wait; done) >/dev/null 2>&1 & cat ready`)
		check(t, s.keeper.End(s.session))
		must(os.Stat(s.dir + "/done"))
	})
}

func TestJobsEndWithPierOrTheirWarden(t *testing.T) {
	inTerminals(t, func(t *testing.T, s terminal) {
		for _, lose := range []func(*warden){(*warden).dismiss, func(w *warden) { check(t, w.kill()) }} {
			job := s.number(detachedJob) // the second time, from a new warden
			for _, w := range s.keeper.wardens {
				lose(w) // its socket closes just so when pier is killed
				<-w.gone
			}
			awaitEnd(t, job)
		}
	})
}

func TestCancellingEndsTheCommandAndSparesJobs(t *testing.T) {
	inTerminals(t, func(t *testing.T, s terminal) {
		job, child := s.number(detachedJob), 0
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		c := s.command("sleep 600 & echo $!; wait")
		c.Output = writerFunc(func(p []byte) { must(fmt.Sscan(string(p), &child)); cancel() })
		if _, err := s.keeper.Run(ctx, s.session, c); !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
		awaitEnd(t, child)
		if !alive(job) {
			t.Error("the job was ended")
		}
	})
}

func TestAStoppedWardenHangsNoCall(t *testing.T) {
	s := terminal{t, heldTo(t, newest), "a", scratch(t)}
	check(t, unix.Kill(s.number("echo $PPID"), unix.SIGSTOP))
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	c := s.command(strings.Repeat(" ", 1<<20)) // more than the socket holds
	if _, err := s.keeper.Run(ctx, s.session, c); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatal(err)
	}
	if said, _ := s.run("echo again"); said != "again" {
		t.Error(said)
	}
}

func TestOutputAndVariablesArriveWhole(t *testing.T) {
	s := terminal{t, heldTo(t, newest), "a", scratch(t)}
	if said, _ := s.run("head -c 20000000 /dev/zero"); len(said) != 20_000_000 {
		t.Errorf("%d bytes", len(said))
	}
	var said bytes.Buffer
	c := s.command("")
	c.Args, c.Environ, c.Output = []string{"env"}, []string{"A=first", "A=\xff"}, &said
	if must(s.keeper.Run(t.Context(), s.session, c)); !strings.HasPrefix(said.String(), "A=\xff\nPIER_WORKER=") {
		t.Errorf("%q", &said)
	}
	c.Dir += "/missing"
	if _, err := s.keeper.Run(t.Context(), s.session, c); err == nil || !strings.Contains(err.Error(), c.Dir) {
		t.Errorf("in a missing folder: %v", err)
	}
}

func TestOutputOutlastsItsDeadline(t *testing.T) {
	from, to, err := os.Pipe()
	check(t, err)
	defer to.Close()
	must(to.WriteString("last words"))
	check(t, from.SetReadDeadline(time.Now()))
	var said bytes.Buffer
	if <-relay(from, &said, nil); said.String() != "last words" {
		t.Errorf("%q", &said)
	}
}
