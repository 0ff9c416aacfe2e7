package session

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/session/record"
	"github.com/pier/pier/internal/util/clip"
	"github.com/pier/pier/internal/workspace/checkpoint"
	"github.com/pier/pier/internal/workspace/review"
)

// handedDiff is how much of a row's diff the agent is given with the job of undoing it.
const handedDiff = 48 << 10

// Undo takes a row's changes out of the folder by a three-way merge, which keeps all later work.
func (s *Session) Undo(ctx context.Context, requestID, rowID string, how client.Undo) (done client.Undone, err error) {
	release, err := s.occupy(ctx)
	if err != nil {
		return done, err
	}
	defer release()
	run, err := s.manager.storedRun(ctx, s.id, rowID)
	if err != nil || run.UndoneBy != "" {
		return done, err
	}
	i := slices.IndexFunc(run.Files, func(file client.FileChange) bool { return file.Path == how.Path })
	switch {
	case run.Untracked != "":
		return done, refused("%s cannot be undone, as its changes were not recorded: %s", rowID, run.Untracked)
	case run.Checkpoints == nil && len(run.Files) > 0:
		return done, refused("%s cannot be undone: it ran before pier took checkpoints", rowID)
	case how.Path != "" && i < 0:
		return done, invalid("path", "%s did not change %q", rowID, how.Path)
	case run.Commit != "" && len(run.Files) == 0:
		return done, refused("%s made the commit %.12s, and pier takes no commit back: undo the rows that made its changes, or use git revert", rowID, run.Commit)
	}
	rev := reversal{
		Run:      client.Run{Text: "Undo " + rowID + ": " + clip.Line(run.Text, runText), Undoes: []string{rowID}},
		Reversal: record.Reversal{Note: undoNote(run, how.Path)},
	}
	if how.Path != "" {
		rev.Text, rev.Undoes = "Undo "+how.Path+" in "+rowID, nil
	} else if isRewind(run) {
		if err := s.returnFrom(ctx, run, &rev); err != nil {
			return done, err
		}
	}
	done.Run, err = s.reverse(ctx, rev, run.Checkpoints, func(f *checkpoint.Folder, now checkpoint.Checkpoint) (to goal, err error) {
		c, before := run.Checkpoints, run.Checkpoints.Before
		if how.Path != "" {
			if before, err = f.Overlay(ctx, c.After, c.Before, []string{f.Path(how.Path), f.Path(cmp.Or(run.Files[i].From, how.Path))}); err != nil {
				return to, err
			}
		}
		if before, err = f.SparingSubmodules(ctx, c.After, before); err != nil {
			return to, err
		}
		to.tree, to.conflicts, err = f.Merge(ctx, c.After, now.Tree, before)
		if err == nil && len(to.conflicts) == 0 && !isReversal(run) {
			to.remarks = slices.Concat(run.Remarks, review.StillCommitted(ctx, f, c.At, now.Tree, to.tree), review.StillStaged(ctx, f, now.Tree, to.tree))
		}
		return to, err
	})
	if files := conflicting(err); len(files) > 0 && how.Agent {
		done.HandedTo, err = s.handUndo(ctx, requestID, rowID, how.Path, files)
	}
	return done, err
}

// returnFrom has the undo of a rewind bring back the conversation too. Rows that have run since keep their files, but not their words.
func (s *Session) returnFrom(ctx context.Context, rewind client.Run, rev *reversal) error {
	runs, err := s.runsFrom(ctx, rewind.RowID)
	if err != nil {
		return err
	}
	rev.Note, rev.Conversation = "", &record.Conversation{Files: rewind.Conversations}
	if slices.ContainsFunc(runs[1:], func(run client.Run) bool { return run.UndoneBy == "" && !isReversal(run) }) {
		rev.Note = "[pier] Other work has been done in this folder, which this conversation does not show. Read files anew before you edit them."
		rev.Remarks = []string{"The rows since " + rewind.RowID + " keep their changes, but are no longer in the conversation. Undoing this brings them back."}
	}
	return nil
}

func undoNote(run client.Run, path string) string {
	paths := []string{path}
	if path == "" {
		paths = nil
		for _, file := range run.Files {
			paths = append(paths, file.Path)
		}
	}
	if isReversal(run) {
		return fmt.Sprintf("[pier] The user has taken back an undo (%s), so those changes are in the folder again. Read these files anew before you edit them: %s",
			run.Text, checkpoint.Listed(paths))
	}
	return fmt.Sprintf("[pier] The user has undone what the task %q changed in %s. Later work was kept. "+
		"Do not make those changes again unless you are asked, and read the files anew before you edit them.", clip.Line(run.Text, runText), checkpoint.Listed(paths))
}

// handUndo asks the agent to do what a merge could not.
func (s *Session) handUndo(ctx context.Context, requestID, rowID, path string, conflicts []string) (string, error) {
	run, err := s.manager.Run(ctx, s.id, rowID)
	if err != nil {
		return "", err
	}
	var diff strings.Builder
	for _, file := range run.Files {
		if path == "" || path == file.Path {
			diff.WriteString(file.Diff)
		}
	}
	text := fmt.Sprintf("Undo the changes below, which the task %q made, and keep all later work. "+
		"pier could not do it, because of later changes in: %s. It has changed nothing.\n\n%s",
		clip.Line(run.Text, runText), checkpoint.Listed(conflicts), clip.Bytes(diff.String(), handedDiff))
	return s.Send(ctx, Message, requestID, client.Prompt{Message: text})
}
