package commit

import (
	"context"
	"errors"
	"slices"

	"github.com/pier/pier/internal/workspace/checkpoint"
	"github.com/pier/pier/internal/workspace/whose"
)

// This file deals with hooks that change what is committed.

// spareUser amends the commit if a hook has added files with changes of the user's, and names those.
func (c committer) spareUser(ctx context.Context, n note) (spared []string, err error) {
	made, err := c.Head(ctx)
	if err != nil || made == n.Tree || len(n.Users) == 0 || c.commitAt(ctx, "HEAD^") != n.Parent {
		return nil, err
	}
	now, err := c.Take(ctx)
	if err != nil {
		return nil, err
	}
	byHooks, err := c.Differences(ctx, n.Tree, made)
	if err != nil {
		return nil, err
	}
	// A hook that works on the staged part alone leaves the user's uncommitted.
	left, err := c.Differences(ctx, made, now.Tree)
	for _, d := range byHooks {
		if slices.Contains(n.Users, d.Path) && !slices.ContainsFunc(left, func(l checkpoint.Difference) bool { return l.Path == d.Path }) {
			spared = append(spared, d.Path)
		}
	}
	if err != nil || len(spared) == 0 {
		return nil, err
	}
	tree, err := c.Overlay(ctx, made, n.Tree, spared)
	if err == nil {
		err = c.writeIndex(ctx, tree)
	}
	if err == nil {
		err = c.commit(ctx, c.commitAt(ctx, "HEAD"), "-c core.hooksPath=/dev/null commit --amend --no-edit --allow-empty")
	}
	return spared, err
}

// followHooks makes in the user's index the changes that hooks made in the commit.
func (c committer) followHooks(ctx context.Context, n note) error {
	made, err := c.Head(ctx)
	if err != nil {
		return err
	}
	byHooks, err := c.Differences(ctx, n.Tree, made)
	if err != nil {
		return err
	}
	staged, err := whose.Staged(ctx, c.Folder, n.Tree)
	if err != nil {
		return err
	}
	var changes []checkpoint.Difference
	for _, d := range byHooks {
		if users, ok := staged[d.Path]; ok {
			if d.New, err = whose.Merge(ctx, c.Git(), d.Old, users.New, d.New); errors.Is(err, whose.ErrConflict) {
				continue
			} else if err != nil {
				return err
			}
		}
		changes = append(changes, d)
	}
	if err := c.stage(ctx, changes); err != nil {
		return err
	}
	_, _ = c.user.Anew(ctx).Run(ctx, "update-index", "-q", "--refresh") // it only spares the next git some reading
	return nil
}
