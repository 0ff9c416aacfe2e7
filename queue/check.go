package queue

import (
	"context"
	"slices"
)

// CheckError from the Command port says that a check ran and did not pass.
type CheckError struct {
	Err error
	// Name, if set, is what the pause quotes in place of the row's text.
	Name string
	// Repair is a message for the agent, and Again the check that follows it. If they are
	// set, they take the row's place in the step that retires it, so a crash keeps either
	// the row or both of them. Otherwise the row is rejected.
	Repair, Again string
}

func (e *CheckError) Error() string { return e.Err.Error() }
func (e *CheckError) Unwrap() error { return e.Err }

// concludeCheck settles a check that failed, unless it was cancelled meanwhile.
func (q *core) concludeCheck(ack Ack, failure *CheckError) {
	if !q.flying(ack.AttemptID) {
		return
	}
	it := q.flight.rows[0]
	// Even after a steering check the next is a follow-up, or it would run in the middle of the repair.
	if failure.Repair != "" && q.insert(q.index(it)+1, it.expressIn, Submission{Lane: it.Lane, Text: failure.Repair}, Submission{Lane: FollowUp, Text: failure.Again}) == nil {
		ack.Outcome = Completed
	}
	q.acknowledge(ack)
	if ack.Outcome == Rejected {
		q.advise(AdviceRepair)
		if failure.Name != "" {
			q.set(&q.plain, q.plain.With("row", quote(Row{ID: it.ID, Text: failure.Name})))
		}
	}
}

// insert adds all of the rows or none, at a place that is behind any row in flight.
func (q *core) insert(at int, expressIn int64, rows ...Submission) error {
	for _, s := range rows {
		if err := s.validate(); err != nil {
			return err
		}
	}
	if err := q.checkRoomFor(rows); err != nil {
		return err
	}
	for i, s := range rows {
		it := q.newItem(s)
		it.expressIn = expressIn
		q.add(it, at+i)
		q.edit.noteAdded(q.items, at+i)
	}
	q.changing = true
	return nil
}

// parkedCheck returns the check that the pause is about, if it gives one of these pieces of advice.
func (q *core) parkedCheck(advice ...string) *item {
	it := q.byID[q.plain.Args["rowId"]]
	if it == nil || it.inFlight || q.plain.Code != codeCommandFailed || !slices.Contains(advice, q.plain.Advice) {
		return nil
	}
	if c, _ := ParseCommand(it.Row); !c.Traits().Checks {
		return nil
	}
	return it
}

// skip is resume without the check, if any, that parked the queue.
func (q *core) skip() error {
	if err := q.checkSkippable(); err != nil {
		return err
	}
	if it := q.parkedCheck(AdviceRepair, adviceEditRow); it != nil {
		q.depart(it, FateRemoved)
	}
	return q.resume()
}

// Repair puts a message before the check whose failure has parked the queue, and resumes, in
// one step. It returns the message's id, and serves a requestID once, as Submit does. message
// is given the check and the text of its CheckError. It must not call the Controller.
func (c *Controller) Repair(ctx context.Context, requestID string, message func(check Row, failure string) string) (rowID string, err error) {
	served, err := c.serve(ctx, call{requestID: requestID, fingerprint: fingerprint("repair"), apply: func() (result, error) {
		id, err := c.core.repair(message)
		return result{RowIDs: []string{id}}, err
	}})
	if err != nil {
		return "", err
	}
	return served.RowIDs[0], nil
}

func (q *core) repair(message func(Row, string) string) (rowID string, err error) {
	check := q.parkedCheck(AdviceRepair)
	switch {
	case check == nil:
		return "", refuse(Conflict, "there is nothing to repair: the queue is not parked on a check that ran and failed")
	case q.edit != nil:
		return "", refuse(Conflict, "an edit is open: save or cancel it before the repair")
	case q.uncertain > 0:
		return "", refuse(Conflict, "a row may already have been delivered: remove it or resume before the repair")
	}
	if err := q.checkResumable(); err != nil {
		return "", err
	}
	at := q.index(check)
	if err := q.insert(at, 0, Submission{Lane: check.Lane, Text: message(check.clone(), q.plain.Args["error"])}); err != nil {
		return "", err
	}
	q.setFlags(check, FollowUp, check.Paused)
	return q.items[at].ID, q.resume()
}
