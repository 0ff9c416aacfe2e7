package git

import (
	"context"
	"errors"
	"strings"
)

// ErrOldGit says what merging needs.
var ErrOldGit = errors.New("this needs git 2.38 or later")

// MergeTree merges two commits without a working tree. The records are the tree, and then the
// files that conflict. At a conflict git has exited with 1.
func (r Repo) MergeTree(ctx context.Context, ours, theirs string) (records []string, err error) {
	out, err := r.Run(ctx, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs)
	if Exited(err, 129) || Exited(err, 128) && strings.Contains(err.Error(), "--write-tree") {
		return nil, ErrOldGit
	}
	return Records(out), err
}

// Throwaway makes a commit that nothing ever refers to, and so needs no identity or signature.
func (r Repo) Throwaway(ctx context.Context, args ...string) (string, error) {
	return r.With("GIT_AUTHOR_NAME=pier", "GIT_AUTHOR_EMAIL=", "GIT_COMMITTER_NAME=pier", "GIT_COMMITTER_EMAIL=").
		Run(ctx, append([]string{"commit-tree", "--no-gpg-sign", "-m", "merge"}, args...)...)
}
