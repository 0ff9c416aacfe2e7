package worker

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/util/family"
)

// Worker is one loan of a process. It ends with Release or Discard, of which
// only the first call counts, and must end even if the process has.
type Worker struct {
	*pi.Process
	// File is the session file that pi writes.
	File string
	// Kept means that pi is just as the last loan of this file left it.
	Kept bool

	pool     *Pool
	proc     *process
	returned sync.Once
	doubted  atomic.Bool
	resting  bool // belongs to Pool.mu
}

// Doubt makes pi read its file again before its next loan. After a write that
// failed, pi would append to the torn line, or name a parent that the file
// lacks, and either cuts off all that was said before.
func (w *Worker) Doubt() { w.doubted.Store(true) }

// Rest gives up the worker's turn, but keeps its listener: an extension may start
// a run at any time. Once it has been idle for long, or its room is needed, pi is ended.
func (w *Worker) Rest() {
	w.pool.change(func() {
		if !w.resting && w.Err() == nil {
			w.resting, w.proc.reserved = true, true
			w.pool.takeBack(w.proc)
		}
	})
}

// Wake ends a Rest, and reports whether pi is still there. It waits for no turn, as that pi has its room already.
func (w *Worker) Wake() (alive bool) {
	w.pool.change(func() {
		if alive = w.Err() == nil && w.pool.all[w.proc]; alive && w.resting {
			w.resting = false
			w.pool.turns++
			w.pool.wake(w.proc)
		}
	})
	return alive
}

// Release gives pi back and detaches its listener. A pi is ended if it is at work,
// or if a session may have left something in its extensions.
func (w *Worker) Release() {
	w.returned.Do(func() {
		w.Detach()
		info := w.Info()
		// A pi without a model would not choose one after a login.
		if w.Err() != nil || w.Busy() || !info.HasModel || info.Extended && w.proc.served {
			w.discard()
			return
		}
		w.proc.file, w.proc.seen = info.SessionFile, fingerprint(info.SessionFile) // after /new, the file is another
		if w.doubted.Load() {
			w.proc.seen = 0
		}
		w.proc.kept = true
		w.pool.change(func() { w.pool.takeBack(w.proc) })
	})
}

// takeBack ends a process's turn. The lock is held.
func (p *Pool) takeBack(proc *process) {
	p.turns--
	p.rest(proc, time.Now())
	if p.turns == 0 { // there is no run to slow, so an idle process becomes the spare at once
		p.prepareSpare(0)
	}
	p.prepareSpareSoon()
}

// Discard ends pi, and returns once it and the command it was running are gone.
func (w *Worker) Discard() { w.returned.Do(w.discard) }

func (w *Worker) discard() {
	w.pool.stop(w.proc)
	w.pool.change(func() {
		if !w.resting {
			w.pool.turns--
		}
		w.resting = true
	})
}

// Mark returns the mark of pi and of all that it starts.
func (w *Worker) Mark() family.Mark { return w.proc.mark }

// EndJobs ends everything that pi has started, however it detached itself.
func (w *Worker) EndJobs() { w.pool.endFamilies(w.proc.mark.Is) }

// TrustMoved reports whether pi's list of trusted folders has changed for this one since pi started.
func (w *Worker) TrustMoved() bool { return w.proc.trustMoved() }
