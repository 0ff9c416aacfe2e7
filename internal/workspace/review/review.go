// Package review keeps the record of each row's work: its outcome, time, cost,
// verdicts, and the checkpoints between which it changed the folder.
package review

import (
	"cmp"
	"sync"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/workspace/checkpoint"
)

// Running is the outcome of a record that is open. Package run has the others.
const Running = "running"

// Recorder records one session's rows. It is safe for concurrent use.
type Recorder struct {
	SessionID string
	Place     func() checkpoint.Place
	// Save is given a run whenever it has changed in a way that must outlast a crash. It must not call the Recorder.
	Save func(client.Run)

	mu sync.Mutex
	// row is the message at work, and command a command row, which may run between two of its requests.
	row, command *record
	// looked is closed once the latest look at the folder is over.
	looked chan struct{}

	// These belong to the looks, which run one after the other.
	open   *span
	latest *ending
}

type record struct {
	client.Run
	since time.Time
	// unsaved means that its figures have changed since Save last saw them.
	unsaved bool
	// looked means that a checkpoint was tried since it was opened.
	looked bool
}

// Begin opens the record of a message's run, new or continued. A record that is still open is first closed as done.
func (r *Recorder) Begin(run client.Run) {
	r.End("done", "")
	r.begin(&r.row, run)
}

// End closes the open record of a message, if there is one. A detail replaces the last reply. The changed files follow in a second Save.
func (r *Recorder) End(outcome, detail string) { r.end(&r.row, outcome, detail) }

// BeginCommand opens the record of a command row.
func (r *Recorder) BeginCommand(run client.Run) { r.begin(&r.command, run) }

// EndCommand is End for a command row.
func (r *Recorder) EndCommand(outcome, detail string) { r.end(&r.command, outcome, detail) }

func (r *Recorder) begin(slot **record, run client.Run) {
	run.Outcome = Running
	if run.StartedAt.IsZero() {
		run.StartedAt = time.Now()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	*slot = &record{Run: run, since: time.Now()}
	r.Save(run)
}

func (r *Recorder) end(slot **record, outcome, detail string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := *slot
	if *slot = nil; c == nil {
		return
	}
	c.Outcome, c.Detail = outcome, cmp.Or(detail, c.Detail)
	r.save(c)
	r.look(func() {
		if r.open != nil && r.open.record == c {
			r.closeSpan()
		}
	})
}

// save is called with mu held, so that no older state of a record can follow a newer.
func (r *Recorder) save(c *record) {
	if now := time.Now(); !c.since.IsZero() {
		c.DurationMs, c.since = c.DurationMs+now.Sub(c.since).Milliseconds(), now
	}
	if c.unsaved = false; c.Outcome != Running {
		c.since = time.Time{}
	}
	r.Save(c.Run)
}

// SaveFigures saves the cost, counts and last reply of the open records, so that a crash keeps them.
func (r *Recorder) SaveFigures() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range []*record{r.row, r.command} {
		if c != nil && c.unsaved {
			r.save(c)
		}
	}
}

// update changes the message's record or, without one, the command's.
func (r *Recorder) update(change func(*record)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if c := cmp.Or(r.row, r.command); c != nil {
		change(c)
	}
}

// RowID names the row whose record is open, if one is.
func (r *Recorder) RowID() (id string) {
	r.update(func(c *record) { id = c.RowID })
	return id
}

// Command returns the start of the command row under way, or "".
func (r *Recorder) Command() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.command == nil {
		return ""
	}
	return r.command.Text
}

// Replied notes a reply. The last one with text becomes the run's detail.
func (r *Recorder) Replied(text string) {
	r.update(func(c *record) { c.Detail, c.unsaved = cmp.Or(text, c.Detail), true })
}

// Spent adds to the cost.
func (r *Recorder) Spent(cost float64) {
	r.update(func(c *record) { c.Cost, c.unsaved = c.Cost+cost, true })
}

// Denied counts a call that did not run.
func (r *Recorder) Denied() { r.update(func(c *record) { c.Denied, c.unsaved = c.Denied+1, true }) }

// Allowed counts a call that is about to run.
func (r *Recorder) Allowed() { r.update(func(c *record) { c.Allowed, c.unsaved = c.Allowed+1, true }) }

// look has something done to the folder once all that was asked for earlier is over. It is called with mu held.
func (r *Recorder) look(do func()) (done <-chan struct{}) {
	earlier, looked := r.looked, make(chan struct{})
	r.looked = looked
	go func() {
		defer close(looked)
		if earlier != nil {
			<-earlier
		}
		do()
	}()
	return looked
}

func (r *Recorder) lookNow(do func()) {
	r.mu.Lock()
	done := r.look(do)
	r.mu.Unlock()
	<-done
}

// Wait returns once every ended run has been saved with its files.
func (r *Recorder) Wait() { r.lookNow(func() {}) }

// Rest is Wait for a session that stops working. What changes from now on is no row's.
func (r *Recorder) Rest() { r.lookNow(func() { r.latest = nil }) }

// Close lets go of the folder, and takes no checkpoint: the session's next owner does.
func (r *Recorder) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.row, r.command = nil, nil
	r.look(func() {
		if r.open != nil {
			r.open.hold.Release()
			r.open = nil
		}
	})
}
