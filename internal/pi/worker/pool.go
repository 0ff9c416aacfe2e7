// Package worker keeps the processes of pi.
//
// A session borrows a process for as long as it has work. Afterwards the
// process waits, still bound to that session, for the next prompt. Another session
// of its folder may take it, since a start costs fifty times as much as a rebind,
// but only if nothing of the first can be left in it: it has loaded none of the
// user's extensions. Its shell commands run elsewhere, so their jobs hold no process.
// Nothing that a process started outlives the pool, nor, if pier was killed,
// the start of the next pool on that data folder.
package worker

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pier/pier/internal/config"
	"github.com/pier/pier/internal/config/datadir"
	"github.com/pier/pier/internal/pi/install"
	"github.com/pier/pier/internal/util/family"
)

// ErrClosed means that the pool has been closed.
var ErrClosed = errors.New("pier is shutting down")

// exitGrace is how long a process gets between SIGTERM and SIGKILL.
const exitGrace = 2 * time.Second

// Options configures a Pool.
type Options struct {
	Setup install.Setup
	// DataDir is a data folder whose lock the caller holds. The pool ends what
	// earlier pools on it left running.
	DataDir string
	// Roomy leaves Node its own memory settings, which are faster. It suits a pool for one run.
	Roomy bool
	// Settings returns the present settings. If it is nil, the defaults apply.
	Settings func() *config.Config
	Log      *slog.Logger
}

// Pool lends pi processes. Its methods may be called concurrently.
type Pool struct {
	setup    install.Setup
	bridge   string
	roomy    bool
	settings func() *config.Config
	log      *slog.Logger
	owner    family.Owner
	// untidy is a file that exists while processes may. Without it, a launch need not search.
	untidy string
	tidied sync.Once
	// logins counts the changes to pi's credentials, on which a new session's model depends.
	logins atomic.Uint64

	life  context.Context
	end   context.CancelCauseFunc
	tasks sync.WaitGroup // added to only under mu, while life lasts

	mu        sync.Mutex
	changed   chan struct{} // closed and replaced on every change below
	search    *search
	line      []*Want // waiting for a turn, oldest first
	turns     int     // given out
	starting  int
	all       map[*process]bool
	idle      []*process // least recently used first
	demand    demand
	preparing *preparation
	starts    int64
}

// NewPool returns a pool without processes, once those of a killed pier are
// gone. From then on, nothing of that pier writes to a session's file.
func NewPool(o Options) *Pool {
	dataDir, _ := filepath.Abs(o.DataDir) // fails only without a working folder, as would all else
	p := &Pool{
		setup: o.Setup, bridge: datadir.Bridge(dataDir), roomy: o.Roomy, settings: o.Settings, log: cmp.Or(o.Log, slog.New(slog.DiscardHandler)),
		owner: family.OwnerOf(dataDir), untidy: filepath.Join(dataDir, "workers-started"), changed: make(chan struct{}), all: map[*process]bool{},
	}
	if p.settings == nil {
		p.settings = config.Default
	}
	p.life, p.end = context.WithCancelCause(context.Background())
	p.tidy()
	return p
}

// Want describes the process that a session needs.
type Want struct {
	// Cwd is an absolute path.
	Cwd string
	// File is the session file to open. If it is empty, a new one is written.
	File string
	// Trusted lets pi load the folder's own settings and extensions.
	Trusted bool
	// Environ, if set, takes the place of the pool's.
	Environ []string
	// Errand means that the process is only to be asked what it offers, and serves no session.
	Errand bool
	// Waiting, if set, is told each new place in the line, counted from 1, and
	// 0 when the turn has come. It is not called if there is no wait.
	Waiting func(position int)
}

// Acquire returns a process that is bound to the file and has no listener. If
// workers.max are in use, it waits its turn. ctx bounds only this call.
func (p *Pool) Acquire(ctx context.Context, want Want) (*Worker, error) {
	ctx, cancel := p.within(ctx)
	defer cancel()
	if err := want.check(); err != nil {
		return nil, err
	}
	if err := p.awaitTurn(ctx, &want); err != nil {
		return nil, err
	}
	proc, err := p.obtain(ctx, want)
	if err != nil {
		p.change(func() { p.turns-- })
		return nil, cmp.Or(context.Cause(p.life), err)
	}
	proc.served = !want.Errand
	p.change(p.prepareSpareSoon)
	return &Worker{Process: proc.Process, File: proc.file, Kept: proc.kept, pool: p, proc: proc}, nil
}

// within returns a context that also ends with the pool.
func (p *Pool) within(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	detach := context.AfterFunc(p.life, func() { cancel(ErrClosed) })
	return ctx, func() {
		detach()
		cancel(nil)
	}
}

// awaitTurn serves its callers in the order of their arrival.
func (p *Pool) awaitTurn(ctx context.Context, want *Want) error {
	leave := func() { p.line = slices.DeleteFunc(p.line, func(w *Want) bool { return w == want }) }
	p.change(func() { p.line = append(p.line, want) })
	for told := 0; ; {
		var position int
		err := p.until(ctx, func() bool {
			position = max(0, slices.Index(p.line, want)+1-max(0, p.settings().Workers.Max-p.turns))
			if position == 0 {
				p.turns++
				leave()
			}
			return position == 0 || position != told
		})
		if err != nil {
			p.change(leave)
			return err
		}
		if position != told && want.Waiting != nil {
			want.Waiting(position)
		}
		told = position
		if position == 0 {
			return nil
		}
	}
}

func (p *Pool) change(apply func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	apply()
	close(p.changed)
	p.changed = make(chan struct{})
}

// until waits for a condition, which it checks under the lock. Nothing
// announces a change of the settings, so it also looks once a second.
func (p *Pool) until(ctx context.Context, condition func() bool) error {
	for ctx.Err() == nil {
		p.mu.Lock()
		met, changed := p.life.Err() == nil && condition(), p.changed
		p.mu.Unlock()
		if met {
			return nil
		}
		select {
		case <-changed:
		case <-time.After(time.Second):
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}

// spawn runs a task that Close waits for, unless it is too late. The lock is held.
func (p *Pool) spawn(task func()) bool {
	if p.life.Err() != nil {
		return false
	}
	p.tasks.Go(task)
	return true
}

// Stats counts a pool's processes.
type Stats struct {
	// Busy ones are lent, or about to be. Waiting counts sessions in the line.
	Busy, Idle, Waiting int
	// Starts counts every process so far.
	Starts int64
}

// Stats returns the present counts.
func (p *Pool) Stats() Stats {
	p.mu.Lock()
	defer p.mu.Unlock()
	return Stats{Busy: p.turns, Idle: len(p.idle), Waiting: len(p.line), Starts: p.starts}
}

// Close ends every process, lent or not, and the jobs that they left behind.
func (p *Pool) Close() {
	var stops sync.WaitGroup
	p.change(func() {
		p.end(ErrClosed)
		for proc := range p.all {
			stops.Go(proc.Stop)
		}
	})
	stops.Wait()
	p.tasks.Wait()
	p.tidied.Do(p.tidy) // by a second Close, the data folder may have another pool
}

// tidy ends all that any pool on this data folder has started.
func (p *Pool) tidy() {
	if _, err := os.Stat(p.untidy); err == nil && p.endFamilies(p.owner.Owns) {
		_ = os.Remove(p.untidy) // if it stays, the next launch searches in vain
	}
}

func (p *Pool) endFamilies(match func(family.Mark) bool) (gone bool) {
	err := family.End(match, exitGrace)
	if err != nil {
		p.log.Error("a process was left behind", "err", err)
	}
	return err == nil
}

// CacheDir returns pier's cache.
func (p *Pool) CacheDir() string { return p.setup.CacheDir }
