package worktree

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pier/pier/internal/workspace/git"
)

// This file knows how much of a tree's work a branch has. git forgets what a squash was made from,
// and would merge it a second time, so each is noted in a blob that no log shows.

// squash is a commit with the work up to a tip.
type squash struct{ commit, tip string }

func (t *Tree) squashRef() string { return "refs/pier-squashes/" + filepath.Base(t.Path) }

// squashes returns those that were noted, oldest first. A merge may have failed after its note, so callers check that a branch has the commit.
func (t *Tree) squashes(ctx context.Context, repo git.Repo) (all []squash) {
	out, _ := repo.Run(ctx, "cat-file", "blob", t.squashRef()) // most trees have none
	for pair := range slices.Chunk(strings.Fields(out), 2) {
		if len(pair) == 2 && strings.Trim(pair[0]+pair[1], "0123456789abcdef") == "" {
			all = append(all, squash{pair[0], pair[1]})
		}
	}
	return all
}

func (t *Tree) setSquashes(ctx context.Context, repo git.Repo, all []squash) error {
	if len(all) == 0 {
		return nil
	}
	var text strings.Builder
	for _, s := range all {
		text.WriteString(s.commit + " " + s.tip + "\n")
	}
	blob, err := repo.Feed(ctx, text.String(), "hash-object", "-w", "--stdin")
	if err == nil {
		_, err = repo.Run(ctx, "update-ref", t.squashRef(), blob)
	}
	return err
}

// withSquashed returns a commit with the files of ours, whose history has the work that was squashed into it.
func (t *Tree) withSquashed(ctx context.Context, repo git.Repo, ours, tip string) (string, error) {
	for _, s := range slices.Backward(t.squashes(ctx, repo)) {
		if isAncestor(ctx, repo, s.commit, ours) && isAncestor(ctx, repo, s.tip, tip) {
			if isAncestor(ctx, repo, s.commit, tip) {
				break
			}
			return repo.Throwaway(ctx, "-p", ours, "-p", s.tip, ours+"^{tree}")
		}
	}
	return ours, nil
}

// Departure returns the commit beyond which the tree's work is not in its base.
func (t *Tree) Departure(ctx context.Context) (string, error) {
	repo := t.in(ctx, t.Path)
	base, err := t.baseCommit(ctx, repo)
	if err != nil {
		return "", err
	}
	ours, err := t.withSquashed(ctx, repo, base, "HEAD")
	if err != nil {
		return "", err
	}
	if common, err := repo.Run(ctx, "merge-base", ours, "HEAD"); err == nil {
		return common, nil
	}
	return base, nil // they have no history in common
}
