package review

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/workspace/checkpoint"
	"github.com/pier/pier/internal/workspace/git"
)

// This file takes a task's runs out of a folder while nobody watches.

// Writers returns the runs that changed files, in the order in which they did, or why those cannot be taken out unasked.
func Writers(runs []client.Run) (writers []client.Run, err error) {
	for _, run := range runs {
		switch {
		case run.Untracked != "" || Unconcluded(run) || run.Checkpoints == nil && len(run.Files) > 0:
			return nil, fmt.Errorf("the changes of %s were not recorded: %s", run.RowID, cmp.Or(run.Untracked, "a checkpoint is missing"))
		case run.Commit != "":
			return nil, fmt.Errorf("%s has committed it", run.RowID)
		case slices.Contains(run.Remarks, remarkShared):
			return nil, fmt.Errorf("another session wrote in this folder during %s, and its changes would go too", run.RowID)
		case len(run.Files) > 0:
			writers = append(writers, run)
		}
	}
	SortByEnd(writers)
	return writers, nil
}

// SortByEnd puts runs in the order in which they wrote: a row comes after the commands that ran between its requests.
func SortByEnd(runs []client.Run) {
	end := func(run client.Run) int64 { return run.StartedAt.UnixMilli() + run.DurationMs }
	slices.SortStableFunc(runs, func(a, b client.Run) int { return cmp.Compare(end(a), end(b)) })
}

// Without returns a tree without the changes of some writers, and with all others. It also returns the writers' remarks.
func Without(ctx context.Context, f *checkpoint.Folder, writers []client.Run, tree string) (_ string, conflicts, remarks []string, err error) {
	for _, run := range slices.Backward(writers) {
		c := run.Checkpoints
		before, err := f.SparingSubmodules(ctx, c.After, c.Before)
		if err == nil {
			tree, conflicts, err = f.Merge(ctx, c.After, tree, before)
		}
		if err != nil || len(conflicts) > 0 {
			return tree, conflicts, nil, err
		}
		remarks = withRemarks(remarks, run.Remarks...)
	}
	return tree, nil, remarks, nil
}

// LeavesUncommitted reports whether moving the folder between two trees takes it away from what was committed after a time.
func LeavesUncommitted(ctx context.Context, f *checkpoint.Folder, since time.Time, now, to string) bool {
	head, err := f.Head(ctx)
	if f.Private || err != nil {
		return false
	}
	out, _ := f.Git().Run(ctx, "log", "--no-show-signature", "--format=", "--name-only", "--no-renames", "-z", "--max-age="+strconv.FormatInt(since.Unix(), 10), "HEAD", "--")
	committed, moved := setOf(git.Records(out)), setOf(differing(ctx, f, now, to))
	return slices.ContainsFunc(differing(ctx, f, head, to), func(path string) bool { return committed[path] && moved[path] })
}

// Unstage follows a move of the folder between two trees in the user's index, for the files that are staged as they
// were: the next `git commit` would bring those back. It returns remarks on what is still staged.
func Unstage(ctx context.Context, f *checkpoint.Folder, from, to string) []string {
	if f.Private || from == to {
		return nil
	}
	against := func(tree string) (map[string]bool, error) {
		out, err := f.Git().Run(ctx, "diff-index", "--cached", "-z", "--name-only", "--no-renames", tree, "--")
		return setOf(git.Records(out)), err
	}
	staged, _ := against("HEAD")
	unlike, err := against(from)
	moved, _ := f.Differences(ctx, from, to)
	var entries []string
	for _, d := range moved {
		if err == nil && staged[d.Path] && !unlike[d.Path] {
			entries = append(entries, d.Entry())
		}
	}
	if len(entries) > 0 {
		_, _ = f.Git().Feed(ctx, git.Joined(entries), "update-index", "--replace", "-z", "--index-info") // the remark tells of a failure
	}
	return StillStaged(ctx, f, from, to)
}
