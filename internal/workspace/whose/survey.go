package whose

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/workspace/checkpoint"
)

// Survey is one look at a repository, with what a session's runs have done there.
type Survey struct {
	*checkpoint.Folder
	// Head is the tree of the present commit.
	Head string
	Now  checkpoint.Checkpoint

	// changed and staged are how the folder and the user's index differ from Head.
	changed, staged differences
	edits           map[string][]edit
	// written is when each file of the index was written. It is read on first use.
	written map[string]time.Time
}

// ErrNoGit means that a folder's checkpoints are in no repository of the user's.
var ErrNoGit = errors.New("the folder is not in a git repository, or is one that its repository ignores")

// GitDir returns the repository's data for a working tree.
func GitDir(ctx context.Context, f *checkpoint.Folder) (string, error) {
	if f.Private {
		return "", ErrNoGit
	}
	return f.Git().GitDir(ctx)
}

// CheckAtRest refuses a repository whose index and files belong to something half done.
func CheckAtRest(ctx context.Context, f *checkpoint.Folder) error {
	dir, err := GitDir(ctx, f)
	if err != nil {
		return err
	}
	for _, job := range [][2]string{
		{"rebase-merge", "rebase"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"}, {"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"},
	} {
		if _, err := os.Lstat(filepath.Join(dir, job[0])); err == nil {
			return fmt.Errorf("a %s is in progress: finish or abort it first", job[1])
		}
	}
	unmerged, err := f.Git().Run(ctx, "ls-files", "--unmerged")
	if unmerged != "" {
		return errors.New("some files have conflicts: resolve them first")
	}
	return err
}

// Look surveys a folder. The run that open names is still writing, so all since its first checkpoint is its own.
func Look(ctx context.Context, f *checkpoint.Folder, runs []client.Run, open string) (s *Survey, err error) {
	if err := CheckAtRest(ctx, f); err != nil {
		return nil, err
	}
	s = &Survey{Folder: f, edits: map[string][]edit{}}
	if s.Head, err = f.Head(ctx); err != nil {
		return nil, err
	}
	if s.Now, err = f.Take(ctx); err != nil {
		return nil, err
	}
	if s.staged, err = Staged(ctx, f, s.Head); err != nil {
		return nil, err
	}
	changed, err := f.Differences(ctx, s.Head, s.Now.Tree)
	if err != nil {
		return nil, err
	}
	s.changed = byPath(changed)
	if i := slices.IndexFunc(runs, func(run client.Run) bool { return run.RowID == open && run.Checkpoints != nil }); i >= 0 {
		runs = slices.Clone(runs)
		c := *runs[i].Checkpoints
		if c.Before, _, err = f.Comparable(ctx, checkpoint.Checkpoint{Tree: c.Before, At: c.At, LeftOut: c.LeftOut}, s.Now); err != nil {
			return nil, err
		}
		c.After, runs[i].Checkpoints, runs[i].DurationMs = s.Now.Tree, &c, time.Since(runs[i].StartedAt).Milliseconds()
	}
	return s, s.readEdits(ctx, runs)
}

// Staged returns how the user's index differs from a tree, by path.
func Staged(ctx context.Context, f *checkpoint.Folder, tree string) (map[string]checkpoint.Difference, error) {
	out, err := f.Git().Run(ctx, "diff-index", "--cached", "-z", "--no-renames", "--ignore-submodules=none", "--ita-invisible-in-index", tree, "--")
	staged, _ := checkpoint.ReadRaw(out)
	return byPath(staged), err
}

// versions returns a file as it is in HEAD, in the index and in the folder. If all are the same, they are none.
func (s *Survey) versions(path string) (head, index, now version) {
	changed, isChanged := s.changed[path]
	staged, isStaged := s.staged[path]
	switch {
	case !isStaged:
		return changed.Old, changed.Old, changed.New
	case !isChanged:
		return staged.Old, staged.New, staged.Old
	}
	return changed.Old, staged.New, changed.New
}

var indexEntry = regexp.MustCompile(`(?s)(.+?)\x00  ctime: (\d+):(\d+)\n(?:  (?:mtime|dev|uid|size): [^\n]*\n?){4}`)

// stagedByRows reports whether the index has nothing of the user's for a file. No checkpoint shows what a
// row staged and then changed again, but the index tells when that version was written.
func (s *Survey) stagedByRows(ctx context.Context, path string) bool {
	head, index, _ := s.versions(path)
	edits := s.edits[path]
	if _, own := walk(edits, head, index); own {
		return true
	}
	for i, e := range edits {
		if _, own := walk(edits[:i+1], head, e.new); own && !e.committed && (e.new == index || e.new != head && s.writtenIn(ctx, path, e)) {
			return true
		}
	}
	return false
}

func (s *Survey) writtenIn(ctx context.Context, path string, e edit) bool {
	if s.written == nil {
		s.written = map[string]time.Time{}
		out, _ := s.Git().Run(ctx, "ls-files", "-z", "--debug") // a version without a time counts as the user's
		for _, entry := range indexEntry.FindAllStringSubmatch(out, -1) {
			seconds, _ := strconv.ParseInt(entry[2], 10, 64)
			nanos, _ := strconv.ParseInt(entry[3], 10, 64)
			s.written[entry[1]] = time.Unix(seconds, nanos)
		}
	}
	return s.written[path].After(e.from) && s.written[path].Before(e.to)
}
