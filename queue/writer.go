package queue

import (
	"context"
	"time"
)

// How long a write waits for the change that is likely to follow it, so that
// one sync stores both.
const (
	// expressWait is for the reservation of a row that is to run at once.
	expressWait = 2 * time.Millisecond
	// receiptWait is for the reservation of the row behind one that was just delivered.
	// It also keeps the write from slowing the agent's request.
	receiptWait = 10 * time.Millisecond
)

// writer is the state of group commit: at most one write is under way, and all
// changes made meanwhile wait for the same next one.
type writer struct {
	ctx     context.Context
	abandon context.CancelFunc
	// stored is the revision of the last write known to have succeeded.
	stored int64
	// dirty means that there are changes which no write under way contains.
	dirty         bool
	current, next *write
	running       bool
	// patience is how long the step under way lets its write wait. hurry ends such a wait.
	patience time.Duration
	hurry    context.CancelFunc
}

type write struct {
	done chan struct{}
	err  error
}

// scheduleWrite returns the write that will cover every change so far, or nil
// if all are stored. The caller holds the lock.
func (c *Controller) scheduleWrite() *write {
	w := &c.writer
	if !w.dirty {
		return w.current
	}
	if w.next == nil {
		w.next = &write{done: make(chan struct{})}
	}
	if !w.running {
		w.running = true
		var waiting context.Context
		waiting, w.hurry = context.WithTimeout(w.ctx, w.patience)
		go func() {
			<-waiting.Done()
			for c.writeNext() {
			}
		}()
	}
	return w.next
}

// writeNext makes the scheduled write, and reports whether another is due.
func (c *Controller) writeNext() (more bool) {
	w := &c.writer
	c.mu.Lock()
	this := w.next
	w.current, w.next, w.dirty = this, nil, false
	delta, records := c.core.takeDelta(w.stored), c.receipts.takeUnsaved()
	c.mu.Unlock()

	var err error
	if c.ports.Persist != nil {
		delta.Receipts = encodeReceipts(records)
		err = c.ports.Persist(w.ctx, delta)
	}

	announce := func() {}
	c.mu.Lock()
	if err == nil {
		w.stored = delta.Revision
		c.receipts.markSaved(records)
	} else {
		this.err = refuse(Storage, "the change could not be saved; the queue is paused and holds it in memory: %v", err)
		c.core.returnChanges(delta)
		c.receipts.returnUnsaved(records)
		// Parking schedules no write, or a broken store would be retried without end.
		w.dirty = true
		c.core.parkAndTell(Pause{Cause: CauseStorage, Code: "not-saved", Advice: "repair-store"}.With("error", err.Error()))
		if changed, _ := c.core.endStep(); changed {
			announce = c.publish(nil)
		}
	}
	more = w.next != nil
	w.current, w.running = nil, more
	c.mu.Unlock()
	close(this.done)
	announce()
	return more
}

// wait returns the result of a write. A nil write has succeeded.
func (w *write) wait(ctx context.Context) error {
	if w == nil {
		return nil
	}
	select {
	case <-w.done:
		return w.err
	case <-ctx.Done():
		return refuse(Storage, "the change is not saved yet: %v", context.Cause(ctx))
	}
}

// Flush waits until every change so far is stored. After a failed write it
// tries once more.
func (c *Controller) Flush(ctx context.Context) error {
	c.mu.Lock()
	c.writer.hurry()
	w := c.scheduleWrite()
	c.mu.Unlock()
	return w.wait(ctx)
}

// Stored reports whether the store has every change so far. If a write has
// failed, it begins another.
func (c *Controller) Stored() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.scheduleWrite() == nil
}
