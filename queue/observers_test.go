package queue

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
)

func describeEvent(e Event) string {
	if e.Ack != nil {
		return fmt.Sprintf("v%d %s %s %s", e.Version, e.Type, e.Ack.RowID, e.Ack.Outcome)
	}
	return fmt.Sprintf("v%d %s %s", e.Version, e.Type, describe(e.Snapshot))
}

func deliver(t *testing.T, c *Controller, text string) {
	t.Helper()
	must(t, c.Do(t.Context(), enqueue(text)))
	if batch, err := c.Dispatch(t.Context(), Idle); err != nil || len(batch.Rows) != 1 {
		t.Fatalf("sent %v, %v; want one row", batch.Rows, err)
	}
}

func TestASlowSubscriberSkipsSnapshotsButNoAcknowledgement(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := New(Config{Ports: Ports{Send: acceptAll}})
		var got []string
		wake := make(chan struct{})
		c.Subscribe(func(e Event) {
			<-wake
			got = append(got, describeEvent(e))
		})
		deliver(t, c, "A")
		deliver(t, c, "B")
		must(t, c.Do(t.Context(), enqueue("C")))
		if err := c.Close(t.Context()); err != nil {
			t.Fatal(err)
		}
		close(wake)
		synctest.Wait()
		want := []string{"v1 snapshot []", "v1 dispatch follow-up-1 accepted", "v1 dispatch follow-up-2 accepted", `v1 snapshot [follow-up-3 "C"]`}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestAFailingObserverChangesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := New(Config{Ports: Ports{Send: acceptAll}})
		c.Watch(func(acks []Ack) {
			clear(acks)
			panic("broken watcher")
		})
		defer c.Subscribe(func(Event) { panic("broken subscriber") })()
		var watched []Ack
		c.Watch(func(acks []Ack) { watched = append(watched, acks...) })
		deliver(t, c, "A")
		deliver(t, c, "B")
		if got := describe(c.Snapshot()); got != "[]" || len(watched) != 2 || watched[1].Outcome != Accepted {
			t.Errorf("the queue is %s and the other watcher saw %v", got, watched)
		}
	})
}

func TestACancelledObserverHearsNoMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := New(Config{Ports: Ports{Send: acceptAll}})
		unsubscribe := c.Subscribe(func(e Event) {
			if e.Snapshot.Revision > 0 {
				t.Errorf("the subscriber got %s", describeEvent(e))
			}
		})
		unwatch := c.Watch(func([]Ack) { t.Error("the watcher was called") })
		unsubscribe()
		unwatch()
		deliver(t, c, "A")
		if synctest.Wait(); len(c.subscribers) > 0 {
			t.Error("the subscriber's mailbox is still there")
		}
	})
}
