package session

import (
	"context"
	"errors"
	"slices"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/pi/transcript"
	"github.com/pier/pier/internal/session/record"
	"github.com/pier/pier/internal/store"
)

// List returns a page of sessions. It opens none, and starts no pi.
func (m *Manager) List(ctx context.Context, q client.SessionQuery) (client.SessionPage, error) {
	page, err := m.listing.List(ctx, q)
	if errors.Is(err, store.ErrCursor) {
		return page, invalid("cursor", "%v", err)
	}
	complete := m.completer()
	for i, listed := range page.Sessions {
		if s, ok := m.open.Present(listed.SessionID); ok {
			page.Sessions[i] = complete(s.info())
			page.Sessions[i].Snippet = listed.Snippet
		} else {
			page.Sessions[i] = complete(listed)
		}
	}
	return page, storageError(err)
}

// Get describes a session without opening it.
func (m *Manager) Get(ctx context.Context, id string) (client.Session, error) {
	if s, ok := m.open.Present(id); ok {
		info, v := s.infoAndView()
		return m.complete(withTurnsElsewhere(info, v.Read)), nil
	}
	stored, err := m.Store.Session(ctx, id)
	if r, broken := record.Decode(stored); err == nil && broken == nil && r.Counted {
		if m.environs.lost(r) && (r.Queued > 0 || r.Unfinished) && !slices.Contains(r.Warnings, client.WarningEnvLost) {
			r.Warnings = append(r.Warnings, client.WarningEnvLost) // before anybody resumes it
		}
		return m.complete(withTurnsElsewhere(r.Session, r.Read)), nil
	}
	if err != nil {
		return client.Session{}, lookupError(err)
	}
	return m.complete(stored.Session), nil
}

// withTurnsElsewhere adds the cost of turns in pi's terminal, which the session itself counts when it next runs.
func withTurnsElsewhere(info client.Session, read transcript.Bookmark) client.Session {
	if !info.Busy && info.SessionFile != "" {
		usage, _ := transcript.Since(info.SessionFile, read)
		info.Stats.Cost, info.Stats.Tokens = info.Stats.Cost+usage.Cost, info.Stats.Tokens+usage.Tokens
	}
	return info
}

// Files returns the paths, on this machine, of a session's conversations, oldest first.
func (m *Manager) Files(ctx context.Context, id string) ([]string, error) {
	stored, err := m.stored(ctx, id)
	if err != nil {
		return nil, err
	}
	return m.filesOf(ctx, stored)
}

// stored returns a session's record, from memory if the session is open.
func (m *Manager) stored(ctx context.Context, id string) (store.Session, error) {
	if s, ok := m.open.Present(id); ok {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.describe().Encode(), nil
	}
	stored, err := m.Store.Session(ctx, id)
	return stored, lookupError(err)
}

func (m *Manager) filesOf(ctx context.Context, stored store.Session) ([]string, error) {
	if !m.Store.Shared() {
		return stored.Files, nil
	}
	files := slices.Clone(stored.Files)
	for i, file := range files {
		if i == len(files)-1 && m.Owns(stored.SessionID) {
			break // pi is writing this one here
		}
		var err error
		if files[i], err = m.mirror.Copy(ctx, file); err != nil {
			return nil, storageError(err)
		}
	}
	return files, nil
}
