package worker

import (
	"cmp"
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/pier/pier/internal/pi/transcript"
	"github.com/pier/pier/internal/util/durable"
	"github.com/pier/pier/internal/util/environ"
)

// ErrNoModel means that pi has credentials for no model.
var ErrNoModel = errors.New("pi has no model: log in first")

const (
	// spareDelay keeps the making of the next spare from slowing the run that took the last.
	spareDelay = 200 * time.Millisecond
	// With this many processes, only Warm itself starts one more to be the spare.
	severalProcesses = 4
)

// demand says where a person was last about to start a session, and when.
type demand struct {
	cwd   string
	at    time.Time
	timer *time.Timer
}

// preparation is a spare in the making.
type preparation struct {
	place
	rebinding bool // it is made from an idle process
	awaited   bool // a session will take it, so others should not wait for it
	err       error
}

// Warm says that a person may soon start a session in the folder. From now
// until workers.idleMs have passed, one spare process waits there, bound to a
// new session. Warm does not wait for it.
func (p *Pool) Warm(cwd string) {
	p.change(func() {
		p.demand.cwd, p.demand.at = cwd, time.Now()
		p.prepareSpare(math.MaxInt)
	})
}

// Probe is Warm, and waits to learn whether pi can work: it returns nil,
// ErrNoModel, or why pi does not start.
func (p *Pool) Probe(ctx context.Context, cwd string) error {
	ctx, cancel := p.within(ctx)
	defer cancel()
	p.Warm(cwd)
	var trial *preparation
	var outcome error
	err := p.until(ctx, func() bool {
		for proc := range p.all {
			if proc.Info().HasModel {
				return true
			}
		}
		if trial == nil && p.preparing == nil && p.mayStart() {
			p.prepare(nil) // Warm found no room, so this one is ended again once it has answered
		}
		if trial = cmp.Or(trial, p.preparing); trial != nil {
			outcome = trial.err
		}
		return trial != nil && trial != p.preparing
	})
	return cmp.Or(err, outcome)
}

// prepareSpareSoon is called with the lock held.
func (p *Pool) prepareSpareSoon() {
	switch {
	case p.demand.cwd == "":
	case p.demand.timer == nil:
		p.demand.timer = time.AfterFunc(spareDelay, func() {
			p.change(func() { p.prepareSpare(severalProcesses) })
		})
	default:
		p.demand.timer.Reset(spareDelay)
	}
}

// prepareSpare begins to make the spare, if one is wanted. It starts a
// process only while there are fewer than room. The lock is held.
func (p *Pool) prepareSpare(room int) {
	limits := p.settings().Workers
	here := slices.DeleteFunc(slices.Clone(p.idle), func(proc *process) bool {
		return proc.place != place{cwd: p.demand.cwd} || proc.reserved
	})
	if p.life.Err() != nil || p.preparing != nil || time.Since(p.demand.at) >= limits.IdleMs.Duration() ||
		slices.ContainsFunc(here, (*process).isSpare) {
		return
	}
	for _, proc := range slices.Clone(p.idle) {
		if proc.isSpare() {
			p.retire(proc)
		}
	}
	switch {
	case len(here) > 0 && len(here)+p.turns > 1: // the last to work stays with its session, whose next prompt is the likeliest
		p.wake(here[0])
		p.prepare(here[0])
	case p.turns+len(p.idle) < limits.Max && p.turns+len(here) < room && p.mayStart():
		p.prepare(nil)
	}
}

// prepare makes the spare in the background. The lock is held.
func (p *Pool) prepare(proc *process) {
	want, since := Want{Cwd: p.demand.cwd}, p.demand.at
	p.preparing = &preparation{place: want.place(), rebinding: proc != nil}
	p.spawn(func() {
		spare, err := p.makeSpare(proc, want)
		p.change(func() {
			p.preparing.err = err
			p.preparing = nil
			if err != nil {
				p.log.Debug("no spare pi", "err", err) // the session that needs one will be told why
				return
			}
			if p.demand.cwd == want.Cwd {
				since = p.demand.at
			}
			p.rest(spare, since)
			p.prepareSpareSoon()
		})
	})
}

// makeSpare turns an idle process, or a new one, into the spare.
func (p *Pool) makeSpare(proc *process, want Want) (_ *process, err error) {
	resources := p.resources(want.Cwd)
	if proc == nil {
		if proc, err = p.start(p.life, want); err != nil {
			return nil, err
		}
		ctx, cancel := p.patiently(p.life, "load its provider")
		defer cancel()
		_ = proc.Preload(ctx) // without it, the first request is merely slower
	} else if !p.reuse(p.life, proc, "") {
		return nil, errors.New("the idle one could not be used again")
	}
	proc.seen = resources
	if err = proc.hide(); err == nil && !proc.Info().HasModel {
		err = ErrNoModel
	}
	if err != nil {
		p.dismiss(proc)
		return nil, err
	}
	return proc, nil
}

func (proc *process) isSpare() bool { return proc.hidden != nil }
func (proc *process) isUsed() bool  { return !proc.isSpare() }

// hide takes the spare's file off the disk, where "pi --continue" would take
// it for the latest session and a crash would leave it. pi opens it for each write.
func (proc *process) hide() (err error) {
	proc.hidden, err = os.ReadFile(proc.file)
	return errors.Join(err, os.Remove(proc.file))
}

// reveal puts the file back, durably. It fails if an extension has written meanwhile.
func (proc *process) reveal() error {
	file, err := os.OpenFile(proc.file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(proc.hidden)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := durable.SyncDir(filepath.Dir(proc.file)); err != nil {
		return err
	}
	proc.hidden = nil
	return nil
}

// dropHidden removes whatever an extension wrote to a spare's file, once pi has left it.
func (proc *process) dropHidden() {
	if proc.isSpare() {
		_ = os.Remove(proc.file) // as a rule there is none
		proc.hidden = nil
	}
}

// resources returns a fingerprint of what pi reads when it opens a session in the folder.
func (p *Pool) resources(cwd string) uint64 {
	var paths []string
	add := func(dir string, names ...string) {
		for _, name := range names {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	home := environ.Get(p.setup.Environ, "HOME")
	agentDir := transcript.AgentDir(p.setup.Environ)
	for _, dir := range []string{agentDir, filepath.Join(cwd, ".pi")} {
		add(dir, "settings.json", "mcp.json", "SYSTEM.md", "APPEND_SYSTEM.md", "extensions", "skills", "prompts")
	}
	add(agentDir, "models.json", "trust.json", "AGENTS.md")
	add(home, ".agents/skills")
	for dir, below := cwd, ""; dir != below; dir, below = filepath.Dir(dir), dir {
		add(dir, "AGENTS.md", "AGENTS.override.md", "CLAUDE.md", ".agents/skills")
	}
	return fingerprint(paths...) + p.logins.Load()
}
