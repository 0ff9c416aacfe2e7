package worker

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/pier/pier/internal/pi"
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
}

// Doubt makes pi read its file again before its next loan. After a write that
// failed, pi would append to the torn line, or name a parent that the file
// lacks, and either cuts off all that was said before.
func (w *Worker) Doubt() { w.doubted.Store(true) }

// Release gives pi back and detaches its listener. A pi in mid-run is ended.
func (w *Worker) Release() {
	w.returned.Do(func() {
		w.Detach()
		info := w.Info()
		// A pi without a model would not notice a later login.
		if w.Err() != nil || w.Running() || !info.HasModel {
			w.discard()
			return
		}
		// An extension may have moved pi to another session.
		w.proc.file, w.proc.seen = info.SessionFile, fingerprint(info.SessionFile)
		if w.doubted.Load() {
			w.proc.seen = 0
		}
		w.proc.kept = true
		w.pool.change(func() {
			w.pool.turns--
			w.pool.rest(w.proc, time.Now())
			w.pool.prepareSpareSoon()
		})
	})
}

// Discard ends pi, and returns once it and the command it was running are gone.
func (w *Worker) Discard() { w.returned.Do(w.discard) }

func (w *Worker) discard() {
	w.pool.stop(w.proc)
	w.pool.change(func() { w.pool.turns-- })
}
