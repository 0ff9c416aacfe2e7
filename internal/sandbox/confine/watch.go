package confine

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// This file notices changes to what runs later with the user's rights. The walls cannot
// prevent them, as such files lie in folders that a command must be able to write.

// piFiles are what pi loads from a project's .pi. Extensions keep their own notes beside them.
const piFiles = `settings.json mcp.json SYSTEM.md APPEND_SYSTEM.md extensions skills prompts themes agents npm git`

// site is a session's folder and its repository, with links resolved.
type site struct {
	folder string
	repository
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

// watch is shared by all sessions, or one would take another's changes for the user's.
type watch struct {
	watchKey

	mu   sync.Mutex
	kept snapshot
	// history is nil until the first call, and for git's own files.
	history *history
	// calls counts the confined ones under way.
	calls int
	// jobs tell whether a session that had some at the last look still does.
	jobs map[string]func() bool
}

type watchKey struct {
	base  string
	isGit bool
}

var watches registry[watchKey, watch]

func (at site) each(do func(*watch)) {
	// A repository that is made in a subfolder takes the place of the one above.
	for _, key := range slices.Compact([]watchKey{{at.top, false}, {at.folder, false}, {at.data, true}, {at.folder + "/.git", true}}) {
		w := watches.get(key, func() *watch { return &watch{watchKey: key, jobs: map[string]func() bool{}} })
		w.mu.Lock()
		do(w)
		w.mu.Unlock()
	}
}

// settle comes before a call. A change since the last one is the user's, unless a call was under way.
// While jobs run it could be either's: then git's files, which a push would run at once, are put back.
func (w *watch) settle(u *undoer) {
	if w.history == nil && !w.isGit {
		w.history = u.layout.readHistory()
	}
	hadJobs := len(w.jobs) > 0
	for session, hasJobs := range w.jobs {
		if !hasJobs() {
			delete(w.jobs, session)
		}
	}
	switch {
	case w.calls > 0, hadJobs && w.isGit:
		u.undo(w)
	case hadJobs: // of the folder's files, only the one that says where git's are
		pointer := w.kept[".git"]
		w.kept = w.look()
		if delete(w.kept, ".git"); pointer.present {
			w.kept[".git"] = pointer
		}
		u.undo(w)
	default:
		w.kept = w.look()
	}
}

func (at site) settle(u *undoer) { at.each(func(w *watch) { w.settle(u) }) }

func (at site) enter(u *undoer) {
	at.each(func(w *watch) {
		w.settle(u)
		w.calls++
	})
}

func (at site) leave(u *undoer, hasJobs func() bool) {
	lingers := hasJobs() // first, as a job may end at any time
	at.each(func(w *watch) {
		u.undo(w)
		if w.calls--; lingers {
			w.jobs[u.scratch] = hasJobs
		}
	})
}

// accept has nothing to do unless the next call would compare.
func (at site) accept() {
	at.each(func(w *watch) {
		if w.calls > 0 || len(w.jobs) > 0 {
			w.kept = w.look()
		}
	})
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

// git looks at a repository's data, its worktrees' and its submodules'.
func (l looker) git(dir string) {
	for _, name := range []string{"config", "config.worktree", "commondir"} {
		l.one(filepath.Join(dir, name))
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
	if exists(filepath.Join(l.base, dir, "HEAD")) {
		l.git(dir)
		if base := filepath.Base(dir); base != "worktrees" && base != "modules" {
			return
		}
	}
	for _, name := range names(filepath.Join(l.base, dir)) {
		l.holder(filepath.Join(dir, name))
	}
}
