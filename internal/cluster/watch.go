package cluster

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/pier/pier/internal/store"
)

const (
	// watchInterval bounds how late a takeover begins. The watch polls, so that it
	// depends on no notification, and its cost on no number of sessions.
	watchInterval = 400 * time.Millisecond
	// headStart is how long an orphan is left to the nodes of each better fitness.
	headStart = 500 * time.Millisecond
	// adoptAgain is the wait before another try at an orphan that stayed one.
	adoptAgain = 2 * time.Second
)

// peer is another member, as far as this node knows.
type peer struct {
	store.Member
	known time.Time
	// gone ends when the member's term has, and with it every request sent there.
	gone context.Context
	drop context.CancelFunc
}

// Orphans names the function that takes over a session whose owner went without
// releasing it. It runs on a goroutine of its own, and should Acquire the session.
func (n *Node) Orphans(adopt func(sessionID string)) {
	if n == nil {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.adopt = adopt
}

// keepWatch follows who is a member, and finds orphans. It reports no errors, as
// the renewals meet and log the same ones.
func (n *Node) keepWatch(ctx context.Context) {
	due := map[string]time.Time{}
	for live := true; live; live = pause(ctx, watchInterval) {
		asked := time.Now()
		members, err := n.leases.Members(ctx)
		if err != nil {
			continue
		}
		n.updatePeers(members, asked)

		if n.mayHaveStrays.Swap(false) && n.abandonStrays(ctx) != nil {
			n.mayHaveStrays.Store(true)
		}
		n.mu.Lock()
		adopt := n.adopt
		n.mu.Unlock()
		if orphans, err := n.leases.Orphans(ctx); err == nil && adopt != nil && n.currentTerm().valid() {
			due = n.adoptDue(orphans, due, adopt)
		}
	}
}

// adoptDue returns when to try each orphan next. In the end even a node without
// the folder adopts one, so that it shows as parked and not as running.
func (n *Node) adoptDue(orphans []store.Whereabouts, due map[string]time.Time, adopt func(string)) map[string]time.Time {
	now, next := time.Now(), map[string]time.Time{}
	for _, orphan := range orphans {
		at, seen := due[orphan.SessionID]
		if !seen {
			at = now.Add(time.Duration(ready-n.fitness(orphan.Cwd)) * headStart)
		}
		if !at.After(now) {
			go adopt(orphan.SessionID)
			at = now.Add(adoptAgain)
		}
		next[orphan.SessionID] = at
	}
	return next
}

// updatePeers drops the peers that are no members. One that became known after the
// list was asked for may be too new to be on it.
func (n *Node) updatePeers(members []store.Member, asked time.Time) {
	for _, m := range members {
		n.peer(m)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	maps.DeleteFunc(n.peers, func(_ string, p *peer) bool {
		if p.known.After(asked) || slices.Contains(members, p.Member) {
			return false
		}
		p.drop()
		return true
	})
}

func (n *Node) peer(m store.Member) *peer {
	n.mu.Lock()
	defer n.mu.Unlock()
	p := n.peers[m.ID]
	if p == nil {
		p = &peer{Member: m, known: time.Now()}
		p.gone, p.drop = context.WithCancel(context.Background())
		n.peers[m.ID] = p
	}
	return p
}
