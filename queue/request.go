package queue

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"
)

// Do serves a request and returns once its effect is stored.
//
// A request id takes effect once. A recent repeat gets the original reply, an
// older one the original outcome with the present snapshot. After a Storage
// error the change is still in memory, and the repeat is what stores it.
func (c *Controller) Do(ctx context.Context, r Request) Reply { return c.do(ctx, r, true) }

// DoBrief is Do without the snapshot, and so costs the same however long the queue is.
func (c *Controller) DoBrief(ctx context.Context, r Request) Reply { return c.do(ctx, r, false) }

func (c *Controller) do(ctx context.Context, r Request, withSnapshot bool) Reply {
	served, err := c.serveRequest(ctx, r, withSnapshot)
	reply := Reply{Version: Version, RequestID: r.RequestID, Code: served.Code, Error: served.Error}
	if refusal, ok := errors.AsType[*Error](err); ok {
		reply.Code, reply.Error = refusal.Code, refusal.Message
	}
	reply.OK = reply.Code == ""
	if len(served.RowIDs) > 0 {
		reply.RowID = served.RowIDs[0]
	}
	switch {
	case !withSnapshot:
	case served.snapshot != nil && err == nil:
		reply.Snapshot = served.snapshot.clone()
	default:
		reply.Snapshot = new(c.Snapshot())
	}
	return reply
}

func (c *Controller) serveRequest(ctx context.Context, r Request, withSnapshot bool) (served, error) {
	if err := r.validate(); err != nil {
		return served{}, err
	}
	var editLimit time.Duration
	if c.editTimeout != nil && r.Operation.continuesEdit() {
		editLimit = c.editTimeout()
	}
	call := call{
		requestID: r.RequestID, fingerprint: fingerprint(r.ExpectedRevision, r.Operation),
		readOnly: r.Operation.Type == OpSnapshot, keepSnapshot: withSnapshot,
		// A refusal is an outcome like any other: a repeat is refused alike.
		apply: func() (result, error) {
			rowID, err := c.operate(r, editLimit)
			if refusal, ok := errors.AsType[*Error](err); ok {
				return result{Code: refusal.Code, Error: refusal.Message}, nil
			}
			if rowID == "" {
				return result{}, nil
			}
			return result{RowIDs: []string{rowID}}, nil
		},
	}
	if r.Operation.Type == OpSkip && c.ports.Skip != nil {
		call.before = func() {
			c.mu.Lock()
			allowed := c.checkRevision(r) == nil && c.core.checkSkippable() == nil
			c.mu.Unlock()
			if allowed {
				c.ports.Skip()
			}
		}
	}
	return c.serve(ctx, call)
}

func (op Operation) continuesEdit() bool {
	return strings.HasPrefix(op.Type, OpEdit) || op.Type == OpReorder || op.Type == OpMove
}

func (c *Controller) checkRevision(r Request) error {
	if r.ExpectedRevision != nil && *r.ExpectedRevision != c.core.revision {
		return refuse(Conflict, "revision conflict: the queue is at revision %d, not %d; look at it again, then send a new request",
			c.core.revision, *r.ExpectedRevision)
	}
	return nil
}

// operate applies an operation to the core, and starts or ends what the core
// cannot: contexts, timers and goroutines.
func (c *Controller) operate(r Request, editLimit time.Duration) (rowID string, err error) {
	op, wasPausing := r.Operation, c.core.gracefulPending
	if err := c.checkRevision(r); err != nil {
		return "", err
	}
	if op.Type == OpGracefulPause && c.ports.GracefulPause == nil {
		return "", refuse(Conflict, "this host cannot pause a run at a tool boundary; use pause")
	}
	rowID, err = c.core.apply(op)
	switch {
	case err != nil:
	case op.Type == OpCancelGate:
		c.interrupt()
	case op.Type == OpGracefulPause && !wasPausing:
		go func() {
			failure := c.ports.GracefulPause(c.life)
			_ = c.step(func() { c.core.endGracefulPause(failure) })
		}()
	case op.Type == OpEdit && len(op.Changes) == 0: // any edit that is still open is someone else's
	case op.continuesEdit():
		c.timeEdit(editLimit)
	}
	return rowID, err
}

// Submit adds rows, all or none, and returns their ids once they are stored.
// replayed says that an earlier call with this requestID had added them; ""
// is never a repeat. The error is an *Error. If its code is Storage, the rows
// may be in the queue, and a repeat will not add them again.
func (c *Controller) Submit(ctx context.Context, requestID string, rows ...Submission) (ids []string, replayed bool, err error) {
	return c.submit(ctx, requestID, nil, rows)
}

// SubmitPaused is Submit for rows that are not to start before a person resumes.
// In the same step it pauses the queue for p, unless it waits for a person already.
func (c *Controller) SubmitPaused(ctx context.Context, requestID string, p Pause, rows ...Submission) (ids []string, replayed bool, err error) {
	return c.submit(ctx, requestID, &p, rows)
}

func (c *Controller) submit(ctx context.Context, requestID string, p *Pause, rows []Submission) (ids []string, replayed bool, err error) {
	if len(rows) == 0 {
		return nil, false, refuse(Invalid, "there are no rows to add")
	}
	content := slices.Clone(rows)
	for i, s := range rows {
		if err := s.validate(); err != nil {
			return nil, false, err
		}
		content[i] = Submission{Lane: s.Lane, Text: s.Text, Images: append([]Image(nil), s.Images...), Paused: s.Paused}
	}
	call := call{requestID: requestID, apply: func() (result, error) {
		ids, err := c.core.submit(rows)
		if err == nil && p != nil && !c.core.awaitsPerson() {
			c.core.park(*p)
		}
		if err == nil && rows[0].Express && c.core.due(Idle) != nil {
			c.writer.patience = expressWait
		}
		return result{RowIDs: ids}, err
	}}
	if requestID != "" {
		call.fingerprint = fingerprint("submit", content)
	}
	served, err := c.serve(ctx, call)
	return slices.Clone(served.RowIDs), served.replayed, err
}

// PutBack adds copies of rows that have left the queue, all or none, and returns their ids.
// order lists the queue as it was: each copy goes behind the nearest row that preceded its
// original and is still there. It serves a requestID once, as Submit does, whatever the order.
func (c *Controller) PutBack(ctx context.Context, requestID string, rows []Row, order []string) ([]string, error) {
	ids := make([]string, len(rows))
	for i, row := range rows {
		if err := row.Copy().validate(); err != nil {
			return nil, err
		}
		ids[i] = row.ID
	}
	_, err := distinct("rowIds", ids)
	if err = cmp.Or(err, checkOrder(order, ids)); err != nil {
		return nil, err
	}
	served, err := c.serve(ctx, call{requestID: requestID, fingerprint: fingerprint("put back", ids), apply: func() (result, error) {
		added, err := c.core.putBack(rows, order)
		return result{RowIDs: added}, err
	}})
	return slices.Clone(served.RowIDs), err
}

// Retrieve takes every row that is not in flight out of the queue and returns
// them in order. A repeat of requestID returns the same rows.
func (c *Controller) Retrieve(ctx context.Context, requestID string) ([]Row, error) {
	served, err := c.serve(ctx, call{requestID: requestID, fingerprint: fingerprint("retrieve"), apply: func() (result, error) {
		return result{Retrieved: c.core.retrieve()}, nil
	}})
	return cloneRows(served.Retrieved), err
}

// Served reports whether a request id has been used, so that a request under it
// would change nothing.
func (c *Controller) Served(ctx context.Context, requestID string) (bool, error) {
	earlier, _, err := c.recall(ctx, requestID)
	return earlier != nil, err
}

// call is something that is to take effect once for its requestID.
type call struct {
	requestID, fingerprint string
	readOnly, keepSnapshot bool
	// before runs ahead of apply, without the lock.
	before func()
	// apply runs under the lock. If it fails, the id stays unused.
	apply func() (result, error)
}

type served struct {
	result
	snapshot *Snapshot
	replayed bool
}

// serve applies a call unless its id is known, then waits until it is stored.
func (c *Controller) serve(ctx context.Context, call call) (served, error) {
	if err := checkRequestID(call.requestID); err != nil {
		return served{}, err
	}
	earlier, askedStore, err := c.recall(ctx, call.requestID)
	if err != nil {
		return served{}, err
	}
	if earlier == nil && call.before != nil {
		call.before()
	}

	c.mu.Lock()
	if concurrent := c.receipts.records[call.requestID]; concurrent != nil {
		earlier = concurrent
	}
	if earlier == nil && !askedStore && c.receipts.mayBeStored(call.requestID) {
		// A concurrent repeat was served and left memory while the lock was free.
		c.mu.Unlock()
		return c.serve(ctx, call)
	}
	r, announce := earlier, func() {}
	switch {
	case c.closed:
		err = errClosed
	case earlier == nil:
		r, announce, err = c.applyCall(call)
	case earlier.Fingerprint != call.fingerprint:
		err = refuse(Conflict, "request id %q was already used with different content; use a new id", call.requestID)
	}
	if err != nil {
		c.mu.Unlock()
		return served{}, err
	}
	outcome := served{result: r.result, snapshot: r.snapshot, replayed: earlier != nil}
	var pending *write
	if !r.saved && !r.readOnly {
		pending = c.scheduleWrite()
	}
	c.mu.Unlock()

	announce()
	return outcome, pending.wait(ctx)
}

func (c *Controller) applyCall(call call) (r *record, announce func(), err error) {
	c.writer.hurry()
	r = &record{requestID: call.requestID, readOnly: call.readOnly}
	if r.result, err = call.apply(); err != nil {
		return nil, nil, err
	}
	r.Fingerprint, announce = call.fingerprint, c.commit()
	if call.keepSnapshot {
		r.snapshot = new(c.core.snapshot())
	}
	if call.requestID != "" {
		c.receipts.add(r)
		c.writer.dirty = c.writer.dirty || !call.readOnly
	}
	return r, announce, nil
}

// recall returns the record of a request that was served before, or nil.
func (c *Controller) recall(ctx context.Context, requestID string) (r *record, askedStore bool, err error) {
	c.mu.Lock()
	r, stored, closed := c.receipts.records[requestID], c.receipts.mayBeStored(requestID), c.closed
	c.mu.Unlock()
	if closed {
		return nil, false, errClosed
	}
	if r != nil || !stored {
		return r, false, nil
	}
	receipt, found, err := c.ports.Recall(ctx, requestID)
	if err == nil && found {
		r = &record{requestID: requestID, saved: true}
		err = json.Unmarshal(receipt.Outcome, &r.result)
	}
	if err != nil {
		return nil, true, refuse(Storage, "request id %q was used before, and its outcome cannot be read: %v", requestID, err)
	}
	return r, true, nil
}
