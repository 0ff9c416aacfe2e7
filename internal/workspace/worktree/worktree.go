// Package worktree gives a session a working tree and a branch of its own.
package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/pier/pier/internal/workspace/git"
)

// Create checks the folder's present commit out beside its repository, on a new branch pier/NAME,
// and returns the folder's place in that copy.
func Create(ctx context.Context, dir, name string, environ []string) (string, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return "", err
	}
	top := git.Top(dir)
	if top == "" {
		return "", errors.New("the folder is not in a git repository")
	}
	tree := filepath.Join(top+".worktrees", name)
	if git.Top(tree) != tree {
		if _, err := git.In(ctx, top, environ).Run(ctx, "worktree", "add", "--quiet", "-b", "pier/"+name, tree, "HEAD"); err != nil {
			return "", err
		}
	}
	place := filepath.Join(tree, strings.TrimPrefix(dir, top))
	return place, os.MkdirAll(place, 0o750) // git leaves out a folder without tracked files
}
