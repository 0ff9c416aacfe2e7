package whose

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pier/pier/internal/gate/effect"
	"github.com/pier/pier/internal/workspace/git"
)

// OnlyRows reports whether all that some git commands would discard is known to be the rows'.
func (s *Survey) OnlyRows(ctx context.Context, discards []effect.Discard) bool {
	// What takes the place of an ignored file destroys it, and git may be set to go on into submodules.
	obstacles, err := s.Obstacles(ctx, s.Now, s.Head)
	if recurses, _ := s.Git().Run(ctx, "config", "--type=bool", "submodule.recurse"); err != nil || recurses == "true" {
		return false
	}
	for i, d := range discards {
		if git.Top(d.Folder) != s.Top || d.What == effect.Untracked && i > 0 && s.ignoresDiffer() {
			return false
		}
		paths, ok := s.reached(ctx, d)
		if d.What != effect.Untracked {
			paths = append(paths, s.displaced(paths)...)
		}
		if !ok || slices.ContainsFunc(paths, func(path string) bool { return slices.Contains(obstacles, path) || !s.mayLose(ctx, d.What, path) }) {
			return false
		}
	}
	return true
}

// displaced lists the files that git would remove to make room for others: those in a folder of the same name, or in place of one above.
func (s *Survey) displaced(paths []string) (others []string) {
	returning := map[string]bool{}
	for _, path := range paths {
		returning[path] = true
		for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
			if s.changed[dir].New != none {
				others = append(others, dir)
			}
		}
	}
	for path := range s.changed {
		for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
			if returning[dir] {
				others = append(others, path)
			}
		}
	}
	return others
}

// ignoresDiffer reports whether one discard may lay bare, for the next, files that are ignored now.
func (s *Survey) ignoresDiffer() bool {
	paths := slices.AppendSeq(slices.Collect(maps.Keys(s.changed)), maps.Keys(s.staged))
	return slices.ContainsFunc(paths, func(path string) bool { return filepath.Base(path) == ".gitignore" })
}

// reached has git list the files that a discard may change. It is not ok if git does not watch one of them.
func (s *Survey) reached(ctx context.Context, d effect.Discard) (paths []string, ok bool) {
	repo, list := s.Git(), []string{"ls-files", "-z", "-v", "--full-name"}
	repo.Dir = d.Folder
	switch d.What {
	case effect.Untracked:
		list = append(list, "--others", "--exclude-standard")
	case effect.Uncommitted:
		list = append(list, "--with-tree="+s.Head)
	}
	if d.MayBeCommit {
		if _, err := repo.Run(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", d.Paths[0]); err == nil {
			return nil, false
		}
	}
	out, err := repo.Run(ctx, slices.Concat(list, []string{"--"}, d.Paths)...)
	for _, record := range git.Records(out) {
		tag, path, _ := strings.Cut(record, " ")
		if tag == "S" || tag != strings.ToUpper(tag) { // skip-worktree and assume-unchanged
			if _, err := os.Lstat(filepath.Join(s.Top, path)); err == nil {
				return nil, false
			}
		}
		paths = append(paths, path)
	}
	return paths, err == nil
}

func (s *Survey) mayLose(ctx context.Context, what effect.Loss, path string) bool {
	head, index, now := s.versions(path)
	switch {
	case slices.Contains(s.Now.LeftOut, path), what == effect.Untracked && now == none: // no checkpoint has it
		return false
	case what == effect.Unstaged:
		if _, own := walk(s.edits[path], index, now); own {
			return true
		}
	}
	if !s.stagedByRows(ctx, path) {
		return false
	}
	rows, err := s.rowsVersion(ctx, path)
	return now == head || err == nil && rows == now
}
