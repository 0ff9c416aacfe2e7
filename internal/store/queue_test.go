package store_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/queue"
)

func (f *fixture) rows(id string) []queue.Entry {
	if saved := must(f.Load(f.t.Context(), id)).Queue; saved != nil {
		return saved.Entries
	}
	return nil
}

func (f *fixture) history(id string, limit int) (ids []string) {
	for cursor := ""; ; {
		page := must(f.History(f.t.Context(), id, cursor, limit))
		ids = append(ids, each(page.Rows, func(r client.PastRow) string { return r.ID })...)
		if cursor = page.NextCursor; cursor == "" {
			return ids
		}
	}
}

// retire is the write that makes a revision by delivering rows.
func retire(revision int64, entries ...queue.Entry) store.Write {
	d := &queue.Delta{From: revision - 1, Revision: revision}
	for _, e := range entries {
		d.Gone = append(d.Gone, queue.Departure{Row: e.Row, Fate: queue.FateDelivered})
	}
	return store.Write{Queue: d}
}

// Some deltas are written twice, as after a reply that was lost.
func TestQueueIsTheSumOfItsDeltas(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		f.own("a", "bystander")
		f.write("bystander", enqueue(1, "untouched"))
		random := rand.New(rand.NewPCG(1, 2))
		model := map[string]queue.Entry{}
		var departed []string
		for n := int64(1); n <= 120; n++ {
			e := entry(n, fmt.Sprint(awkward, n), []queue.Image{image("AAAA"), image("BBBB")}[:random.IntN(3)]...)
			if len(e.Images) == 0 {
				e.Images = nil
			}
			d := &queue.Delta{From: n - 1, Revision: n, Identity: queue.Identity{NextIDNumber: n + 1, NextSequence: n + 2}, Modes: queue.Modes{Steer: queue.All}}
			ids := slices.Sorted(maps.Keys(model))
			switch step := random.IntN(6); {
			case len(ids) == 0 || step < 2:
				d.Put, model[e.ID] = []queue.Entry{e}, e
			case step == 2:
				e.ID = ids[random.IntN(len(ids))]
				d.Put, model[e.ID] = []queue.Entry{e}, e
			case step == 5:
				e = model[ids[random.IntN(len(ids))]]
				e.Text, e.Paused = fmt.Sprint("reworded ", n), !e.Paused
				d.Put, model[e.ID] = []queue.Entry{e}, e
				d.Put[0].SameImages = true
			case step == 3:
				e = model[ids[random.IntN(len(ids))]]
				e.Lane, e.Paused, e.Reserved, e.Rank = queue.FollowUp, !e.Paused, !e.Reserved, -n<<40
				d.Placed, model[e.ID] = []queue.Entry{e}, e
			default:
				e = model[ids[random.IntN(len(ids))]]
				d.Gone = []queue.Departure{{Row: e.Row, Fate: queue.FateRemoved}}
				departed = slices.Insert(departed, 0, e.ID)
				delete(model, e.ID)
			}
			for range 1 + random.IntN(2) {
				f.write("a", store.Write{Queue: d})
			}
			equal(t, must(f.Load(t.Context(), "a")).Queue, &queue.Saved{
				Revision: n, Identity: d.Identity, Modes: d.Modes, RequestIDs: []string{},
				Entries: slices.SortedFunc(maps.Values(model), func(a, b queue.Entry) int { return cmp.Compare(a.Rank, b.Rank) }),
			})
		}
		equal(t, f.history("a", 7), departed)
		equal(t, f.rows("bystander"), []queue.Entry{entry(1, "untouched")})
	})
}

func TestDeltaAtAnotherRevisionChangesNothing(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		f.own("a")
		f.write("a", enqueue(1, "first"))
		f.write("a", enqueue(2, "second"))
		before := must(f.Load(t.Context(), "a"))
		for _, w := range []store.Write{enqueue(1, "stale"), enqueue(4, "after a gap")} {
			w.Session = new(session("a", 9))
			refused(t, f.try("a", w), store.ErrFenced)
			equal(t, must(f.Load(t.Context(), "a")), before)
		}
	})
}

func TestReceiptsOutliveTheStore(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		f.own("a", "b")
		want := queue.Receipt{RequestID: awkward, Outcome: []byte(awkward)}
		f.write("a", store.Write{Queue: &queue.Delta{Revision: 1, Receipts: []queue.Receipt{want}}})
		f.reopen()
		equal(t, must(f.Load(t.Context(), "a")).Queue.RequestIDs, []string{awkward})
		got, ok, err := f.Receipt(t.Context(), "a", awkward)
		equal(t, []any{got, ok, err}, []any{want, true, nil})
		_, ok, err = f.Receipt(t.Context(), "b", awkward)
		equal(t, []any{ok, err}, []any{false, nil})
	})
}

func TestImageIsStoredOnceAndFollowsItsRow(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		f.own("a", "b")
		picture := image("aGVsbG8=")
		f.write("a", enqueue(1, "look", picture, picture))
		f.write("b", enqueue(1, "look", picture))
		row := entry(1, "look", picture, picture)
		f.write("a", retire(2, row))
		equal(t, f.count("images"), "1")
		equal(t, must(f.PastRow(t.Context(), "a", row.ID)), row.Row)
		past := must(f.History(t.Context(), "a", "", 0)).Rows[0]
		equal(t, past.Images[1], client.ImageRef{URL: "sessions/a/queue/rows/steer-1/images/1", MimeType: "image/png"})
		equal(t, past.Fate, queue.FateDelivered)
		refused(t, failure(f.History(t.Context(), "a", "nonsense", 0)), store.ErrCursor)
	})
}
