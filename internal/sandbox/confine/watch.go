package confine

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pier/pier/internal/sandbox"
	"github.com/pier/pier/internal/util/fspath"
)

// This file notices changes to what runs later with the user's rights. The walls cannot
// prevent them, as such files lie in folders that a command must be able to write.

// piFiles are what pi loads from a project's .pi. Extensions keep their own notes beside them.
const piFiles = `settings.json mcp.json SYSTEM.md APPEND_SYSTEM.md extensions skills prompts themes agents npm git`

// site is a session's folder and its repository, with links resolved.
type site struct {
	folder string
	repository
	// nested holds the data of the repositories that the folder had in it at the session's first call.
	nested []string
}

// entry is a file, a link or a folder. The zero value is none.
type entry struct {
	mode    fs.FileMode
	content string
	present bool
	// unread counts the bytes of a large file that content lacks.
	unread int64
}

// snapshot maps paths that are relative to a watch's base.
type snapshot map[string]entry

// watch guards the files that run later in one folder, or in one repository's data.
// All sessions share it, or one would take another's changes for the user's.
type watch struct {
	watchKey

	mu   sync.Mutex
	kept snapshot
	// history is nil until the first call, and for git's own files.
	history *history
	// calls counts the confined ones under way.
	calls int
	// vouched counts the calls under way whose changes are the user's.
	vouched int
	// jobs has the sessions that had some at the last comparison.
	jobs map[follower]lingering
	// since is when there were last neither calls nor jobs.
	since  time.Time
	stored stored
	// layout is that of the latest comparison.
	layout *layout
}

type watchKey struct {
	base  string
	isGit bool
}

var watches registry[watchKey, watch]

// each calls do for every watch of the site, and then stores that watch's record. u may be nil if do compares nothing.
func (at site) each(u *undoer, do func(*watch)) (err error) {
	// A repository that is made in a subfolder takes the place of the one above.
	keys := []watchKey{{at.top, false}, {at.folder, false}, {at.data, true}, {at.folder + "/.git", true}}
	for _, data := range at.nested {
		keys = append(keys, watchKey{data, true})
	}
	for _, key := range slices.Compact(keys) {
		w := watches.get(key, func() *watch { return &watch{watchKey: key, jobs: map[follower]lingering{}} })
		w.mu.Lock()
		if do(w); u != nil {
			w.layout = u.layout
		}
		if w.layout != nil && w.layout.scope.dataDir() != "" {
			err = cmp.Or(err, w.store(w.layout))
		}
		w.mu.Unlock()
	}
	return err
}

// settle compares between calls. A change since the last one is the user's, unless a call was under way or a job has run.
func (w *watch) settle(u *undoer) {
	if w.history == nil && !w.isGit {
		w.history = u.layout.readHistory()
	}
	switch now := w.look(); {
	case w.calls == 0 && len(w.jobs) == 0:
		w.kept, w.since = now, time.Now()
	case maps.Equal(now, w.kept):
	case w.calls == 0 && w.jobsSlept():
		w.kept = now
	default:
		u.undo(w)
	}
}

func (w *watch) jobsSlept() bool {
	time.Sleep(sandbox.ClockLag)
	for _, jobs := range w.jobs {
		if !jobs.clocks.Stand() {
			return false
		}
	}
	return true
}

func (at site) settle(u *undoer) { _ = at.each(u, func(w *watch) { w.settle(u) }) } // enter reports a record that cannot be stored

// enter must be followed by leave, even if it fails.
func (at site) enter(u *undoer) error {
	err := at.each(u, func(w *watch) {
		w.settle(u)
		w.calls++
	})
	if err != nil {
		return fmt.Errorf("pier could not store what it needs to put files back: %w", err)
	}
	return nil
}

func (s Shell) leave(u *undoer, hasJobs func() bool) {
	f, began := follower{s.state(), u.layout.scope.Cwd}, time.Now()
	lingers := hasJobs()                       // first, as a job may end at any time
	_ = u.layout.site.each(u, func(w *watch) { // as in settle
		u.undo(w)
		if w.calls--; lingers {
			w.jobs[f] = lingering{left: time.Now()}
		} else if w.jobs[f].left.Before(began) {
			delete(w.jobs, f)
		}
	})
	if lingers {
		f.follow(&pursuit{s, u.layout})
	}
}

// vouch takes what changes until done is called for the user's.
func (at site) vouch() (done func()) {
	_ = at.each(nil, func(w *watch) { w.vouched++ }) // as in settle
	return func() {
		_ = at.each(nil, func(w *watch) {
			if w.vouched--; w.calls > 0 || len(w.jobs) > 0 { // otherwise the next call takes a new snapshot anyway
				w.kept = w.look()
			}
		})
	}
}

// nestedIn searches only the top of a tree, and for few, since each adds to the cost of every call.
func nestedIn(folder string) (found []string) {
	const maxDepth, maxFolders, maxFound = 3, 500, 6
	dirs := []string{folder}
	for next := 0; next < len(dirs) && len(found) < maxFound; next++ {
		dir := dirs[next]
		if data := dir + "/.git"; next > 0 && fspath.Exists(data+"/HEAD") && resolve(data) == data {
			found = append(found, data)
		}
		if strings.Count(dir[len(folder):], "/") < maxDepth && len(dirs) < maxFolders {
			entries, _ := os.ReadDir(dir) // what pier cannot list, no command can
			for _, e := range entries {
				if e.IsDir() && e.Name()[0] != '.' && !isOpaque(e.Name()) && len(dirs) < maxFolders {
					dirs = append(dirs, filepath.Join(dir, e.Name()))
				}
			}
		}
	}
	return found
}

func (w *watch) look() snapshot {
	l := looker{w.base, snapshot{}}
	if w.isGit {
		if info, err := os.Lstat(w.base); err == nil && info.IsDir() {
			l.git(".")
		}
		return l.seen
	}
	l.one(".git")
	l.one(".envrc")
	l.one(".mcp.json")
	l.one(".pier.json")
	if l.one(".pi") {
		for name := range strings.FieldsSeq(piFiles) {
			l.tree(".pi/" + name)
		}
	}
	return l.seen
}

type looker struct {
	base string
	seen snapshot
}

func (l looker) one(name string) (isDir bool) {
	path := filepath.Join(l.base, name)
	info, err := os.Lstat(path)
	if err != nil {
		return false
	}
	e := entry{mode: info.Mode(), present: true}
	if e.mode.Type() == fs.ModeSymlink {
		e.content, _ = os.Readlink(path) // if it has just gone, the next look tells
	} else if e.mode.IsRegular() {
		e.content, e.unread = read(path), max(0, info.Size()-maxRead)
	}
	l.seen[name] = e
	return info.IsDir()
}

// tree stays out of installed packages, which are too many to read at every call.
func (l looker) tree(name string) {
	if !l.one(name) || isOpaque(name) {
		return
	}
	for _, child := range names(filepath.Join(l.base, name)) {
		l.tree(filepath.Join(name, child))
	}
}

func isOpaque(name string) bool {
	return filepath.Base(name) == "node_modules" || strings.HasSuffix(name, "/.git")
}

// rebaseTodo matters only while it has a line that `git rebase --continue` would run.
const rebaseTodo = "rebase-merge/git-rebase-todo"

var execLine = regexp.MustCompile(`(?m)^[^\S\n]*(exec|x)[^\S\n].*\n?`)

// git looks at a repository's data, its worktrees' and its submodules'.
func (l looker) git(dir string) {
	for _, name := range []string{"config", "config.worktree", "commondir"} {
		l.one(filepath.Join(dir, name))
	}
	todo := filepath.Join(dir, rebaseTodo)
	if l.one(todo); l.seen[todo].mode.IsRegular() && l.seen[todo].unread == 0 && !execLine.MatchString(l.seen[todo].content) {
		delete(l.seen, todo)
	}
	if hooks := filepath.Join(dir, "hooks"); l.one(hooks) {
		for _, name := range names(filepath.Join(l.base, hooks)) {
			if !strings.HasSuffix(name, ".sample") {
				l.tree(filepath.Join(hooks, name))
			}
		}
	}
	l.holder(filepath.Join(dir, "worktrees"))
	l.holder(filepath.Join(dir, "modules"))
}

// holder looks for repositories' data at any depth, as a submodule's name may have slashes.
func (l looker) holder(dir string) {
	if !l.one(dir) {
		return
	}
	if fspath.Exists(filepath.Join(l.base, dir, "HEAD")) {
		l.git(dir)
		if base := filepath.Base(dir); base != "worktrees" && base != "modules" {
			return
		}
	}
	for _, name := range names(filepath.Join(l.base, dir)) {
		l.holder(filepath.Join(dir, name))
	}
}
