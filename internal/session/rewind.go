package session

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/pi/transcript"
	"github.com/pier/pier/internal/run"
	"github.com/pier/pier/internal/session/record"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/util/clip"
	"github.com/pier/pier/internal/workspace/checkpoint"
	"github.com/pier/pier/internal/workspace/review"
	"github.com/pier/pier/queue"
)

// Rewind returns the folder and the conversation to just before a row.
func (s *Session) Rewind(ctx context.Context, rowID string) (done client.Undone, err error) {
	release, err := s.occupy(ctx)
	if err != nil {
		return done, err
	}
	defer release()
	later, err := s.runsFrom(ctx, rowID)
	if err != nil {
		return done, err
	}
	rewound := func(run client.Run) bool {
		return slices.ContainsFunc(later, func(by client.Run) bool { return by.RowID == run.UndoneBy && isRewind(by) })
	}
	if rewound(later[0]) {
		return done, refused("%s has taken %s out already: undo that first", later[0].UndoneBy, rowID)
	}
	rev := reversal{Run: client.Run{Text: "Rewind to before " + rowID + ": " + clip.Line(later[0].Text, runText)}}
	var kept []client.Run
	var again []string
	for _, run := range later {
		if run.Checkpoints != nil {
			kept = append(kept, run)
		} else if len(kept) == 0 && (run.Untracked != "" || len(run.Files) > 0) {
			return done, refused("pier has no checkpoint from before %s: %s", run.RowID, cmp.Or(run.Untracked, "it ran before pier took any"))
		}
		rev.Undoes = append(rev.Undoes, run.RowID)
		if !rewound(run) {
			if offered, err := s.mayRunAgain(ctx, run); err != nil {
				return done, err
			} else if offered {
				again = append(again, run.RowID)
			}
		}
	}
	if rev.Conversation, err = s.conversationBefore(ctx, later); err != nil {
		return done, err
	}
	// A command that was steered into a row may have written before it.
	slices.SortStableFunc(kept, func(a, b client.Run) int { return a.Checkpoints.At.Compare(b.Checkpoints.At) })
	var first *client.Checkpoints
	if len(kept) > 0 {
		first = kept[0].Checkpoints
	}
	done.Run, err = s.reverse(ctx, rev, first, func(f *checkpoint.Folder, now checkpoint.Checkpoint) (to goal, err error) {
		before, lacking, err := f.Comparable(ctx, checkpoint.Checkpoint{Tree: cmp.Or(first.Origin, first.Before), At: first.At, LeftOut: first.LeftOut}, now)
		if err == nil {
			before, err = f.SparingSubmodules(ctx, now.Tree, before)
		}
		if err != nil {
			return to, err
		}
		if merge := review.MergedSince(ctx, f, first.At, before); merge != "" {
			return to, refused("the commit %s has merged another branch since, whose work a rewind would revert: undo single rows instead", merge)
		}
		to.tree, to.remarks, err = review.Rewound(ctx, f, kept, now.Tree, before)
		to.remarks = slices.Concat(to.remarks, review.StillCommitted(ctx, f, first.At, now.Tree, to.tree), review.StillStaged(ctx, f, now.Tree, to.tree), lacking)
		return to, err
	})
	if err == nil {
		done.Again = again
	}
	return done, err
}

func isRewind(run client.Run) bool { return len(run.Conversations) > 0 }

// runsFrom returns a row's run and all later ones, oldest first.
func (s *Session) runsFrom(ctx context.Context, rowID string) ([]client.Run, error) {
	runs, err := s.manager.Store.AllRuns(ctx, s.id)
	if err != nil {
		return nil, storageError(err)
	}
	at := slices.IndexFunc(runs, func(run client.Run) bool { return run.RowID == rowID })
	if at < 0 {
		return nil, store.ErrNotFound
	}
	return runs[at:], nil
}

// mayRunAgain reports whether a run's row is one of the user's, and in the history. A check that failed is still in the queue.
func (s *Session) mayRunAgain(ctx context.Context, run client.Run) (bool, error) {
	if strings.HasPrefix(run.Text, "/pier:retry ") || strings.HasPrefix(run.Text, client.OwnPrefix) {
		return false, nil
	}
	_, err := s.manager.Store.PastRow(ctx, s.id, run.RowID)
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	}
	return err == nil, storageError(err)
}

// conversationBefore finds where the conversation stood before the first of some runs.
func (s *Session) conversationBefore(ctx context.Context, later []client.Run) (*record.Conversation, error) {
	stored, err := s.manager.stored(ctx, s.id)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(later, isRewind); i == 0 {
		return &record.Conversation{Files: later[0].Conversations}, nil
	} else if i > 0 { // the present files may never have had it
		stored = store.Session{Files: slices.DeleteFunc(slices.Clone(later[i].Conversations), func(file string) bool { return file == "" })}
	}
	files, err := s.manager.filesOf(ctx, stored)
	if err != nil {
		return nil, err
	}
	runs, err := s.manager.Store.AllRuns(ctx, s.id)
	if err != nil {
		return nil, storageError(err)
	}
	// Until a message follows /new, no file shows that it has run.
	from, isEmpty := lastRenewal(runs[:len(runs)-len(later)])
	if !isEmpty {
		from = later[0]
	}
	kept, entry, err := transcript.Before(files, transcript.Stamp(s.id, from.RowID), from.StartedAt)
	if isEmpty {
		entry = ""
	}
	c := &record.Conversation{Files: slices.Clone(stored.Files[:kept]), Entry: entry}
	if entry == "" {
		c.Files = append(c.Files, "")
	}
	return c, storageError(err)
}

// lastRenewal returns the /new that only commands have followed among some runs, if there is one.
func lastRenewal(runs []client.Run) (last client.Run, found bool) {
	for _, r := range slices.Backward(runs) {
		if _, isCommand := queue.ParseCommand(queue.Row{Text: r.Text}); !isCommand || isRenewal(r) {
			return r, isCommand
		}
	}
	return last, false
}

func isRenewal(r client.Run) bool {
	c, _ := queue.ParseCommand(queue.Row{Text: r.Text})
	return c.Name == "new" && r.Outcome == run.Done
}
