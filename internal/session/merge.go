package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/session/record"
	"github.com/pier/pier/internal/workspace/checkpoint"
	"github.com/pier/pier/internal/workspace/worktree"
)

// Merge brings the work of the session's worktree into the branch that it began from.
func (s *Session) Merge(ctx context.Context, requestID string, how client.Merge) (done client.Merged, err error) {
	if t, _ := s.worktree(); t == nil {
		return done, refused("this session has no worktree of its own")
	}
	release, err := s.occupy(ctx)
	if err != nil {
		return done, err
	}
	defer release()
	if err := cmp.Or(s.checkNoTaskOpen(ctx), s.mendTree(ctx)); err != nil {
		return done, err
	}
	t, title := s.worktree()
	if t == nil { // it has just been moved out
		return done, refused("this session has no worktree of its own")
	}
	ctx, cancel := context.WithTimeout(ctx, treeLimit)
	defer cancel()
	how.Message = cmp.Or(strings.TrimSpace(how.Message), title, "Work from "+t.Branch)
	done, err = t.Merge(ctx, how)
	conflict, isConflict := errors.AsType[*worktree.ConflictError](err)
	switch {
	case err == nil:
		return done, nil
	case !isConflict:
		return done, refused("nothing was merged: %v", err)
	case !how.Agent || conflict.Folder != "":
		return done, &RefusedError{Message: "nothing was merged, as " + err.Error(), Files: conflict.Files, InTheWay: conflict.Folder != ""}
	}
	done.HandedTo, err = s.Send(ctx, Message, requestID, client.Prompt{Message: fmt.Sprintf(
		"The work in this worktree cannot be merged into the branch %[1]s, because of conflicts in: %[2]s. "+
			"Commit what is uncommitted here, merge %[1]s into this branch, resolve the conflicts so that the intent of both sides is kept, "+
			"and commit the merge. Do not change %[1]s itself, or any folder but this one.", done.Into, checkpoint.Listed(conflict.Files))})
	return done, err
}

// checkNoTaskOpen keeps work from being merged before it has passed.
func (s *Session) checkNoTaskOpen(ctx context.Context) error {
	s.mu.Lock()
	task := s.record.Task
	s.mu.Unlock()
	runs, err := s.runsOfTask(ctx, task)
	if err == nil && record.Unchecked(task, runs, s.Queue().Rows) {
		err = refused("nothing was merged, as the task %s has changes that have not passed: finish it, skip its check, or undo it", task)
	}
	return err
}
