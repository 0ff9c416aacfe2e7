package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"github.com/pier/pier/internal/store"
)

// retryDelay is the wait after a renewal that failed.
const retryDelay = 200 * time.Millisecond

// trusted is how much of a term a node relies on. The rest is for stopping pi.
func trusted(length time.Duration) time.Duration { return length * 4 / 5 }

// term is one unbroken stretch of membership.
type term struct {
	store.Member
	// over ends with the term.
	over context.Context
	end  context.CancelFunc

	mu    sync.Mutex
	until time.Time
	alarm *time.Timer
}

func newTerm(m store.Member, until time.Time) *term {
	t := &term{Member: m, until: until}
	t.over, t.end = context.WithCancel(context.Background())
	t.alarm = time.AfterFunc(time.Until(until), t.end)
	return t
}

// valid reads the clock itself: after a freeze, the alarm may not have rung yet.
func (t *term) valid() bool { return t.extend(time.Time{}) }

// extend moves the end of the term, unless it has passed.
func (t *term) extend(until time.Time) (valid bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	// The monotonic clock stands still while a machine sleeps. The wall clock does not.
	if now := time.Now(); !now.Before(t.until) || !now.Round(0).Before(t.until.Round(0)) {
		t.end()
	}
	if t.over.Err() != nil {
		return false
	}
	if until.After(t.until) {
		t.until = until
		t.alarm.Reset(time.Until(until))
	}
	return true
}

func (n *Node) currentTerm() *term {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.term
}

func (n *Node) enter(ctx context.Context) error {
	member, length, sent := store.Member{ID: rand.Text(), URL: n.Advertise}, n.Lease(), time.Now()
	if err := n.leases.Enter(ctx, member, length); err != nil {
		return err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.term = newTerm(member, sent.Add(trusted(length)))
	return nil
}

// keepTerm renews five times a term, and enters anew after a lapse.
func (n *Node) keepTerm(ctx context.Context) {
	var failure error
	for wait := n.Lease() / 5; pause(ctx, wait); {
		err := n.renew(ctx)
		switch {
		case err != nil && failure == nil && ctx.Err() == nil:
			n.Log.Warn("cannot renew this node's lease", "err", err)
		case err == nil && failure != nil:
			n.Log.Info("this node has a lease again")
		}
		failure, wait = err, n.Lease()/5
		if err != nil {
			wait = min(wait, retryDelay)
		}
	}
}

func (n *Node) renew(ctx context.Context) error {
	t, length, sent := n.currentTerm(), n.Lease(), time.Now()
	// An attempt that hangs must leave time for another, on a new connection.
	ctx, cancel := context.WithTimeout(ctx, length*2/5)
	defer cancel()
	if !t.valid() {
		return n.enter(ctx)
	}
	err := n.leases.Renew(ctx, t.ID, length)
	if errors.Is(err, store.ErrFenced) || err == nil && !t.extend(sent.Add(trusted(length))) {
		t.end()
		return errLapsed
	}
	return err
}
