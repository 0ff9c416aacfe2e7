package worktree

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/pier/pier/internal/workspace/git"
)

var errNoRepository = errors.New("the folder is not in a git repository")

// Check refuses a project or base from which Create could not begin. It makes nothing.
func (t *Tree) Check(ctx context.Context) error {
	dir, err := filepath.EvalSymlinks(t.Project)
	if err != nil {
		return err
	}
	top := git.Top(dir)
	if top == "" {
		return errNoRepository
	}
	_, err = t.chooseBase(ctx, t.in(ctx, top))
	return err
}
