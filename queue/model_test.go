package queue

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// model is the queue as its documentation tells it, with no thought for cost:
// rows are a list, and an edit is a second copy of that list.
type model struct {
	rows []modelRow
	// draft is nil unless an edit is open.
	draft    []modelRow
	selected string
	next     int64
	modes    Modes

	paused, errorHold, compacting bool
	lastStop                      Stop
}

type modelRow struct {
	Row
	inFlight, uncertain, express bool
	touched, moved, removed      bool // in the draft
}

func (r modelRow) isCommand() bool { return strings.HasPrefix(r.Text, "/") && len(r.Images) == 0 }

func find(rows []modelRow, id string) int {
	return slices.IndexFunc(rows, func(r modelRow) bool { return r.ID == id })
}

// firstFree is the first index behind every row in flight.
func (m *model) firstFree() (index int) {
	for i, r := range m.rows {
		if r.inFlight {
			index = i + 1
		}
	}
	return index
}

func (m *model) park() {
	m.paused = true
	m.clearExpress()
}

func (m *model) clearExpress() {
	for i := range m.rows {
		m.rows[i].express = false
	}
}

func (m *model) submit(s Submission) {
	at := len(m.rows)
	if jumps := s.Place == First || s.Express && (m.paused || m.errorHold); jumps || s.Place == BeforeFollowUps {
		for at = m.firstFree(); at < len(m.rows) && (m.rows[at].express || !jumps && m.rows[at].Lane == Steer); {
			at++
		}
	}
	m.next++
	row := modelRow{express: s.Express, Row: Row{
		ID:   fmt.Sprintf("%s-%d", map[Lane]string{Steer: "steer", FollowUp: "follow-up"}[s.Lane], m.next),
		Lane: s.Lane, Text: s.Text, Images: s.Images, Sequence: m.next, Paused: s.Paused,
	}}
	if m.draft != nil {
		draftAt := 0
		for _, before := range m.rows[:at] {
			if i := find(m.draft, before.ID); !m.draft[i].moved {
				draftAt = i + 1
			}
		}
		if at == len(m.rows) {
			draftAt = at
		}
		m.draft = slices.Insert(m.draft, draftAt, row)
	}
	m.rows = slices.Insert(m.rows, at, row)
	if s.Express && m.errorHold {
		m.paused, m.errorHold = true, false
	}
}

// apply carries out an operation, or reports that it is to be refused.
func (m *model) apply(op Operation) (ok bool) {
	at := find(m.rows, op.ID)
	if op.ID != "" && (at < 0 || m.rows[at].inFlight) {
		return false
	}
	editing := m.draft != nil
	switch op.Type {
	case OpRemove, OpLane, OpHold, OpDrain, OpEditBegin:
		if editing {
			return false
		}
	case OpEditSelect, OpEditPatch, OpEditSave, OpEditCancel:
		if !editing {
			return false
		}
	}
	switch op.Type {
	case OpRemove:
		m.rows = slices.Delete(m.rows, at, at+1)
	case OpLane:
		m.rows[at].Lane = op.Lane
	case OpHold:
		m.rows[at].Paused = *op.Paused
	case OpReorder, OpMove:
		return m.move(op)
	case OpDrain:
		return m.drain()
	case OpEditBegin:
		m.draft = slices.Clone(m.rows)
		fallthrough
	case OpEditSelect:
		m.selected, m.draft[find(m.draft, op.ID)].touched = op.ID, true
	case OpEditPatch:
		d := &m.draft[find(m.draft, m.selected)]
		assign(&d.Text, op.Patch.Text)
		assign(&d.Images, op.Patch.Images)
		assign(&d.Lane, op.Patch.Lane)
		assign(&d.Paused, op.Patch.Paused)
		assign(&d.removed, op.Patch.Removed)
	case OpEditSave:
		m.save()
	case OpEditCancel:
		m.draft = nil
	case OpModes:
		m.modes = Modes{cmp.Or(op.Steer, m.modes.Steer), cmp.Or(op.FollowUp, m.modes.FollowUp)}
	case OpPause:
		m.park()
	case OpResume:
		m.paused, m.errorHold = false, false
		for i := range m.rows {
			m.rows[i].uncertain = false
		}
	}
	return true
}

func (m *model) move(op Operation) (ok bool) {
	rows := m.rows
	if m.draft != nil {
		rows = m.draft
	}
	from := find(rows, op.ID)
	to := min(max(from+op.Direction, 0), len(rows)-1)
	assign(&to, op.Index)
	if m.draft != nil && op.ID != m.selected || to >= len(rows) || from != to && min(from, to) < m.firstFree() {
		return false
	}
	row := rows[from]
	row.moved = m.draft != nil && (row.moved || from != to)
	copy(rows, slices.Insert(slices.Delete(slices.Clone(rows), from, from+1), to, row))
	return true
}

func (m *model) save() {
	var saved []modelRow
	for _, d := range m.draft {
		if row := m.rows[find(m.rows, d.ID)]; !d.removed && (d.Text != "" || len(d.Images) > 0) {
			row.Row = d.Row
			saved = append(saved, row)
		}
	}
	m.rows, m.draft = saved, nil
}

func (m *model) abandonEdit() {
	for _, d := range m.draft {
		if d.touched {
			m.rows[find(m.rows, d.ID)].Paused = true
		}
	}
	m.draft = nil
}

func (m *model) drain() (ok bool) {
	if slices.ContainsFunc(m.rows, func(r modelRow) bool { return r.uncertain }) {
		return false
	}
	rows, first := slices.Clone(m.rows[:m.firstFree()]), -1
	for _, r := range m.rows[len(rows):] {
		if strings.HasPrefix(r.Text, "/") {
			rows, first = append(rows, r), -1
			continue
		}
		if first < 0 {
			rows, first = append(rows, r), len(rows)
			continue
		}
		kept := &rows[first]
		kept.Text = strings.Trim(kept.Text+"\n\n"+r.Text, "\n")
		kept.Images, kept.Paused, kept.express = slices.Concat(kept.Images, r.Images), kept.Paused || r.Paused, false
	}
	m.rows = rows
	return true
}

func (m *model) retrieve() {
	m.rows, m.draft = slices.DeleteFunc(m.rows, func(r modelRow) bool { return !r.inFlight }), nil
}

// dispatch reserves the rows that are due, and returns their ids.
func (m *model) dispatch(at Boundary) (ids []string) {
	free := func(r modelRow) bool { return !r.Paused && !m.errorHold && (!m.paused || r.express) }
	if len(m.rows) == 0 || m.firstFree() > 0 || m.compacting || !free(m.rows[0]) {
		return nil
	}
	head, n := m.rows[0], 1
	joins := func(r modelRow) bool { return r.Lane == head.Lane && free(r) && !r.isCommand() }
	for m.modes.of(head.Lane) == All && joins(head) && n < len(m.rows) && joins(m.rows[n]) {
		n++
	}
	for i := 0; m.draft != nil && i < n; i++ {
		if m.draft[i].touched || m.draft[find(m.draft, m.rows[i].ID)].touched {
			return nil
		}
	}
	switch {
	case at == Idle || at == Settled:
		n = 1
	case m.lastStop != "" && m.lastStop != Healthy,
		head.Lane == FollowUp && (at == TurnEnd || head.isCommand()),
		head.isCommand() && strings.HasPrefix(head.Text, "/new"):
		return nil
	}
	for i := range n {
		m.rows[i].inFlight, ids = true, append(ids, m.rows[i].ID)
	}
	return ids
}

func (m *model) acknowledge(id string, outcome Outcome) {
	i := find(m.rows, id)
	row := &m.rows[i]
	row.inFlight = false
	switch {
	case outcome == Returned:
	case outcome == Rejected:
		m.park()
	case outcome == Accepted && !row.isCommand(), outcome == Completed && row.isCommand():
		m.rows = slices.Delete(m.rows, i, i+1)
		if m.draft != nil {
			m.draft = slices.DeleteFunc(m.draft, func(d modelRow) bool { return d.ID == id })
		}
	default:
		row.uncertain = true
		m.park()
	}
}

func (m *model) observe(o Observation) {
	switch o.Kind {
	case Tail:
		if o.Stop == Aborted && !m.paused && !m.errorHold && len(m.rows) > 0 {
			m.park()
		}
		m.lastStop, m.errorHold = o.Stop, o.Stop == Failed || m.errorHold && o.Stop != Healthy
	case RunSettled:
		if m.errorHold = m.errorHold && m.lastStop != Length; m.errorHold {
			m.clearExpress()
		}
		m.lastStop = ""
	case CompactionStarted:
		m.compacting = true
	case CompactionEnded:
		m.compacting = false
		if o.Compaction == Overflow {
			if m.errorHold = !o.OK || m.errorHold && !o.WillRetry; !o.OK {
				m.lastStop = Failed
			}
		}
	}
}

// restarted returns what a restart makes of this state once it is stored.
func (m *model) restarted(delivered func(id string) bool) *model {
	after := &model{next: m.next, modes: m.modes}
	for _, r := range m.rows {
		if reserved := r.inFlight || r.uncertain; !reserved || !delivered(r.ID) {
			after.rows, after.paused = append(after.rows, modelRow{Row: r.Row, uncertain: reserved}), true
		}
	}
	return after
}

// snapshot is what the queue should show, less its revision and its wording.
func (m *model) snapshot() Snapshot {
	s := Snapshot{Paused: m.paused || m.errorHold, ErrorHold: m.errorHold, Modes: m.modes, InFlight: &InFlight{}}
	if m.compacting {
		s.Compaction = Manual
	}
	for _, r := range m.rows {
		s.Rows = append(s.Rows, r.Row)
		if r.inFlight {
			s.InFlight.RowIDs = append(s.InFlight.RowIDs, r.ID)
		}
		if r.uncertain {
			s.UncertainRowIDs = append(s.UncertainRowIDs, r.ID)
		}
	}
	if m.draft != nil {
		s.Editing = &Editing{SelectedID: m.selected}
		for _, d := range m.draft {
			s.Editing.Rows = append(s.Editing.Rows, Draft{Row: d.Row, Removed: d.removed})
		}
	}
	return s
}
