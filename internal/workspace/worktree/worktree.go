// Package worktree gives a session a working tree and a branch of its own, merges its work, and removes it again.
//
// Each step that changes a folder is one git process in a session of its own, which a kill of pier does not cut short.
// That process keeps the folder's lock, so the next pier does not work beside it.
package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/util/fspath"
	"github.com/pier/pier/internal/util/sidetree"
	"github.com/pier/pier/internal/workspace/checkpoint"
	"github.com/pier/pier/internal/workspace/git"
)

// Tree is a worktree, with what git needs to run there.
type Tree struct {
	client.Worktree
	DataDir string
	Environ []string
	// Vouch is called before pier writes in a folder, so that the sandbox puts nothing of it back.
	Vouch func(folder string) (done func())
}

const heads = "refs/heads/"

// ErrBase is the cause when a base names nothing.
var ErrBase = errors.New("the repository has no such branch or commit")

// registering is held while git's list of worktrees changes, as git fails at an entry that is half made.
var registering sync.Mutex

// stepLimit bounds a step that goes on when its caller has left.
var stepLimit = 10 * time.Minute

func lasting(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(context.WithoutCancel(ctx), stepLimit, errors.New("git did not finish in time"))
}

// in runs git at the top of a working tree, whatever folder core.worktree names.
func (t *Tree) in(ctx context.Context, dir string) git.Repo {
	return git.In(ctx, dir, t.Environ, "GIT_WORK_TREE="+dir).Set("submodule.recurse=false")
}

// top is the project's working tree. The project may be a folder in it, and that may be gone.
func (t *Tree) top() string {
	return strings.TrimSuffix(filepath.Dir(t.Path), sidetree.Holder(""))
}

func (t *Tree) open(ctx context.Context, dir string) (*checkpoint.Folder, error) {
	f, err := checkpoint.Open(ctx, checkpoint.Place{Cwd: dir, DataDir: t.DataDir, Environ: t.Environ})
	if err == nil && (f.Private || f.Top != dir) {
		err = fmt.Errorf("%s is no longer a working tree of git's", dir)
	}
	return f, err
}

// Present reports whether the tree is on this machine.
func (t *Tree) Present() bool { return fspath.Exists(filepath.Join(t.Path, ".git")) }

// Ready reports whether the tree needs no Remake. One that a kill has cut short may be there without some of its files.
func (t *Tree) Ready(ctx context.Context) bool {
	if !t.Present() || t.Removed || fspath.Exists(t.drafts()) {
		return false
	}
	if entries, _ := os.ReadDir(t.Path); len(entries) != 1 {
		return true
	}
	own, err := t.in(ctx, t.Path).GitDir(ctx)
	return err != nil || fspath.Exists(filepath.Join(own, "index"))
}

// Create makes the tree of a Project and a Base, and returns the project's place in it, with what the user should know.
// A second call with the same name finishes the first one's tree. A failure leaves nothing.
func (t *Tree) Create(ctx context.Context, name, title string) (cwd string, notes []string, err error) {
	dir, err := filepath.EvalSymlinks(t.Project)
	if err != nil {
		return "", nil, err
	}
	top := git.Top(dir)
	if top == "" {
		return "", nil, errNoRepository
	}
	t.Path = filepath.Join(sidetree.Holder(top), name)
	repo := t.in(ctx, top)
	head, err := commitOf(ctx, repo, "HEAD")
	if err != nil {
		return "", nil, err
	}
	start, err := t.chooseBase(ctx, repo)
	if err != nil {
		return "", nil, err
	}
	var left []string
	var looking sync.WaitGroup
	if start == head {
		looking.Go(func() { left, _, _ = status(ctx, repo) }) // it only serves a remark
	}
	cwd = filepath.Join(t.Path, strings.TrimPrefix(dir, top))
	notes, err = t.make(ctx, start, title, top, cwd)
	if looking.Wait(); len(left) > 0 {
		notes = append(notes, fmt.Sprintf("The worktree lacks the uncommitted work in %s: %s.", top, checkpoint.Listed(left)))
	}
	return cwd, notes, err
}

// chooseBase returns the commit to begin from, and gives Base a name that means the same in every working tree.
func (t *Tree) chooseBase(ctx context.Context, repo git.Repo) (string, error) {
	given := cmp.Or(t.Base, "HEAD")
	if start, _ := commitOf(ctx, repo, heads+given); start != "" && isBranchName(ctx, repo, given) {
		return start, nil
	}
	start, _ := commitOf(ctx, repo, given) // git fails in several ways at what is no name
	switch {
	case start == "" && t.Base == "":
		return "", errors.New("the repository has no commit yet, and a worktree begins from one")
	case start == "":
		return "", fmt.Errorf("%w: %s", ErrBase, given)
	}
	full, _ := repo.Run(ctx, "rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", given) // a commit has none
	t.Base = start
	for _, prefix := range []string{heads, "refs/remotes/"} {
		if name, ok := strings.CutPrefix(full, prefix); ok {
			t.Base = name
		}
	}
	return start, nil
}

// make checks a commit out on a new branch. The files that git lacks come from another working tree.
func (t *Tree) make(ctx context.Context, start, title, from, cwd string) (notes []string, err error) {
	defer t.Vouch(t.top())()
	fresh := !fspath.Exists(t.Path)
	if t.Branch = ""; !t.Present() {
		err = t.register(ctx, "--detach", t.Path, start)
	}
	if err == nil {
		err = t.claimBranch(ctx, title)
	}
	if err == nil {
		notes, err = t.furnish(ctx, from, cwd)
	}
	if err != nil && fresh {
		t.Discard(ctx)
	}
	return notes, err
}

func (t *Tree) register(ctx context.Context, args ...string) error {
	registering.Lock()
	defer registering.Unlock()
	repo := t.in(ctx, t.top())
	if !fspath.Exists(t.Path) {
		_, _ = repo.Run(ctx, "worktree", "remove", "--force", t.Path) // git may still list one that was removed by hand
	}
	if err := os.MkdirAll(filepath.Dir(t.Path), 0o750); err != nil {
		return fmt.Errorf("the worktree has no place beside the repository: %w", err)
	}
	_, err := repo.Run(ctx, append([]string{"worktree", "add", "--quiet", "--no-checkout"}, args...)...)
	return err
}

// Fork makes the tree as a copy of another, with its uncommitted work. place is a folder in that one.
func (t *Tree) Fork(ctx context.Context, name, title, place string) (cwd string, notes []string, err error) {
	parent, repo := *t, t.in(ctx, t.top())
	t.Path, t.Removed = filepath.Join(filepath.Dir(parent.Path), name), false
	cwd = filepath.Join(t.Path, strings.TrimPrefix(place, parent.Path))
	var start string
	var now checkpoint.Checkpoint
	from := t.top()
	if parent.Present() {
		f, err := t.open(ctx, parent.Path)
		if err != nil {
			return "", nil, err
		}
		if now, err = f.Take(ctx); err != nil {
			return "", nil, err
		}
		from, notes = parent.Path, f.Remarks(now)
		start, _ = commitOf(ctx, f.Git(), "HEAD")
	} else if !parent.Removed {
		start, _ = commitOf(ctx, repo, heads+parent.Branch)
	}
	if start == "" {
		if start, err = t.baseCommit(ctx, repo); err != nil {
			return "", nil, err
		}
	}
	more, err := t.make(ctx, start, title, from, cwd)
	if err != nil {
		return "", nil, err
	}
	if now.Tree != "" {
		var f *checkpoint.Folder
		if f, err = t.open(ctx, t.Path); err == nil {
			err = f.Apply(ctx, start, now.Tree)
		}
	}
	if err = cmp.Or(err, os.MkdirAll(cwd, 0o750), t.setSquashes(ctx, repo, parent.squashes(ctx, repo))); err != nil {
		t.Discard(ctx)
	}
	return cwd, append(notes, more...), err
}

// Remake brings back a tree that is gone: from its branch if that is left, and otherwise from its base.
func (t *Tree) Remake(ctx context.Context, title, cwd string) (notes []string, err error) {
	if !fspath.Exists(filepath.Join(t.top(), ".git")) {
		return nil, fmt.Errorf("this machine has no repository %s", t.top())
	}
	repo := t.in(ctx, t.top())
	if tip, _ := commitOf(ctx, repo, heads+t.Branch); tip != "" && !t.Removed { // after a removal, the name may be another's
		defer t.Vouch(t.top())()
		fresh := !t.Present()
		if fresh {
			if err := t.register(ctx, t.Path, t.Branch); err != nil {
				return nil, err
			}
		}
		if notes, err = t.furnish(ctx, t.top(), cwd); err != nil && fresh { // somebody may have worked in one that was there
			_ = t.unregister(ctx) // the cause matters more
		}
		return append(notes, fmt.Sprintf("The worktree was gone, and has been made again from the branch %s, without what was uncommitted.", t.Branch)), err
	}
	start, err := t.baseCommit(ctx, repo)
	if err != nil {
		return nil, err
	}
	notes, err = t.make(ctx, start, title, t.top(), cwd)
	t.Removed = false
	return append(notes, fmt.Sprintf("The worktree has been made again from %s.", t.Base)), err
}

// baseCommit is where the base is now. The project's present commit stands in for a branch that is gone.
func (t *Tree) baseCommit(ctx context.Context, repo git.Repo) (string, error) {
	for _, name := range []string{heads + t.Base, t.Base} {
		if commit, err := commitOf(ctx, repo, name); commit != "" || err != nil {
			return commit, err
		}
	}
	return t.in(ctx, t.top()).Run(ctx, "rev-parse", "--verify", "HEAD")
}

// commitOf returns "" if the name means no commit.
func commitOf(ctx context.Context, repo git.Repo, name string) (string, error) {
	id, err := repo.Run(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", name+"^{commit}")
	if git.Exited(err, 1) {
		return "", nil
	} else if err != nil || strings.HasPrefix(id, "^") {
		return "", err
	}
	return id, nil
}

func isAncestor(ctx context.Context, repo git.Repo, older, newer string) bool {
	_, err := repo.Run(ctx, "merge-base", "--is-ancestor", older, newer)
	return err == nil
}

// status lists what is uncommitted, and with --ignored what is ignored. It starts no git in a submodule.
func status(ctx context.Context, repo git.Repo, flags ...string) (uncommitted, ignored []string, err error) {
	out, err := repo.Run(ctx, append([]string{"status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=dirty"}, flags...)...)
	for _, entry := range git.Records(out) {
		if strings.HasPrefix(entry, "!!") {
			ignored = append(ignored, entry[3:])
		} else {
			uncommitted = append(uncommitted, entry[3:])
		}
	}
	return uncommitted, ignored, err
}

// Folders returns the places that a folder has in the worktrees of its repository.
func Folders(dir string) (places []string) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil || git.Top(dir) == "" {
		return nil
	}
	top := git.Top(dir)
	entries, _ := os.ReadDir(sidetree.Holder(top)) // most projects have none
	for _, e := range entries {
		places = append(places, filepath.Join(sidetree.Holder(top), e.Name(), strings.TrimPrefix(dir, top)))
	}
	return places
}
