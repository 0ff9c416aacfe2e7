package git

import (
	"cmp"
	"context"
	"errors"
	"strings"
)

// ErrOldGit says what merging needs.
var ErrOldGit = errors.New("this needs git 2.38 or later")

var errUnnamedConflict = errors.New("the changes conflict in no one file, as when one side splits a folder to which the other adds")

// MergeTree merges two commits without a working tree. The tree has markers in the files that conflict.
// A conflict for which git names no file is an error, so that it is never taken for a clean merge.
func (r Repo) MergeTree(ctx context.Context, ours, theirs string) (tree string, conflicts []string, err error) {
	out, err := r.Run(ctx, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs)
	switch records := Records(out); {
	case Exited(err, 129), Exited(err, 128) && strings.Contains(err.Error(), "--write-tree"):
		return "", nil, ErrOldGit
	case len(records) == 0, err != nil && !Exited(err, 1):
		return "", nil, cmp.Or(err, errors.New("git merge-tree gave no tree"))
	case err != nil && len(records) == 1:
		return "", nil, errUnnamedConflict
	default:
		return records[0], records[1:], nil
	}
}

// Throwaway makes a commit that nothing ever refers to, and so needs no identity or signature.
func (r Repo) Throwaway(ctx context.Context, args ...string) (string, error) {
	return r.With("GIT_AUTHOR_NAME=pier", "GIT_AUTHOR_EMAIL=", "GIT_COMMITTER_NAME=pier", "GIT_COMMITTER_EMAIL=").
		Run(ctx, append([]string{"commit-tree", "--no-gpg-sign", "-m", "merge"}, args...)...)
}
