package queue

import (
	"context"
	"errors"
)

// Ready reports whether Dispatch would send anything now, and the first row if so.
func (c *Controller) Ready(at Boundary) (Row, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if head := c.core.due(at); head != nil && !c.closed {
		return head.clone(), true
	}
	return Row{}, false
}

// Dispatch hands over the one batch that is due at a boundary: it stores the
// rows as reserved, calls the Send or Command port, and returns the batch when
// the port has returned. The batch is empty if nothing was handed over.
//
// An error means that the reservation was not stored or that Send failed.
// Other outcomes, a rejected command included, show in the queue's state and in
// the acknowledgements that observers get.
func (c *Controller) Dispatch(ctx context.Context, at Boundary) (Batch, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	var batch Batch
	var reservation *write
	err := c.step(func() {
		if batch = c.core.reserve(at); len(batch.Rows) > 0 {
			c.interrupt, c.writer.dirty = cancel, true
			reservation = c.scheduleWrite()
		}
	})
	if len(batch.Rows) == 0 {
		return Batch{}, err
	}
	defer context.AfterFunc(c.life, cancel)()
	if confirmed, err := c.confirm(ctx, batch, reservation); !confirmed {
		return Batch{}, err
	}

	var acks []Ack
	if command, ok := ParseCommand(batch.Rows[0]); ok {
		ack, failure := c.runCommand(ctx, batch, command)
		if failure != nil {
			_ = c.step(func() { c.core.concludeCheck(ack, failure) })
			return batch, nil
		}
		acks = []Ack{ack}
	} else {
		acks, err = c.send(ctx, batch)
	}
	_ = c.step(func() { c.core.conclude(batch, acks, err) })
	return batch, err
}

// confirm waits for the write-ahead, and withdraws the batch unless it may go.
func (c *Controller) confirm(ctx context.Context, batch Batch, reservation *write) (confirmed bool, err error) {
	failure := reservation.wait(ctx)
	err = c.step(func() {
		if failure == nil && ctx.Err() == nil {
			confirmed = c.core.confirm(batch)
		} else {
			c.core.withdraw(batch)
		}
	})
	if err == nil && ctx.Err() == nil { // an interruption is no failure
		err = failure
	}
	return confirmed, err
}

func (c *Controller) send(ctx context.Context, batch Batch) (acks []Ack, err error) {
	if c.ports.Send != nil {
		batch.Rows = cloneRows(batch.Rows)
		return c.ports.Send(ctx, batch)
	}
	for _, row := range batch.Rows {
		acks = append(acks, Ack{AttemptID: batch.AttemptID, RowID: row.ID, Outcome: Rejected, Error: "this host sends no messages"})
	}
	return acks, nil
}

func (c *Controller) runCommand(ctx context.Context, batch Batch, command Command) (ack Ack, failure *CheckError) {
	ack = Ack{AttemptID: batch.AttemptID, RowID: batch.Rows[0].ID, Outcome: Rejected}
	if c.ports.Command == nil {
		ack.Error = "this host does not support /" + command.Name
		return ack, nil
	}
	err := c.ports.Command(ctx, batch.Rows[0], command)
	switch {
	case err == nil:
		ack.Outcome = Completed
	case ctx.Err() != nil && command.Waits():
		ack.Outcome, ack.Error = Returned, "the wait was interrupted"
	case ctx.Err() != nil:
		ack.Outcome, ack.Error = Uncertain, "it was interrupted"
	case errors.Is(err, ErrUncertain):
		ack.Outcome, ack.Error = Uncertain, err.Error()
	default:
		ack.Error = err.Error()
		failure, _ = errors.AsType[*CheckError](err)
	}
	return ack, failure
}

// Acknowledge gives the outcome of rows that Send left Pending, and may be
// called before Send returns. It takes effect at once and is stored in the
// background: after a crash in between, Config.Delivered decides.
//
// A success that comes for an uncertain row retires it, unless the row was
// edited or sent again meanwhile. Other late acknowledgements are ignored.
func (c *Controller) Acknowledge(acks ...Ack) {
	_ = c.step(func() {
		for _, ack := range acks {
			c.core.acknowledge(ack)
		}
		if !c.core.paused() {
			c.writer.patience = receiptWait
		}
	})
}

// Interrupt ends the context of the dispatch under way, and does not wait. An
// interrupted command stays in the queue, as uncertain unless it only waits.
// Park first, or the next Dispatch starts that wait again.
func (c *Controller) Interrupt() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.interrupt()
}
