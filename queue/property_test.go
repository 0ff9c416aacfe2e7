package queue

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// TestMain makes the property tests repeatable. -rapid.seed=0 explores further.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.steps": "80", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func TestCoreAgreesWithModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := &machine{
			core: newCore(Config{}), model: &model{modes: Modes{OneAtATime, OneAtATime}},
			store: newMemoryStore(t.Fatalf),
		}
		m.durable, m.before = *m.model, m.core.snapshot()
		t.Repeat(map[string]func(*rapid.T){
			"": m.compare,
			// An action is listed as often as it should happen.
			"submit": m.submit, "submit too": m.submit, "change": m.change, "change too": m.change,
			"edit": m.edit, "edit too": m.edit, "steer the queue": m.control,
			"dispatch": m.dispatch, "dispatch too": m.dispatch, "acknowledge": m.acknowledge,
			"observe": m.observe, "write": m.write, "upset": m.upset,
		})
	})
}

// machine does the same to a core and to the model.
type machine struct {
	core  *core
	model *model
	store *memoryStore
	// stored is the revision of the last write that succeeded, and durable the
	// model as of the last write that reached the store.
	stored  int64
	durable model
	before  Snapshot
	attempt string
	texts   int
}

func oneOf[T any](t *rapid.T, name string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(t, name)
}

func rarely(t *rapid.T, name string) bool { return oneOf(t, name, false, false, false, false, true) }

func (m *machine) text(t *rapid.T) string {
	m.texts++
	return fmt.Sprint(oneOf(t, "text", "a", "b", "c", "d", "/model ", "/new "), m.texts)
}

func (m *machine) rowID(t *rapid.T) string {
	ids := []string{}
	for _, r := range m.model.rows {
		ids = append(ids, r.ID)
	}
	return oneOf(t, "id", append(ids, "steer-0")...)
}

func (m *machine) submit(t *rapid.T) {
	s := Submission{
		Lane: oneOf(t, "lane", Steer, FollowUp), Text: m.text(t), Paused: rarely(t, "held") && rarely(t, "held indeed"),
		Place: oneOf(t, "place", Last, BeforeFollowUps, First), Express: rarely(t, "express"),
	}
	if rarely(t, "image") {
		s.Images = []Image{pixel}
	}
	m.model.submit(s)
	if _, err := m.core.submit([]Submission{s}); err != nil {
		t.Fatal(err)
	}
}

func (m *machine) apply(t *rapid.T, op Operation) {
	_, err := m.core.apply(op)
	if ok := m.model.apply(op); ok != (err == nil) {
		t.Fatalf("%s: the model accepts it: %t, the core says: %v", op.Type, ok, err)
	}
	if err != nil && (m.core.changing || !reflect.DeepEqual(m.core.snapshot(), m.before)) {
		t.Fatalf("%s was refused, and changed the queue", op.Type)
	}
}

func (m *machine) moveOf(t *rapid.T, id string) Operation {
	if rapid.Bool().Draw(t, "by index") {
		return Operation{Type: OpMove, ID: id, Index: new(rapid.IntRange(0, len(m.model.rows)).Draw(t, "index"))}
	}
	return Operation{Type: OpReorder, ID: id, Direction: oneOf(t, "direction", -1, 1)}
}

func (m *machine) change(t *rapid.T) {
	id := m.rowID(t)
	m.apply(t, oneOf(t, "change",
		m.moveOf(t, id),
		Operation{Type: OpHold, ID: id, Paused: new(rarely(t, "held"))},
		Operation{Type: OpLane, ID: id, Lane: oneOf(t, "lane", Steer, FollowUp)},
		Operation{Type: OpRemove, ID: id},
	))
}

func (m *machine) edit(t *rapid.T) {
	if m.model.draft == nil && !rarely(t, "out of turn") {
		m.apply(t, Operation{Type: OpEditBegin, ID: m.rowID(t)})
		return
	}
	patch := oneOf(t, "patch",
		Patch{Text: new(m.text(t))}, Patch{Text: new("")}, Patch{Images: &[]Image{pixel}}, Patch{Images: &[]Image{}},
		Patch{Lane: new(Steer)}, Patch{Paused: new(true)}, Patch{Removed: new(true)}, Patch{Removed: new(false)},
	)
	m.apply(t, oneOf(t, "edit",
		m.moveOf(t, cmp.Or(m.model.selected, "steer-0")), Operation{Type: OpEditPatch, Patch: &patch},
		Operation{Type: OpEditSelect, ID: m.rowID(t)}, Operation{Type: OpEditSave}, Operation{Type: OpEditCancel},
	))
}

func (m *machine) control(t *rapid.T) {
	m.apply(t, oneOf(t, "control",
		Operation{Type: OpResume}, Operation{Type: OpResume}, Operation{Type: OpPause}, Operation{Type: OpDrain},
		Operation{Type: OpModes, Steer: All, FollowUp: All}, Operation{Type: OpModes, Steer: OneAtATime},
	))
}

func (m *machine) dispatch(t *rapid.T) {
	at := oneOf(t, "boundary", TurnEnd, AgentEnd, Idle, Settled)
	batch := m.core.reserve(at)
	var got []string
	for _, row := range batch.Rows {
		got, m.attempt = append(got, row.ID), batch.AttemptID
	}
	if want := m.model.dispatch(at); !slices.Equal(got, want) {
		t.Fatalf("at %s the core sends %v, and the model %v", at, got, want)
	}
}

func (m *machine) acknowledge(t *rapid.T) {
	if m.before.InFlight == nil {
		t.Skip("nothing is in flight")
	}
	id := oneOf(t, "id", m.before.InFlight.RowIDs...)
	outcome := oneOf(t, "outcome", Accepted, Accepted, Completed, Returned, Rejected, Uncertain)
	m.core.acknowledge(Ack{AttemptID: m.attempt, RowID: id, Outcome: outcome})
	m.model.acknowledge(id, outcome)
}

func (m *machine) observe(t *rapid.T) {
	ended := Observation{
		Kind: CompactionEnded, Compaction: oneOf(t, "compaction", Overflow, Threshold),
		OK: !rarely(t, "failed"), WillRetry: !rarely(t, "final"),
	}
	o := oneOf(t, "observation",
		Observation{Kind: Tail, Stop: oneOf(t, "stop", Healthy, Failed, Length, Aborted)},
		Observation{Kind: RunSettled}, ended, Observation{Kind: CompactionStarted},
	)
	m.core.observe(o)
	m.model.observe(o)
}

// write stores the changes so far, as the controller's writer would.
func (m *machine) write(t *rapid.T) {
	fault := oneOf(t, "store", working, working, failing, lying)
	m.store.setFault(fault)
	delta := m.core.takeDelta(m.stored)
	if m.store.persist(context.Background(), delta) == nil {
		m.stored = delta.Revision
	} else {
		m.core.returnChanges(delta)
	}
	if fault == failing {
		return
	}
	m.durable = *m.model
	m.durable.rows = slices.Clone(m.model.rows)
	m.checkStore(t)
}

// checkStore holds the store to the committed rows, drafts left out, and every
// row ever added to being in either the queue or its history.
func (m *machine) checkStore(t *rapid.T) {
	var got, want []string
	for _, e := range m.store.load().Entries {
		got = append(got, describeRow(e.Row)+mark(e.Reserved, "reserved"))
	}
	for _, r := range m.model.rows {
		want = append(want, describeRow(r.Row)+mark(r.inFlight || r.uncertain, "reserved"))
	}
	if !slices.Equal(got, want) {
		t.Fatalf("the store has\n%q, want\n%q", got, want)
	}
	if past := len(m.store.past()); int64(len(got)+past) != m.model.next {
		t.Fatalf("of %d rows, %d are queued and %d in the history", m.model.next, len(got), past)
	}
}

func (m *machine) upset(t *rapid.T) {
	switch oneOf(t, "upset", "abandoned edit", "crash", "retrieval") {
	case "abandoned edit":
		m.core.abandonEdit()
		m.model.abandonEdit()
	case "retrieval":
		m.core.retrieve()
		m.model.retrieve()
	case "crash":
		arrived := rapid.Bool().Draw(t, "reserved rows arrived")
		delivered := func(string) bool { return arrived }
		saved := m.store.load()
		m.core, m.stored = newCore(Config{Saved: saved, Delivered: delivered}), saved.Revision
		m.model, m.before = m.durable.restarted(delivered), m.core.snapshot()
	}
}

func (m *machine) compare(t *rapid.T) {
	m.core.endStep()
	now := m.core.snapshot()
	if now.Revision <= m.before.Revision && !reflect.DeepEqual(now, m.before) {
		t.Fatalf("the queue changed within revision %d", now.Revision)
	}
	if now.Paused != (now.PauseReason != "") {
		t.Fatalf("paused is %t, and the reason %q", now.Paused, now.PauseReason)
	}
	if b := m.core.brief(); b.Rows != len(now.Rows) || b.Editing != (now.Editing != nil) || b.Uncertain != (len(now.UncertainRowIDs) > 0) {
		t.Fatalf("the brief %+v does not fit the snapshot", b)
	}
	m.before = now
	now.PauseCause, now.PauseReason = "", ""
	if got, want := describe(now), describe(m.model.snapshot()); got != want {
		t.Fatalf("the core has\n%s\nand the model\n%s", got, want)
	}
}

// Moves that all aim at one spot use up the room between two ranks at once.
func TestMovesRewriteFewRows(t *testing.T) {
	const moves = 20_000
	q := newCore(Config{})
	if _, err := q.submit(slices.Repeat([]Submission{{Lane: Steer, Text: "row"}}, MaxRows)); err != nil {
		t.Fatal(err)
	}
	q.takeDelta(0)
	rewritten := 0
	for range moves {
		if _, err := q.apply(Operation{Type: OpMove, ID: q.items[MaxRows-1].ID, Index: new(1)}); err != nil {
			t.Fatal(err)
		}
		rewritten += len(q.takeDelta(0).Placed)
	}
	for i, it := range q.items[1:] {
		if it.rank <= q.items[i].rank {
			t.Fatalf("the ranks at %d and %d are out of order", i, i+1)
		}
	}
	if perMove := rewritten / moves; perMove > 12 {
		t.Errorf("a move rewrites %d rows on average, want at most the logarithm of %d", perMove, MaxRows)
	}
}
