// Package driver feeds one pi process from one queue.
//
// It dispatches while pi is held at a boundary, so that a steer reaches the
// very next model request. It retires a row only on a receipt: the row's stamp,
// read back from pi's session file and synced. And it tells the queue how each
// turn and run ended. Which process to use, and when to start a run, is the
// host's business.
package driver

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/transcript"
	"github.com/pier/pier/queue"
)

// Options joins a Driver to its host. The callbacks may be nil.
type Options struct {
	SessionID string
	Queue     *queue.Controller
	Process   *pi.Process
	// File is the session file that Process writes.
	File string
	// Stamps, if set, is read in place of File.
	Stamps Stamps
	// Patience bounds each wait for pi to do what it should do at once.
	Patience time.Duration

	// Prepare turns a row into what pi is given. An error rejects the row.
	Prepare func(context.Context, queue.Row) (queue.Row, error)
	// AtBoundary runs before each mid-run dispatch, at a turn's end also after
	// it, and may park the queue. True cuts the run there.
	AtBoundary func(queue.Boundary) (halt bool)
	// YieldsTo says whether to cut the run before a steering row, which the host
	// will then run without pi.
	YieldsTo func(queue.Row) bool
	// Owned, if set, is asked last before pi is let past a boundary. Once it is
	// false pi stays there, and the host must end it.
	Owned func() bool
	// Entered runs, in event order, when a row's message joins the conversation.
	Entered func(queue.Row)
	// Settled runs when a run is over, before the driver counts as idle.
	Settled func(Result)
}

// Result says how a run ended. The zero value is a finished run.
type Result struct {
	// Stopped means that Stop ended it.
	Stopped bool
	// Halted means that it was cut at a tool boundary and can be continued.
	Halted bool
	// Yielded means that it was halted for a row that YieldsTo chose.
	Yielded bool
	// Failure is the model's or the process's error.
	Failure string
	// Outage means that pi retried the failure until its own retries ran out.
	Outage bool
}

// Driver drives one process for as long as it stays bound to one file.
type Driver struct {
	Options
	receipts *receipts

	mu  sync.Mutex
	run *run // nil while pi is idle
}

// run lasts from the moment pi is asked to work, or starts by itself, until it settles.
type run struct {
	settled chan struct{}
	held    *pi.Hook // the boundary of the latest dispatch
	started bool     // pi has reported agent_start
	midTurn bool     // a turn has started and not ended
	pausing bool     // halt at the next tool boundary
	ending  bool     // settle has claimed it
	result  Result
}

// New returns a driver for an idle process. The host passes every event of the
// process to Handle, and calls Exited if the events end.
func New(o Options) (*Driver, error) {
	if o.Stamps == nil {
		tail, err := transcript.Follow(o.File)
		if err != nil {
			return nil, fmt.Errorf("open pi's session file: %w", err)
		}
		o.Stamps = tail
	}
	return &Driver{Options: o, receipts: newReceipts(o.Stamps, o.Queue)}, nil
}

// Close lets go of the session file.
func (d *Driver) Close() { d.receipts.close() }

// Running reports whether a run is under way.
func (d *Driver) Running() bool { return d.current() != nil }

func (d *Driver) current() *run {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.run
}

// update changes the run under way, if there is one, and returns it.
func (d *Driver) update(change func(*run)) *run {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.run != nil {
		change(d.run)
	}
	return d.run
}

// begin returns the run under way, or a new one.
func (d *Driver) begin() *run {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.run == nil {
		d.run = &run{settled: make(chan struct{})}
	}
	return d.run
}

// Send is the queue's Send port.
func (d *Driver) Send(ctx context.Context, batch queue.Batch) ([]queue.Ack, error) {
	messages, err := d.prepare(ctx, batch.Rows)
	if err != nil {
		return Answer(batch, queue.Rejected, err), nil
	}
	how, deliver := pi.Prompt, d.Process.Deliver
	switch {
	case batch.Boundary == queue.Idle || batch.Boundary == queue.Settled:
		r := d.begin()
		defer d.watchStart(r)
	case batch.Rows[0].Lane == queue.Steer:
		how = pi.Steer
	default:
		how = pi.FollowUp
	}
	if how != pi.Prompt && d.owned() {
		d.update(func(r *run) { deliver = r.held.Deliver })
	}
	// The host ends ctx before it calls Stop, and the run exists before this
	// check. So a Stop is seen here, or sees the run.
	if d.result().Stopped || ctx.Err() != nil {
		return Answer(batch, queue.Returned, nil), nil
	}
	for i, row := range batch.Rows {
		d.receipts.expect(messages[i].Stamp, batch.AttemptID, row)
	}
	// Whatever pi answers, a row may be in the file by now: only a row that
	// pi says it will not store is settled here. The rest wait for a receipt.
	acks := Answer(batch, queue.Pending, nil)
	dispositions, err := deliver(context.WithoutCancel(ctx), how, messages)
	if err != nil {
		d.fail(err)
	}
	for i, disposition := range dispositions {
		switch {
		case disposition.Err != nil:
			acks[i].Outcome, acks[i].Error = queue.Rejected, disposition.Err.Error()
		case disposition.Handled:
			acks[i].Outcome = queue.Accepted
		default:
			continue
		}
		d.receipts.forget(messages[i].Stamp)
	}
	return acks, nil
}

func (d *Driver) prepare(ctx context.Context, rows []queue.Row) ([]pi.Message, error) {
	messages := make([]pi.Message, len(rows))
	for i, row := range rows {
		if d.Prepare != nil {
			var err error
			if row, err = d.Prepare(ctx, row); err != nil {
				return nil, err
			}
		}
		messages[i] = pi.Message{Stamp: transcript.Stamp(d.SessionID, row.ID), Text: row.Text, Images: row.Images}
	}
	return messages, nil
}

// Answer gives every row of a batch the same outcome.
func Answer(batch queue.Batch, outcome queue.Outcome, cause error) []queue.Ack {
	acks := make([]queue.Ack, len(batch.Rows))
	for i, row := range batch.Rows {
		acks[i] = queue.Ack{AttemptID: batch.AttemptID, RowID: row.ID, Outcome: outcome}
		if cause != nil {
			acks[i].Error = cause.Error()
		}
	}
	return acks
}

// fail parks the queue for a failure that no turn will report.
func (d *Driver) fail(cause error) {
	d.update(func(r *run) { r.result.Failure = cause.Error() })
	d.Queue.Park(queue.CauseError, "pi did not take the request. Resume to try again.\n"+cause.Error())
}

func (d *Driver) result() (result Result) {
	d.update(func(r *run) { result = r.result })
	return result
}

// Continue finishes a run that was cut, adding no text for the model. A failure
// shows in the run's Result.
func (d *Driver) Continue(ctx context.Context) {
	r := d.begin()
	if ctx.Err() != nil {
		d.update(func(r *run) { r.result.Halted = true })
	} else if err := d.Process.Continue(context.WithoutCancel(ctx)); err != nil {
		d.fail(err)
	} else {
		go d.awaitStart(r)
		return
	}
	d.settle(r)
}

// Wait returns once no run is under way.
func (d *Driver) Wait(ctx context.Context) error {
	r := d.current()
	if r == nil {
		return nil
	}
	select {
	case <-r.settled:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Pause is the queue's GracefulPause port: it lets the running tools finish,
// cuts the run there and returns once pi is idle.
func (d *Driver) Pause(ctx context.Context) error {
	d.update(func(r *run) { r.pausing = true })
	return d.Wait(ctx)
}

// ErrStuck means that pi did not stop when told to, and has to be ended.
var ErrStuck = errors.New("pi did not stop in time")

// Stop aborts the run and returns once it has settled. The host parks the
// queue first. Rows that pi had not stored go back to it.
func (d *Driver) Stop(ctx context.Context) error {
	if d.update(func(r *run) { r.result.Stopped = true }) == nil {
		return nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, d.Patience, ErrStuck)
	defer cancel()
	go d.abort()
	return d.Wait(ctx)
}

// abort asks pi to stop. A failure shows as a run that does not settle.
func (d *Driver) abort() {
	ctx, cancel := d.patiently()
	defer cancel()
	_ = d.Process.Abort(ctx)
}

func (d *Driver) patiently() (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.Background(), d.Patience)
}
