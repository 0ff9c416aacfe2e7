package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/pi/transcript"
	"github.com/pier/pier/internal/run"
	"github.com/pier/pier/internal/session/record"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/workspace/checkpoint"
	"github.com/pier/pier/internal/workspace/review"
)

// This file carries out an undo or a rewind. It is stored before the first file changes,
// and the session counts as running until it is over, so the next owner finishes it after a kill.

const (
	reversalPrefix = "undo-"
	reversalLimit  = 10 * time.Minute
)

func isReversal(run client.Run) bool { return strings.HasPrefix(run.RowID, reversalPrefix) }

type reversal struct {
	client.Run
	record.Reversal
}

// occupy keeps the session from starting any work, and returns once all that it did is stored.
func (s *Session) occupy(ctx context.Context) (release func(), err error) {
	s.edits.Lock()
	s.occupied.Store(true)
	release = func() {
		s.occupied.Store(s.pendingReversal() != nil)
		s.edits.Unlock()
		s.loop.Wake()
	}
	if err = s.writable(); err == nil && s.loop.View().Working {
		err = refused("the session is at work: wait for it, or pause or stop it")
	}
	if err == nil {
		s.review.Rest()
		err = s.flush(ctx)
	}
	if err == nil {
		err = s.finishReversal(ctx) // storage may have failed under the last one
		s.occupied.Store(true)
	}
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

func (s *Session) pendingReversal() *record.Reversal {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.record.Reversal
}

// target returns the tree that the folder is to become, or the paths that conflict.
type target func(f *checkpoint.Folder, now checkpoint.Checkpoint) (tree string, conflicts []string, err error)

func conflicting(err error) []string {
	if refusal, ok := errors.AsType[*RefusedError](err); ok {
		return refusal.Files
	}
	return nil
}

// reverse returns nil if nothing would change. Without checkpoints, only the conversation does.
func (s *Session) reverse(ctx context.Context, rev reversal, from *client.Checkpoints, to target) (*client.Run, error) {
	rev.Outcome, rev.StartedAt = review.Running, time.Now()
	var f *checkpoint.Folder
	if from != nil {
		var hold *checkpoint.Hold
		var err error
		if f, err = checkpoint.Reopen(ctx, s.place(), *from); err == nil {
			hold, err = f.Seize()
		}
		if err == nil {
			defer hold.Release()
			err = s.aim(ctx, f, &rev.Run, to)
		}
		if _, wrong := errors.AsType[*InvalidError](err); wrong || conflicting(err) != nil {
			return nil, err
		} else if err != nil {
			return nil, refused("nothing was changed: %v", err)
		}
	}
	if len(rev.Files) == 0 && rev.Conversation == nil {
		return nil, nil
	}

	ctx, cancel := context.WithTimeout(s.life, reversalLimit) // from here on, it no longer matters whether the caller stays
	defer cancel()
	s.update(func() {
		s.record.Reversals++
		rev.RowID = fmt.Sprint(reversalPrefix, s.record.Reversals)
		if rev.RunID = rev.RowID; rev.Conversation != nil {
			rev.Conversations = append([]string{}, s.record.Files...)
		}
		s.record.Reversal, s.journal.runs = &rev.Reversal, append(s.journal.runs, rev.Run)
	})
	err := s.flush(ctx)
	if err == nil && f != nil {
		err = s.writeFolder(ctx, f, *rev.Checkpoints, f.Apply)
	}
	return s.concludeReversal(ctx, rev, err)
}

// aim gives a run the trees between which it is to move the folder.
func (s *Session) aim(ctx context.Context, f *checkpoint.Folder, run *client.Run, to target) error {
	now, err := f.Take(ctx)
	if err != nil {
		return err
	}
	tree, conflicts, err := to(f, now)
	if err == nil && len(conflicts) == 0 {
		conflicts, err = f.Obstacles(ctx, now, tree)
	}
	if err != nil {
		return err
	}
	if len(conflicts) > 0 {
		for i, path := range conflicts {
			conflicts[i] = f.Shown(path)
		}
		return &RefusedError{"nothing was changed, as later changes conflict in " + checkpoint.Listed(conflicts), conflicts}
	}
	run.Checkpoints = &client.Checkpoints{Repository: f.Repository, Before: now.Tree, After: tree, At: now.At, LeftOut: now.LeftOut}
	if run.Files, run.Omitted, err = f.Changes(ctx, now.Tree, tree, false); err != nil {
		return err
	}
	return f.Keep(ctx, s.id, now.Tree, tree)
}

// writeFolder turns back what it has written if it fails.
func (s *Session) writeFolder(ctx context.Context, f *checkpoint.Folder, c client.Checkpoints, write func(ctx context.Context, from, to string) error) error {
	defer s.approver.Vouch(s.environ())()
	err := write(ctx, c.Before, c.After)
	if err != nil && s.life.Err() == nil {
		if stuck := f.Finish(ctx, c.After, c.Before); stuck != nil {
			return fmt.Errorf("%w, and what was written could not be turned back (%w): the git tree %s is the folder as it was", err, stuck, c.Before)
		}
		return fmt.Errorf("nothing was changed: %w", err)
	}
	return err
}

// finishReversal completes one that was cut short, if there is one.
func (s *Session) finishReversal(ctx context.Context) (err error) {
	pending := s.pendingReversal()
	if pending == nil {
		return nil
	}
	rev := reversal{Reversal: *pending}
	if rev.Run, err = s.manager.storedRun(ctx, s.id, pending.RunID); err != nil {
		return err
	}
	if c := rev.Checkpoints; c != nil {
		var f *checkpoint.Folder
		if f, err = checkpoint.Reopen(ctx, s.place(), *c); err == nil {
			err = s.writeFolder(ctx, f, *c, f.Finish)
		}
	}
	if _, err := s.concludeReversal(ctx, rev, err); errors.Is(err, ErrStorage) || errors.Is(err, ErrClosing) {
		return err
	}
	s.occupied.Store(false)
	s.loop.Wake()
	return nil
}

// concludeReversal follows the change of the folder with that of the conversation and of the records, in one commit.
func (s *Session) concludeReversal(ctx context.Context, rev reversal, failure error) (*client.Run, error) {
	if s.life.Err() != nil {
		return nil, ErrClosing
	}
	rev.Outcome, rev.DurationMs = run.Done, time.Since(rev.StartedAt).Milliseconds()
	if failure != nil {
		rev.Outcome, rev.Detail = run.Failed, failure.Error()
		rev.Checkpoints, rev.Files, rev.Omitted, rev.Undoes, rev.Conversations = nil, nil, 0, nil, nil
		s.update(func() { s.record.Reversal, s.journal.runs = nil, append(s.journal.runs, rev.Run) })
		return nil, errors.Join(refused("%v", failure), s.flush(ctx))
	}
	marked, err := s.markUndone(ctx, rev.Run)
	if err != nil {
		return nil, err
	}
	err = s.withoutPi(ctx, func() error {
		files, err := s.rewritten(ctx, rev.Reversal)
		if err != nil {
			return storageError(err)
		}
		s.update(func() {
			s.record.Reversal, s.record.UpdatedAt, s.journal.runs = nil, time.Now(), slices.Concat(s.journal.runs, marked)
			if files != nil {
				s.record.Files, s.record.SessionFile, s.record.Stats.ContextTokens = files, files[len(files)-1], 0
			}
		})
		if files != nil {
			s.loop.Rewound(files[len(files)-1])
		}
		return s.flush(ctx)
	})
	s.stream.Refresh()
	return &rev.Run, err
}

// rewritten tells the model, or returns the files of the conversation that takes the present one's place.
func (s *Session) rewritten(ctx context.Context, rev record.Reversal) (files []string, err error) {
	if rev.Conversation == nil {
		if file := s.Info().SessionFile; file != "" && transcript.Usable(file) {
			err = transcript.Tell(file, rev.RunID+"-"+s.id, rev.Note)
		}
		return nil, err
	}
	files = slices.Clone(rev.Conversation.Files)
	if len(files) == 0 {
		file, err := transcript.Create(s.manager.root, s.cwd())
		return []string{file}, err
	}
	last := &files[len(files)-1]
	source, err := s.manager.filesOf(ctx, store.Session{Files: []string{*last}})
	if err == nil {
		*last, err = transcript.Fork(s.manager.root, s.cwd(), source, rev.Conversation.Entry)
	}
	return files, err
}

// markUndone returns a reversal's run, and those whose UndoneBy changes with it. A reversal that is undone itself undoes nothing.
func (s *Session) markUndone(ctx context.Context, latest client.Run) (changed []client.Run, err error) {
	runs, err := s.manager.Store.AllRuns(ctx, s.id)
	if err != nil {
		return nil, storageError(err)
	}
	changed = []client.Run{latest}
	by := map[string]string{}
	for _, run := range slices.Backward(runs) {
		if by[run.RowID] == "" {
			for _, id := range run.Undoes {
				by[id] = run.RowID
			}
		}
		if run.UndoneBy != by[run.RowID] {
			if run, err = s.manager.storedRun(ctx, s.id, run.RowID); err != nil { // an older one has its diffs in it
				return nil, err
			}
			run.UndoneBy = by[run.RowID]
			changed = append(changed, run)
		}
	}
	return changed, nil
}
