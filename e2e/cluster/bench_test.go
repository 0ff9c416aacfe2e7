package cluster

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/store/storetest"
	"github.com/pier/pier/internal/testkit/polltest"
	"github.com/pier/pier/queue"
)

const defaultLease = 10 * time.Second

var row = hold(strings.Repeat("x", 200))

// directFleet has no link between its nodes and the database. The pi that a first
// session brings has started, and so takes no time from what is measured.
func directFleet(b *testing.B, size int) *fleet {
	f := newFleet(b, storetest.PostgresURL(b), size, defaultLease)
	for _, n := range f.nodes {
		n.db = f.database
	}
	first := f.start().nodes[0]
	must(first.Catalog(b.Context(), must(first.Create(b.Context(), client.NewSession{Cwd: f.cwd}))))
	return f
}

// watched returns a new session that the node owns for as long as it lives.
func (n *node) watched(cwd string) string {
	id := must(n.Create(n.t.Context(), client.NewSession{Cwd: cwd}))
	opened := make(chan struct{})
	signal := sync.OnceFunc(func() { close(opened) })
	go func() {
		for range n.Stream(n.t.Context(), id) {
			signal()
		}
	}()
	<-opened
	return id
}

// Each client has a session of its own, so that no queue merges their writes first.
func BenchmarkEnqueueFrom32Clients(b *testing.B) {
	const clients = 32
	f := directFleet(b, 1)
	n := f.nodes[0]
	var begun atomic.Int64
	var sending sync.WaitGroup
	b.ResetTimer()
	for range clients {
		sending.Go(func() {
			var id string
			var err error
			for i := 0; err == nil && begun.Add(1) <= int64(b.N); i++ {
				if i%queue.MaxRows == 0 {
					id = must(n.Create(b.Context(), client.NewSession{Cwd: f.cwd}))
				}
				_, err = n.Operate(b.Context(), id, row)
			}
			if err != nil {
				b.Error(err)
			}
		})
	}
	sending.Wait()
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "enqueues/s")
}

// The two ways take turns, so that they meet the same noise.
func BenchmarkForwarding(b *testing.B) {
	f := directFleet(b, 2)
	var id string
	var took [2][]time.Duration
	for i := 0; b.Loop(); i++ {
		if i%500 == 0 {
			id = f.nodes[0].watched(f.cwd)
		}
		for way, n := range f.nodes {
			began := time.Now()
			must(n.Operate(b.Context(), id, row))
			took[way] = append(took[way], time.Since(began))
		}
	}
	median := func(all []time.Duration) float64 {
		return slices.Sorted(slices.Values(all))[len(all)/2].Seconds() * 1000
	}
	b.ReportMetric(median(took[0]), "direct-ms")
	b.ReportMetric(median(took[1])-median(took[0]), "added-ms")
}

// The owner dies just after a renewal, which is the worst case.
func BenchmarkTakeover(b *testing.B) {
	const lease = 2 * time.Second
	f := newFleet(b, storetest.PostgresURL(b), 2, lease).start()
	owner, heir := f.nodes[0], f.nodes[1]
	var worst time.Duration
	for b.Loop() {
		id := must(owner.Create(b.Context(), client.NewSession{Cwd: f.cwd}))
		must(owner.Send(b.Context(), id, say("!hold "+id)))
		check(b, owner.world.Model.Held(b.Context(), id))
		polltest.Until(b, "the owner renewed", func() bool {
			return f.count(`nodes WHERE url = $1 AND expires_at > clock_timestamp() + $2`, owner.url, lease*19/20) == 1
		})
		killed := time.Now()
		_ = owner.end(syscall.SIGKILL) // it reports the signal
		heir.awaitStatus(id, client.StatusParked)
		worst = max(worst, time.Since(killed)-lease)
		check(b, owner.start())
	}
	b.ReportMetric(float64(worst.Milliseconds()), "ms-past-the-lease")
}

// A node at rest says the same to the database however many sessions are stored.
func BenchmarkAtRest(b *testing.B) {
	for _, stored := range []int{0, 100_000} {
		b.Run(fmt.Sprint("sessions=", stored), func(b *testing.B) {
			f := newFleet(b, storetest.PostgresURL(b), 1, defaultLease)
			db := storetest.Open(b, store.Options{URL: f.database})
			sessions := make([]store.Session, stored)
			for i := range sessions {
				sessions[i].Session = client.Session{SessionID: fmt.Sprint(i), Cwd: f.cwd, Status: client.StatusDone}
			}
			for some := range slices.Chunk(sessions, 1000) {
				check(b, db.Create(b.Context(), some...))
			}
			link := f.start().nodes[0].link
			time.Sleep(defaultLease / 2) // the start's own queries end
			before := link.Carried()
			for b.Loop() {
				time.Sleep(defaultLease)
			}
			b.ReportMetric(float64(link.Carried()-before)/b.Elapsed().Seconds(), "database-bytes/s")
			b.ReportMetric(float64(f.count("leases")), "leases")
		})
	}
}
