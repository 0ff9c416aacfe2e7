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
	grant     store.Grant
	over      context.Context
	end       context.CancelFunc
}

// Acquire takes a session, or returns *Elsewhere. It ends an earlier lease that
// this node holds on the session. Calls for one session must not overlap.
func (n *Node) Acquire(ctx context.Context, sessionID string) (*Lease, error) {
	if n == nil {
		return nil, nil
	}
	n.mu.Lock()
	n.acquiring[sessionID] = true
	n.mu.Unlock()
	lease, err := n.acquire(ctx, sessionID)
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.acquiring, sessionID)
	if err != nil {
		n.mayHaveStrays.Store(true)
		return nil, err
	}
	if earlier := n.held[sessionID]; earlier != nil {
		earlier.end()
	}
	n.held[sessionID] = lease
	return lease, nil
}

func (n *Node) acquire(ctx context.Context, sessionID string) (*Lease, error) {
	for {
		t := n.currentTerm()
		if !t.valid() {
			return nil, errLapsed
		}
		grant, err := n.leases.Acquire(ctx, sessionID, t.ID)
		if err == nil {
			l := &Lease{node: n, term: t, sessionID: sessionID, grant: grant}
			l.over, l.end = context.WithCancel(t.over)
			return l, nil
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
	return l.grant.Fence
}

// Inherited reports whether the session was an orphan, whoever asked for it.
func (l *Lease) Inherited() bool { return l != nil && l.grant.Inherited }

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

// Release gives up a session whose last state is stored. If the lease was lost, the
// session is left to become an orphan instead.
func (l *Lease) Release() { l.giveUp((*store.Leases).Release) }

// Abandon gives up a session that needs another owner, as an orphan.
func (l *Lease) Abandon() { l.giveUp((*store.Leases).Abandon) }

func (l *Lease) giveUp(tell func(*store.Leases, context.Context, string, int64) error) {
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
	if valid && tell(n.leases, context.Background(), l.sessionID, l.grant.Fence) != nil {
		n.mayHaveStrays.Store(true)
	}
}

// abandonStrays gives up the leases that the database has under this node's name
// and the node does not hold: those whose grant or release was lost on the way.
func (n *Node) abandonStrays(ctx context.Context) error {
	fences, err := n.leases.Held(ctx, n.currentTerm().ID)
	if err != nil {
		return err
	}
	for sessionID, fence := range fences {
		n.mu.Lock()
		claimed := n.acquiring[sessionID] || n.held[sessionID] != nil && n.held[sessionID].Fence() == fence
		n.mu.Unlock()
		if !claimed {
			err = errors.Join(err, n.leases.Abandon(ctx, sessionID, fence))
		}
	}
	return err
}
