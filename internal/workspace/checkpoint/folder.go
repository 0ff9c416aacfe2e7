// Package checkpoint has git record how a folder looks, compare two such records, and bring one back.
//
// A checkpoint is a tree, written through an index of pier's own. It holds no ignored file, and nothing
// of a nested repository. The user's index, branches, stash and log are never written: all that a repository
// gains are objects, and the refs below refs/pier that keep them. A folder outside git gets a repository
// in pier's data.
package checkpoint

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/util/durable"
	"github.com/pier/pier/internal/util/environ"
	"github.com/pier/pier/internal/util/fspath"
	"github.com/pier/pier/internal/workspace/git"
)

// Place is where a session works.
type Place struct {
	Cwd, DataDir string
	Environ      []string
	// Check, if set, fails while Cwd leads to another folder than the session's. Nothing is then read or written there.
	Check func() error
}

func (p Place) check() error {
	if p.Check == nil {
		return nil
	}
	return p.Check()
}

// Folder is a working tree, with the repository that holds its checkpoints. It serves one job, as a git.Repo does.
type Folder struct {
	// Top is the working tree. Paths are relative to it, but for those that people are shown.
	Top string
	// Repository is the data that all its working trees share.
	Repository string
	// Private means that the repository is pier's.
	Private bool

	git   git.Repo
	check func() error
	// cwd has no links. own is the repository's data for this working tree, and state is pier's.
	cwd, own, state, dataDir string
}

// ErrTooWide declines a folder that is no project.
var ErrTooWide = errors.New("the folder holds your whole home")

// Open finds the repository for a place, and makes one if there is none.
func Open(ctx context.Context, p Place) (*Folder, error) {
	cwd, err := filepath.EvalSymlinks(p.Cwd)
	if err = cmp.Or(p.check(), err); err != nil {
		return nil, err
	}
	home := resolved(environ.Get(p.Environ, "HOME"))
	if fspath.Within(cwd, home) {
		return nil, ErrTooWide
	}
	// A repository of the home's dotfiles, or one that ignores the folder, says nothing about it.
	if top := git.Top(cwd); top != "" && !fspath.Within(top, home) {
		repo := git.In(ctx, top, p.Environ)
		out, err := repo.With("GIT_CEILING_DIRECTORIES="+filepath.Dir(top)).Run(ctx, "rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir")
		if err != nil {
			return nil, err
		}
		if own, common, _ := strings.Cut(out, "\n"); cwd == top || !ignores(ctx, repo, cwd) {
			return newFolder(p, repo.With("GIT_DIR="+own, "GIT_WORK_TREE="+top), cwd, own, common), nil
		}
	}
	dir := filepath.Join(stateOf(p.DataDir, cwd), "git")
	if err := makePrivate(ctx, p, dir); err != nil {
		return nil, err
	}
	return openAt(ctx, p, cwd, dir), nil
}

func ignores(ctx context.Context, repo git.Repo, dir string) bool {
	_, err := repo.Run(ctx, "check-ignore", "-q", dir+"/")
	return err == nil
}

// makePrivate gives the repository its name last, so that none is ever half made.
func makePrivate(ctx context.Context, p Place, dir string) error {
	if fspath.Exists(dir) {
		return nil
	}
	if err := durable.MkdirAll(filepath.Dir(dir)); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(filepath.Dir(dir), tempPrefix)
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	if _, err := git.In(ctx, draft, p.Environ, "GIT_DIR="+draft).Run(ctx, "init", "-q", "--bare", "--template="); err != nil {
		return err
	}
	if err := os.Rename(draft, dir); err != nil && !fspath.Exists(dir) { // another session may have been first
		return err
	}
	return durable.SyncDir(filepath.Dir(dir))
}

func openAt(ctx context.Context, p Place, top, dir string) *Folder {
	return newFolder(p, git.In(ctx, top, p.Environ, "GIT_DIR="+dir, "GIT_WORK_TREE="+top), top, dir, dir)
}

func newFolder(p Place, repo git.Repo, cwd, own, common string) *Folder {
	return &Folder{
		Top: repo.Dir, Repository: common, Private: filepath.Base(filepath.Dir(filepath.Dir(common))) == states,
		git: repo.Set("core.splitIndex=false", "core.safecrlf=false", "core.ignoreStat=false", "core.quotePath=false", "index.skipHash=true"),
		cwd: cwd, own: own, state: stateOf(p.DataDir, repo.Dir), dataDir: resolved(p.DataDir), check: p.check,
	}
}

// ErrGone means that checkpoints have been pruned, or are on another machine.
var ErrGone = errors.New("its checkpoints are gone")

// Reopen finds the repository that has a row's checkpoints. Since then the folder may have moved,
// or have become a repository. If it is gone, they can still be compared, and its Top is "".
func Reopen(ctx context.Context, p Place, c client.Checkpoints) (*Folder, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	has := func(f *Folder) bool {
		out, err := f.git.Feed(ctx, strings.Join(slices.DeleteFunc([]string{c.Before, c.After}, func(id string) bool { return id == "" }), "\n"),
			"cat-file", "--batch-check")
		return err == nil && !strings.Contains(out, "missing")
	}
	if f, err := Open(ctx, p); err == nil && has(f) {
		return f, nil
	}
	if !fspath.Exists(c.Repository) {
		return nil, fmt.Errorf("%w: this machine has no %s", ErrGone, c.Repository)
	}
	f := openAt(ctx, p, c.Repository, c.Repository)
	if f.Top, f.cwd = "", ""; f.Private && fspath.Exists(p.Cwd) {
		f = openAt(ctx, p, resolved(p.Cwd), c.Repository)
	}
	if !has(f) {
		return nil, ErrGone
	}
	return f, nil
}

// Git runs other jobs in the folder. They would use the user's index.
func (f *Folder) Git() git.Repo { return f.git }

// Shown is a path as people are shown it: relative to the session's folder.
func (f *Folder) Shown(path string) string {
	if shown, err := filepath.Rel(f.cwd, filepath.Join(f.Top, path)); err == nil && f.Top != "" {
		return shown
	}
	return path
}

// AllShown is Shown for several.
func (f *Folder) AllShown(paths []string) (shown []string) {
	for _, path := range paths {
		shown = append(shown, f.Shown(path))
	}
	return shown
}

// Path undoes Shown.
func (f *Folder) Path(shown string) string {
	if f.Top == "" {
		return shown
	}
	path, _ := filepath.Rel(f.Top, filepath.Join(f.cwd, shown)) // both are absolute
	return path
}

const (
	// states is a folder in pier's data, with one for each working tree.
	states = "checkpoints"
	// tempPrefix begins the names there that a kill may leave behind.
	tempPrefix = "temp-"
)

func stateOf(dataDir, top string) string {
	sum := sha256.Sum256([]byte(top))
	return filepath.Join(dataDir, states, fmt.Sprintf("%x", sum[:10]))
}

// scratch makes a folder for one job, and returns git with an index in it.
func (f *Folder) scratch() (dir string, repo git.Repo, err error) {
	if err := os.MkdirAll(f.state, 0o700); err != nil {
		return "", repo, err
	}
	dir, err = os.MkdirTemp(f.state, tempPrefix)
	return dir, f.git.With("GIT_INDEX_FILE=" + filepath.Join(dir, "index")), err
}

// onTrees is git for jobs that need no index. It would read the user's, which may be large or corrupt.
func (f *Folder) onTrees() git.Repo {
	return f.git.With("GIT_INDEX_FILE=" + filepath.Join(f.state, "no-index"))
}

func resolved(path string) string {
	if actual, err := filepath.EvalSymlinks(path); err == nil {
		return actual
	}
	return path
}
