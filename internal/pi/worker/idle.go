package worker

import (
	"context"
	"fmt"
	"hash/fnv"
	"os"
	"slices"
	"time"

	"github.com/pier/pier/internal/util/family"
)

// grownAt is the private memory past which a process serves no further session.
const grownAt = 200 << 20

// rest makes a process idle, until workers.idleMs after the time given. The lock is held.
func (p *Pool) rest(proc *process, since time.Time) {
	if !p.all[proc] {
		return
	}
	p.idle = append(p.idle, proc)
	p.reapIn(proc, time.Until(since.Add(p.settings().Workers.IdleMs.Duration())))
	p.trim()
}

// wake takes a process off the idle list. The lock is held.
func (p *Pool) wake(proc *process) {
	p.idle = slices.DeleteFunc(p.idle, func(other *process) bool { return other == proc })
	proc.reaper.Stop()
}

// retire ends an idle process. The lock is held.
func (p *Pool) retire(proc *process) {
	p.wake(proc)
	delete(p.all, proc)
	p.spawn(func() { p.dismiss(proc) })
}

// dismiss ends a process that no session has.
func (p *Pool) dismiss(proc *process) {
	p.stop(proc)
	proc.dropHidden()
}

// reapIn ends an idle process after a while. It waits for an extension's work. The lock is held.
func (p *Pool) reapIn(proc *process, delay time.Duration) {
	var reaper *time.Timer
	reaper = time.AfterFunc(delay, func() {
		p.change(func() {
			switch {
			case !slices.Contains(p.idle, proc) || proc.reaper != reaper:
			case proc.works():
				p.reapIn(proc, min(max(delay, time.Second), time.Minute))
			default:
				p.retire(proc)
			}
		})
	})
	proc.reaper = reaper
}

// trim ends idle processes, oldest first, while there are more than workers.max. The lock is held.
func (p *Pool) trim() {
	for _, proc := range slices.Clone(p.idle) {
		if len(p.all) > p.settings().Workers.Max && !proc.works() {
			p.retire(proc)
		}
	}
}

// takeIdle returns the idle process that suits best, if any: one that has the
// file already, else the one that has waited longest. The lock is held.
func (p *Pool) takeIdle(want Want) *process {
	bound := func(proc *process) bool { return proc.file == want.File || want.File == "" && proc.isSpare() }
	for _, suits := range []func(*process) bool{bound, (*process).isUsed, (*process).isSpare} {
		for _, proc := range p.idle {
			if proc.place == want.place() && suits(proc) && !proc.reserved {
				p.wake(proc)
				return proc
			}
		}
	}
	return nil
}

// works reports whether an extension has set an idle process to work for its session.
func (proc *process) works() bool { return proc.reserved && proc.Busy() }

// reuse binds a process that was idle to the file. If that is unwise or fails,
// it ends the process; a fresh start will then say what is wrong.
func (p *Pool) reuse(ctx context.Context, proc *process, file string) bool {
	switch {
	case proc.Err() != nil, proc.trustMoved():
	case file == proc.file && proc.seen == fingerprint(file):
		return true
	case file == "" && proc.isSpare() && proc.seen == p.resources(proc.cwd) && proc.reveal() == nil:
		return true
	case proc.Busy(): // an extension has begun work in the spare's conversation
	case family.Memory(proc.PID()) > grownAt:
	case p.bind(ctx, proc, file) == nil:
		return true
	}
	p.dismiss(proc)
	return false
}

// fingerprint changes when one of the files does, or the list of a folder's files.
func fingerprint(paths ...string) uint64 {
	hash := fnv.New64()
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintln(hash, path, info.Size(), info.ModTime().UnixNano())
		}
	}
	return hash.Sum64()
}
