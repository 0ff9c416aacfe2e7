package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/pier/pier/internal/workspace/git"
)

// Checkpoint is how a folder looked at one time.
type Checkpoint struct {
	Tree string
	// At is when the look began.
	At time.Time
	// LeftOut names the files whose present content it lacks for their size, and, with a
	// final slash, the folders whose new files it lacks for their number.
	LeftOut []string
}

// Take looks at the folder. Until Keep, git may collect what it wrote.
func (f *Folder) Take(ctx context.Context) (Checkpoint, error) {
	if f.Top == "" {
		return Checkpoint{}, errors.New("the folder is gone")
	}
	warm := f.warmIndex()
	wasWarm := exists(warm)
	c, err := f.take(ctx, warm)
	if err != nil && wasWarm && ctx.Err() == nil && os.Remove(warm) == nil { // it may name objects that git has collected
		c, err = f.take(ctx, warm)
	}
	return c, err
}

// warmIndex is where the latest look left its index, unless the user's has changed since. That may name other files.
func (f *Folder) warmIndex() string {
	var users unix.Stat_t
	_ = unix.Stat(filepath.Join(f.own, "index"), &users) // there may be none
	return filepath.Join(f.state, fmt.Sprintf("index-%x-%x-%x", users.Ino, users.Size, users.Mtim.Nano()))
}

// take works on an index of its own, so any number can run at once, and a kill leaves no lock.
func (f *Folder) take(ctx context.Context, warm string) (c Checkpoint, err error) {
	dir, repo, err := f.scratch()
	if err != nil {
		return c, err
	}
	defer os.RemoveAll(dir)
	index := filepath.Join(dir, "index")
	if os.Link(warm, index) != nil { // git replaces an index, and never writes into it
		if err := copyIndex(filepath.Join(f.own, "index"), index); err != nil {
			return c, err
		}
	}
	c.At = time.Now()
	changed, added, err := scan(ctx, repo)
	if err != nil {
		return c, err
	}
	var admitted []string
	if admitted, c.LeftOut = f.admit(changed, added); len(admitted) > 0 {
		if _, err := repo.Feed(ctx, git.Joined(admitted), "update-index", "--add", "--remove", "--replace", "-z", "--stdin"); err != nil {
			return c, err
		}
	}
	if c.Tree, err = repo.Run(ctx, "write-tree"); err != nil {
		return c, err
	}
	older, _ := filepath.Glob(filepath.Join(f.state, "index-*")) // the pattern is well formed
	for _, old := range older {
		if old != warm {
			_ = os.Remove(old) // it takes only space
		}
	}
	_ = os.Rename(index, warm) // or the next look is slower
	return c, nil
}

// copyIndex keeps the file's time, by which git knows the entries that it cannot trust.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	return errors.Join(err, os.WriteFile(to, data, 0o600), os.Chtimes(to, time.Time{}, info.ModTime()))
}

// scan lists the files that differ from the index, and those that it lacks.
func scan(ctx context.Context, repo git.Repo) (changed, added []string, err error) {
	var others string
	var unlisted error
	var listing sync.WaitGroup
	listing.Go(func() { others, unlisted = repo.Run(ctx, "ls-files", "-z", "--others", "--exclude-standard") })
	differing, err := repo.Run(ctx, "diff-files", "-z", "--name-only", "--ignore-submodules=dirty")
	if listing.Wait(); err == nil {
		err = unlisted
	}
	isRepository := func(path string) bool { return strings.HasSuffix(path, "/") }
	return slices.Compact(git.Records(differing)), slices.DeleteFunc(git.Records(others), isRepository), err
}

// Keep holds trees for a session, against git's collection of garbage.
func (f *Folder) Keep(ctx context.Context, sessionID string, trees ...string) error {
	var orders strings.Builder
	for _, tree := range slices.Compact(slices.Sorted(slices.Values(trees))) {
		fmt.Fprintf(&orders, "update refs/pier/%s/%s %[2]s\n", sessionID, tree)
	}
	_, err := f.git.Set("core.logAllRefUpdates=false").Feed(ctx, orders.String(), "update-ref", "--stdin")
	return err
}
