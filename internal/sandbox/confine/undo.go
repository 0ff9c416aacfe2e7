package confine

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/pier/pier/internal/util/fspath"
)

// undoer puts back what a watch has kept, for one call.
type undoer struct {
	layout *layout
	// warn tells the user.
	warn                   func(string)
	undone, stuck, notices []string
}

func (u *undoer) undo(w *watch) {
	const rounds = 4 // a folder that is put back may bring more to light
	for round := 1; ; round++ {
		now := w.look()
		if maps.Equal(now, w.kept) {
			return
		}
		want := u.wanted(w, now)
		names := differing(now, want)
		if len(names) == 0 {
			w.kept = now
			return
		}
		if round == rounds {
			for _, name := range names {
				u.stuck = append(u.stuck, filepath.Join(w.base, name))
			}
			return
		}
		u.restore(w, names, now, want)
	}
}

// differing puts each folder before what it holds.
func differing(now, want snapshot) (names []string) {
	all := maps.Clone(now)
	maps.Copy(all, want)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if now[name] != want[name] {
			names = append(names, name)
		}
	}
	return names
}

// wanted is what was kept, with the changes that do no harm.
func (u *undoer) wanted(w *watch, now snapshot) snapshot {
	want := maps.Clone(w.kept)
	for _, name := range differing(now, w.kept) {
		old, is, path := w.kept[name], now[name], filepath.Join(w.base, name)
		isFile, base := is.present && is.mode.IsRegular() && old.mode.IsRegular() && is.unread == 0, filepath.Base(name)
		switch {
		case u.isTakenAgain(w, name, is):
			if want[name] = is; !is.present {
				delete(want, name)
			}
		case is.mode.IsDir() && !old.present && !isOpaque(name) && is.mode&0o700 == 0o700:
			want[name] = is
		case !is.present && (name == ".git" && old.mode.IsDir() || w.isGit && isDiscarded(w.base, name)):
			delete(want, name)
		case w.isGit && strings.HasSuffix(name, rebaseTodo) && is.mode.IsRegular() && is.unread == 0:
			is.content = execLine.ReplaceAllStringFunc(is.content, func(line string) string {
				if slices.Contains(execLine.FindAllString(old.content, -1), line) {
					return line
				}
				return ""
			})
			want[name] = is
		case w.isGit && isFile && !old.present && lfsHook.MatchString(is.content): // git-lfs writes them whenever they are missing
			want[name] = is
		case !w.isGit || !isFile || strings.Contains("/"+name, "/hooks/"):
		case base == "commondir" && filepath.Base(filepath.Dir(filepath.Dir(name))) == "worktrees" && is.content == "../..\n":
			want[name] = is
		case base == "config" || base == "config.worktree":
			if is.content = u.layout.harmlessOf(filepath.Dir(path), old.content, is.content); is.content != "" || is == now[name] {
				want[name] = is
			}
		case !old.present && base != "commondir":
			want[name] = is
		}
	}
	if !w.isGit {
		u.acceptUsers(w, now, want)
	}
	return want
}

// isDiscarded reports whether a file of git's went with its repository, worktree or submodule.
func isDiscarded(base, name string) bool {
	owner, _, inHooks := strings.Cut("/"+name, "/hooks")
	if file := filepath.Base(name); !inHooks && file != "config" && file != "config.worktree" && file != "commondir" {
		return true
	} else if !inHooks {
		owner = filepath.Dir(name)
	}
	_, err := os.Lstat(filepath.Join(base, owner))
	return errors.Is(err, fs.ErrNotExist)
}

// restore leaves its failures for the next look to find.
func (u *undoer) restore(w *watch, names []string, now, want snapshot) {
	if info, err := os.Lstat(w.base); err == nil && info.IsDir() && info.Mode()&0o700 != 0o700 {
		_ = os.Chmod(w.base, info.Mode()|0o700)
	}
	root, err := openExactly(w.base)
	if err != nil {
		return
	}
	defer root.Close()
	// Of a very large file only the start was kept, which must not replace it.
	names = slices.DeleteFunc(names, func(name string) bool { return want[name].unread > 0 })
	if len(names) == 0 || u.setAside(w, names, now) != nil { // without a copy, the change would be lost
		return
	}
	for _, name := range names { // first, as their folders may go
		if to := asideOf(w, name, now[name]); to != "" && root.Rename(name, to) != nil {
			return
		}
	}
	aside := "undone-" + rand.Text()[:6]
	for _, name := range names {
		is, path := now[name], filepath.Join(w.base, name)
		switch {
		case is.mode.IsDir() && !want[name].present && is.mode&0o700 != 0o700:
			_ = root.Chmod(name, 0o700)
		case name == ".git" && want[name].mode.IsDir() && !is.mode.IsDir(): // its data was moved, and a pointer left
			moved := from(w.base, strings.TrimSpace(strings.TrimPrefix(is.content, "gitdir: ")))
			if root.Remove(name) == nil && fspath.Within(w.base, moved) && fspath.Exists(moved+"/HEAD") {
				_ = root.Rename(moved[len(w.base)+1:], name)
			}
		case name == ".git" && is.mode.IsDir() && !want[name].mode.IsDir(): // it may hold commits
			_ = root.Rename(name, ".git-"+aside)
			_ = replace(root, name, want[name])
		default:
			_ = replace(root, name, want[name])
		}
		u.undone = append(u.undone, path)
	}
}

// asideOf returns where an entry is moved that is too large to copy, or "".
func asideOf(w *watch, name string, e entry) string {
	var info unix.Stat_t
	if e.unread == 0 && (!e.mode.IsDir() || !isOpaque(name) || w.kept[name].mode.IsDir()) || unix.Lstat(filepath.Join(w.base, name), &info) != nil {
		return ""
	}
	return fmt.Sprintf("%s.undone-%d", filepath.Base(name), info.Ino)
}

// openExactly opens a folder, unless a link has taken its place.
func openExactly(dir string) (*os.Root, error) {
	if resolve(dir) != dir {
		return nil, fmt.Errorf("%s leads elsewhere", dir)
	}
	return os.OpenRoot(dir)
}

// replace never writes into what is there, which may be a link to something else.
func replace(root *os.Root, name string, e entry) error {
	if info, err := root.Lstat(name); err == nil && info.IsDir() && e.mode.IsDir() {
		return root.Chmod(name, e.mode)
	} else if err == nil && (info.IsDir() || !e.mode.IsRegular()) {
		if err := root.RemoveAll(name); err != nil {
			return err
		}
	}
	switch {
	case e == entry{}:
		return root.RemoveAll(name)
	case e.mode.IsDir():
		return errors.Join(root.Mkdir(name, 0o700), root.Chmod(name, e.mode))
	case e.mode.Type() == fs.ModeSymlink:
		return root.Symlink(e.content, name)
	}
	draft := name + "." + rand.Text()
	if err := cmp.Or(root.WriteFile(draft, []byte(e.content), 0o600), root.Chmod(draft, e.mode.Perm())); err != nil {
		return errors.Join(err, root.Remove(draft))
	}
	return root.Rename(draft, name)
}
