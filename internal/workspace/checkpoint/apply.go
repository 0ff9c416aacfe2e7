package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// This file brings a tree into the folder. Each file changes in one step, so work that
// is cut short leaves only old and new versions, and can be finished or turned back.

// draft is a file's name until it is whole.
const draft = ".pier-draft"

// files leaves out submodules, whose folders are never touched.
func (f *Folder) files(ctx context.Context, from, to string) ([]Difference, error) {
	all, err := f.Differences(ctx, from, to)
	return slices.DeleteFunc(all, func(d Difference) bool { return d.Old.Mode == gitlink || d.New.Mode == gitlink }), err
}

// Obstacles returns the paths at which a tree would take the place of something that a checkpoint lacks, such as an ignored file.
func (f *Folder) Obstacles(ctx context.Context, now Checkpoint, to string) (paths []string, err error) {
	all, err := f.files(ctx, now.Tree, to)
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
		blocked := slices.Contains(now.LeftOut, d.Path)
		if path := filepath.Join(f.Top, d.Path); d.Old == (Version{}) {
			blocked = blocked || !f.behindLink(d.Path) && filepath.WalkDir(path, stays) != nil
			for dir := filepath.Dir(path); dir != f.Top; dir = filepath.Dir(dir) {
				info, missing := os.Lstat(dir)
				blocked = blocked || missing == nil && !info.IsDir() && !leaves[dir]
			}
		}
		if blocked {
			paths = append(paths, d.Path)
		}
	}
	return paths, err
}

// Apply turns the folder from one tree, which it has just been seen to be, into another.
func (f *Folder) Apply(ctx context.Context, from, to string) error {
	all, err := f.files(ctx, from, to)
	if err != nil {
		return err
	}
	return f.write(ctx, all)
}

// Finish is Apply for a folder that may be anywhere on the way. A file that is neither old nor new stays as it is.
func (f *Folder) Finish(ctx context.Context, from, to string) error {
	all, err := f.files(ctx, from, to)
	if err != nil {
		return err
	}
	for _, d := range all {
		if dir := filepath.Dir(d.Path); !f.behindLink(d.Path) {
			_ = os.Remove(filepath.Join(f.Top, dir, draft)) // there is one at most
		}
	}
	now, err := f.Take(ctx)
	if err != nil {
		return err
	}
	since, err := f.files(ctx, from, now.Tree)
	if err != nil {
		return err
	}
	blocked, err := f.Obstacles(ctx, now, to)
	if err != nil {
		return err
	}
	spared := map[string]bool{}
	for _, d := range since {
		spared[d.Path] = true
	}
	return f.write(ctx, slices.DeleteFunc(all, func(d Difference) bool { return spared[d.Path] || slices.Contains(blocked, d.Path) }))
}

// write has git make the files, with their filters and line endings, before it touches the first in the folder.
func (f *Folder) write(ctx context.Context, all []Difference) error {
	if len(all) == 0 {
		return nil
	}
	dir, repo, err := f.scratch()
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	staged := filepath.Join(dir, "files")
	if _, err = repo.Feed(ctx, indexInfo(all), "update-index", "-z", "--index-info"); err == nil {
		_, err = repo.Run(ctx, "checkout-index", "--all", "--prefix="+staged+"/")
	}
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(f.Top)
	if err != nil {
		return err
	}
	defer root.Close()
	touched := map[string]bool{}
	for _, removing := range []bool{true, false} {
		for _, d := range all {
			if (d.New == Version{}) != removing {
				continue
			} else if removing {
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
	}
	for dir := range maps.Keys(touched) {
		if d, gone := root.Open(dir); gone == nil {
			err = cmp.Or(err, d.Sync(), d.Close())
		}
	}
	return err
}

// remove also takes the folders that it leaves empty, as git does, but never the session's.
func (f *Folder) remove(root *os.Root, path string) error {
	if err := root.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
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
	case old.IsDir(): // by now it holds only empty folders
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
