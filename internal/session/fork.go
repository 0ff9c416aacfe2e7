package session

import (
	"context"
	"errors"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/pi/transcript"
	"github.com/pier/pier/internal/session/record"
)

// Fork starts a session from another's conversation, up to and including an
// entry, or whole. It has the same budget. The queue and the allow rules stay behind.
func (m *Manager) Fork(ctx context.Context, newID, fromID, entryID string) (fork client.Session, err error) {
	if existing, err := m.Get(ctx, newID); !errors.Is(err, ErrNotFound) {
		return existing, err
	}
	stored, err := m.stored(ctx, fromID)
	if err != nil {
		return fork, err
	}
	files, err := m.filesOf(ctx, stored)
	if err != nil {
		return fork, err
	}
	from, err := record.Decode(stored)
	if err != nil {
		return fork, storageError(err)
	}
	if err := m.askToFork(ctx, from, entryID); err != nil {
		return fork, err
	}
	r := record.Record{Session: client.Session{
		SessionID: newID, Cwd: from.Cwd, Title: strings.TrimSpace(from.Title + " (fork)"), Status: client.StatusDone,
		Model: from.Model, Thinking: from.Thinking, Trusted: from.Trusted, Budget: from.Budget,
	}}
	r.Approval.Mode, r.Approval.BeforePlan, r.Ran = from.Approval.Mode, from.Approval.BeforePlan, true
	if held, ok := m.environs.byID.Load(fromID); ok {
		m.environs.byID.Store(newID, held)
	}
	r.OwnEnv = from.OwnEnv
	err = m.listing.Claim(func() error {
		file, err := transcript.Fork(m.root, from.Cwd, files, entryID)
		if errors.Is(err, transcript.ErrNotFound) {
			return invalid("messageId", "%v", err)
		} else if err != nil {
			return storageError(err)
		}
		r.AddFile(file, false)
		fork, err = m.add(ctx, r)
		return err
	})
	if err != nil || !m.Store.Shared() {
		return fork, err
	}
	s, release, err := m.Open(ctx, newID) // only its owner can mirror the new file
	if err != nil {
		return fork, err
	}
	defer release()
	return fork, s.flush(ctx)
}

// askToFork lets the extensions of a session's pi refuse, as they can in pi. An archived session has no pi.
func (m *Manager) askToFork(ctx context.Context, from record.Record, entryID string) error {
	if knownPlain := from.Shell != (pi.Shell{}) && !from.Extended; knownPlain || from.Archived || from.SessionFile == "" {
		return nil
	}
	s, release, err := m.Open(ctx, from.SessionID)
	if err != nil {
		return err
	}
	defer release()
	may := true
	err = s.askPi(ctx, func(_ context.Context, p *pi.Process) (err error) {
		deadlines := s.settings()
		ctx, cancel := context.WithTimeout(ctx, (deadlines.Unattended.DialogTimeoutMs + deadlines.Deadlines.PatienceMs).Duration()) // they may ask
		defer cancel()
		may, err = p.MayFork(ctx, entryID)
		return err
	})
	switch {
	case err != nil && from.Extended:
		return err
	case err == nil && !may:
		return invalid("messageId", "one of pi's extensions refused the fork")
	}
	return nil
}
