package review

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/workspace/checkpoint"
	"github.com/pier/pier/internal/workspace/git"
)

// This file tells a person what they may not expect of an undo, which moves the folder
// from the tree now to another. Where git fails, there is one remark less.

// StillCommitted names the files whose changes were committed after a time, and so stay in the log.
func StillCommitted(ctx context.Context, f *checkpoint.Folder, since time.Time, now, to string) []string {
	if f.Private || now == to {
		return nil
	}
	out, err := f.Git().Run(ctx, "rev-list", "-1", "--no-commit-header", "--format=%ct %T", "HEAD", "--")
	seconds, head, _ := strings.Cut(out, " ")
	if at, _ := strconv.ParseInt(seconds, 10, 64); err != nil || at < since.Unix() {
		return nil
	}
	without, conflicts, err := f.Merge(ctx, now, head, to)
	if err != nil {
		return nil
	}
	paths := slices.DeleteFunc(differing(ctx, f, head, without), func(path string) bool { return slices.Contains(conflicts, path) })
	return naming(f, "Commits stay as they are, so what was taken out is still in the log, and git shows uncommitted changes in: ", paths)
}

// StillStaged names the files that the user's index has as they are now, and so would bring back in the next commit.
func StillStaged(ctx context.Context, f *checkpoint.Folder, now, to string) []string {
	if f.Private || now == to {
		return nil
	}
	staged, _ := f.Git().Run(ctx, "diff-index", "--cached", "-z", "--name-only", "HEAD", "--")
	isStaged := setOf(git.Records(staged))
	paths := slices.DeleteFunc(differing(ctx, f, now, to), func(path string) bool { return !isStaged[path] })
	return naming(f, "git's index stays as it is, so `git commit` would still take what is staged of: ", paths)
}

func setOf(paths []string) map[string]bool {
	set := map[string]bool{}
	for _, path := range paths {
		set[path] = true
	}
	return set
}

// Rewound returns the tree that a rewind of some runs moves the folder to. That is the one from before them, except for
// files in which others alone have made changes, and committed them: the next commit would otherwise revert those.
// The runs are in the order of their checkpoints.
func Rewound(ctx context.Context, f *checkpoint.Folder, runs []client.Run, now, before string) (to string, remarks []string, err error) {
	others := othersWork(ctx, f, runs, now)
	lost := slices.DeleteFunc(differing(ctx, f, now, before), func(path string) bool { return !others[path] })
	if len(lost) == 0 {
		return before, nil, nil
	}
	head, err := f.Head(ctx)
	if err != nil {
		return "", nil, err
	}
	goes := setOf(differing(ctx, f, head, now))
	for _, run := range runs {
		for _, file := range run.Files {
			goes[f.Path(file.Path)], goes[f.Path(file.From)] = true, true
		}
	}
	committed := slices.DeleteFunc(slices.Clone(lost), func(path string) bool { return goes[path] })
	to, err = f.Overlay(ctx, before, now, committed)
	return to, slices.Concat(
		naming(f, "This also took out changes that none of these rows made, such as your own. Undoing it brings them back. They are in: ",
			slices.DeleteFunc(lost, func(path string) bool { return !goes[path] })),
		naming(f, "What others have committed since stays, in: ", committed)), err
}

// MergedSince returns a merge commit that the folder's branch has gained, or "".
func MergedSince(ctx context.Context, f *checkpoint.Folder, since time.Time, before string) string {
	out, _ := f.Git().Run(ctx, "rev-list", "--first-parent", "--merges", "--no-commit-header", "--format=%h", "--max-age="+strconv.FormatInt(since.Unix(), 10), "HEAD", "--")
	for commit := range strings.FieldsSeq(out) {
		brought := setOf(differing(ctx, f, commit+"^", commit))
		if slices.ContainsFunc(differing(ctx, f, before, commit), func(path string) bool { return brought[path] }) { // times are in whole seconds
			return commit
		}
	}
	return ""
}

// othersWork returns the files that were changed between some runs, or since.
func othersWork(ctx context.Context, f *checkpoint.Folder, runs []client.Run, now string) map[string]bool {
	others, last, nested := map[string]bool{}, "", false
	between := func(from, to string) {
		for _, path := range differing(ctx, f, cmp.Or(from, to), to) {
			others[path] = true
		}
	}
	for _, run := range runs {
		c := run.Checkpoints
		between(last, cmp.Or(c.Origin, c.Before))
		between(c.Origin, c.Before)
		last, nested = c.After, nested || c.Origin != ""
	}
	between(last, now)
	for _, run := range runs {
		for _, file := range run.Files {
			if nested { // what lies between two checkpoints may then be another row's work
				delete(others, f.Path(file.Path))
				delete(others, f.Path(file.From))
			}
		}
	}
	return others
}

func differing(ctx context.Context, f *checkpoint.Folder, from, to string) (paths []string) {
	all, _ := f.Differences(ctx, from, to)
	for _, d := range all {
		paths = append(paths, d.Path)
	}
	return paths
}

func naming(f *checkpoint.Folder, text string, paths []string) []string {
	if len(paths) == 0 {
		return nil
	}
	return []string{text + checkpoint.Listed(f.AllShown(paths)) + "."}
}
