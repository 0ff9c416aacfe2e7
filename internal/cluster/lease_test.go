package cluster

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/store/storetest"
	"github.com/pier/pier/internal/testkit/polltest"
)

func pair(t testing.TB, leaseOfA time.Duration) (a, b *testNode) {
	database := storetest.PostgresURL(t)
	return startNode(t, "a", database, leaseOfA), startNode(t, "b", database, longLease)
}

func TestTermThatLapsedNeverComesBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		term := newTerm(store.Member{}, time.Now().Add(time.Second))
		time.Sleep(900 * time.Millisecond)
		if !term.extend(time.Now().Add(time.Second)) {
			t.Fatal("a timely renewal failed")
		}
		time.Sleep(999 * time.Millisecond)
		if !term.valid() {
			t.Fatal("the renewal did not count")
		}
		term.alarm.Stop() // as in a process that has just thawed
		time.Sleep(time.Millisecond)
		if term.extend(time.Now().Add(time.Hour)) || term.valid() || term.over.Err() == nil {
			t.Fatal("a late renewal revived the term")
		}
	})
}

func TestOneOwnerAtATime(t *testing.T) {
	t.Parallel()
	a, b := pair(t, longLease)
	a.create("s", everywhere)
	var owners atomic.Int32
	var racers sync.WaitGroup
	for _, n := range []*testNode{a, b} {
		racers.Go(func() {
			for won := 0; won < 30; {
				lease, err := n.Acquire(t.Context(), "s")
				if elsewhere, ok := errors.AsType[*Elsewhere](err); ok && elsewhere.URL != n.Advertise {
					continue
				} else if err != nil {
					t.Error(err)
					return
				}
				won++
				if owners.Add(1) != 1 {
					t.Error("two owners")
				}
				if err := n.write("s", lease); err != nil {
					t.Error(err)
				}
				owners.Add(-1)
				lease.Release()
				if err := n.write("s", lease); !errors.Is(err, store.ErrFenced) || lease.Valid() {
					t.Errorf("a released lease still works: %v", err)
				}
			}
		})
	}
	racers.Wait()
}

func TestNodeThatIsCutOffGivesUpBeforeTheTakeover(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]func(*storetest.Link){"closed": (*storetest.Link).Cut, "silent": (*storetest.Link).Stall} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a, b := pair(t, 2*time.Second)
			lease := a.own("s")
			fault(a.link)
			begins(t, receive(t, b.adopted), "s")
			select {
			case <-lease.Lost():
			default:
				t.Fatal("the session is an orphan, and its owner was not told")
			}
			check(t, b.write("s", b.take("s")))

			a.link.Mend()
			polltest.UntilNil(t, func() error {
				if err := a.write("s", lease); !errors.Is(err, store.ErrFenced) {
					return fmt.Errorf("the old owner's write: %w", err)
				}
				return nil
			})
			check(t, a.write("new", a.own("new")))
			if lease.Valid() {
				t.Fatal("the old lease came back")
			}
		})
	}
}

func TestLeavingHandsOverAtOnce(t *testing.T) {
	t.Parallel()
	a, b := pair(t, longLease)
	a.own("at rest").Release()
	held := a.own("held")
	check(t, a.Close())
	receive(t, held.Lost())
	orphans, err := b.leases.Orphans(t.Context())
	if check(t, err); len(orphans) != 1 {
		t.Fatalf("the orphans are %v", orphans)
	}
	begins(t, receive(t, b.adopted), "held")
}

func TestAbandonedSessionIsAdopted(t *testing.T) {
	t.Parallel()
	a, b := pair(t, longLease)
	a.own("s").Abandon()
	begins(t, receive(t, b.adopted), "s")
	inherited := b.take("s")
	inherited.Release()
	begins(t, fmt.Sprint(inherited.Inherited(), a.take("s").Inherited()), "true false")
}

func TestLeaseThatNobodyHoldsIsGivenUp(t *testing.T) {
	t.Parallel()
	a, b := pair(t, longLease)
	kept, released := a.own("kept"), a.own("released")
	a.create("granted", everywhere)
	_, err := a.leases.Acquire(t.Context(), "granted", a.currentTerm().ID) // the reply never reaches the node
	check(t, err)
	a.mayHaveStrays.Store(true) // as after any Acquire that fails
	a.link.Cut()
	released.Release()
	a.link.Mend()
	b.take("released")
	b.take("granted")
	polltest.UntilNil(t, func() error { return a.write("kept", kept) })
}

func TestOrphanGoesFirstToTheNodeThatSuitsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		orphans := []store.Whereabouts{{SessionID: "here", Cwd: everywhere}, {SessionID: "not here", Cwd: "/no/such/folder"}}
		for room, want := range map[bool]string{true: "map[here:0s not here:1s]", false: "map[here:500ms not here:1s]"} {
			n := &Node{Options: Options{HasFolder: func(path string) bool { return path == everywhere }, Room: func() bool { return room }}}
			var due map[string]time.Time
			adopted := make(chan string, len(orphans))
			began, after := time.Now(), map[string]time.Duration{}
			for range 15 {
				due = n.adoptDue(orphans, due, func(id string) { adopted <- id })
				for synctest.Wait(); len(adopted) > 0; {
					after[<-adopted] = time.Since(began)
				}
				time.Sleep(100 * time.Millisecond)
			}
			begins(t, fmt.Sprint(after), want)
		}
	})
}

func TestAdvertiseMustBeAnAddress(t *testing.T) {
	t.Parallel()
	db := storetest.Postgres(t)
	for _, bad := range []string{"", "10.0.0.5:3141", "ftp://host", "http://host/pi", "http://user@host", "http://host?x"} {
		_, err := Join(t.Context(), Options{Store: db, Advertise: bad})
		begins(t, fmt.Sprint(err), "--advertise")
	}
}
