// Package review keeps the record of each row's work: its outcome, time, cost,
// verdicts and the files that it changed.
package review

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/workspace"
)

// Running is the outcome of a record that is open. Package run has the others.
const Running = "running"

// gitLimit bounds each look at the folder. A review without its diff is better
// than a tool call that waits for one.
const gitLimit = 15 * time.Second

// Recorder records one session's rows, one at a time. It is safe for
// concurrent use. The folder is looked at only around rows that may write to it.
type Recorder struct {
	Dir        func() string
	ScratchDir string
	// Save is given a run each time it begins or ends, and by Checkpoint. It must not call the Recorder.
	Save func(client.Run)
	Log  *slog.Logger

	mu      sync.Mutex
	current *record
	// folder is held from a row's end until its changes are read, so that the
	// next row's first write cannot be counted among them.
	folder sync.Mutex
}

type record struct {
	client.Run
	since time.Time
	// unsaved means that its figures have changed since Save last saw them.
	unsaved bool

	// These belong to Recorder.folder.
	looked  bool
	mark    *workspace.Mark
	written []string
}

// Begin opens the record of a run, new or continued. A run still open is done.
func (r *Recorder) Begin(run client.Run) {
	r.End("done", "")
	run.Outcome = Running
	if run.StartedAt.IsZero() {
		run.StartedAt = time.Now()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.current = &record{Run: run, since: time.Now()}
	r.Save(run)
}

// Checkpoint saves the figures of the open record, so that a crash keeps them.
func (r *Recorder) Checkpoint() {
	r.update(func(c *record) {
		if c.unsaved {
			run := c.Run
			run.DurationMs += time.Since(c.since).Milliseconds()
			c.unsaved = false
			r.Save(run) // under the lock, or it could follow End's
		}
	})
}

// RowID names the row whose record is open, if one is.
func (r *Recorder) RowID() (id string) {
	r.update(func(c *record) { id = c.RowID })
	return id
}

func (r *Recorder) update(change func(*record)) *record {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.current != nil {
		change(r.current)
	}
	return r.current
}

// Replied notes a reply. The last one with text becomes the run's detail.
func (r *Recorder) Replied(text string) {
	r.update(func(c *record) { c.Detail, c.unsaved = cmp.Or(text, c.Detail), true })
}

// Spent adds to the cost of the open record, and reports whether there is one.
func (r *Recorder) Spent(cost float64) bool {
	return r.update(func(c *record) { c.Cost, c.unsaved = c.Cost+cost, true }) != nil
}

// Denied counts a call that did not run.
func (r *Recorder) Denied() { r.update(func(c *record) { c.Denied, c.unsaved = c.Denied+1, true }) }

// Allowed counts a call that is about to run. Unless it only reads, Allowed
// first notes how the folder looks; writes are the paths known to change.
func (r *Recorder) Allowed(readOnly bool, writes []string) {
	c := r.update(func(c *record) { c.Allowed, c.unsaved = c.Allowed+1, true })
	if c == nil || readOnly {
		return
	}
	r.folder.Lock()
	defer r.folder.Unlock()
	if !c.looked {
		c.looked = true
		ctx, cancel := context.WithTimeout(context.Background(), gitLimit)
		defer cancel()
		var err error
		if c.mark, err = workspace.Snapshot(ctx, r.Dir(), r.ScratchDir); err != nil {
			r.Log.Warn("a row's changes cannot be tracked", "err", err)
		}
	}
	if c.mark != nil {
		for _, path := range writes {
			c.mark.Remember(path)
		}
		c.written = append(c.written, writes...)
	}
}

// End closes the open record, if there is one. A detail replaces the last reply.
// The changed files follow in a second Save.
func (r *Recorder) End(outcome, detail string) {
	r.mu.Lock()
	c := r.current
	r.current = nil
	r.mu.Unlock()
	if c == nil {
		return
	}
	c.Outcome = outcome
	c.DurationMs += time.Since(c.since).Milliseconds()
	if detail != "" {
		c.Detail = detail
	}
	r.Save(c.Run)
	if c.Allowed == 0 {
		return
	}
	r.folder.Lock()
	go func() {
		defer r.folder.Unlock()
		if c.mark != nil {
			r.addChanges(c)
		}
	}()
}

func (r *Recorder) addChanges(c *record) {
	defer c.mark.Close()
	ctx, cancel := context.WithTimeout(context.Background(), gitLimit)
	defer cancel()
	changes, err := c.mark.Changes(ctx, c.written)
	if err != nil {
		r.Log.Warn("a row's changes cannot be read", "err", err)
		return
	}
	c.Files, c.Omitted = merge(c.Files, changes.Files), c.Omitted+changes.Omitted
	r.Save(c.Run)
}

// merge adds the changes of a continued run to those from before it was cut.
func merge(before, after []client.FileChange) []client.FileChange {
	files := slices.Clone(before)
	for _, change := range after {
		i := slices.IndexFunc(before, func(f client.FileChange) bool { return f.Path == change.Path })
		if i < 0 {
			files = append(files, change)
			continue
		}
		files[i].Added += change.Added
		files[i].Removed += change.Removed
		files[i].Diff += change.Diff
		files[i].Truncated = files[i].Truncated || change.Truncated
	}
	return files
}

// Wait returns once every ended run has been saved with its files.
func (r *Recorder) Wait() {
	r.folder.Lock()
	defer r.folder.Unlock()
}
