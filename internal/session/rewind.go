package session

import (
	"context"
	"slices"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/pi/transcript"
	"github.com/pier/pier/internal/session/record"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/util/clip"
	"github.com/pier/pier/internal/workspace/checkpoint"
)

// Rewind returns the folder and the conversation to just before a row.
func (s *Session) Rewind(ctx context.Context, rowID string) (done client.Undone, err error) {
	release, err := s.occupy(ctx)
	if err != nil {
		return done, err
	}
	defer release()
	runs, err := s.manager.Store.AllRuns(ctx, s.id)
	if err != nil {
		return done, storageError(err)
	}
	at := slices.IndexFunc(runs, func(run client.Run) bool { return run.RowID == rowID })
	if at < 0 {
		return done, store.ErrNotFound
	}
	later := runs[at:]
	rewound := func(run client.Run) bool {
		return slices.ContainsFunc(later, func(by client.Run) bool { return by.RowID == run.UndoneBy && by.Conversations != nil })
	}
	if rewound(later[0]) {
		return done, refused("%s has taken %s out already: undo that first", later[0].UndoneBy, rowID)
	}
	rev := reversal{Run: client.Run{Text: "Rewind to before " + rowID + ": " + clip.Line(later[0].Text, runText)}}
	var first *client.Checkpoints
	for _, run := range later {
		if first == nil && run.Checkpoints == nil && (run.Untracked != "" || len(run.Files) > 0) {
			return done, refused("pier has no checkpoint from before %s, which changed files", run.RowID)
		} else if first == nil {
			first = run.Checkpoints
		}
		rev.Undoes = append(rev.Undoes, run.RowID)
		if isRow(run) && !rewound(run) {
			done.Again = append(done.Again, run.RowID)
		}
	}
	if rev.Conversation, err = s.conversationBefore(ctx, later[0]); err != nil {
		return done, err
	}
	done.Run, err = s.reverse(ctx, rev, first, func(f *checkpoint.Folder, now checkpoint.Checkpoint) (string, []string, error) {
		tree, err := f.Comparable(ctx, checkpoint.Checkpoint{Tree: first.Before, At: first.At, LeftOut: first.LeftOut}, now)
		if err == nil {
			tree, err = f.SparingSubmodules(ctx, now.Tree, tree)
		}
		return tree, nil, err
	})
	return done, err
}

// isRow reports whether a run is that of a row which can be queued again.
func isRow(run client.Run) bool {
	return !isReversal(run) && run.RowID != extensionsRun && !strings.HasPrefix(run.Text, "/pier:retry ")
}

func (s *Session) conversationBefore(ctx context.Context, run client.Run) (*record.Conversation, error) {
	stored, err := s.manager.stored(ctx, s.id)
	if err != nil {
		return nil, err
	}
	files, err := s.manager.filesOf(ctx, stored)
	if err != nil {
		return nil, err
	}
	kept, entry, err := transcript.Before(files, transcript.Stamp(s.id, run.RowID), run.StartedAt)
	return &record.Conversation{Files: slices.Clone(stored.Files[:kept]), Entry: entry}, storageError(err)
}
