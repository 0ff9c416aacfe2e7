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

// NoRowsWork names the files that lose changes which were made between some runs, or since. The runs are in the order of their checkpoints.
func NoRowsWork(ctx context.Context, f *checkpoint.Folder, runs []client.Run, now, to string) []string {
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
	if len(others) == 0 {
		return nil
	}
	paths := slices.DeleteFunc(differing(ctx, f, now, to), func(path string) bool { return !others[path] })
	return naming(f, "This also took out changes that none of these rows made, such as your own. Undoing it brings them back. They are in: ", paths)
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
	return []string{text + checkpoint.Listed(Shown(f, paths)) + "."}
}
