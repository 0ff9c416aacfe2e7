package cluster

import (
	"context"
	"errors"

	"github.com/pier/pier/internal/store"
)

var errLapsed = errors.New("this node could not renew its lease in the database")

// Elsewhere is the error for a session that another node owns.
type Elsewhere struct {
	URL string
}

func (e *Elsewhere) Error() string { return "the node at " + e.URL + " owns this session" }

// Lease makes a node a session's only owner. A nil *Lease is that of a lone pier,
// and never ends.
type Lease struct {
	node      *Node
	term      *term
	sessionID string
	fence     int64
	over      context.Context
	end       context.CancelFunc
}

// Acquire takes a session, or returns *Elsewhere. It ends an earlier lease that
// this node holds on the session. Calls for one session must not overlap.
func (n *Node) Acquire(ctx context.Context, sessionID string) (*Lease, error) {
	if n == nil {
		return nil, nil
	}
	for {
		t := n.currentTerm()
		if !t.valid() {
			return nil, errLapsed
		}
		// A lease that was granted must be known here, or nobody would release it.
		fence, err := n.leases.Acquire(context.WithoutCancel(ctx), sessionID, t.ID)
		if err == nil {
			return n.hold(t, sessionID, fence), nil
		} else if !errors.Is(err, store.ErrFenced) {
			return nil, err
		}
		where, err := n.leases.Locate(ctx, sessionID)
		if err != nil {
			return nil, err
		} else if where.Owner.ID != "" {
			return nil, &Elsewhere{where.Owner.URL}
		}
	}
}

func (n *Node) hold(t *term, sessionID string, fence int64) *Lease {
	l := &Lease{node: n, term: t, sessionID: sessionID, fence: fence}
	l.over, l.end = context.WithCancel(t.over)
	n.mu.Lock()
	defer n.mu.Unlock()
	if earlier := n.held[sessionID]; earlier != nil {
		earlier.end()
	}
	n.held[sessionID] = l
	return l
}

// holds reports whether this node owns a session, without asking the database.
func (n *Node) holds(sessionID string) bool {
	n.mu.Lock()
	l := n.held[sessionID]
	n.mu.Unlock()
	return l != nil && l.Valid()
}

// Fence goes into every write to the session.
func (l *Lease) Fence() int64 {
	if l == nil {
		return 0
	}
	return l.fence
}

// Valid reports whether the node may still act for the session. Once false, it
// stays false.
func (l *Lease) Valid() bool {
	return l == nil || l.term.valid() && l.over.Err() == nil
}

// Lost is closed when the lease ends, for whatever reason. The owner must then
// end the session's pi at once.
func (l *Lease) Lost() <-chan struct{} {
	if l == nil {
		return nil
	}
	return l.over.Done()
}

// Release lets any node take the session. One whose lease was lost is left to
// become an orphan instead, as its last state may not be stored.
func (l *Lease) Release() {
	if l == nil {
		return
	}
	n, valid := l.node, l.Valid()
	l.end()
	n.mu.Lock()
	if n.held[l.sessionID] == l {
		delete(n.held, l.sessionID)
	}
	n.mu.Unlock()
	if valid {
		n.free(context.Background(), l)
	}
}

// free tells the database of a release, or leaves that to the next watch.
func (n *Node) free(ctx context.Context, l *Lease) {
	if l.term.valid() && n.leases.Release(ctx, l.sessionID, l.fence) != nil {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.unreleased = append(n.unreleased, l)
	}
}
