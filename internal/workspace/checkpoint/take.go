package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/pier/pier/internal/util/fspath"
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
	// Nested has the state of each submodule and nested repository.
	Nested map[string]string
}

// Take looks at the folder. Until Keep, git may collect what it wrote.
func (f *Folder) Take(ctx context.Context) (Checkpoint, error) {
	if f.Top == "" {
		return Checkpoint{}, errors.New("the folder is gone")
	}
	if err := f.check(); err != nil { // a row may have run since Open
		return Checkpoint{}, err
	}
	f.git = f.git.Anew(ctx)
	warm := f.warmIndex()
	wasWarm := fspath.Exists(warm)
	c, err := f.take(ctx, warm)
	if err != nil && wasWarm && ctx.Err() == nil && os.Remove(warm) == nil { // it may name objects that git has collected
		c, err = f.take(ctx, warm)
	}
	return c, err
}

// warmIndex is where a look leaves its index for the next. The name changes with the user's index and with
// info/exclude, so that a change to either makes the next look start afresh.
func (f *Folder) warmIndex() string {
	var users, excluded unix.Stat_t
	_ = unix.Stat(filepath.Join(f.own, "index"), &users) // either may be missing
	_ = unix.Stat(filepath.Join(f.Repository, "info", "exclude"), &excluded)
	return filepath.Join(f.state, fmt.Sprintf("index-%x-%x-%x-%x", users.Ino, users.Size, users.Mtim.Nano(), excluded.Mtim.Nano()))
}

// take works on an index of its own, so any number can run at once, and a kill leaves no lock.
func (f *Folder) take(ctx context.Context, warm string) (c Checkpoint, err error) {
	dir, repo, err := f.scratch()
	if err != nil {
		return c, err
	}
	defer os.RemoveAll(dir)
	index := filepath.Join(dir, "index")
	cold := os.Link(warm, index) != nil // git replaces an index, and never writes into it
	if cold {
		if err := cmp.Or(f.note(), f.seed(dir)); err != nil {
			return c, err
		}
	}
	c.At = time.Now()
	changed, added, clones, err := scan(ctx, repo)
	if err != nil {
		return c, err
	}
	var ignored []string
	if !cold && slices.ContainsFunc(slices.Concat(changed, added), func(name string) bool { return path.Base(name) == ".gitignore" }) {
		if ignored, err = f.newlyIgnored(ctx, repo); err != nil {
			return c, err
		}
	}
	admitted, gone, leftOut := f.admit(without(changed, ignored), added)
	if err = update(ctx, repo, append(gone, ignored...), "--force-remove"); err == nil {
		err = update(ctx, repo, admitted, "--add", "--remove", "--replace")
	}
	if err == nil {
		c.Tree, err = repo.Run(ctx, "write-tree")
	}
	if err != nil {
		return c, err
	}
	c.LeftOut, c.Nested = leftOut, nestedStates(ctx, repo, submodules(ctx, repo, index), clones)
	older, _ := filepath.Glob(filepath.Join(f.state, "index-*")) // the pattern is well formed
	for _, old := range older {
		if old != warm {
			_ = os.Remove(old) // it takes only space
		}
	}
	_ = os.Rename(index, warm) // or the next look is slower
	return c, nil
}

func update(ctx context.Context, repo git.Repo, paths []string, how ...string) (err error) {
	if len(paths) > 0 {
		_, err = repo.Feed(ctx, git.Joined(paths), slices.Concat([]string{"update-index"}, how, []string{"-z", "--stdin"})...)
	}
	return err
}

// newlyIgnored lists the ignored files that only an earlier look has put into the index.
func (f *Folder) newlyIgnored(ctx context.Context, repo git.Repo) ([]string, error) {
	list := []string{"ls-files", "-z", "--cached", "--ignored", "--exclude-standard"}
	ours, err := repo.Run(ctx, list...)
	if err != nil || ours == "" {
		return nil, err
	}
	users, err := f.git.Run(ctx, list...)
	return without(git.Records(ours), git.Records(users)), err
}

func without(paths, others []string) []string {
	others = slices.Sorted(slices.Values(others))
	return slices.DeleteFunc(paths, func(path string) bool {
		_, found := slices.BinarySearch(others, path)
		return found
	})
}

// seed starts an index in a folder from the user's, if they have one.
func (f *Folder) seed(dir string) error {
	from, err := os.OpenRoot(f.own)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer to.Close()
	if err := git.CopyIndex(from, "index", to, "index"); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// scan lists the files that differ from the index, those that it lacks, and the repositories that it lacks.
func scan(ctx context.Context, repo git.Repo) (changed, added, clones []string, err error) {
	var others string
	var unlisted error
	var listing sync.WaitGroup
	listing.Go(func() { others, unlisted = repo.Run(ctx, "ls-files", "-z", "--others", "--exclude-standard") })
	differing, err := repo.Run(ctx, "diff-files", "-z", "--name-only", "--ignore-submodules=dirty")
	if listing.Wait(); err == nil {
		err = unlisted
	}
	for _, name := range git.Records(others) {
		if clone, ok := strings.CutSuffix(name, "/"); ok {
			clones = append(clones, clone)
		} else {
			added = append(added, name)
		}
	}
	return slices.Compact(git.Records(differing)), added, clones, err
}

// Keep holds trees for a session, against git's collection of garbage.
func (f *Folder) Keep(ctx context.Context, sessionID string, trees ...string) error {
	if err := f.note(); err != nil {
		return err
	}
	var orders strings.Builder
	for _, tree := range slices.Compact(slices.Sorted(slices.Values(trees))) {
		fmt.Fprintf(&orders, "update %s%s/%s %[3]s\n", refs, sessionID, tree)
	}
	_, err := f.git.Set("core.logAllRefUpdates=false").Feed(ctx, orders.String(), "update-ref", "--stdin")
	return err
}
