package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/pier/pier/internal/util/fspath"
	"github.com/pier/pier/internal/workspace/git"
)

// This file brings a tree into the folder. Each file changes in one step, so work that
// is cut short leaves only old and new versions, and can be finished or turned back.

// draft is a file's name until it is whole.
const draft = ".pier-draft"

// files is Differences without submodules, whose folders are never touched.
func (f *Folder) files(ctx context.Context, from, to string) ([]Difference, error) {
	all, err := f.Differences(ctx, from, to)
	return slices.DeleteFunc(all, Difference.ofSubmodule), err
}

// Obstacles returns the paths at which a tree would take the place of something that a checkpoint lacks: an ignored
// file, one that was left out, or an edit that git was told to overlook.
func (f *Folder) Obstacles(ctx context.Context, now Checkpoint, to string) (paths []string, err error) {
	all, err := f.files(ctx, now.Tree, to)
	if err != nil {
		return nil, err
	}
	return f.obstacles(ctx, all)
}

func (f *Folder) obstacles(ctx context.Context, all []Difference) (paths []string, err error) {
	paths, err = f.notOld(ctx, all)
	paths = slices.DeleteFunc(paths, func(path string) bool { return !fspath.Exists(filepath.Join(f.Top, path)) }) // a missing file is in nobody's way, and a sparse checkout lacks many
	return slices.Sorted(slices.Values(append(paths, f.taken(all)...))), err
}

// notOld lists the paths that have an old version, and something else or nothing in the folder. It goes by content alone.
func (f *Folder) notOld(ctx context.Context, all []Difference) (paths []string, err error) {
	var olds []Difference
	for _, d := range all {
		switch {
		case d.Old == Version{}:
		case f.behindLink(d.Path):
			paths = append(paths, d.Path)
		default:
			olds = append(olds, Difference{Path: d.Path, New: d.Old})
		}
	}
	if len(olds) == 0 {
		return paths, nil
	}
	dir, repo, err := f.scratch()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if _, err := repo.Feed(ctx, indexInfo(olds), "update-index", "-z", "--index-info"); err != nil {
		return nil, err
	}
	out, err := repo.Run(ctx, "ls-files", "-z", "--modified")
	return append(paths, git.Records(out)...), err
}

// taken lists the new files whose place holds something that none of the differences removes.
func (f *Folder) taken(all []Difference) (paths []string) {
	leaves := map[string]bool{}
	for _, d := range all {
		leaves[filepath.Join(f.Top, d.Path)] = d.New == Version{}
	}
	stays := func(path string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() && !leaves[path] {
			return fs.ErrExist
		}
		return nil
	}
	for _, d := range all {
		if d.Old != (Version{}) {
			continue
		}
		path := filepath.Join(f.Top, d.Path)
		blocked := !f.behindLink(d.Path) && filepath.WalkDir(path, stays) != nil
		for dir := filepath.Dir(d.Path); dir != "."; dir = filepath.Dir(dir) {
			info, missing := os.Lstat(filepath.Join(f.Top, dir))
			blocked = blocked || missing == nil && !info.IsDir() && !leaves[filepath.Join(f.Top, dir)] && !f.behindLink(dir)
		}
		if blocked {
			paths = append(paths, d.Path)
		}
	}
	return paths
}

// Apply turns the folder from one tree into another. If a file that it would change is not as in the first, it changes none.
func (f *Folder) Apply(ctx context.Context, from, to string) error {
	all, err := f.files(ctx, from, to)
	if err != nil {
		return err
	}
	return f.write(ctx, to, all, func() ([]Difference, error) {
		edited, err := f.obstacles(ctx, all)
		if len(edited) > 0 {
			err = fmt.Errorf("%s changed just now", Listed(edited))
		}
		return all, err
	})
}

// Finish is Apply for a folder that may be anywhere on the way. A file that is neither old nor new stays as it is.
func (f *Folder) Finish(ctx context.Context, from, to string) error {
	return f.Mend(ctx, from, to, func(string) bool { return false })
}

// Mend is Finish after a failed checkout. It also replaces the files that git has left torn: cut short, or missing.
func (f *Folder) Mend(ctx context.Context, from, to string, torn func(path string) bool) error {
	all, err := f.files(ctx, from, to)
	if err != nil {
		return err
	}
	for _, d := range all {
		if dir := filepath.Dir(d.Path); !f.behindLink(d.Path) {
			_ = os.Remove(filepath.Join(f.Top, dir, draft)) // there is one at most
			if torn(d.Path) {
				_ = os.Remove(filepath.Join(f.Top, d.Path)) // which makes room on a full disk
			}
		}
	}
	return f.write(ctx, to, all, func() ([]Difference, error) {
		spared, err := f.notOld(ctx, all)
		due := apartFrom(all, slices.DeleteFunc(spared, torn))
		return apartFrom(due, f.taken(due)), err
	})
}

func apartFrom(all []Difference, paths []string) []Difference {
	slices.Sort(paths)
	return slices.DeleteFunc(all, func(d Difference) bool {
		_, found := slices.BinarySearch(paths, d.Path)
		return found
	})
}

func (d Difference) ofAttributes() bool { return filepath.Base(d.Path) == ".gitattributes" }

// step orders the work. Removals make room, and attributes go last, so that Finish still knows the old files.
func (d Difference) step() int {
	switch {
	case d.ofAttributes():
		return 2
	case d.New == Version{}:
		return 0
	}
	return 1
}

// stage has git make the new files in a folder, with the filters and line endings that they are to have.
func stage(ctx context.Context, repo git.Repo, staged, tree string, all []Difference) error {
	var paths []string
	for _, d := range all {
		if d.New != (Version{}) {
			paths = append(paths, d.Path)
		}
	}
	err := os.Mkdir(staged, 0o700)
	if err != nil || len(paths) == 0 {
		return err
	}
	repo = repo.Set("core.sparseCheckout=false")
	if slices.ContainsFunc(all, Difference.ofAttributes) { // git prefers those of the working tree to those of the index
		repo.Dir = staged
		repo = repo.With("GIT_WORK_TREE=" + staged)
		_, err = repo.Run(ctx, "read-tree", tree)
	} else {
		_, err = repo.Feed(ctx, indexInfo(all), "update-index", "-z", "--index-info")
	}
	if err == nil {
		_, err = repo.Feed(ctx, git.Joined(paths), "checkout-index", "--prefix="+staged+"/", "-z", "--stdin")
	}
	return err
}

// write has all the files ready, which may take long, before it asks which are due and touches the first in the folder.
func (f *Folder) write(ctx context.Context, tree string, all []Difference, due func() ([]Difference, error)) error {
	if len(all) == 0 {
		return nil
	}
	dir, repo, err := f.scratch()
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	staged := filepath.Join(dir, "files")
	if err := stage(ctx, repo, staged, tree, all); err != nil {
		return err
	}
	if all, err = due(); err != nil {
		return err
	}
	root, err := os.OpenRoot(f.Top)
	if err != nil {
		return err
	}
	defer root.Close()
	touched := map[string]bool{}
	slices.SortStableFunc(all, func(a, b Difference) int { return a.step() - b.step() })
	for _, d := range all {
		if d.New == (Version{}) {
			err = f.remove(root, d.Path)
		} else {
			err = place(root, d.Path, filepath.Join(staged, d.Path))
		}
		if err != nil {
			return err
		}
		for dir := d.Path; dir != "."; touched[dir] = true {
			dir = filepath.Dir(dir)
		}
	}
	for dir := range maps.Keys(touched) {
		if d, gone := root.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0); gone == nil {
			err = cmp.Or(err, d.Sync(), d.Close())
		}
	}
	return err
}

// remove deletes a file and, as git does, the folders that this leaves empty. The session's own folder stays.
func (f *Folder) remove(root *os.Root, path string) error {
	if f.behindLink(path) { // a link or a file has taken its folder's place
		return nil
	} else if err := root.Remove(path); errors.Is(err, syscall.ENOTDIR) {
		return nil
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for dir := filepath.Dir(path); dir != "." && filepath.Join(f.Top, dir) != f.cwd && root.Remove(dir) == nil; {
		dir = filepath.Dir(dir)
	}
	return nil
}

func place(root *os.Root, path, staged string) error {
	info, err := os.Lstat(staged)
	if err = cmp.Or(err, root.MkdirAll(filepath.Dir(path), 0o777)); err != nil {
		return err
	}
	mode := info.Mode()
	switch old, err := root.Lstat(path); {
	case err != nil:
	case old.IsDir(): // by now it holds nothing that is to stay
		if err := root.RemoveAll(path); err != nil {
			return err
		}
	case old.Mode().IsRegular() && mode.IsRegular(): // git knows only whether it is a program
		if readable := old.Mode() & 0o444; mode&0o100 == 0 {
			mode = old.Mode() &^ 0o111
		} else {
			mode = old.Mode() | readable>>2
		}
	}
	name := filepath.Join(filepath.Dir(path), draft)
	if err = copyTo(root, name, staged, mode); err == nil {
		err = root.Rename(name, path)
	}
	if err != nil {
		_ = root.Remove(name) // it may never have been made
	}
	return err
}

func copyTo(root *os.Root, name, staged string, mode fs.FileMode) error {
	if mode.Type() == fs.ModeSymlink {
		target, err := os.Readlink(staged)
		return cmp.Or(err, root.Symlink(target, name))
	}
	from, err := os.Open(staged)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = to.ReadFrom(from)
	return cmp.Or(err, to.Chmod(mode.Perm()), to.Sync(), to.Close())
}
