package worktree

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pier/pier/internal/util/fspath"
	"github.com/pier/pier/internal/workspace/checkpoint"
	"github.com/pier/pier/internal/workspace/git"
)

// Remove takes away the tree and its branch, unless they hold something that is nowhere else. The error says what.
func (t *Tree) Remove(ctx context.Context) error {
	if !fspath.Exists(filepath.Join(t.top(), ".git")) {
		return fmt.Errorf("this machine has no repository %s", t.top())
	}
	repo := t.in(ctx, t.top())
	if fspath.Exists(t.Path) {
		f, err := t.open(ctx, t.Path)
		if err != nil {
			return err
		}
		hold, err := seize(ctx, f)
		if err != nil {
			return err
		}
		defer hold.Release()
		if branchOf(ctx, f.Git()) != t.Branch {
			return errors.New("it is no longer on that branch")
		}
		if err := t.checkFiles(ctx, t.Path); err != nil {
			return err
		}
	}
	if err := t.checkBranch(ctx, repo); err != nil {
		return err
	}
	defer t.Vouch(t.top())()
	if err := t.unregister(ctx); err != nil && fspath.Exists(t.Path) {
		return err
	}
	t.dropBranch(ctx)
	t.Removed = true
	return nil
}

// Discard takes away a tree in which nobody has worked yet, as far as it can.
func (t *Tree) Discard(ctx context.Context) {
	_ = t.unregister(ctx) // it may never have been made
	t.dropBranch(ctx)
}

func (t *Tree) unregister(ctx context.Context) error {
	registering.Lock()
	defer registering.Unlock()
	ctx, cancel := lasting(ctx)
	defer cancel()
	_, err := t.in(ctx, t.top()).Run(ctx, "worktree", "remove", "--force", t.Path) // git asks for force at any submodule
	_ = os.RemoveAll(t.drafts())                                                   // a kill may have left it
	_ = os.Remove(filepath.Dir(t.Path))                                            // if this was the last
	return err
}

func (t *Tree) dropBranch(ctx context.Context) {
	ctx, cancel := lasting(ctx)
	defer cancel()
	repo := t.in(ctx, t.top())
	if t.Branch != "" {
		_, _ = repo.Run(ctx, "branch", "--delete", "--force", t.Branch) // one that is checked out elsewhere stays
	}
	_, _ = repo.Run(ctx, "update-ref", "-d", t.squashRef()) // it takes only space
}

func (t *Tree) checkBranch(ctx context.Context, repo git.Repo) error {
	tip, err := commitOf(ctx, repo, heads+t.Branch)
	if tip == "" {
		return err
	}
	if stashes, _ := repo.Run(ctx, "log", "--no-show-signature", "-g", "--format=%gs", "refs/stash", "--"); strings.Contains(stashes, "n "+t.Branch+":") {
		return errors.New("a stash was made on it")
	}
	base, err := t.baseCommit(ctx, repo)
	if err != nil {
		return err
	}
	arrived := func(commit string) bool {
		out, _ := repo.Run(ctx, "for-each-ref", "--format=%(refname:lstrip=2)", "--contains", commit, heads) // a failure finds none
		return isAncestor(ctx, repo, commit, base) || slices.ContainsFunc(strings.Fields(out), func(branch string) bool { return !isOurs(branch) })
	}
	if arrived(tip) || slices.ContainsFunc(t.squashes(ctx, repo), func(s squash) bool { return s.tip == tip && arrived(s.commit) }) {
		return nil
	}
	// Somebody else may have squashed or rebased it. Then it has changes, and merging them makes none.
	if merged, err := mergeTree(ctx, repo, base, tip); err == nil {
		_, unchanged := repo.Run(ctx, "diff-tree", "--quiet", "-r", base, merged)
		_, empty := repo.Run(ctx, "diff-tree", "--quiet", "-r", "--merge-base", base, tip)
		if unchanged == nil && git.Exited(empty, 1) {
			return nil
		}
	}
	return fmt.Errorf("it has commits that are not in %s", t.Base)
}

// entries returns the submodules in an index, and the files whose changes git was told to overlook.
func entries(ctx context.Context, repo git.Repo) (modules, overlooked []string, err error) {
	out, err := repo.Run(ctx, "ls-files", "-z", "--stage", "-v")
	for _, entry := range git.Records(out) {
		if about, path, _ := strings.Cut(entry, "\t"); strings.HasPrefix(about[2:], checkpoint.Gitlink) {
			modules = append(modules, path)
		} else if about[0] != 'H' {
			overlooked = append(overlooked, path)
		}
	}
	return modules, overlooked, err
}

// checkFiles looks at the tree, or at a submodule in it.
func (t *Tree) checkFiles(ctx context.Context, dir string) error {
	repo, below := t.in(ctx, dir), strings.TrimPrefix(dir+"/", t.Path+"/")
	uncommitted, ignored, err := status(ctx, repo, "--ignored=matching")
	if err != nil {
		return err
	} else if len(uncommitted) > 0 {
		for i := range uncommitted {
			uncommitted[i] = below + uncommitted[i]
		}
		return fmt.Errorf("it has uncommitted work: %s", checkpoint.Listed(uncommitted))
	}
	modules, overlooked, err := entries(ctx, repo)
	if err != nil {
		return err
	}
	for _, path := range modules {
		if !fspath.Exists(filepath.Join(dir, path, ".git")) {
			ignored = append(ignored, path) // git does not look into its folder
		} else if err := t.checkModule(ctx, below+path); err != nil {
			return err
		}
	}
	for _, path := range append(ignored, overlooked...) {
		if err := filepath.WalkDir(filepath.Join(dir, path), t.checkUnversioned); err != nil {
			return err
		}
	}
	return nil
}

func (t *Tree) checkModule(ctx context.Context, path string) error {
	dir, original := filepath.Join(t.Path, path), filepath.Join(t.top(), path)
	tips, err := t.in(ctx, dir).Run(ctx, "rev-list", "--no-walk", "--all", "HEAD")
	if err != nil {
		return err
	}
	if !fspath.Exists(filepath.Join(original, ".git")) {
		return fmt.Errorf("the project has no copy of the submodule %s", path)
	}
	if found, err := t.in(ctx, original).Feed(ctx, tips+"\n", "cat-file", "--batch-check"); err != nil || strings.Contains(found, "missing") {
		return fmt.Errorf("the submodule %s has commits that the project's copy lacks", path)
	}
	return t.checkFiles(ctx, dir)
}

// derived names what only tools make. People also keep files in folders called build or dist, so those are not among them.
var derived = strings.Fields(`node_modules bower_components .venv venv __pycache__ .pytest_cache .mypy_cache .ruff_cache .tox .nox
	target coverage .coverage .next .nuxt .svelte-kit .turbo .parcel-cache .vite .gradle .dart_tool _build .zig-cache .eslintcache .DS_Store`)

var derivedEndings = strings.Fields(`.pyc .o .class .tsbuildinfo .egg-info`)

// checkUnversioned passes a file that can be made again, or of which the project has the same.
func (t *Tree) checkUnversioned(path string, e fs.DirEntry, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case slices.Contains(derived, e.Name()) && (e.IsDir() || e.Name()[0] == '.'), slices.Contains(derivedEndings, filepath.Ext(path)), e.IsDir() && fspath.Exists(filepath.Join(path, "CACHEDIR.TAG")):
		if e.IsDir() {
			return fs.SkipDir
		}
		return nil
	case !e.Type().IsRegular(): // a link holds no work
		return nil
	}
	name := strings.TrimPrefix(path, t.Path+"/")
	if !sameContent(path, filepath.Join(t.top(), name)) {
		return fmt.Errorf("git does not hold %s, and the project has no file like it", name)
	}
	return nil
}

func sameContent(a, b string) bool {
	var sums [2][]byte
	var sizes [2]int64
	for i, path := range []string{a, b} {
		info, err := os.Lstat(path)
		if err != nil || !info.Mode().IsRegular() {
			return false
		}
		sizes[i] = info.Size()
	}
	for i, path := range []string{a, b} {
		if sizes[0] == sizes[1] {
			sums[i] = digest(path)
		}
	}
	return sums[0] != nil && bytes.Equal(sums[0], sums[1])
}

// digest is nil for a file that cannot be read.
func digest(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return nil
	}
	return sum.Sum(nil)
}
