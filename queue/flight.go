package queue

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
)

// flight is the one dispatch that may be under way.
type flight struct {
	attemptID string
	// rows are those without an outcome yet, in timeline order.
	rows []*item
}

// locked returns how many rows at the head no other row may pass.
func (q *core) locked() int {
	if q.flight == nil {
		return 0
	}
	return q.index(q.flight.rows[len(q.flight.rows)-1]) + 1
}

// due returns the row that the boundary would start with, or nil.
func (q *core) due(at Boundary) *item {
	if len(q.items) == 0 || q.flight != nil || !q.admits(at, q.items[0]) {
		return nil
	}
	if q.edit != nil && q.edit.pins(q.items, q.headBatch()) {
		return nil
	}
	return q.items[0]
}

func (q *core) admits(at Boundary, head *item) bool {
	if head.Paused || !q.lets(head) || q.compaction != "" {
		return false
	}
	switch at {
	case Idle, Settled:
		return true
	case TurnEnd, AgentEnd:
		if q.lastStop != "" && q.lastStop != Healthy {
			return false // the agent may yet retry, compact or give up
		}
		return head.Steers() || at == AgentEnd && !isCommand(head.Row)
	}
	return false
}

// headBatch returns how many rows at the head go together in mid-run.
func (q *core) headBatch() int {
	head := q.items[0]
	if q.modes().of(head.Lane) != All || isCommand(head.Row) {
		return 1
	}
	n := 1
	for _, it := range q.items[1:] {
		if it.Lane != head.Lane || it.Paused || !q.lets(it) || isCommand(it.Row) {
			break
		}
		n++
	}
	return n
}

// reserve puts the rows that are due in flight. They must be stored as
// reserved before anyone acts on them.
func (q *core) reserve(at Boundary) Batch {
	if q.due(at) == nil {
		return Batch{}
	}
	n := 1
	if at == TurnEnd || at == AgentEnd {
		n = q.headBatch()
	}
	// No revision is handed over twice, as it is stored first.
	batch := Batch{AttemptID: "attempt-" + strconv.FormatInt(q.revision+1, 10), Boundary: at}
	q.flight, q.changing = &flight{attemptID: batch.AttemptID, rows: slices.Clone(q.items[:n])}, true
	for _, it := range q.flight.rows {
		it.inFlight, it.attempt = true, batch.AttemptID
		q.mark(it, placement)
		batch.Rows = append(batch.Rows, it.clone())
	}
	return batch
}

// confirm reports whether a reserved batch may still be handed over. If the
// queue was paused while the reservation was stored, it is withdrawn.
func (q *core) confirm(batch Batch) bool {
	if !q.flying(batch.AttemptID) {
		return false
	}
	if slices.ContainsFunc(q.flight.rows, func(it *item) bool { return !q.admits(batch.Boundary, it) }) {
		q.withdraw(batch)
		return false
	}
	return true
}

// withdraw undoes the reservation of a batch that was never handed over.
func (q *core) withdraw(batch Batch) {
	for q.flying(batch.AttemptID) {
		it := q.flight.rows[0]
		q.land(it)
		it.attempt = ""
	}
}

func (q *core) flying(attemptID string) bool {
	return q.flight != nil && q.flight.attemptID == attemptID
}

// land takes a row out of the flight, which ends with its last row.
func (q *core) land(it *item) {
	it.inFlight, q.changing = false, true
	q.mark(it, placement)
	i := slices.Index(q.flight.rows, it)
	if q.flight.rows = slices.Delete(q.flight.rows, i, i+1); len(q.flight.rows) == 0 {
		q.flight = nil
	}
}

// conclude applies what the port answered. A row that it said nothing
// meaningful about may have been delivered.
func (q *core) conclude(batch Batch, acks []Ack, failure error) {
	answered := map[string]bool{}
	for _, ack := range acks {
		if ack.AttemptID == batch.AttemptID {
			answered[ack.RowID] = ack.Outcome != Pending || failure == nil
			q.acknowledge(ack)
		}
	}
	cause := "no acknowledgement came for it"
	if failure != nil {
		cause = failure.Error()
	}
	for _, row := range batch.Rows {
		if !answered[row.ID] {
			q.acknowledge(Ack{AttemptID: batch.AttemptID, RowID: row.ID, Outcome: Uncertain, Error: cause})
		}
	}
}

// acknowledge settles one row. Of the acknowledgements that come late, only a
// success for an uncertain attempt counts: it saves the row from being sent twice.
func (q *core) acknowledge(ack Ack) {
	it := q.byID[ack.RowID]
	if it == nil || it.attempt == "" || it.attempt != ack.AttemptID || ack.Outcome == Pending {
		return
	}
	success := Accepted
	if isCommand(it.Row) {
		success = Completed
	}
	switch {
	case it.inFlight:
		q.land(it)
	case ack.Outcome != success || q.edit.touches(it):
		return
	}
	switch ack.Outcome {
	case success:
		q.retire(it)
	case Returned:
		it.attempt = ""
		ack.Outcome, ack.Error = Rejected, cmp.Or(ack.Error, "the row went back to the queue")
	case Rejected:
		it.attempt = ""
		q.parkAndTell(rejectedPause(it.Row, ack.Error))
	default:
		if ack.Outcome != Uncertain {
			ack.Outcome, ack.Error = Uncertain, fmt.Sprintf("it was acknowledged as %q and not as %q", ack.Outcome, success)
		}
		q.setUncertain(it, true)
		q.parkAndTell(uncertainPause(it.Row, ack.Error))
	}
	q.acks = append(q.acks, ack)
}

func (q *core) retire(it *item) {
	if it.uncertain && q.uncertain == 1 && q.plain.Cause == CauseUncertain {
		q.set(&q.plain, Pause{Cause: CauseUncertain, Code: "went-through", Advice: AdviceResume}.about(it.Row))
	}
	if q.isExpress(it) && it.ReplacesRun() && slices.Contains([]string{AdviceContinue, AdviceRetry, adviceShorten}, q.plain.Advice) {
		q.advise(adviceReplaced)
	}
	q.depart(it, fateOf(it.Row))
}

// cancelGate gives up the wait or check in flight. Whatever it reports
// afterwards is ignored.
func (q *core) cancelGate() error {
	if q.flight != nil {
		it := q.flight.rows[0]
		if c, ok := ParseCommand(it.Row); ok && c.Traits().Cancellable {
			q.acknowledge(Ack{AttemptID: it.attempt, RowID: it.ID, Outcome: Returned, Error: "cancelled"})
			q.setFlags(it, it.Lane, true)
			q.park(Pause{Cause: CauseUser, Code: codeCancelled, Advice: adviceRelease}.about(it.Row))
			return nil
		}
	}
	return refuse(Conflict, "nothing to cancel: no /await, /fabric await, /sleep or check is running")
}
