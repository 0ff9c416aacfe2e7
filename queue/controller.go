package queue

import (
	"context"
	"sync"
	"time"
)

// Ports are the host's side of a Controller. None is called with a lock held,
// so each may call the Controller, except that Persist must not wait for a write.
type Ports struct {
	// Persist stores a delta durably. Calls never overlap, and the changes made
	// during one share the next. Without it the queue lives in memory.
	Persist func(context.Context, Delta) error
	// Recall returns a receipt that Persist was given. With it, only recent
	// receipts stay in memory, and requests replay across restarts.
	Recall func(ctx context.Context, requestID string) (Receipt, bool, error)
	// Send hands messages to the agent and answers for each. A row without an
	// answer is uncertain, as are those still Pending if it returns an error.
	Send func(context.Context, Batch) ([]Ack, error)
	// Command runs a command row to its end. An error rejects the row, unless it
	// wraps ErrUncertain or a CheckError with a repair. The context ends on cancel-gate, Interrupt and Close.
	Command func(context.Context, Row, Command) error
	// GracefulPause lets the running tools finish and returns once the run has parked.
	GracefulPause func(context.Context) error
	// Skip is called just before a skip lifts the pause: the host is not to
	// continue the run that was cut.
	Skip func()
}

// Config describes the queue that a Controller is to own.
type Config struct {
	SessionID string
	Ports     Ports
	// Saved is the stored queue, or nil for a new one.
	Saved *Saved
	// Modes applies to each lane until a modes operation sets it. The default is OneAtATime.
	Modes Modes
	// Delivered says whether a row that Saved has as reserved did arrive. If so
	// it is retired; otherwise, or without Delivered, it is uncertain.
	Delivered func(rowID string) bool
	// Unfinished says that the restart cut a run, so that even an empty queue is paused.
	Unfinished bool
	// Restart begins the reason of a restored queue's pause. The default is "The
	// host restarted".
	Restart string
	// Carried is the Brief of an owner that put the queue down at Saved's
	// revision, with nothing under way. That is no restart: the queue goes on as
	// it was, paused or not.
	Carried *Brief
	// Wording has the codes that the host gives to ParkFor.
	Wording Wording
	// EditTimeout says how long an edit session may lie untouched before it ends
	// by holding its rows. Without it there is no limit.
	EditTimeout func() time.Duration
}

// Controller owns one queue, and is safe for concurrent use. A stored queue
// must never have two.
type Controller struct {
	ports       Ports
	editTimeout func() time.Duration
	// life ends at Close.
	life context.Context
	end  context.CancelFunc

	mu       sync.Mutex
	core     *core
	closed   bool
	receipts receiptBook
	writer   writer
	// interrupt ends the context of the latest dispatch.
	interrupt   context.CancelFunc
	editTimer   *time.Timer
	watchers    []*watcher // replaced, never changed in place
	subscribers map[*subscriber]struct{}
}

// New returns the controller of a new or restored queue. A restored queue is
// paused unless it has nothing left to do. New calls no port: what it retires
// is stored with the next change, or by Flush.
func New(cfg Config) *Controller {
	c := &Controller{
		ports: cfg.Ports, editTimeout: cfg.EditTimeout, core: newCore(cfg),
		receipts: newReceiptBook(cfg), interrupt: func() {}, subscribers: map[*subscriber]struct{}{},
	}
	c.life, c.end = context.WithCancel(context.Background())
	c.writer.ctx, c.writer.abandon = context.WithCancel(context.Background())
	c.writer.dirty, c.writer.hurry = len(c.core.gone) > 0, func() {}
	if cfg.Saved != nil {
		c.writer.stored = cfg.Saved.Revision
	}
	return c
}

var errClosed = refuse(Closed, "the queue is closed")

// step runs change under the lock as one revision, starts storing it and tells
// the observers. After Close it does nothing.
func (c *Controller) step(change func()) error {
	c.mu.Lock()
	if c.closed {
		c.mu.Unlock()
		return errClosed
	}
	change()
	announce := c.commit()
	c.mu.Unlock()
	announce()
	return nil
}

// commit ends the core's step. The caller runs announce once it has unlocked.
func (c *Controller) commit() (announce func()) {
	defer func() { c.writer.patience = 0 }()
	changed, acks := c.core.endStep()
	if !changed {
		return func() {}
	}
	c.writer.dirty = true
	c.writer.hurry()
	c.scheduleWrite()
	return c.publish(acks)
}

// ParkFor pauses the queue, without waiting for the store. An automatic cause does
// not replace CauseUser or CauseStop, and during an error hold CauseError rewords that hold.
func (c *Controller) ParkFor(p Pause) {
	_ = c.step(func() { c.core.park(p) })
}

// Park is ParkFor with a sentence in place of a code. It should tell a person
// what happened and what to do.
func (c *Controller) Park(cause Cause, reason string) { c.ParkFor(stated(cause, reason)) }

// Unpark does what the resume operation does, without waiting for the store.
// Like it, it does nothing while a graceful pause is pending.
func (c *Controller) Unpark() {
	_ = c.step(func() { _ = c.core.resume() })
}

// Observe tells the queue what the agent did. Call it before the Dispatch of
// the same boundary.
func (c *Controller) Observe(o Observation) {
	_ = c.step(func() { c.core.observe(o) })
}

// Brief returns the state of the queue without its rows.
func (c *Controller) Brief() Brief {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.core.brief()
}

// Snapshot returns a copy of the whole queue.
func (c *Controller) Snapshot() Snapshot {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.core.snapshot()
}

// Row returns a copy of one committed row.
func (c *Controller) Row(id string) (Row, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if it := c.core.byID[id]; it != nil {
		return it.clone(), true
	}
	return Row{}, false
}

// Close gives up the queue at once, ends the contexts of its ports and waits
// for the last write. Rows in flight stay reserved in the store, for the next
// owner to settle. If that write fails, Close may be called again.
func (c *Controller) Close(ctx context.Context) error {
	c.mu.Lock()
	c.closed = true
	c.stopEditTimer()
	c.mu.Unlock()
	c.end()
	err := c.Flush(ctx)
	if ctx.Err() != nil {
		c.writer.abandon()
	}
	return err
}

// timeEdit gives the open edit session, if any, its full time again.
func (c *Controller) timeEdit(limit time.Duration) {
	c.stopEditTimer()
	if c.core.edit == nil || limit <= 0 {
		return
	}
	var timer *time.Timer
	timer = time.AfterFunc(limit, func() {
		_ = c.step(func() {
			if c.editTimer == timer { // else it fired just as it was replaced
				c.core.abandonEdit()
			}
		})
	})
	c.editTimer = timer
}

func (c *Controller) stopEditTimer() {
	if c.editTimer != nil {
		c.editTimer.Stop()
		c.editTimer = nil
	}
}
