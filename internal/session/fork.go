package session

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/pi/transcript"
	"github.com/pier/pier/internal/session/record"
	"github.com/pier/pier/internal/workspace/worktree"
)

// Fork starts a session from another's conversation, up to and including an
// entry, or whole. It has the same budget. The queue and the allow rules stay behind.
// A worktree is copied as it is now.
func (m *Manager) Fork(ctx context.Context, newID, fromID, entryID string) (fork client.Session, err error) {
	defer m.creating(newID)()
	if existing, err := m.Get(ctx, newID); !errors.Is(err, ErrNotFound) {
		return existing, cmp.Or(err, m.beginSetup(ctx, existing))
	}
	stored, err := m.stored(ctx, fromID)
	if err != nil {
		return fork, err
	}
	files, err := m.filesOf(ctx, stored)
	if err != nil {
		return fork, err
	}
	if len(files) == 0 {
		return fork, refused("this session has no messages yet, so there is nothing to fork")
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
	var tree *worktree.Tree
	if from.Worktree != nil {
		tree = m.treeOf(newID, *from.Worktree)
		copying, cancel := context.WithTimeout(ctx, treeLimit)
		defer cancel()
		cwd, notes, err := tree.Fork(copying, treeName(newID), r.Title, from.Cwd)
		if err != nil {
			m.environs.byID.Delete(newID)
			return fork, refused("the worktree could not be copied: %v", err)
		}
		m.moveIn(&r, tree, cwd, notes)
	}
	err = m.listing.Claim(func() error {
		file, err := transcript.Fork(m.root, r.Cwd, files, entryID)
		if errors.Is(err, transcript.ErrNotFound) {
			return invalid("messageId", "%v", err)
		} else if err != nil {
			return storageError(err)
		}
		r.AddFile(file, false)
		fork, err = m.add(ctx, r)
		return err
	})
	if err != nil && tree != nil {
		m.discardUnowned(ctx, newID, tree)
	}
	if err != nil || !m.Store.Shared() && r.Setup == "" {
		return fork, err
	}
	s, release, err := m.Open(ctx, newID) // only its owner can mirror the new file
	if err != nil {
		return fork, err
	}
	defer release()
	return fork, cmp.Or(s.queueSetup(ctx, setupRequest), s.flush(ctx))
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
		ctx, cancel := context.WithTimeout(ctx, (deadlines.Unattended.DialogTimeoutMs + deadlines.Deadlines.PatienceMs).Duration()) // an extension may ask a person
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
