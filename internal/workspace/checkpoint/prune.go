package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/util/fspath"
	"github.com/pier/pier/internal/workspace/git"
)

// This file lets go of checkpoints. In the user's repository it only deletes refs, and leaves the objects to their git.

const (
	// refs has a folder for each session, with a ref for each tree.
	refs = "refs/pier/"
	// noteName is a file in a folder's state that names the folder and its repository. Its time is that of the last pruning.
	noteName = "folder"
	// goneName is a file there that dates from when the folder was first missed. It may have moved, or be on a drive that is away.
	goneName = "gone"
	goneKept = 30 * 24 * time.Hour
	// jobTime is longer than any job takes.
	jobTime = time.Hour
	// maxLooseRefs is how many files the user's git opens at most for pier's refs, after a pruning.
	maxLooseRefs = 200
)

// note writes the file by which pruning finds the folder and its repository.
func (f *Folder) note() error {
	path, text := filepath.Join(f.state, noteName), git.Joined([]string{f.Top, f.Repository})
	if old, _ := os.ReadFile(path); string(old) == text || f.Top == "" {
		return nil
	}
	return cmp.Or(os.MkdirAll(f.state, 0o700), os.WriteFile(path, []byte(text), 0o600))
}

// History is what the store has of a session.
type History struct {
	// Runs are oldest first.
	Runs []client.Run
	// Active means that it may have checkpoints whose run is not stored yet.
	Active bool
}

// Pruner bounds the checkpoints that were taken with one data folder.
type Pruner struct {
	DataDir string
	Environ []string
	// Bytes is what those of one repository may take on disk beyond its present commit. The newest row's always stay,
	// and so do those that hold what was taken out of the folder.
	Bytes int64
	// History returns nil for another pier's session.
	History func(ctx context.Context, sessionID string) (*History, error)
}

// Unpruned lists the states of the folders that have not been pruned for some time.
func Unpruned(dataDir string, age time.Duration) (dirs []string) {
	entries, _ := os.ReadDir(filepath.Join(dataDir, states)) // there may be none
	for _, e := range entries {
		dir := filepath.Join(dataDir, states, e.Name())
		if olderThan(filepath.Join(dir, noteName), age) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func olderThan(path string, age time.Duration) bool {
	info, err := os.Lstat(path)
	return err == nil && time.Since(info.ModTime()) >= age
}

// Prune sees to the folders that Unpruned lists. One that fails or takes too long keeps no other from its turn next time.
func (p Pruner) Prune(ctx context.Context, age time.Duration) (failures error) {
	seen := map[string]bool{}
	for _, state := range Unpruned(p.DataDir, age) {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		note := filepath.Join(state, noteName)
		text, err := os.ReadFile(note)
		failures = errors.Join(failures, err, os.Chtimes(note, time.Time{}, time.Now()))
		named := git.Records(string(text))
		if len(named) != 2 { // it is being written
			continue
		}
		failures = errors.Join(failures, sweep(state, named[0]))
		private := filepath.Join(state, "git") // the folder may have become a repository since
		for _, dir := range []string{named[1], private} {
			if seen[dir] || !fspath.Exists(dir) {
				continue
			}
			seen[dir] = true
			repo := git.In(ctx, dir, p.Environ, "GIT_DIR="+dir)
			dropped, err := p.drop(ctx, repo)
			if err == nil && dir == private {
				err = collect(ctx, repo, dropped, named[1] == private)
			} else if err == nil {
				err = packRefs(ctx, repo)
			}
			if err != nil {
				failures = errors.Join(failures, fmt.Errorf("prune the checkpoints in %s: %w", dir, err))
			}
		}
	}
	return failures
}

// sweep removes what kills have left in a folder's state and, at last, the state of one that is gone.
func sweep(state, top string) error {
	gone, mark := !fspath.Exists(top), filepath.Join(state, goneName)
	if gone && olderThan(mark, goneKept) {
		return os.RemoveAll(state)
	}
	entries, err := os.ReadDir(state)
	for _, e := range entries {
		path := filepath.Join(state, e.Name())
		if strings.HasPrefix(e.Name(), tempPrefix) && olderThan(path, jobTime) || gone && strings.HasPrefix(e.Name(), "index-") || !gone && path == mark {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	if gone && !fspath.Exists(mark) {
		err = errors.Join(err, os.WriteFile(mark, nil, 0o600))
	}
	return err
}

// claim is a run's need of some refs.
type claim struct {
	refs []string
	at   time.Time
}

// tookOut reports whether a run's checkpoints may be the only copy of somebody's work: it is an undo, a rewind or
// a set-aside that stands, or it discarded changes. They can hold edits that the user made during a row.
func tookOut(run client.Run) bool {
	return strings.HasPrefix(run.RowID, "undo-") && run.UndoneBy == "" || len(run.Checkpoints.Discarded) > 0
}

// drop deletes the refs that no run needs, and those of the oldest runs beyond the bound.
// It lists them before it asks for the runs, so it never sees a ref that is newer than its answer.
func (p Pruner) drop(ctx context.Context, repo git.Repo) (dropped bool, err error) {
	out, err := repo.Run(ctx, "for-each-ref", "--format=%(refname)", refs)
	if err != nil {
		return false, err
	}
	sessions := map[string][]string{}
	for _, ref := range strings.Fields(out) {
		id := filepath.Dir(strings.TrimPrefix(ref, refs))
		sessions[id] = append(sessions[id], ref)
	}
	doomed := map[string]bool{}
	var firm []string
	var claims []claim
	for id, has := range sessions {
		history, err := p.History(ctx, id)
		if err != nil {
			return false, err
		} else if history == nil {
			continue
		}
		for _, ref := range has {
			doomed[ref] = !history.Active
		}
		latest := history.Active // its next row may begin from there
		for _, run := range slices.Backward(history.Runs) {
			c := run.Checkpoints
			if c == nil {
				continue
			}
			var needs []string
			for _, tree := range append([]string{c.Origin, c.Before, c.After}, c.Discarded...) {
				if _, there := doomed[refs+id+"/"+tree]; there {
					needs = append(needs, refs+id+"/"+tree)
				}
			}
			if latest || run.Outcome == "running" || c.After == "" || tookOut(run) {
				firm = append(firm, needs...)
			}
			if latest = false; len(needs) > 0 {
				claims = append(claims, claim{needs, c.At})
			}
		}
	}
	slices.SortStableFunc(claims, func(a, b claim) int { return b.at.Compare(a.at) })
	fitting, err := p.fitting(ctx, repo, claims)
	if err != nil {
		return false, err
	}
	for i, c := range slices.Backward(claims) {
		for _, ref := range c.refs {
			doomed[ref] = i >= fitting
		}
	}
	for _, ref := range firm {
		doomed[ref] = false
	}
	var orders strings.Builder
	for _, ref := range slices.Sorted(maps.Keys(doomed)) {
		if doomed[ref] {
			fmt.Fprintln(&orders, "delete", ref)
		}
	}
	if orders.Len() == 0 {
		return false, nil
	}
	_, err = repo.Feed(ctx, orders.String(), "update-ref", "--no-deref", "--stdin")
	return true, err
}

// fitting returns how many of the claims, which are newest first, stay within the bound.
func (p Pruner) fitting(ctx context.Context, repo git.Repo, claims []claim) (n int, err error) {
	if len(claims) < 2 {
		return len(claims), nil
	}
	var committed string
	if tree, err := repo.Run(ctx, "rev-parse", "--quiet", "--verify", "HEAD^{tree}"); err == nil {
		committed = "^" + tree + "\n"
	}
	tooLarge := func(n int) bool {
		var trees strings.Builder
		for _, c := range claims[:n] {
			for _, ref := range c.refs {
				fmt.Fprintln(&trees, filepath.Base(ref))
			}
		}
		out, failure := repo.Feed(ctx, committed+trees.String(), "rev-list", "--objects", "--missing=allow-any", "--disk-usage", "--stdin")
		size, unread := strconv.ParseInt(out, 10, 64)
		err = cmp.Or(err, failure, unread)
		return size > p.Bytes
	}
	if n = len(claims); tooLarge(n) {
		n = 1 + sort.Search(n-2, func(i int) bool { return tooLarge(i + 2) })
	}
	return n, err
}

// collect frees the space in a repository of pier's. A look that is under way needs what is new, and what its index names.
func collect(ctx context.Context, repo git.Repo, dropped, inUse bool) error {
	entries, _ := os.ReadDir(filepath.Dir(repo.Dir)) // it has just been swept
	for _, e := range entries {
		if inUse && strings.HasPrefix(e.Name(), "index-") {
			repo = repo.With("GIT_INDEX_FILE=" + filepath.Join(filepath.Dir(repo.Dir), e.Name()))
		}
	}
	args := []string{"gc", "--quiet", fmt.Sprintf("--prune=%.0f.seconds.ago", jobTime.Seconds())}
	if !dropped {
		args = append(args, "--auto")
	}
	_, err := repo.Set("gc.auto=1000", "gc.autoDetach=false").Run(ctx, args...)
	return err
}

// packRefs puts many refs into one file. Before 2.42, git can do that only for all, as `git gc` does.
func packRefs(ctx context.Context, repo git.Repo) error {
	loose := 0
	_ = filepath.WalkDir(filepath.Join(repo.Dir, refs), func(string, os.DirEntry, error) error {
		loose++
		return nil
	})
	if loose <= maxLooseRefs {
		return nil
	}
	_, err := repo.Run(ctx, "pack-refs", "--include", refs+"*")
	if git.Exited(err, 129) {
		_, err = repo.Run(ctx, "pack-refs", "--all")
	}
	return err
}
