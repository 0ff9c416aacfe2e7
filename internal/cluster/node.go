// Package cluster gives each session one owner among the nodes that share a
// database, and brings every request to that owner.
//
// The database decides ownership, on its own clock. A node is a member for a term,
// which it keeps renewing; one renewal covers all its sessions. A session's lease
// names a member and a fence, and the store checks both inside every write. So
// safety of the data never depends on a node's clock.
//
// What pi does cannot be fenced. For that, a node trusts its term only from when
// the last renewal was sent, less a margin in which it stops its pi. A term that
// lapsed never comes back: the node drops its leases, and enters as a new member.
//
// Any node removes a member whose term has run out. Its sessions are then
// orphans, and the nodes that have their folders race to adopt them.
package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pier/pier/internal/store"
)

// Options describe a node.
type Options struct {
	Store *store.Store
	// Advertise is the address at which the other nodes reach this one.
	Advertise string
	// Lease is the length of a term.
	Lease func() time.Duration
	// HasFolder reports whether a session could work in a folder here.
	HasFolder func(path string) bool
	// Room reports whether a run could start here without waiting.
	Room func() bool
	Log  *slog.Logger
}

// Node is this process's place in a cluster. A nil *Node stands for a lone pier,
// which owns every session.
type Node struct {
	Options
	leases *store.Leases
	// secret signs requests between nodes. Whoever can read the database has it.
	secret    []byte
	transport *http.Transport

	stop    context.CancelFunc
	running sync.WaitGroup
	// mayHaveStrays is set when it is unknown whether a lease was granted or released.
	mayHaveStrays atomic.Bool

	mu        sync.Mutex
	term      *term
	held      map[string]*Lease
	acquiring map[string]bool
	peers     map[string]*peer // by member id
	adopt     func(sessionID string)
}

// Join enters the cluster of the store's database.
func Join(ctx context.Context, o Options) (*Node, error) {
	if !o.Store.Shared() {
		return nil, errors.New("a cluster needs PostgreSQL")
	}
	address, err := url.Parse(o.Advertise)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" || address.User != nil || strings.Trim(address.RequestURI(), "/") != "" {
		return nil, fmt.Errorf("--advertise %q is not an address such as http://10.0.0.5:3141", o.Advertise)
	}
	o.Log = cmp.Or(o.Log, slog.Default())
	n := &Node{
		Options: o, leases: o.Store.Leases(), transport: newTransport(),
		held: map[string]*Lease{}, acquiring: map[string]bool{}, peers: map[string]*peer{},
	}
	if n.secret, err = o.Store.PutIfAbsent(ctx, "cluster", "secret", []byte(rand.Text())); err != nil {
		return nil, err
	}
	if err := n.enter(ctx); err != nil {
		return nil, err
	}
	ctx, n.stop = context.WithCancel(context.Background())
	n.running.Go(func() { n.keepTerm(ctx) })
	n.running.Go(func() { n.keepWatch(ctx) })
	return n, nil
}

// Close leaves the cluster. Sessions that the node still holds become orphans at
// once, so their pi must have ended.
func (n *Node) Close() error {
	if n == nil {
		return nil
	}
	n.stop()
	n.running.Wait()
	t := n.currentTerm()
	t.end()
	n.transport.CloseIdleConnections()
	if n.leases.Leave(context.Background(), t.ID) == nil {
		return nil
	}
	// The failure has dropped any connection that an outage left broken.
	return n.leases.Leave(context.Background(), t.ID)
}

// pause waits, and reports whether ctx is still live.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
