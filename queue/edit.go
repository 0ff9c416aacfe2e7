package queue

import (
	"slices"
	"strings"
)

// editSession lays drafts over the timeline, which it leaves untouched until
// it is saved. Cancelling is therefore just forgetting it.
//
// A row that was ever selected is touched. Touched rows are not dispatched, so
// they stay in the timeline for as long as the session lasts.
type editSession struct {
	// id is empty unless the edit operation opened the session.
	id       string
	selected *item
	touched  []*item
	drafts   map[*item]*draft
	// order is the drafted order of all rows; nil until one is moved.
	order []*item
	// growth is how much more the drafts hold than their rows.
	growth size
}

type draft struct {
	Draft
	moved bool
}

func (q *core) applyEdit(op Operation) error {
	switch begins := op.Type == OpEditBegin; {
	case begins && q.edit != nil:
		return refuse(Conflict, "an edit of row %s is already open: use edit-select, or save or cancel it", q.edit.selected.ID)
	case !begins && q.edit == nil:
		return refuse(Conflict, "no edit is open: it was saved, cancelled or left for too long; start one with edit-begin")
	}
	switch op.Type {
	case OpEditBegin, OpEditSelect:
		return q.selectRow(op.ID)
	case OpEditPatch:
		return q.patch(*op.Patch)
	case OpEditSave:
		return q.saveEdit()
	}
	q.endEdit()
	return nil
}

func (q *core) selectRow(id string) error {
	it, err := q.editable(id)
	if err != nil {
		return err
	}
	if q.edit == nil {
		q.edit = &editSession{drafts: map[*item]*draft{}}
	}
	q.edit.touch(it)
	q.changing = true
	return nil
}

// touch selects a row, and returns its draft.
func (e *editSession) touch(it *item) *draft {
	if !e.touches(it) {
		e.drafts[it] = &draft{Draft: Draft{Row: it.Row}}
		e.touched = append(e.touched, it)
	}
	e.selected = it
	return e.drafts[it]
}

func (q *core) patch(p Patch) error {
	d := q.edit.drafts[q.edit.selected]
	next := *d
	next.apply(p)
	growth := q.edit.growth.plus(sizeOf(next.Text, next.Images)).minus(sizeOf(d.Text, d.Images))
	if err := q.size.checkRoom(growth); err != nil && (p.Text != nil || p.Images != nil) {
		return err
	}
	*d, q.edit.growth, q.changing = next, growth, true
	return nil
}

func (d *draft) apply(p Patch) {
	assign(&d.Text, p.Text)
	assign(&d.Images, p.Images)
	assign(&d.Lane, p.Lane)
	assign(&d.Paused, p.Paused)
	assign(&d.Removed, p.Removed)
	d.Row = d.clone()
}

func assign[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}

func (q *core) saveEdit() error {
	e := q.edit
	if err := q.size.checkRoom(e.growth); err != nil {
		return err
	}
	q.endEdit()
	// The rows that were not moved are already in the drafted order.
	for _, it := range e.touched {
		if e.wasMoved(it) {
			q.unlink(it)
		}
	}
	for i, it := range e.order {
		if e.wasMoved(it) {
			q.link(it, i)
		}
	}
	for _, it := range e.touched {
		d := e.drafts[it]
		if d.Removed || isEmpty(d.Text, d.Images) {
			q.depart(it, FateRemoved)
			continue
		}
		if d.Text != it.Text {
			q.noteRewording(d.Row)
		}
		q.rewrite(it, d.Text, d.Images)
		q.setFlags(it, d.Lane, d.Paused)
	}
	return nil
}

// noteRewording keeps a pause from quoting a text that its row no longer has. The pause
// of an uncertain row stays, as it is the old text that may have run.
func (q *core) noteRewording(row Row) {
	p := q.plain
	if p.Args["rowId"] != row.ID || !slices.Contains([]string{codeCommandFailed, codeNotDelivered, codeCancelled, codeReworded}, p.Code) {
		return
	}
	advice := AdviceResume
	if row.Paused {
		advice = adviceRelease
	}
	q.set(&q.plain, Pause{Cause: p.Cause, Code: codeReworded, Advice: advice}.about(row))
}

func isEmpty(text string, images []Image) bool {
	return len(images) == 0 && strings.TrimLeftFunc(text, isBlank) == ""
}

func (q *core) endEdit() {
	q.changing = q.changing || q.edit != nil
	q.edit = nil
}

// abandonEdit ends a session that nobody will finish. Its rows are held: their
// owner wanted them changed, so they must not run as they are.
func (q *core) abandonEdit() {
	if q.edit == nil {
		return
	}
	for _, it := range q.edit.touched {
		if !it.Paused {
			q.setFlags(it, it.Lane, true)
			it.heldBy = q.edit.id
		}
	}
	q.endEdit()
}

func (e *editSession) touches(it *item) bool { return e != nil && e.drafts[it] != nil }

func (e *editSession) wasMoved(it *item) bool { return e.touches(it) && e.drafts[it].moved }

// pins reports whether the first n rows must wait: one of them is touched, or a
// touched row is drafted into their midst.
func (e *editSession) pins(committed []*item, n int) bool {
	return slices.ContainsFunc(committed[:n], e.touches) || slices.ContainsFunc(e.arranged(committed)[:n], e.touches)
}

func (e *editSession) arranged(committed []*item) []*item {
	if e.order == nil {
		return committed
	}
	return e.order
}

func (e *editSession) move(committed []*item, from, to int) {
	if e.order == nil {
		e.order = slices.Clone(committed)
	}
	e.order = slices.Insert(slices.Delete(e.order, from, from+1), to, e.selected)
	e.drafts[e.selected].moved = true
}

// noteAdded fits the new row committed[i] into the drafted order: last if it is
// last, else behind the nearest row before it that has kept its place.
func (e *editSession) noteAdded(committed []*item, i int) {
	if e == nil || e.order == nil {
		return
	}
	at := len(e.order)
	if i < len(e.order) {
		at = 0
		for _, before := range slices.Backward(committed[:i]) {
			if !e.wasMoved(before) {
				at = slices.Index(e.order, before) + 1
				break
			}
		}
	}
	e.order = slices.Insert(e.order, at, committed[i])
}

func (e *editSession) noteGone(gone *item) {
	if e != nil {
		e.order = slices.DeleteFunc(e.order, func(it *item) bool { return it == gone })
	}
}

func (e *editSession) project(committed []*item) *Editing {
	view := &Editing{ID: e.id, SelectedID: e.selected.ID, Rows: make([]Draft, len(committed))}
	for i, it := range e.arranged(committed) {
		view.Rows[i].Row = it.clone()
		if d := e.drafts[it]; d != nil {
			view.Rows[i] = Draft{Row: d.clone(), Removed: d.Removed}
		}
	}
	return view
}
