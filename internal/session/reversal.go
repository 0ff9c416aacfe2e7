package session

import (
	"cmp"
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
	"github.com/pier/pier/queue"
)

// This file carries out an undo, a rewind, a set-aside or a restore. It is stored before the first file changes,
// and the session counts as running until it is over, so the next owner finishes it after a kill.

const (
	reversalPrefix = "undo-"
	reversalLimit  = 10 * time.Minute
	// reversalRetry is the wait between tries at one that storage has failed under.
	reversalRetry = time.Second
	// inheritedWait is how long the opening of a session waits for one that its last owner left.
	inheritedWait = 10 * time.Second
)

func isReversal(run client.Run) bool { return strings.HasPrefix(run.RowID, reversalPrefix) }

type reversal struct {
	client.Run
	record.Reversal
	// resumed means that it was cut short.
	resumed bool
}

// holdBack keeps the session from starting any work. If a reversal is left unfinished, that lasts until it is over.
func (s *Session) holdBack() (release func()) {
	s.edits.Lock()
	return s.heldBack()
}

// heldBack is holdBack for a caller who has locked edits.
func (s *Session) heldBack() (release func()) {
	s.occupied.Store(true)
	return func() {
		pending := s.pendingReversal() != nil
		s.occupied.Store(pending)
		s.edits.Unlock()
		s.loop.Wake()
		if pending {
			time.AfterFunc(reversalRetry, s.retryReversal)
		}
	}
}

// occupy is holdBack for a session at rest. It returns once all that the session did is stored.
func (s *Session) occupy(ctx context.Context) (release func(), err error) {
	release = s.holdBack()
	if err = s.writable(); err == nil && s.loop.View().Working {
		err = errAtWork
	}
	if err == nil {
		s.review.Rest()
		err = s.flush(ctx)
	}
	if err == nil {
		err = s.finishReversal()
	}
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

var errAtWork = refused("the session is at work: wait for it, or pause or stop it")

func (s *Session) pendingReversal() *record.Reversal {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.record.Reversal
}

// goal is the tree that the folder is to become, unless paths conflict.
type goal struct {
	tree               string
	conflicts, remarks []string
}

type target func(f *checkpoint.Folder, now checkpoint.Checkpoint) (goal, error)

func conflicting(err error) []string {
	if refusal, ok := errors.AsType[*RefusedError](err); ok && !refusal.InTheWay {
		return refusal.Files
	}
	return nil
}

// reverse stores a reversal and carries it out. It returns its run, or nil if nothing would change.
// Without checkpoints in from, only the conversation changes.
// The caller sees to it that no row starts meanwhile, and that none of the session's has a span open.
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
		if _, worded := errors.AsType[*RefusedError](err); worded {
			return nil, err
		} else if err != nil {
			return nil, refused("nothing was changed: %v", err)
		}
	}
	if len(rev.Files) == 0 && rev.Conversation == nil && rev.Move == nil {
		return nil, nil
	}
	if s.loop.View().UsesPi { // an extension can start a run by itself, for as long as its pi lives
		return nil, errAtWork
	}
	s.discard(false)

	s.update(func() {
		s.record.Reversals++
		rev.RowID = fmt.Sprint(reversalPrefix, s.record.Reversals)
		rev.RunID = rev.RowID
		if rev.Conversation != nil {
			if rev.Conversations = s.record.Files; len(rev.Conversations) == 0 {
				rev.Conversations = []string{""}
			}
		}
		if rev.Aside != nil {
			rev.Aside.Run = rev.RowID
		}
		s.record.Reversal, s.journal.runs = &rev.Reversal, append(s.journal.runs, rev.Run)
	})
	if err := s.flush(s.life); err != nil { // from here on, it no longer matters whether the caller stays
		rev.Checkpoints = nil
		return nil, cmp.Or(s.failReversal(rev, err), err)
	}
	return s.carryOut(rev, f, f.Apply)
}

// aim gives a run the trees between which it is to move the folder.
func (s *Session) aim(ctx context.Context, f *checkpoint.Folder, run *client.Run, target target) error {
	now, err := f.Take(ctx)
	if err != nil {
		return err
	}
	to, err := target(f, now)
	why, inTheWay := "later changes conflict in ", len(to.conflicts) == 0
	if err == nil && inTheWay {
		why = "something that pier does not track, such as an ignored file, is in the way of "
		to.conflicts, err = f.Obstacles(ctx, now, to.tree)
	}
	if err != nil {
		return err
	}
	if files := f.AllShown(to.conflicts); len(files) > 0 {
		return &RefusedError{"nothing was changed, as " + why + checkpoint.Listed(files), files, inTheWay}
	}
	run.Checkpoints = &client.Checkpoints{Repository: f.Repository, Before: now.Tree, After: to.tree, At: now.At, LeftOut: now.LeftOut}
	run.Remarks = append(run.Remarks, to.remarks...)
	if run.Files, run.Omitted, err = f.Changes(ctx, now.Tree, to.tree, false); err != nil {
		return err
	}
	return f.Keep(ctx, s.id, now.Tree, to.tree)
}

// inheritReversal finishes one that a kill has cut short. A slow one goes on while the session shows as running.
func (s *Session) inheritReversal() {
	tried := make(chan struct{})
	go func() {
		defer close(tried)
		s.retryReversal()
	}()
	select {
	case <-tried:
	case <-time.After(inheritedWait):
	}
}

func (s *Session) retryReversal() {
	if s.pendingReversal() == nil || s.life.Err() != nil {
		return
	}
	defer s.holdBack()()
	if err := s.finishReversal(); err != nil && s.life.Err() == nil {
		s.log.Warn("an undo could not be finished, and will be tried again", "err", err)
	}
}

// finishReversal completes one that was cut short, if there is one. If it fails for good, its run says why.
func (s *Session) finishReversal() (err error) {
	pending := s.pendingReversal()
	if pending == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(s.life, reversalLimit)
	defer cancel()
	rev := reversal{Reversal: *pending, resumed: true}
	if rev.Run, err = s.manager.storedRun(ctx, s.id, pending.RunID); err != nil {
		return err
	}
	var f *checkpoint.Folder
	if rev.Checkpoints != nil {
		var hold *checkpoint.Hold
		if f, err = checkpoint.Reopen(ctx, s.place(), *rev.Checkpoints); err == nil {
			hold, err = f.Join(ctx) // a run may have begun since, and its files are spared
		}
		if err != nil {
			return s.failReversal(rev, fmt.Errorf("it was cut short, and could not be finished: %w", err))
		}
		defer hold.Release()
	}
	_, err = s.carryOut(rev, f, f.Finish)
	if s.pendingReversal() != nil {
		return err
	}
	return nil
}

// carryOut changes the folder, if there is one, and then the conversation and the records. If storage fails,
// the reversal stays pending. After any other failure it turns the folder back.
func (s *Session) carryOut(rev reversal, f *checkpoint.Folder, write writer) (*client.Run, error) {
	ctx, cancel := context.WithTimeout(s.life, reversalLimit)
	defer cancel()
	var failure error
	if f != nil {
		failure = s.writeFolder(write, rev.Checkpoints.Before, rev.Checkpoints.After)
	}
	if failure == nil {
		rev.Outcome, rev.DurationMs = run.Done, time.Since(rev.StartedAt).Milliseconds()
		var err error
		if failure, err = s.conclude(ctx, &rev, f); err != nil {
			return nil, fmt.Errorf("%s has changed the folder, and pier will finish it as soon as it can: %w", rev.RowID, err)
		} else if failure == nil {
			s.stream.Reset()
			return &rev.Run, nil
		}
	}
	var stuck error
	if f != nil {
		stuck = s.writeFolder(f.Finish, rev.Checkpoints.After, rev.Checkpoints.Before)
	}
	if stuck == nil {
		rev.Checkpoints, failure = nil, fmt.Errorf("nothing was changed: %w", failure)
	} else {
		failure = fmt.Errorf("%w; what was written could not be turned back (%w): undo %s once that is put right", failure, stuck, rev.RowID)
	}
	return nil, cmp.Or(s.failReversal(rev, failure), refused("%v", failure))
}

type writer func(ctx context.Context, from, to string) error

func (s *Session) writeFolder(write writer, from, to string) error {
	ctx, cancel := context.WithTimeout(s.life, reversalLimit)
	defer cancel()
	if ctx.Err() != nil {
		return ErrClosing
	}
	defer s.approver.Vouch(s.environ())()
	return write(ctx, from, to)
}

// failReversal gives one up. It keeps its checkpoints if the folder may be halfway, so that it can be undone.
func (s *Session) failReversal(rev reversal, cause error) error {
	if s.life.Err() != nil { // the next owner finishes it
		return ErrClosing
	}
	if rev.Aside != nil {
		s.declineAside(rev.Aside.Pause, cause)
		rev.Aside = nil
	}
	rev.Outcome, rev.Detail, rev.Undoes, rev.Conversations, rev.Remarks = run.Failed, cause.Error(), nil, nil, nil
	if rev.Checkpoints == nil {
		rev.Files, rev.Omitted = nil, 0
	}
	s.update(func() { s.record.Reversal, s.journal.runs = nil, append(s.journal.runs, rev.Run) })
	return s.flush(s.life)
}

// conclude changes the conversation and the records. Each step can be repeated. After err, as when storage
// fails, it is to be tried again. After failure no repeat would help, and the reversal is to be given up.
func (s *Session) conclude(ctx context.Context, rev *reversal, f *checkpoint.Folder) (failure, err error) {
	noteMove := func() {}
	if rev.Move != nil {
		if noteMove, err = s.concludeMove(ctx, rev, f); err != nil {
			return nil, err
		}
	}
	marked, err := s.markUndone(ctx, rev.Run)
	if err != nil {
		return nil, err
	}
	err = s.withoutPi(ctx, func() error {
		files, err := s.rewritten(ctx, *rev)
		switch {
		case errors.Is(err, ErrStorage):
			return err
		case err != nil && rev.Move != nil: // its rows have left the queue, so it stands
			s.log.Warn("the model could not be told of a task that was set aside", "err", err)
		case err != nil:
			failure = fmt.Errorf("the conversation could not be written: %w", err)
			return nil
		}
		if files != nil {
			file := files[len(files)-1]
			s.update(func() { s.record.Files, s.record.SessionFile, s.record.Stats.ContextTokens = files, file, 0 })
			s.loop.Rewound(file)
			s.liftSpentPause()
		}
		s.update(func() {
			noteMove()
			s.record.Reversal, s.record.UpdatedAt, s.journal.runs = nil, time.Now(), slices.Concat(s.journal.runs, marked)
		})
		return s.flush(ctx)
	})
	return failure, err
}

// liftSpentPause ends a pause that was for a run which a rewind has taken out, unless it protects rows.
func (s *Session) liftSpentPause() {
	if q := s.queue.Brief(); q.Rows == 0 && slices.Contains([]queue.Cause{queue.CauseError, queue.CauseStop, queue.CauseRestore}, q.PauseCause) {
		s.queue.Unpark()
	}
}

// rewritten tells the model, and returns the session's files if another conversation is to take the present one's place.
func (s *Session) rewritten(ctx context.Context, rev reversal) (files []string, err error) {
	key, file := s.id+"/"+rev.RunID, s.info().SessionFile
	if c := rev.Conversation; c != nil {
		files = slices.Clone(c.Files)
		source := files[len(files)-1:]
		if source[0] != "" {
			if source, err = s.manager.filesOf(ctx, store.Session{Files: source}); err != nil {
				return nil, err
			}
		}
		if file, err = transcript.Copy(s.manager.root, s.cwd(), source[0], c.Entry, key, rev.StartedAt); err != nil {
			return nil, err
		}
		files[len(files)-1] = file
	}
	if rev.Note != "" && file != "" && transcript.Usable(file) {
		err = transcript.Tell(file, key, rev.Note)
	}
	return files, err
}

// markUndone returns a reversal's run, and those that change with it. A reversal that is undone itself undoes nothing.
func (s *Session) markUndone(ctx context.Context, latest client.Run) (changed []client.Run, err error) {
	runs, err := s.manager.Store.AllRuns(ctx, s.id)
	if err != nil {
		return nil, storageError(err)
	}
	stands := map[string]bool{}
	for _, run := range runs {
		stands[run.RowID] = run.UndoneBy == ""
	}
	changed = []client.Run{latest}
	by := map[string]string{}
	for _, run := range slices.Backward(runs) {
		undoes := run.Undoes
		if run.RowID != latest.RowID && stands[run.RowID] { // a row that has gone on since is no longer undone
			undoes = slices.DeleteFunc(slices.Clone(undoes), func(id string) bool { return stands[id] })
		}
		if by[run.RowID] == "" {
			for _, id := range undoes {
				by[id] = run.RowID
			}
		}
		if run.UndoneBy != by[run.RowID] || len(undoes) != len(run.Undoes) {
			if run, err = s.manager.storedRun(ctx, s.id, run.RowID); err != nil { // AllRuns leaves out the diffs that an earlier pier stored, which must be written back
				return nil, err
			}
			run.UndoneBy, run.Undoes = by[run.RowID], undoes
			changed = append(changed, run)
		}
	}
	return changed, nil
}
