package queue

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

var requestCount atomic.Int64

func request(op Operation) Request {
	return Request{Version: Version, RequestID: fmt.Sprint("r", requestCount.Add(1)), Operation: op}
}

func enqueue(text string, images ...Image) Request {
	return request(Operation{Type: OpEnqueue, Lane: FollowUp, Text: text, Images: images})
}

func must(t testing.TB, reply Reply) Reply {
	t.Helper()
	if !reply.OK {
		t.Fatalf("refused (%s): %s", reply.Code, reply.Error)
	}
	return reply
}

func codeOf(err error) Code {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Code
	}
	return ""
}

func acceptAll(_ context.Context, batch Batch) (acks []Ack, _ error) {
	for _, row := range batch.Rows {
		acks = append(acks, Ack{AttemptID: batch.AttemptID, RowID: row.ID, Outcome: Accepted})
	}
	return acks, nil
}

// slowQueue is a controller whose every write takes a second of synctest's time.
func slowQueue(t *testing.T, send func(context.Context, Batch) ([]Ack, error)) (*Controller, *memoryStore) {
	store := newMemoryStore(t.Errorf)
	c := New(Config{Ports: Ports{Recall: store.recall, Send: send, Persist: func(ctx context.Context, d Delta) error {
		select {
		case <-time.After(time.Second):
			return store.persist(ctx, d)
		case <-ctx.Done():
			return ctx.Err()
		}
	}}})
	t.Cleanup(func() { _ = c.Close(context.Background()) })
	return c, store
}

func TestRequestsDuringAWriteShareTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, store := slowQueue(t, nil)
		var requests sync.WaitGroup
		for range 100 {
			requests.Go(func() {
				id := c.DoBrief(t.Context(), enqueue("A")).RowID
				if !slices.ContainsFunc(store.load().Entries, func(e Entry) bool { return e.ID == id }) {
					t.Errorf("row %q was acknowledged before it was stored", id)
				}
			})
			synctest.Wait()
		}
		if requests.Wait(); len(store.deltas) != 2 {
			t.Errorf("100 requests made %d writes, want 2", len(store.deltas))
		}
	})
}

func TestAnExpressRowSharesAWriteWithItsReservation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, store := slowQueue(t, acceptAll)
		var submitting sync.WaitGroup
		submitting.Go(func() { _, _, _ = c.Submit(t.Context(), "", Submission{Lane: Steer, Text: "A", Express: true}) })
		synctest.Wait()
		began := time.Now()
		_, err := c.Dispatch(t.Context(), Idle)
		took := time.Since(began)
		err = errors.Join(err, c.Flush(t.Context())) // the store is at rest from here on
		if first := store.deltas[0]; err != nil || took != time.Second || len(first.Put) != 1 || !first.Put[0].Reserved {
			t.Errorf("Dispatch gave %v after %s, and the first write was %+v", err, took, first)
		}
		submitting.Wait()

		// It is stored all the same if no Dispatch comes.
		if _, _, err := c.Submit(t.Context(), "", Submission{Lane: Steer, Text: "B", Express: true}); err != nil || len(store.load().Entries) != 1 {
			t.Errorf("Submit gave %v and stored %+v", err, store.load().Entries)
		}
	})
}

func TestAReceiptSharesAWriteWithTheNextReservation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, store := slowQueue(t, func(_ context.Context, batch Batch) ([]Ack, error) {
			return []Ack{{AttemptID: batch.AttemptID, RowID: batch.Rows[0].ID, Outcome: Pending}}, nil
		})
		for _, text := range []string{"A", "B"} {
			must(t, c.Do(t.Context(), enqueue(text)))
		}
		for range 2 {
			batch, _ := c.Dispatch(t.Context(), Idle)
			acks, _ := acceptAll(t.Context(), batch)
			c.Acknowledge(acks...)
			synctest.Wait()
		}
		if time.Sleep(receiptWait + 2*time.Second); len(store.load().Entries) > 0 {
			t.Fatalf("the last receipt was never stored: %+v", store.load().Entries)
		}
		if shared := store.deltas[3]; len(store.deltas) != 5 || len(shared.Gone) != 1 || len(shared.Placed) != 1 {
			t.Errorf("the fourth of %d writes was %+v", len(store.deltas), shared)
		}
	})
}

func TestARequestThatGaveUpWaitingIsNotDoubled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, store := slowQueue(t, nil)
		impatient, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		r := enqueue("A")
		if reply := c.Do(impatient, r); reply.Code != Storage {
			t.Fatalf("got %+v, want a storage error", reply)
		}
		if must(t, c.Do(t.Context(), r)); len(store.load().Entries) != 1 {
			t.Errorf("stored %v, want one row", store.load().Entries)
		}
	})
}

func TestAPauseDuringTheWriteAheadWithholdsTheRow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, store := slowQueue(t, acceptAll)
		must(t, c.Do(t.Context(), enqueue("A")))
		time.AfterFunc(time.Millisecond, func() { c.Park(CauseStop, "Stopped.") })
		if batch, err := c.Dispatch(t.Context(), Idle); len(batch.Rows) > 0 || err != nil {
			t.Fatalf("sent %v, %v; want nothing", batch.Rows, err)
		}
		if err := c.Flush(t.Context()); err != nil || store.load().Entries[0].Reserved {
			t.Errorf("Flush: %v; stored %+v, want the row free", err, store.load().Entries)
		}
	})
}

func TestAnAcknowledgementMayOvertakeSend(t *testing.T) {
	var c *Controller
	c = New(Config{Ports: Ports{Send: func(ctx context.Context, batch Batch) ([]Ack, error) {
		acks, _ := acceptAll(ctx, batch)
		c.Acknowledge(acks...)
		return nil, errors.New("connection lost")
	}}})
	must(t, c.Do(t.Context(), enqueue("A")))
	_, _ = c.Dispatch(t.Context(), Idle)
	if got := describe(c.Snapshot()); got != "[]" {
		t.Errorf("got %s, want the row delivered and no pause", got)
	}
}

func TestAMissingPortRejects(t *testing.T) {
	for text, want := range map[string]string{
		"A":    `"A" was not delivered: this host sends no messages. Edit or remove the row, or resume to try it again.`,
		"/new": `"/new" failed: this host does not support /new. Edit or remove the row, or resume to try it again.`,
	} {
		c := New(Config{})
		must(t, c.Do(t.Context(), enqueue(text)))
		if _, err := c.Dispatch(t.Context(), Idle); err != nil || c.Brief().PauseReason != want || c.Brief().Rows != 1 {
			t.Errorf("%s: got %+v, %v", text, c.Brief(), err)
		}
	}
	if reply := New(Config{}).Do(t.Context(), request(Operation{Type: OpGracefulPause})); reply.Code != Conflict || reply.Snapshot.Paused {
		t.Errorf("graceful-pause: got %+v, want a conflict and no pause", reply)
	}
}

func TestABrokenStoreIsTriedOnlyWhenAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		writes, failure := 0, errDiskFull
		c := New(Config{Ports: Ports{Persist: func(context.Context, Delta) error { writes++; return failure }}})
		c.Park(CauseUser, "")
		time.Sleep(time.Hour)
		if synctest.Wait(); writes != 1 {
			t.Errorf("%d writes, want 1", writes)
		}
		if err := c.Flush(t.Context()); codeOf(err) != Storage || writes != 2 {
			t.Errorf("Flush: %v after %d writes, want a storage error after 2", err, writes)
		}
		if err := c.Close(t.Context()); codeOf(err) != Storage {
			t.Errorf("Close: %v, want a storage error", err)
		}
		failure = nil
		if err := errors.Join(c.Close(t.Context()), c.Close(t.Context())); err != nil || writes != 4 {
			t.Errorf("Close again: %v after %d writes, want success after 4", err, writes)
		}
	})
}

func TestCloseWaitsForTheLastWriteUntilItsDeadline(t *testing.T) {
	for patience, want := range map[time.Duration]Code{time.Minute: "", time.Millisecond: Storage} {
		synctest.Test(t, func(t *testing.T) {
			c, store := slowQueue(t, nil)
			go c.Do(t.Context(), enqueue("A"))
			synctest.Wait()
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			got := codeOf(c.Close(ctx))
			time.Sleep(time.Hour) // nothing may be written once Close has returned
			if stored := len(store.load().Entries) == 1; got != want || stored != (want == "") {
				t.Errorf("within %s: code %q, stored %t", patience, got, stored)
			}
		})
	}
}

func TestNothingMutableIsShared(t *testing.T) {
	spoil := func(rows ...Row) {
		for _, row := range rows {
			row.Images[0].Data = "spoilt"
		}
	}
	c := New(Config{Ports: Ports{
		Persist: func(_ context.Context, d Delta) error {
			for _, e := range d.Put {
				spoil(e.Row)
			}
			return nil
		},
		Send: func(_ context.Context, batch Batch) ([]Ack, error) {
			spoil(batch.Rows...)
			return nil, nil
		},
	}})
	r := enqueue("A", pixel)
	spoil(must(t, c.Do(t.Context(), r)).Snapshot.Rows...)
	replayed := must(t, c.Do(t.Context(), r)).Snapshot.Rows[0]
	spoil(Row{Images: r.Operation.Images})
	spoil(c.Snapshot().Rows...)
	batch, _ := c.Dispatch(t.Context(), Idle)
	spoil(batch.Rows...)
	if row, _ := c.Row(replayed.ID); row.Images[0] != pixel || replayed.Images[0] != pixel {
		t.Errorf("the row has %v and the repeated reply %v, want %v", row.Images, replayed.Images, pixel)
	}
}

func TestOldRepeatsAreAnsweredFromTheStore(t *testing.T) {
	store := newMemoryStore(t.Errorf)
	c := New(Config{Ports: Ports{Persist: store.persist, Recall: store.recall}})
	first := enqueue("A")
	original := must(t, c.Do(t.Context(), first))
	for i := range 4 * mostRecent {
		if i == mostRecent-1 && !reflect.DeepEqual(c.Do(t.Context(), first), original) {
			t.Error("a recent repeat did not get the original reply")
		}
		must(t, c.DoBrief(t.Context(), enqueue("B")))
	}
	if len(c.receipts.records) > mostRecent {
		t.Errorf("%d receipts are in memory, want at most %d", len(c.receipts.records), mostRecent)
	}
	if again := must(t, c.Do(t.Context(), first)); again.RowID != original.RowID || len(again.Snapshot.Rows) != 1+4*mostRecent {
		t.Errorf("got row %s of %d, want the original row in the present snapshot", again.RowID, len(again.Snapshot.Rows))
	}
}

// Every request is sent twice at once and repeated until it succeeds, to a
// store that fails two writes in seven, while two goroutines dispatch.
func TestConcurrentSendersAndAFailingStore(t *testing.T) {
	const senders, each = 4, 100
	store, writes := newMemoryStore(t.Errorf), 0
	var delivered []string // Send never overlaps itself, which -race checks
	c := New(Config{Ports: Ports{
		Recall: store.recall,
		Persist: func(ctx context.Context, d Delta) error {
			writes++
			store.setFault([]fault{working, working, failing, working, working, working, lying}[writes%7])
			return store.persist(ctx, d)
		},
		Send: func(ctx context.Context, batch Batch) ([]Ack, error) {
			delivered = append(delivered, batch.Rows[0].Text)
			return acceptAll(ctx, batch)
		},
	}})
	var sending, dispatching sync.WaitGroup
	want := make([][]string, senders)
	for sender := range senders {
		for n := range each {
			want[sender] = append(want[sender], fmt.Sprint(sender, " ", n))
		}
		for range 2 {
			sending.Go(func() {
				for _, text := range want[sender] {
					for {
						if _, _, err := c.Submit(t.Context(), text, Submission{Lane: FollowUp, Text: text}); codeOf(err) != Storage {
							break
						}
					}
				}
			})
		}
	}
	var sent atomic.Bool
	for range 2 {
		dispatching.Go(func() {
			for !sent.Load() || c.Brief().Rows > 0 {
				c.Unpark()
				_, _ = c.Dispatch(t.Context(), Idle)
				_ = c.Flush(t.Context())
			}
		})
	}
	sending.Wait()
	sent.Store(true)
	dispatching.Wait()

	got := make([][]string, senders)
	for _, text := range delivered {
		got[text[0]-'0'] = append(got[text[0]-'0'], text)
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("delivered %q, want each sender's rows once and in order", got)
	}
}
