package worktree

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/workspace/git"
)

// This file answers questions about a tree that is yet to be made.

var errNoRepository = errors.New("the folder is not in a git repository")

func (t *Tree) project(ctx context.Context) (git.Repo, error) {
	dir, err := filepath.EvalSymlinks(t.Project)
	if err != nil {
		return git.Repo{}, err
	}
	top := git.Top(dir)
	if top == "" {
		return git.Repo{}, errNoRepository
	}
	return t.in(ctx, top), nil
}

// Check refuses a project or base from which Create could not begin. It makes nothing.
func (t *Tree) Check(ctx context.Context) error {
	repo, err := t.project(ctx)
	if err == nil {
		_, err = t.chooseBase(ctx, repo)
	}
	return err
}

// Bases lists the project's branches.
func (t *Tree) Bases(ctx context.Context) (client.Branches, error) {
	repo, err := t.project(ctx)
	if err != nil {
		return client.Branches{}, err
	}
	const unlessAlias = "--format=%(if)%(symref)%(then)%(else)%(refname:lstrip=2)%(end)" // such as origin/HEAD
	branches := client.Branches{Current: branchOf(ctx, repo), Names: []string{}}
	for _, refs := range []string{heads, "refs/remotes/"} {
		out, err := repo.Run(ctx, "for-each-ref", "--count=100", "--sort=-committerdate", unlessAlias, refs)
		if err != nil {
			return branches, err
		}
		branches.Names = append(branches.Names, strings.Fields(out)...)
	}
	return branches, nil
}
