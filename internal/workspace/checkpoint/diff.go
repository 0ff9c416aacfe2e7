package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/workspace/git"
)

// Head returns the tree of the present commit, which is the empty one before the first.
func (f *Folder) Head(ctx context.Context) (string, error) {
	tree, err := f.git.Run(ctx, "rev-parse", "--quiet", "--verify", "HEAD^{tree}")
	if git.Exited(err, 1) {
		return f.git.Run(ctx, "mktree")
	}
	return tree, err
}

// Diff returns how a folder in git differs from a commit, or from the present one if that is "". New files are included.
func Diff(ctx context.Context, p Place, commit string) (diff client.FolderDiff, err error) {
	diff.Files = []client.FileChange{}
	cwd, err := filepath.EvalSymlinks(p.Cwd)
	if err != nil || git.Top(cwd) == "" {
		return diff, err
	}
	f, err := Open(ctx, p)
	if errors.Is(err, ErrTooWide) || err == nil && f.Private {
		return diff, nil
	} else if err != nil {
		return diff, err
	}
	diff.Git = true
	if diff.Branch, err = f.git.Run(ctx, "symbolic-ref", "--quiet", "--short", "HEAD"); err != nil {
		diff.Branch = "(detached)"
	}
	now, err := f.Take(ctx)
	if err == nil && commit == "" {
		commit, err = f.Head(ctx)
	}
	if err != nil {
		return diff, err
	}
	files, omitted, err := f.Changes(ctx, commit, now.Tree, true)
	diff.Files, diff.Omitted, diff.Remarks = f.withDirty(append(diff.Files, files...), nil, now.Nested, true), omitted, f.Remarks(now)
	return diff, err
}

// Remarks tell a person what a checkpoint lacks.
func (f *Folder) Remarks(c Checkpoint) (remarks []string) {
	var large, crowded, closed, unseen []string
	for _, path := range c.LeftOut {
		switch {
		case strings.HasSuffix(path, "/"):
			crowded = append(crowded, f.Shown(path))
		case unreadable(filepath.Join(f.Top, path)):
			closed = append(closed, f.Shown(path))
		default:
			large = append(large, f.Shown(path))
		}
	}
	if len(large) > 0 {
		remarks = append(remarks, fmt.Sprintf("Too large to track: %s.", Listed(large)))
	}
	if len(crowded) > 0 {
		remarks = append(remarks, fmt.Sprintf("Too many new files to track in: %s.", Listed(crowded)))
	}
	if len(closed) > 0 {
		remarks = append(remarks, fmt.Sprintf("Not readable, and so not tracked: %s.", Listed(closed)))
	}
	for _, path := range slices.Sorted(maps.Keys(c.Nested)) {
		if c.Nested[path] == unknown {
			unseen = append(unseen, f.Shown(path))
		}
	}
	if len(unseen) > 0 {
		remarks = append(remarks, fmt.Sprintf("pier could not look into these repositories, and an undo leaves them alone: %s.", Listed(unseen)))
	}
	return remarks
}

// Listed names a few paths, and counts the rest.
func Listed(paths []string) string {
	const most = 10
	if more := len(paths) - most; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(paths[:most], ", "), more)
	}
	return strings.Join(paths, ", ")
}
