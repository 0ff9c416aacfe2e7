package command

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pier/pier/client"
)

// Peer is a session as an await sees it.
type Peer struct {
	client.Session
	// Awaits is the argument of the /await row that it is running, if any.
	Awaits *string
}

func (p Peer) name() string {
	if p.Title == "" {
		return p.SessionID
	}
	return fmt.Sprintf("%q (%s)", p.Title, p.SessionID)
}

func (p Peer) working() bool {
	return p.Status == client.StatusRunning || p.Status == client.StatusWaiting
}

func (r Runner) await(ctx context.Context, selector string) error {
	self := Peer{Session: client.Session{SessionID: r.SessionID, Cwd: r.Cwd}, Awaits: &selector}
	for {
		peers, changed, err := r.Host.Peers(ctx, selector)
		if err != nil {
			return err
		}
		left, err := stillWorking(self, peers)
		if err != nil || len(left) == 0 {
			return err
		}
		reason := "Waiting for " + left[0].name()
		if len(left) > 1 {
			reason += fmt.Sprintf(" and %d more", len(left)-1)
		}
		r.Host.Waiting(client.Wait{For: client.ForRow, Reason: reason + "."})
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// stillWorking returns the sessions that self has yet to wait for. An error
// means that waiting cannot succeed.
func stillWorking(self Peer, peers []Peer) ([]Peer, error) {
	targets, err := awaited(self, peers)
	if err != nil {
		return nil, err
	}
	var left []Peer
	for _, p := range targets {
		switch {
		case p.SessionID == self.SessionID:
			return nil, errors.New("a session cannot wait for itself")
		case p.Status == client.StatusParked:
			return nil, fmt.Errorf("%s is parked; resume or archive it first", p.name())
		case !p.working():
		case waitsFor(p, self.SessionID, peers, map[string]bool{}):
			return nil, fmt.Errorf("%s is waiting for this session, so neither would ever go on", p.name())
		default:
			left = append(left, p)
		}
	}
	return left, nil
}

// waitsFor reports whether a chain of awaits leads from p to the session id.
func waitsFor(p Peer, id string, peers []Peer, seen map[string]bool) bool {
	if p.Awaits == nil || !p.working() || seen[p.SessionID] {
		return false
	}
	seen[p.SessionID] = true
	targets, _ := awaited(p, peers) // a bad selector rejects p's own row
	for _, target := range targets {
		if target.SessionID == id || waitsFor(target, id, peers, seen) {
			return true
		}
	}
	return false
}

// awaited resolves a session's await: an id, a title, a prefix of an id, or,
// with no argument, every other session of its folder.
func awaited(waiter Peer, peers []Peer) ([]Peer, error) {
	selector := *waiter.Awaits
	var neighbours, named []Peer
	for _, p := range peers {
		switch {
		case selector == "":
			if p.Cwd == waiter.Cwd && p.SessionID != waiter.SessionID {
				neighbours = append(neighbours, p)
			}
		case p.SessionID == selector:
			return []Peer{p}, nil
		case Names(selector, p.Session):
			named = append(named, p)
		}
	}
	switch {
	case selector == "":
		return neighbours, nil
	case len(named) == 0:
		return nil, fmt.Errorf("no session has the id or title %q", selector)
	case len(named) > 1:
		return nil, fmt.Errorf("%q fits both %s and %s; use an id", selector, named[0].name(), named[1].name())
	}
	return named, nil
}

// Names reports whether an await's argument is a session's title or the start of its id.
func Names(selector string, s client.Session) bool {
	return strings.EqualFold(s.Title, selector) || strings.HasPrefix(s.SessionID, selector)
}
