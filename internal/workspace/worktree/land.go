package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pier/pier/internal/util/fspath"
	"github.com/pier/pier/internal/workspace/checkpoint"
	"github.com/pier/pier/internal/workspace/git"
)

// This file moves branches and folders to the commits that a merge has made.

// checkedOut returns the working tree that is on a branch, or "".
func checkedOut(ctx context.Context, repo git.Repo, branch string) (dir string, err error) {
	out, err := repo.Run(ctx, "worktree", "list", "--porcelain", "-z")
	for _, line := range git.Records(out) {
		if path, ok := strings.CutPrefix(line, "worktree "); ok {
			dir = path
		} else if line == "branch "+heads+branch && fspath.Exists(dir) {
			// Where the data lies apart, as a submodule's does, git lists that in place of the folder.
			if !fspath.Exists(filepath.Join(dir, ".git")) {
				return "", errApart
			}
			return filepath.EvalSymlinks(dir)
		}
	}
	return "", err
}

var errApart = errors.New("the branch is checked out in a folder that git does not name")

// isRebased reports whether a rebase in any working tree will set a branch when it ends. Until then git lists none as on it.
func isRebased(repository, branch string) bool {
	data := os.DirFS(repository)
	first, _ := fs.Glob(data, "rebase-*/head-name") // the patterns are well formed
	linked, _ := fs.Glob(data, "worktrees/*/rebase-*/head-name")
	return slices.ContainsFunc(append(first, linked...), func(path string) bool {
		if info, err := fs.Stat(data, path); err != nil || !info.Mode().IsRegular() {
			return false
		}
		name, _ := fs.ReadFile(data, path) // it may just have ended
		return strings.TrimSpace(string(name)) == heads+branch
	})
}

// land commits the tree's work on its own branch, and then moves the other. A kill between the two loses nothing:
// the work is committed, and the next merge brings it over.
func (m *merge) land(ctx context.Context, changed []checkpoint.Difference) error {
	if isRebased(m.source.Repository, m.Into) {
		return fmt.Errorf("%s is being rebased: finish or abort that", m.Into)
	}
	dir, err := checkedOut(ctx, m.repo, m.Into)
	if errors.Is(err, errApart) && branchOf(ctx, m.in(ctx, m.top())) == m.Into {
		dir, err = m.top(), nil
	}
	if err != nil {
		return err
	}
	advance := func() error {
		ctx, cancel := lasting(ctx)
		defer cancel()
		_, err := m.repo.Run(ctx, "update-ref", "-m", "pier: merge "+m.Branch, heads+m.Into, m.result, m.ours)
		return err
	}
	if dir != "" {
		target, err := m.open(ctx, dir)
		if err != nil {
			return err
		}
		hold, err := seize(ctx, target)
		if err != nil {
			return err
		}
		defer hold.Release()
		before, after, err := m.clearWay(ctx, target, changed)
		if err != nil {
			return err
		}
		advance = func() error { return m.fastForward(ctx, target, hold, before, after) }
	}
	if m.Squash {
		if err := m.setSquashes(ctx, m.repo, append(m.squashes(ctx, m.repo), squash{m.result, m.tip})); err != nil {
			return err
		}
	}
	if m.tip == m.head {
		return advance()
	}
	return m.committed(ctx, advance)
}

// clearWay returns the target's files as they are and as they will be, unless something of the user's is in the way.
func (m *merge) clearWay(ctx context.Context, target *checkpoint.Folder, changed []checkpoint.Difference) (before, after string, err error) {
	now, err := target.Take(ctx)
	if err != nil {
		return "", "", err
	}
	edited, err := target.Differences(ctx, m.ours, now.Tree)
	if err != nil {
		return "", "", err
	}
	staged, err := target.Git().Run(ctx, "diff-index", "--cached", "-z", "--name-only", m.ours)
	if err != nil {
		return "", "", err
	}
	users := git.Records(staged)
	for _, d := range edited {
		if d.New.Mode != checkpoint.Gitlink { // git leaves a submodule's folder alone
			users = append(users, d.Path)
		}
	}
	blocked := overlap(users, changed)
	if len(blocked) == 0 {
		if after, err = target.Patched(ctx, now.Tree, changed); err == nil {
			blocked, err = target.Obstacles(ctx, now, after)
		}
	}
	if len(blocked) > 0 {
		err = &ConflictError{Files: blocked, Folder: target.Top}
	}
	return now.Tree, after, err
}

// overlap returns the paths that are among the changed ones, above one or below one.
func overlap(paths []string, changed []checkpoint.Difference) []string {
	files, folders := map[string]bool{}, map[string]bool{}
	for _, d := range changed {
		files[d.Path] = true
		for dir := filepath.Dir(d.Path); dir != "."; dir = filepath.Dir(dir) {
			folders[dir] = true
		}
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool {
		for dir := path; dir != "."; dir = filepath.Dir(dir) {
			if files[dir] {
				return false
			}
		}
		return !folders[path]
	})
}

// fastForward has git move the files, the index and the branch. If that fails halfway, the files are turned back.
func (m *merge) fastForward(ctx context.Context, target *checkpoint.Folder, hold *checkpoint.Hold, before, after string) error {
	ctx, cancel := lasting(ctx)
	defer cancel()
	defer m.Vouch(target.Top)()
	// Some strategies make a commit of their own in spite of --ff-only.
	repo := target.Git().Set("submodule.recurse=false", "pull.twohead=recursive").With("GIT_REFLOG_ACTION=pier: merge "+m.Branch,
		"GIT_CONFIG_PARAMETERS='branch."+strings.ReplaceAll(m.Into, "'", `'\''`)+".mergeoptions'=''")
	if branchOf(ctx, repo) != m.Into {
		return fmt.Errorf("%s has just left %s", target.Top, m.Into)
	}
	own, err := repo.GitDir(ctx)
	if err != nil {
		return err
	}
	return withIndexKept(own, func() error {
		_, err := hold.Lend(repo).Run(ctx, "merge", "--quiet", "--ff-only", "--no-stat", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures", m.result)
		ctx, cancel := lasting(ctx)
		defer cancel()
		if at, _ := commitOf(ctx, repo, "HEAD"); err != nil && at == m.ours {
			return errors.Join(err, turnBack(ctx, target, after, before, err))
		} else if err != nil {
			return movedOnError{err}
		}
		return nil
	})
}

// turnBack takes out what a failed checkout has written. git names the files that it began and could not finish.
func turnBack(ctx context.Context, target *checkpoint.Folder, after, before string, failure error) error {
	said := failure.Error() + "\n"
	err := target.Mend(ctx, after, before, func(path string) bool {
		return strings.Contains(said, "error: unable to write file "+path+"\n") ||
			strings.Contains(said, "error: unable to create file "+path+": ") ||
			strings.Contains(said, "fatal: "+path+": smudge filter ")
	})
	if err != nil {
		return fmt.Errorf("what git had written in %s could not be turned back, and shows in `git status`: %w", target.Top, err)
	}
	return nil
}

// movedOnError is a failure after which HEAD is at another commit, to which the old index does not belong.
type movedOnError struct{ error }

// withIndexKept puts a working tree's index back if a change fails. A hard link keeps it, as git never writes into an index.
func withIndexKept(own string, change func() error) error {
	index, kept := filepath.Join(own, "index"), filepath.Join(own, "pier-index")
	_ = os.Remove(kept) // a kill may have left one
	defer os.Remove(kept)
	unkept := os.Link(index, kept)
	err := change()
	if _, movedOn := errors.AsType[movedOnError](err); err != nil && !movedOn && unkept == nil && !fspath.Exists(index+".lock") {
		return errors.Join(err, os.Rename(kept, index))
	}
	return err
}

// committed moves the tree's branch to its tip, and back if the next step fails.
func (m *merge) committed(ctx context.Context, next func() error) error {
	ctx, cancel := lasting(ctx)
	defer cancel()
	own, err := m.repo.GitDir(ctx)
	if err != nil {
		return err
	}
	if at, err := commitOf(ctx, m.repo, "HEAD"); at != m.head {
		return cmp.Or(err, errors.New("the worktree has just got another commit; try again"))
	}
	return withIndexKept(own, func() error {
		if _, err := m.hold.Lend(m.repo).With("GIT_REFLOG_ACTION=pier: commit").Run(ctx, "reset", "--quiet", "--mixed", m.tip, "--"); err != nil {
			return err
		}
		if err := next(); err != nil {
			ctx, cancel := lasting(ctx)
			defer cancel()
			if _, stuck := m.repo.Run(ctx, "update-ref", "HEAD", m.head, m.tip); stuck != nil {
				return movedOnError{fmt.Errorf("the work stays committed on %s, and was not merged: %w", m.Branch, err)}
			}
			return errors.New(err.Error()) // not wrapped: a movedOnError of the target's must not keep this index from going back
		}
		return nil
	})
}
