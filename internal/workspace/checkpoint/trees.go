package checkpoint

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/pier/pier/internal/workspace/git"
)

// This file makes trees from trees. It never writes to the folder.

// Differences compares two trees. A rename is a removal and an addition.
func (f *Folder) Differences(ctx context.Context, from, to string) (all []Difference, err error) {
	if from == to {
		return nil, nil
	}
	out, err := f.onTrees().Run(ctx, "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to)
	if err != nil {
		return nil, err
	}
	all, _ = ReadRaw(out)
	return all, nil
}

// indexInfo is the input of update-index that gives each path its new version. Removals go first, to make room.
func indexInfo(differences []Difference) string {
	var gone, present []string
	for _, d := range differences {
		if d.New == (Version{}) {
			gone = append(gone, d.Entry())
		} else {
			present = append(present, d.Entry())
		}
	}
	return git.Joined(append(gone, present...))
}

// Patched returns a tree with the new versions of some differences.
func (f *Folder) Patched(ctx context.Context, tree string, differences []Difference) (string, error) {
	if len(differences) == 0 {
		return tree, nil
	}
	dir, repo, err := f.scratch()
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	if _, err = repo.Set("core.sparseCheckout=false").Run(ctx, "read-tree", tree); err == nil {
		_, err = repo.Feed(ctx, indexInfo(differences), "update-index", "--replace", "-z", "--index-info")
	}
	if err != nil {
		return "", err
	}
	return repo.Run(ctx, "write-tree")
}

// Overlay returns a tree in which some paths are as in another.
func (f *Folder) Overlay(ctx context.Context, tree, other string, paths []string) (string, error) {
	if len(paths) == 0 {
		return tree, nil
	}
	all, err := f.Differences(ctx, tree, other)
	if err != nil {
		return "", err
	}
	paths = slices.Sorted(slices.Values(paths))
	return f.Patched(ctx, tree, slices.DeleteFunc(all, func(d Difference) bool {
		_, chosen := slices.BinarySearch(paths, d.Path)
		_, stored := slices.BinarySearch(paths, asStored(d.Path))
		return !chosen && !stored
	}))
}

// SparingSubmodules returns the tree `to` with the submodules of `from`, as Apply leaves those alone.
func (f *Folder) SparingSubmodules(ctx context.Context, from, to string) (string, error) {
	back, err := f.Differences(ctx, to, from)
	if err != nil {
		return "", err
	}
	return f.Patched(ctx, to, slices.DeleteFunc(back, func(d Difference) bool { return !d.ofSubmodule() }))
}

func (d Difference) ofSubmodule() bool { return d.Old.Mode == Gitlink || d.New.Mode == Gitlink }

// Merge makes in ours the changes from base to theirs. The tree has markers in the files that conflict.
func (f *Folder) Merge(ctx context.Context, base, ours, theirs string) (tree string, conflicts []string, err error) {
	switch {
	case base == ours:
		return theirs, nil, nil
	case base == theirs, ours == theirs:
		return ours, nil, nil
	}
	// Before 2.45, git merges only commits.
	repo := f.onTrees().Set("merge.directoryRenames=false")
	commit := func(args ...string) (id string) {
		if err == nil {
			id, err = repo.Throwaway(ctx, args...)
		}
		return id
	}
	root := commit(base)
	left, right := commit("-p", root, ours), commit("-p", root, theirs)
	if err != nil {
		return "", nil, err
	}
	return repo.MergeTree(ctx, left, right)
}

// Comparable returns the earlier of two checkpoints, without the differences that are no changes. A file
// that is newly ignored or left out was not deleted, and one that no longer is was not added.
// An undo would act on those. The remarks say what that hides.
func (f *Folder) Comparable(ctx context.Context, before, after Checkpoint) (tree string, remarks []string, err error) {
	all, err := f.Differences(ctx, before.Tree, after.Tree)
	if err != nil {
		return "", nil, err
	}
	moved := map[string]bool{} // a file keeps its time when its folder is renamed
	for _, d := range all {
		moved[d.Old.ID] = moved[d.Old.ID] || d.New == Version{}
	}
	unignored, err := f.unignored(ctx, before.Tree, all)
	if err != nil {
		return "", nil, err
	}
	lacked, lacks := setOf(slices.Concat(before.LeftOut, unignored)), setOf(after.LeftOut)
	tree, err = f.Patched(ctx, before.Tree, slices.DeleteFunc(all, func(d Difference) bool {
		var info unix.Stat_t
		onDisk := unix.Lstat(filepath.Join(f.Top, d.Path), &info) == nil && info.Mode&unix.S_IFMT != unix.S_IFDIR
		switch {
		case lacked.has(d.Path), lacks.has(d.Path):
			return false
		case d.New == Version{}:
			return !onDisk || f.behindLink(d.Path)
		case d.Old == Version{}:
			return !lacked.covers(d.Path) && (!onDisk || moved[d.New.ID] || !predates(info, before.At))
		}
		return true
	}))
	remarks = f.Remarks(Checkpoint{LeftOut: slices.Compact(slices.Sorted(slices.Values(slices.Concat(before.LeftOut, after.LeftOut))))})
	if len(unignored) > 0 {
		remarks = append(remarks, "No longer ignored, and not counted as new, since they may be yours: "+Listed(f.AllShown(unignored))+".")
	}
	return tree, remarks, err
}

func (d Difference) ofIgnoring() bool { return filepath.Base(d.Path) == ".gitignore" }

// unignored returns the new files that a tree's own rules ignore. Their times cannot tell whether they were there: an edit renews those.
func (f *Folder) unignored(ctx context.Context, tree string, since []Difference) ([]string, error) {
	var added []string
	for _, d := range since {
		if d.Old == (Version{}) {
			added = append(added, d.Path)
		}
	}
	if len(added) == 0 || !slices.ContainsFunc(since, func(d Difference) bool { return d.ofIgnoring() && d.Old != Version{} }) {
		return nil, nil
	}
	empty, err := f.git.Run(ctx, "mktree")
	if err != nil {
		return nil, err
	}
	rules, err := f.Differences(ctx, empty, tree)
	if err != nil {
		return nil, err
	}
	dir, repo, err := f.scratch()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	staged := filepath.Join(dir, "files")
	if err := stage(ctx, repo, staged, tree, slices.DeleteFunc(rules, func(d Difference) bool { return !d.ofIgnoring() })); err != nil {
		return nil, err
	}
	repo.Dir = staged
	return repo.With("GIT_WORK_TREE="+staged).Ignored(ctx, added)
}

// behindLink reports whether a path leads through a link, and so is none that git would record.
func (f *Folder) behindLink(path string) bool {
	for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
		if info, err := os.Lstat(filepath.Join(f.Top, dir)); err == nil && info.Mode().Type() == os.ModeSymlink {
			return true
		}
	}
	return false
}

// predates reports whether a file was last changed before a moment, by more than the grain of the file system's clock.
func predates(info unix.Stat_t, moment time.Time) bool {
	grain := 20 * time.Millisecond
	if info.Ctim.Nsec == 0 {
		grain = 2 * time.Second
	}
	return time.Unix(info.Ctim.Unix()).Add(grain).Before(moment)
}
