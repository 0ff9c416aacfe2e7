package queue_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"

	"github.com/pier/pier/queue"
)

// A host with its own ports runs a plan until a check fails.
func Example() {
	ctx := context.Background()
	q := queue.New(queue.Config{Ports: queue.Ports{
		Send: func(_ context.Context, batch queue.Batch) (acks []queue.Ack, _ error) {
			for _, row := range batch.Rows {
				fmt.Println("agent:", row.Text)
				acks = append(acks, queue.Ack{AttemptID: batch.AttemptID, RowID: row.ID, Outcome: queue.Accepted})
			}
			return acks, nil
		},
		Command: func(_ context.Context, _ queue.Row, c queue.Command) error {
			fmt.Println("host:", c.Name, c.Args)
			return errors.New("2 tests failed")
		},
	}})
	defer q.Close(ctx)

	if _, _, err := q.Submit(ctx, "plan-1",
		queue.Submission{Lane: queue.FollowUp, Text: "Fix the parser"},
		queue.Submission{Lane: queue.FollowUp, Text: "/verify make test"},
		queue.Submission{Lane: queue.FollowUp, Text: "Write the release notes"},
	); err != nil {
		log.Print(err)
		return
	}
	for {
		if batch, err := q.Dispatch(ctx, queue.Idle); err != nil || len(batch.Rows) == 0 {
			break
		}
	}
	fmt.Println(q.Brief().PauseReason)
	// Output:
	// agent: Fix the parser
	// host: verify make test
	// "/verify make test" failed: 2 tests failed. Edit or remove the row, or resume to try it again.
}

// A request from the wire takes effect once, however often it is sent.
func ExampleParseRequest() {
	q := queue.New(queue.Config{})
	request, err := queue.ParseRequest([]byte(`{
		"version": 1, "requestId": "a1",
		"operation": {"type": "enqueue", "lane": "steer", "text": "Use tabs"}
	}`))
	if err != nil {
		log.Fatal(err)
	}
	for range 2 {
		_ = json.NewEncoder(os.Stdout).Encode(q.DoBrief(context.Background(), request))
	}
	fmt.Println(q.Brief().Rows, "row")
	// Output:
	// {"version":1,"requestId":"a1","ok":true,"rowId":"steer-1"}
	// {"version":1,"requestId":"a1","ok":true,"rowId":"steer-1"}
	// 1 row
}

// A store sums the deltas it is given. The next owner starts from that sum, and
// does not send again by itself what may have been delivered.
func ExampleDelta() {
	ctx := context.Background()
	saved, entries := &queue.Saved{}, map[string]queue.Entry{}
	ports := queue.Ports{
		Persist: func(_ context.Context, d queue.Delta) error {
			for _, e := range slices.Concat(d.Put, d.Placed) {
				entries[e.ID] = e
			}
			for _, gone := range d.Gone {
				delete(entries, gone.ID)
			}
			saved = &queue.Saved{Revision: d.Revision, Identity: d.Identity, Modes: d.Modes, Entries: slices.Collect(maps.Values(entries))}
			return nil
		},
		Send: func(context.Context, queue.Batch) ([]queue.Ack, error) { return nil, errors.New("connection lost") },
	}

	q := queue.New(queue.Config{Ports: ports})
	if _, _, err := q.Submit(ctx, "", queue.Submission{Lane: queue.FollowUp, Text: "Tag the release"}); err != nil {
		log.Fatal(err)
	}
	_, err := q.Dispatch(ctx, queue.Idle)
	fmt.Println(errors.Join(err, q.Close(ctx)))

	restored := queue.New(queue.Config{Ports: ports, Saved: saved}).Snapshot()
	fmt.Println(restored.Paused, restored.UncertainRowIDs)
	// Output:
	// connection lost
	// true [follow-up-1]
}
