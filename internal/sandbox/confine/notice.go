package confine

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pier/pier/internal/util/durable"
	"github.com/pier/pier/internal/util/shquote"
)

// This file keeps what was taken out, which may be the user's own edit, and tells them of it.

const (
	// copies is a folder in pier's data, with one for each session's folder, and in that one for each change.
	copies = "put-back"
	// noticeLife is how long the user is warned. The copies stay.
	noticeLife = 7 * 24 * time.Hour

	warnStuck = "The sandbox could not put back %s, which changed while a command ran and would run later with your rights. Look at it before you use git or pi there. " +
		"Deleting %s ends this warning."
	warnUndone = "The sandbox put back %s, which changed while a command or a job ran and would run later with your rights. " +
		"If that was your own edit, `sh %s` takes it again. Deleting the copy ends this warning: it is in %s."
)

func copiesOf(dataDir, cwd string) string {
	return filepath.Join(dataDir, copies, digest(filepath.Clean(cwd)))
}

// Notices returns the latest warnings of what was put back in a folder, oldest first.
func Notices(dataDir, cwd string) (texts []string) {
	const most = 5
	dir, written := copiesOf(dataDir, cwd), map[string]time.Time{}
	var paths []string
	for _, name := range names(dir) {
		path := filepath.Join(dir, name, "notice")
		if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()) < noticeLife {
			paths, written[path] = append(paths, path), info.ModTime()
		}
	}
	slices.SortFunc(paths, func(a, b string) int { return cmp.Or(written[a].Compare(written[b]), cmp.Compare(a, b)) })
	if more := len(paths) - most; more > 0 {
		paths, texts = paths[more:], []string{fmt.Sprintf("Earlier changes that the sandbox put back are in %s.", dir)}
	}
	for _, path := range paths {
		texts = append(texts, read(path))
	}
	return texts
}

func keepFile(path, content string) error {
	if err := durable.MkdirAll(filepath.Dir(path)); err != nil {
		return err
	}
	return durable.WriteFile(path, 0o600, func(to io.Writer) error {
		_, err := io.WriteString(to, content)
		return err
	})
}

// setAside stores a change before it is undone: its files, a script that makes it again, and the notice.
// The same change has the same place, however often a job repeats it.
func (u *undoer) setAside(w *watch, names []string, now snapshot) error {
	data, err := u.layout.private()
	if err != nil {
		return err
	}
	var paths, vouchers []string
	for _, name := range names {
		paths, vouchers = append(paths, filepath.Join(w.base, name)), append(vouchers, voucher(data, w, name, now[name]))
	}
	dir := filepath.Join(copiesOf(data, u.layout.scope.Cwd), digest(vouchers)[:10])
	if isFresh(dir) {
		return nil
	}
	script := "set -e\nmkdir -p " + shquote.Word(filepath.Dir(vouchers[0])) + "\n"
	for i, name := range names {
		e, path := now[name], shquote.Word(paths[i])
		var step string
		switch aside := asideOf(w, name, e); {
		case aside != "":
			step = fmt.Sprintf("mkdir -p %s; test ! -e %s || mv %[2]s %s", shquote.Word(filepath.Dir(paths[i])), shquote.Word(filepath.Join(w.base, aside)), path)
		case !e.present:
			step = "test -d " + path + " || rm -f " + path
		case e.mode.Type() == fs.ModeSymlink:
			step = "rm -f " + path + "; ln -s -- " + shquote.Word(e.content) + " " + path
		case e.mode.IsRegular():
			if err := keepFile(filepath.Join(dir, paths[i]), e.content); err != nil {
				return err
			}
			draft := shquote.Word(filepath.Join(w.base, ".taken-again")) // so that no comparison finds a part of it
			step = fmt.Sprintf("mkdir -p %s; rm -f %s; cp %s %[2]s; chmod %[4]o %[2]s; mv -f %[2]s %[5]s",
				shquote.Word(filepath.Dir(paths[i])), draft, shquote.Word(filepath.Join(dir, paths[i])), e.mode.Perm(), path)
		default:
			continue
		}
		script += "touch " + shquote.Word(vouchers[i]) + "; " + step + "\n"
	}
	notice := fmt.Sprintf(warnUndone, u.list(paths), shquote.Word(dir+"/take-again"), dir)
	u.notices = append(u.notices, notice)
	if err := keepFile(dir+"/take-again", script+"rm -f "+shquote.Word(dir+"/notice")+"\n"); err != nil {
		return err
	}
	return keepFile(dir+"/notice", notice)
}

// isFresh spares the user a warning for each time that a job repeats itself.
func isFresh(dir string) bool {
	info, err := os.Stat(dir + "/notice")
	return err == nil && time.Since(info.ModTime()) < time.Minute
}

// voucher names a file by which the user, and no command, can say that a version is theirs.
func voucher(data string, w *watch, name string, e entry) string {
	return filepath.Join(data, copies, "taken", digest(w.base, name, e.mode, e.present, e.content, e.unread))
}

// isTakenAgain holds only for as long as the calls or jobs last during which the user took it.
func (u *undoer) isTakenAgain(w *watch, name string, e entry) bool {
	data, err := u.layout.private()
	info, missing := os.Stat(voucher(data, w, name, e))
	return err == nil && missing == nil && info.ModTime().After(w.since)
}

func (u *undoer) list(paths []string) string {
	const most = 6
	if paths = slices.Compact(slices.Sorted(slices.Values(paths))); len(paths) > most {
		paths = append(paths[:most], "more")
	}
	return strings.ReplaceAll(strings.Join(paths, ", "), u.layout.site.folder+"/", "")
}

// tell writes to the model, and warns the user.
func (u *undoer) tell(output io.Writer) {
	if len(u.stuck) > 0 {
		fmt.Fprintf(output, noteStuck, u.list(u.stuck))
		data, err := u.layout.private()
		dir := filepath.Join(copiesOf(data, u.layout.scope.Cwd), digest(u.stuck)[:10])
		if notice := fmt.Sprintf(warnStuck, u.list(u.stuck), dir); !isFresh(dir) {
			if err == nil {
				_ = keepFile(dir+"/notice", notice) // a full disk may be why
			}
			u.warn(notice)
		}
	}
	if len(u.undone) > 0 {
		fmt.Fprintf(output, noteUndone, u.list(u.undone))
		for _, notice := range u.notices {
			u.warn(notice)
		}
	}
}
