package session

import (
	"context"
	"errors"
	"time"

	"github.com/pier/pier/internal/cluster"
	"github.com/pier/pier/internal/store"
)

// After a look at pi's folder pier rests for lookEvery, or for restPerLook times
// as long as the look took. So even a huge folder costs a small share of one core.
const (
	lookEvery   = time.Second
	restPerLook = 20
	longestRest = 10 * time.Second
)

// FollowFiles keeps the records true to what happens in pi's terminal, until ctx ends.
func (m *Manager) FollowFiles(ctx context.Context) {
	for {
		began := time.Now()
		err := m.listing.CatchUp(ctx, func(stored store.Session, at time.Time) {
			if err := m.noteActivity(ctx, stored, at); err != nil && ctx.Err() == nil {
				m.Log.Warn("a turn in pi's terminal could not be noted", "session", stored.SessionID, "err", err)
			}
		})
		if err != nil && ctx.Err() == nil {
			m.Log.Debug("pi's folder could not be followed", "err", err) // a request for the list says why
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(min(longestRest, max(lookEvery, restPerLook*time.Since(began)))):
		}
	}
}

func (m *Manager) noteActivity(ctx context.Context, stored store.Session, at time.Time) error {
	// To open a session is to adopt it: pier would from then on mind a change of branch in its file.
	if _, open := m.open.Present(stored.SessionID); !open && stored.State == nil {
		if err := m.listing.Reread(ctx, stored, at); !errors.Is(err, store.ErrChanged) {
			return err
		}
	}
	s, release, err := m.Open(ctx, stored.SessionID)
	if _, elsewhere := errors.AsType[*cluster.Elsewhere](err); elsewhere {
		return nil // its owner's file is the one that counts
	} else if err != nil {
		return err
	}
	defer release()
	s.update(func() {
		if at.After(s.record.UpdatedAt) {
			s.record.UpdatedAt = at
		}
	})
	return nil
}
