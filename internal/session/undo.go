package session

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/run/command"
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
	if err != nil || run.UndoneBy != "" && !how.Task {
		return done, err
	}
	i := slices.IndexFunc(run.Files, func(file client.FileChange) bool { return file.Path == how.Path })
	switch {
	case how.Task && how.Path != "":
		return done, invalid("path", "it names a file of one row, and so does not go with task")
	case run.Untracked != "":
		return done, refused("%s cannot be undone, as its changes were not recorded: %s", rowID, run.Untracked)
	case run.Checkpoints == nil && len(run.Files) > 0:
		return done, refused("%s cannot be undone: it ran before pier took checkpoints", rowID)
	case how.Path != "" && i < 0:
		return done, invalid("path", "%s did not change %q", rowID, how.Path)
	case run.Commit != "" && len(run.Files) == 0:
		return done, refused("%s made the commit %.12s, and pier takes no commit back: undo the rows that made its changes, or use git revert", rowID, run.Commit)
	}
	parts := []client.Run{run}
	if how.Path == "" {
		if parts, err = s.partsOf(ctx, run, how.Task); err != nil {
			return done, err
		}
	}
	rev := reversal{Run: client.Run{Text: "Undo " + rowID + ": " + clip.Line(run.Text, runText)}}
	var paths []string
	for _, part := range parts {
		rev.Undoes = append(rev.Undoes, part.RowID)
		for _, file := range part.Files {
			paths = append(paths, file.Path)
		}
	}
	if how.Path != "" {
		rev.Text, rev.Undoes, paths = "Undo "+how.Path+" in "+rowID, nil, []string{how.Path}
	}
	rev.Note = undoNote(run, slices.Compact(slices.Sorted(slices.Values(paths))))
	if how.Path == "" && isRewind(run) {
		if err := s.returnFrom(ctx, run, &rev); err != nil {
			return done, err
		}
	}
	var first *client.Checkpoints
	if parts = slices.DeleteFunc(parts, func(r client.Run) bool { return r.Checkpoints == nil }); len(parts) > 0 {
		first = parts[0].Checkpoints
	}
	done.Run, err = s.reverse(ctx, rev, first, func(f *checkpoint.Folder, now checkpoint.Checkpoint) (to goal, err error) {
		if one := *first; how.Path != "" {
			if one.Before, err = f.Overlay(ctx, one.After, one.Before, []string{f.Path(how.Path), f.Path(cmp.Or(run.Files[i].From, how.Path))}); err != nil {
				return to, err
			}
			parts[0].Checkpoints = &one
		}
		var remarks []string
		if to.tree, to.conflicts, remarks, err = review.Without(ctx, f, parts, now.Tree); err == nil && len(to.conflicts) == 0 && !isReversal(run) {
			to.remarks = slices.Concat(remarks, review.StillCommitted(ctx, f, first.At, now.Tree, to.tree), review.StillStaged(ctx, f, now.Tree, to.tree))
		}
		return to, err
	})
	if files := conflicting(err); len(files) > 0 && how.Agent {
		done.HandedTo, err = s.handUndo(ctx, requestID, run.Text, parts, how.Path, files)
	}
	return done, err
}

// partsOf returns a run and, for the message of a task, its repairs and the restore that it continues.
// For the whole task, it returns every run whose changes still stand.
func (s *Session) partsOf(ctx context.Context, run client.Run, wholeTask bool) ([]client.Run, error) {
	if wholeTask {
		writers, err := s.manager.writersOf(ctx, s.info(), run.RowID)
		return slices.DeleteFunc(writers, func(r client.Run) bool { return r.UndoneBy != "" }), err
	}
	if run.Task != run.RowID {
		return []client.Run{run}, nil
	}
	runs, err := s.runsOfTask(ctx, run.Task)
	return slices.DeleteFunc(runs, func(r client.Run) bool {
		return r.RowID != run.RowID && (r.UndoneBy != "" || len(r.Files) == 0 || !isReversal(r) && !strings.HasPrefix(r.Text, command.RepairPrefix))
	}), err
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

func undoNote(run client.Run, paths []string) string {
	if isReversal(run) {
		return fmt.Sprintf("[pier] The user has taken back an undo (%s), so those changes are in the folder again. Read these files anew before you edit them: %s",
			run.Text, checkpoint.Listed(paths))
	}
	return fmt.Sprintf("[pier] The user has undone what the task %q changed in %s. Later work was kept. "+
		"Do not make those changes again unless you are asked, and read the files anew before you edit them.", clip.Line(run.Text, runText), checkpoint.Listed(paths))
}

// handUndo asks the agent to do what a merge could not.
func (s *Session) handUndo(ctx context.Context, requestID, task string, parts []client.Run, path string, conflicts []string) (string, error) {
	var diff strings.Builder
	for _, part := range parts {
		run, err := s.manager.Run(ctx, s.id, part.RowID)
		if err != nil {
			return "", err
		}
		for _, file := range run.Files {
			if path == "" || path == file.Path {
				diff.WriteString(file.Diff)
			}
		}
	}
	text := fmt.Sprintf("Undo the changes below, which the task %q made, and keep all later work. "+
		"pier could not do it, because of later changes in: %s. It has changed nothing.\n\n%s",
		clip.Line(task, runText), checkpoint.Listed(conflicts), clip.Bytes(diff.String(), handedDiff))
	return s.Send(ctx, Message, requestID, client.Prompt{Message: text})
}
