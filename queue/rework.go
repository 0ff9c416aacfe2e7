package queue

import (
	"cmp"
	"slices"
)

// rework serves the edit operation. Its changes are the whole edit, so that a client
// can send them again after anything that has ended the session, such as a restart.
func (q *core) rework(op Operation) error {
	own := q.edit != nil && op.EditID != "" && q.edit.id == op.EditID
	switch {
	case len(op.Changes) == 0:
		if own {
			q.endEdit()
		}
		return nil
	case q.edit != nil && !own:
		return refuse(Conflict, "an edit is open, and is another's: save or cancel it first")
	}
	e, err := q.draftAll(op)
	if err != nil {
		return err
	}
	q.edit, q.changing = e, true
	if op.Open {
		return nil
	}
	return q.saveEdit()
}

// draftAll returns the session that an edit operation describes, and changes nothing.
func (q *core) draftAll(op Operation) (*editSession, error) {
	e := &editSession{id: op.EditID, drafts: map[*item]*draft{}}
	moved := map[string]*item{}
	for _, c := range op.Changes {
		it, err := q.editable(c.ID)
		if err != nil {
			return nil, err
		}
		if c.Was != nil && *c.Was != it.Text && (c.Text == nil || *c.Text != it.Text) {
			return nil, refuse(Conflict, "row %s was changed meanwhile: look at it again", it.ID)
		}
		d := e.touch(it)
		if e.id != "" && it.heldBy == e.id {
			d.Paused = false
		}
		d.apply(c.Patch)
		if err := CheckLines(d.Row); err != nil && !op.Open && !d.Removed && CheckLines(it.Row) == nil {
			return nil, err
		}
		e.growth = e.growth.plus(sizeOf(d.Text, d.Images)).minus(sizeOf(it.Text, it.Images))
		if d.moved = c.Moved; d.moved {
			moved[it.ID] = it
		}
	}
	if len(moved) > 0 {
		e.order = q.arrange(moved, op.Order)
	}
	return e, q.size.checkRoom(e.growth)
}

// arrange returns the timeline with each of the placed rows behind the nearest row that
// precedes it in order and is still there. So an order may be older than the timeline,
// as one that a person saw always is. Order must name every placed row, and none twice.
func (q *core) arrange(placed map[string]*item, order []string) []*item {
	locked := q.locked()
	var anchor *item
	behind, known := map[*item][]*item{}, map[*item]bool{}
	for _, id := range order {
		if it := placed[id]; it != nil {
			behind[anchor] = append(behind[anchor], it)
		} else if it := q.byID[id]; it != nil && q.index(it) >= locked {
			anchor, known[it] = it, true
		}
	}
	// The front is behind the steers that have come since, which are meant for the run under way.
	front := locked
	for ; front < len(q.items); front++ {
		if it := q.items[front]; it.Lane != Steer || known[it] || placed[it.ID] != nil {
			break
		}
	}
	arranged := slices.Concat(q.items[:front], behind[nil])
	for _, it := range q.items[front:] {
		if placed[it.ID] == nil {
			arranged = append(append(arranged, it), behind[it]...)
		}
	}
	return arranged
}

// putBack adds copies of rows that have left, at the places that order gives the originals.
// A pause about one of them is then about its copy.
func (q *core) putBack(rows []Row, order []string) (ids []string, err error) {
	copies := make([]Submission, len(rows))
	for i, row := range rows {
		copies[i] = row.Copy()
	}
	if err := q.checkRoomFor(copies); err != nil {
		return nil, err
	}
	placed := map[string]*item{}
	for i, row := range rows {
		placed[row.ID] = q.newItem(copies[i])
		ids = append(ids, placed[row.ID].ID)
		if p := q.plain.Pause; p.Advice == adviceRowGone && p.Args["rowId"] == row.ID {
			p.Advice = cmp.Or(q.adviceWithRow, AdviceResume)
			q.set(&q.plain, p.With("rowId", ids[i]))
		}
	}
	for i, it := range q.arrange(placed, order) {
		if q.byID[it.ID] == nil {
			q.add(it, i)
			q.edit.noteAdded(q.items, i)
		}
	}
	q.changing = true
	return ids, nil
}
