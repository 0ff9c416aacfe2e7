package queue

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// workloads each return the operations of one change to a queue of n rows, and
// leave it with n rows.
var workloads = map[string]func(c *Controller, middle string, round int) []Operation{
	"enqueue": func(c *Controller, _ string, round int) []Operation {
		return []Operation{
			{Type: OpEnqueue, Lane: Steer, Text: "one more"},
			{Type: OpRemove, ID: fmt.Sprint("steer-", c.Brief().Rows+1+round)},
		}
	},
	"edit": func(_ *Controller, middle string, round int) []Operation {
		return []Operation{
			{Type: OpEditBegin, ID: middle},
			{Type: OpEditPatch, Patch: &Patch{Text: new(fmt.Sprint("version ", round))}},
			{Type: OpEditSave},
		}
	},
	"move": func(c *Controller, middle string, _ int) []Operation {
		return []Operation{{Type: OpMove, ID: middle, Index: new(0)}, {Type: OpMove, ID: middle, Index: new(c.Brief().Rows / 2)}}
	},
}

// queues are the states in which a change should cost the same.
var queues = []struct {
	name   string
	rows   int
	images []Image
}{
	{"rows=5", 5, nil},
	{"rows=5000", MaxRows - 1, nil},
	{"image=5MB", 5, []Image{{Type: "image", MimeType: "image/png", Data: strings.Repeat("AAAA", 5<<20/3)}}},
}

// loaded returns a queue of that many rows, whose middle one has the images,
// and a function that plays one round of a workload on it.
func loaded(t testing.TB, workload string, rows int, images []Image, persist func(context.Context, Delta) error) (play func()) {
	c := New(Config{Ports: Ports{Persist: persist, Recall: newMemoryStore(t.Errorf).recall}})
	plan := slices.Repeat([]Submission{{Lane: Steer, Text: "Fix the next failing test."}}, rows)
	plan[rows/2].Images = images
	ids, _, err := c.Submit(t.Context(), "", plan...)
	if err != nil {
		t.Fatal(err)
	}
	round := 0
	return func() {
		for _, op := range workloads[workload](c, ids[rows/2], round) {
			must(t, c.DoBrief(t.Context(), request(op)))
		}
		round++
	}
}

// BenchmarkChange times the controller alone, with a store that costs nothing.
func BenchmarkChange(b *testing.B) {
	for _, workload := range []string{"enqueue", "edit", "move"} {
		for _, q := range queues {
			b.Run(workload+"/"+q.name, func(b *testing.B) {
				play := loaded(b, workload, q.rows, q.images, func(context.Context, Delta) error { return nil })
				b.ReportAllocs()
				for b.Loop() {
					play()
				}
			})
		}
	}
}

// Bytes allocated and rows written stand in for time, as they do not depend on the machine.
func TestAChangeCostsTheSameWhateverIsQueued(t *testing.T) {
	const rounds = 100
	for workload := range workloads {
		var baseBytes, baseRows uint64
		for i, q := range queues {
			var written uint64
			play := loaded(t, workload, q.rows, q.images, func(_ context.Context, d Delta) error {
				written += uint64(len(d.Put) + len(d.Placed) + len(d.Gone))
				return nil
			})
			play()
			var before, after runtime.MemStats
			written = 0
			runtime.ReadMemStats(&before)
			for range rounds {
				play()
			}
			runtime.ReadMemStats(&after)
			bytes := after.TotalAlloc - before.TotalAlloc
			if i == 0 {
				baseBytes, baseRows = bytes, written
			}
			if bytes > 2*baseBytes || written != baseRows {
				t.Errorf("%s with %s allocates %d bytes and writes %d rows, against %d and %d", workload, q.name, bytes, written, baseBytes, baseRows)
			}
		}
	}
}
