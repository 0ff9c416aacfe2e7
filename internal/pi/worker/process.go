package worker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/pi/transcript"
	"github.com/pier/pier/internal/pi/trial"
	"github.com/pier/pier/internal/util/environ"
	"github.com/pier/pier/internal/util/family"
)

// These are arguments of Node's, as NODE_OPTIONS would reach the agent's commands too.
var (
	// calmNode keeps V8 from optimising Node's HTTP parser after a few replies,
	// which takes a core for a tenth of a second in every worker.
	calmNode = []string{"--wasm-tiering-budget=1000000000"}
	// leanNode trades a little collecting for a sixth of the memory. V8's defaults
	// suit one process with the machine to itself, not sixteen that wait on a model.
	// Holding the old generation small too saves little more, and slows a long conversation's turns.
	leanNode = slices.Concat(calmNode, []string{"--max-semi-space-size=2", "--v8-pool-size=1"})
)

// leanMalloc has glibc give large blocks back. Left alone, it raises this threshold and keeps them.
var leanMalloc = map[string]string{"MALLOC_MMAP_THRESHOLD_": "131072"}

// place is what a process keeps for life: extensions see the folder that it started in.
type place struct {
	cwd     string
	trusted bool
	// environ is a session's own, joined by NUL, or empty for the pool's.
	environ string
}

// process is a pi of the pool. Whoever took it from the idle list owns its fields.
type process struct {
	*pi.Process
	place
	mark family.Mark
	// trustMoved reports whether pi's list has changed its word on the folder. A pi asks it only once.
	trustMoved func() bool

	file string
	// seen is the fingerprint of the file as pi left it, or for a spare that of
	// the resources that pi loaded. While it holds, no rebind is needed.
	seen uint64
	// kept means that pi has opened no session since it was last lent.
	kept bool
	// hidden is set for a spare: the content of its file, which is not on disk.
	hidden []byte
	// served means that the process was last lent to a session, and reserved that this session still listens to it.
	served, reserved bool
	reaper           *time.Timer
}

func (w Want) place() place { return place{w.Cwd, w.Trusted, strings.Join(w.Environ, "\x00")} }

// CheckFolder refuses a folder in which pi cannot start.
func CheckFolder(cwd string) error {
	if !filepath.IsAbs(cwd) {
		return fmt.Errorf("the folder must be an absolute path, and %q is not", cwd)
	}
	if info, err := os.Stat(cwd); err != nil || !info.IsDir() {
		return fmt.Errorf("this machine has no folder %s", cwd)
	}
	return nil
}

// check names what pi would report obscurely, or not at all.
func (w Want) check() error {
	if err := CheckFolder(w.Cwd); err != nil {
		return err
	}
	if _, err := os.Stat(w.File); w.File != "" && err != nil {
		return fmt.Errorf("open the session's file: %w", err)
	}
	return nil
}

// obtain returns a process bound to the file, by the cheapest way.
func (p *Pool) obtain(ctx context.Context, want Want) (*process, error) {
	for {
		var proc *process
		var awaited *preparation
		err := p.until(ctx, func() bool {
			next := p.preparing
			coming := next != nil && next.place == want.place() && (next == awaited || !next.awaited)
			// A rebind that has begun ends sooner than another would.
			if !coming || !next.rebinding || want.File != "" {
				proc = p.takeIdle(want)
			}
			if proc == nil && coming {
				awaited, next.awaited = next, true
				return false
			}
			return proc != nil || p.mayStart()
		})
		switch {
		case err != nil:
			return nil, err
		case proc == nil:
			return p.start(ctx, want)
		case p.reuse(ctx, proc, want.File):
			return proc, nil
		}
	}
}

// mayStart takes one of the places that start gives back. More starts at once
// than there are cores would only make each miss its deadline. The lock is held.
func (p *Pool) mayStart() bool {
	if p.starting >= runtime.GOMAXPROCS(0) {
		return false
	}
	p.starting++
	return true
}

// start starts a process. If that shows the chosen pi to be unfit, it turns to the next choice.
func (p *Pool) start(ctx context.Context, want Want) (*process, error) {
	defer p.change(func() { p.starting-- })
	choice, err := p.choose(ctx)
	if err != nil {
		return nil, err
	}
	var proc *process
	err = p.withFile(want.Cwd, want.File, func(file string) error {
		return p.withPi(ctx, choice, func(r *trial.Choice) (err error) {
			proc, err = p.launch(ctx, r, want.place(), file)
			return err
		})
	})
	return proc, err
}

// withFile calls use with the file, or with a new one that lasts only if use succeeds.
func (p *Pool) withFile(cwd, file string, use func(file string) error) error {
	if file != "" {
		return use(file)
	}
	file, err := transcript.Create(transcript.Root(p.setup.Environ), cwd)
	if err != nil {
		return fmt.Errorf("create a session file: %w", err)
	}
	if err := use(file); err != nil {
		return errors.Join(err, os.Remove(file))
	}
	return nil
}

func (p *Pool) launch(ctx context.Context, r *trial.Choice, at place, file string) (*process, error) {
	proc := &process{place: at, mark: p.owner.NewMark(), file: file}
	variables := p.setup.Environ
	if at.environ != "" {
		variables = strings.Split(at.environ, "\x00")
	}
	listed := transcript.Trusts(variables, at.cwd)
	proc.trustMoved = func() bool { return !at.trusted && transcript.Trusts(variables, at.cwd) != listed }
	cmd := r.Command(environ.Unattended(variables))
	cmd.Dir, cmd.Env = at.cwd, append(cmd.Env, "PWD="+at.cwd, proc.mark.Variable())
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // Ctrl+C is for pier, which then stops in order
	options := pi.Options{Bridge: p.bridge, Cache: p.setup.CacheDir, Args: []string{"--mode", "rpc", "--session", file}, Patience: p.patience()}
	if at.trusted {
		options.Args = append(options.Args, "--approve")
	}
	switch {
	case r.Node == "":
	case p.roomy:
		options.NodeFlags = calmNode
	default:
		options.NodeFlags, options.NodeEnv = leanNode, leanMalloc
	}
	err := errors.Join(os.MkdirAll(filepath.Dir(p.untidy), 0o700), os.WriteFile(p.untidy, nil, 0o600))
	if err != nil {
		return nil, err
	}
	proc.Process, err = pi.Start(cmd, options)
	if err != nil {
		return nil, err
	}
	proc.mark.Brand(proc.PID())
	p.change(func() {
		if !p.spawn(func() { p.bury(proc) }) {
			err = ErrClosed
			return
		}
		p.all[proc] = true
		p.starts++
		p.trim()
	})
	ctx, cancel := p.patiently(ctx, "start")
	defer cancel()
	if err == nil {
		err = proc.Ready(ctx)
	}
	if err == nil {
		err = r.Confirm(proc.Info())
	}
	if err != nil {
		p.stop(proc)
		return nil, err
	}
	p.log.Debug("pi started", "pid", proc.PID(), "cwd", at.cwd)
	return proc, nil
}

// bind switches a process to the file, or to a new one.
func (p *Pool) bind(ctx context.Context, proc *process, file string) error {
	ctx, cancel := p.patiently(ctx, "open the session")
	defer cancel()
	return p.withFile(proc.cwd, file, func(file string) error {
		err := proc.Bind(ctx, file)
		if err == nil {
			proc.dropHidden()
			proc.file, proc.kept = file, false
		}
		return err
	})
}

func (p *Pool) patience() time.Duration { return p.settings().Deadlines.PatienceMs.Duration() }

func (p *Pool) patiently(ctx context.Context, what string) (context.Context, context.CancelFunc) {
	limit := p.patience()
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("pi did not %s within %s (deadlines.patienceMs)", what, limit))
}

// stop returns once pi and what its extensions' tools were running are gone. A pi
// that exits in order has signalled those, and the jobs that earlier calls left
// may stay. After any other end the two cannot be told apart, so all go.
func (p *Pool) stop(proc *process) {
	proc.Stop()
	if code := proc.ExitCode(); code != 0 && code != 128+int(syscall.SIGTERM) {
		p.endFamilies(proc.mark.Is)
	}
}

// bury forgets a process once it has ended, for whatever reason.
func (p *Pool) bury(proc *process) {
	_ = proc.ExitCode() // waits for the exit, where Done would wait for the listener too
	p.stop(proc)
	p.log.Debug("pi ended", "pid", proc.PID(), "status", proc.ExitCode())
	p.change(func() {
		delete(p.all, proc)
		if slices.Contains(p.idle, proc) {
			p.wake(proc)
			proc.dropHidden()
		}
	})
}
