package queue

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// apply carries out an operation that has passed validation. It returns the
// row to name in the reply, if there is one.
func (q *core) apply(op Operation) (rowID string, err error) {
	switch op.Type {
	case OpEnqueue:
		ids, err := q.submit([]Submission{op.submission()})
		if err != nil {
			return "", err
		}
		return ids[0], nil
	case OpDrain:
		return q.drain()
	case OpEdit:
		err = q.rework(op)
	case OpEditBegin, OpEditSelect, OpEditPatch, OpEditSave, OpEditCancel:
		err = q.applyEdit(op)
	case OpRemove, OpLane, OpHold:
		err = q.changeRow(op)
	case OpReorder, OpMove:
		err = q.move(op)
	case OpModes:
		q.choose(&q.chosen.Steer, op.Steer)
		q.choose(&q.chosen.FollowUp, op.FollowUp)
	case OpPause:
		q.park(stated(CauseUser, ""))
	case OpResume:
		err = q.resume()
	case OpSkip:
		err = q.skip()
	case OpGracefulPause:
		err = q.beginGracefulPause()
	case OpCancelGate:
		err = q.cancelGate()
	}
	return "", err
}

func (q *core) choose(mode *Mode, to Mode) {
	if to != "" && to != *mode {
		*mode, q.changing = to, true
	}
}

func (q *core) checkRoomFor(rows []Submission) error {
	if len(q.items)+len(rows) > MaxRows {
		return refuse(TooLarge, "a queue holds at most %d rows, and this one has %d", MaxRows, len(q.items))
	}
	var growth size
	for _, s := range rows {
		growth = growth.plus(sizeOf(s.Text, s.Images))
	}
	return q.size.checkRoom(growth)
}

// submit adds all of the rows, in their order, or none.
func (q *core) submit(rows []Submission) (ids []string, err error) {
	if err := q.checkRoomFor(rows); err != nil {
		return nil, err
	}
	at := q.locked()
	for _, s := range rows {
		it := q.newItem(s)
		at = q.place(s, at)
		q.add(it, at)
		q.edit.noteAdded(q.items, at)
		ids, at = append(ids, it.ID), at+1
		if s.Express && q.held() {
			// The run that this row starts says nothing about the one that failed.
			q.plain, q.errorHold = q.shownPause(), pause{}
		}
	}
	q.changing = true
	return ids, nil
}

func (q *core) newItem(s Submission) *item {
	prefix := "follow-up-"
	if s.Lane == Steer {
		prefix = "steer-"
	}
	it := &item{Row: Row{
		ID: prefix + strconv.FormatInt(q.identity.NextIDNumber, 10), Sequence: q.identity.NextSequence,
		Lane: s.Lane, Text: s.Text, Images: s.Images, Paused: s.Paused,
	}.clone()}
	q.identity.NextIDNumber++
	q.identity.NextSequence++
	if s.Express {
		it.expressIn = q.epoch
	}
	return it
}

// place returns the index for a new row, which is at least from. No row passes
// an Express row: those keep the order in which they were sent.
func (q *core) place(s Submission, from int) int {
	if s.Express && q.paused() {
		s.Place = First
	}
	if s.Place == Last {
		return len(q.items)
	}
	for from < len(q.items) && (q.isExpress(q.items[from]) || s.Place == BeforeFollowUps && q.items[from].Lane == Steer) {
		from++
	}
	return from
}

// editable returns a row that an operation may change.
func (q *core) editable(id string) (*item, error) {
	switch it := q.byID[id]; {
	case it == nil:
		return nil, refuse(Conflict, "the queue has no row %q; it may have been delivered or removed", id)
	case it.inFlight:
		return nil, refuse(Conflict, "row %s is in flight and cannot be changed", id)
	default:
		return it, nil
	}
}

func (q *core) changeRow(op Operation) error {
	if q.edit != nil {
		return refuse(Conflict, "an edit is open: use edit-patch instead of %s, or end the edit first", op.Type)
	}
	it, err := q.editable(op.ID)
	if err != nil {
		return err
	}
	switch op.Type {
	case OpRemove:
		q.depart(it, FateRemoved)
	case OpLane:
		q.setFlags(it, op.Lane, it.Paused)
	case OpHold:
		q.setFlags(it, it.Lane, *op.Paused)
		it.heldBy = ""
	}
	return nil
}

func (q *core) setFlags(it *item, lane Lane, paused bool) {
	if !paused {
		it.heldBy = ""
	}
	if it.Lane != lane || it.Paused != paused {
		it.Lane, it.Paused, q.changing = lane, paused, true
		q.mark(it, placement)
	}
}

func (q *core) depart(it *item, fate string) {
	if (fate == FateRemoved || fate == FateRetrieved) && q.plain.Args["rowId"] == it.ID {
		q.adviceWithRow = q.plain.Advice
		q.advise(adviceRowGone)
	}
	q.setUncertain(it, false)
	q.drop(it, fate)
	q.edit.noteGone(it)
	q.changing = true
}

// move serves reorder and move: in the draft if an edit is open.
func (q *core) move(op Operation) error {
	it, err := q.editable(op.ID)
	if err != nil {
		return err
	}
	from := q.index(it)
	if q.edit != nil {
		if it != q.edit.selected {
			return refuse(Conflict, "an edit is open, so only its selected row %s can move; select %s first", q.edit.selected.ID, it.ID)
		}
		from = slices.Index(q.edit.arranged(q.items), it)
	}
	to := min(max(from+op.Direction, 0), len(q.items)-1)
	if op.Type == OpMove {
		to = *op.Index
	}
	switch {
	case to >= len(q.items):
		return refuse(Conflict, "index %d is past the end of the queue, whose last index is %d", to, len(q.items)-1)
	case to == from:
		return nil
	case min(from, to) < q.locked():
		return refuse(Conflict, "row %s cannot pass a row in flight", it.ID)
	case q.edit != nil:
		q.edit.move(q.items, from, to)
	default:
		q.unlink(it)
		q.link(it, to)
	}
	q.changing = true
	return nil
}

// drain joins each stretch of waiting messages into its first, so that nothing passes a command.
func (q *core) drain() (rowID string, err error) {
	switch {
	case q.edit != nil:
		return "", refuse(Conflict, "an edit is open: save or cancel it before you drain")
	case q.uncertain > 0:
		return "", refuse(Conflict, "a row may already have been delivered: remove it or resume before you drain")
	}
	stretches := joinable(q.items[q.locked():])
	texts, growth := make([]string, len(stretches)), 0
	for i, messages := range stretches {
		var parts []string
		for _, it := range messages {
			growth -= len(it.Text)
			if it.Text != "" {
				parts = append(parts, it.Text)
			}
		}
		texts[i] = strings.Join(parts, "\n\n")
		growth += len(texts[i])
		if err := cmp.Or(checkTextSize("the joined row", len(texts[i])), q.size.checkRoom(size{text: growth})); err != nil {
			return "", err
		}
	}
	for i, messages := range stretches {
		kept := messages[0]
		images, held := slices.Clone(kept.Images), kept.Paused
		for _, it := range messages[1:] {
			images, held = append(images, it.Images...), held || it.Paused
			q.depart(it, FateMerged)
		}
		q.rewrite(kept, texts[i], images)
		q.setFlags(kept, kept.Lane, held)
		kept.expressIn = 0 // it may now hold text that was parked
		rowID = cmp.Or(rowID, kept.ID)
	}
	return rowID, nil
}

// joinable returns the stretches of two or more messages in a row.
func joinable(items []*item) [][]*item {
	stretches := [][]*item{nil}
	for _, it := range items {
		if last := len(stretches) - 1; standsAlone(it.Row) {
			stretches = append(stretches, nil)
		} else {
			stretches[last] = append(stretches[last], it)
		}
	}
	return slices.DeleteFunc(stretches, func(messages []*item) bool { return len(messages) < 2 })
}

// retrieve takes out every row that is not in flight, and ends any edit.
func (q *core) retrieve() []Row {
	q.endEdit()
	rows := []Row{}
	for _, it := range slices.Clone(q.items) {
		if !it.inFlight {
			rows = append(rows, it.clone())
			q.depart(it, FateRetrieved)
		}
	}
	return rows
}
