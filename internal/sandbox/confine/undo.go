package confine

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// undoer puts back what a watch has kept, for one call.
type undoer struct {
	layout  *layout
	scratch string
	// warn tells the user.
	warn func(string)
	// aside, in the folder of copies, gets what is taken out: it may be an edit that the user made meanwhile.
	aside         string
	undone, stuck []string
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
		case is.mode.IsDir() && !old.present && !isOpaque(name) && is.mode&0o700 == 0o700:
			want[name] = is
		case !is.present && (name == ".git" && old.mode.IsDir() || w.isGit && isDiscarded(w.base, name)):
			delete(want, name)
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
	u.aside = cmp.Or(u.aside, "undone-"+rand.Text()[:6])
	for _, name := range names {
		is, path := now[name], filepath.Join(w.base, name)
		switch {
		case want[name].unread > 0: // a part must not take the place of the whole
			continue
		case is.unread > 0: // too large to copy
			_ = root.Rename(name, filepath.Base(name)+"."+u.aside)
		case is.present && is.mode.IsRegular():
			if data, err := u.layout.private(); err != nil || place(data, filepath.Join(copies, u.aside, path), is.content) != nil {
				continue // it would be lost
			}
		}
		switch {
		case is.mode.IsDir() && !want[name].present && is.mode&0o700 != 0o700:
			_ = root.Chmod(name, 0o700)
		case name == ".git" && want[name].mode.IsDir() && !is.mode.IsDir(): // its data was moved, and a pointer left
			moved := from(w.base, strings.TrimSpace(strings.TrimPrefix(is.content, "gitdir: ")))
			if root.Remove(name) == nil && within(w.base, moved) && exists(moved+"/HEAD") {
				_ = root.Rename(moved[len(w.base)+1:], name)
			}
		case name == ".git" && is.mode.IsDir() && !want[name].mode.IsDir(): // it may hold commits
			_ = root.Rename(name, ".git-"+u.aside)
			_ = replace(root, name, want[name])
		default:
			_ = replace(root, name, want[name])
		}
		u.undone = append(u.undone, path)
	}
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

func (u *undoer) tell(output io.Writer) {
	list := func(paths []string) string {
		const most = 6
		slices.Sort(paths)
		if paths = slices.Compact(paths); len(paths) > most {
			paths = append(paths[:most], "more")
		}
		return strings.ReplaceAll(strings.Join(paths, ", "), u.layout.site.folder+"/", "")
	}
	if len(u.stuck) > 0 {
		fmt.Fprintf(output, noteStuck, list(u.stuck))
		u.warn(fmt.Sprintf(warnStuck, list(u.stuck)))
	}
	if len(u.undone) > 0 {
		data, _ := u.layout.private() // the copies were made there
		fmt.Fprintf(output, noteUndone, list(u.undone))
		u.warn(fmt.Sprintf(warnUndone, list(u.undone), filepath.Join(data, copies, u.aside)))
	}
}

// copies is a folder in pier's data.
const copies = "put-back"

const (
	warnStuck  = "The sandbox could not put back %s, which changed while a command ran and would run later with your rights. Look at it before you use git or pi there."
	warnUndone = "The sandbox put back %s, which changed while a command or a job ran and would run later with your rights. If that was your own edit, it is in %s."
)
