package confine

import (
	"context"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pier/pier/internal/util/fspath"
)

// This file lets a checkout, a rebase or a stash change a watched file to a version of the user's own.

// history tells the user's own versions of the watched files, which no command can have written.
type history struct {
	// tips are the branches as they were before the first call, one to a line.
	tips string
	// had holds the files that a checkout or a stash has taken away.
	had map[version]bool
}

type version struct{ name, content string }

// plumbing runs git in a repository whose settings and refs may be a command's, trusting only its objects.
func (l *layout) plumbing(input string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	options := []string{"--no-pager", "--no-replace-objects", "--git-dir", l.site.data, "-c", "core.commitGraph=false", "-c", "log.showSignature=false"}
	cmd := exec.CommandContext(ctx, l.program("git"), append(options, args...)...)
	cmd.Dir, cmd.Stdin, cmd.Env = "/", strings.NewReader(input), []string{"GIT_ALLOW_PROTOCOL=", "GIT_GRAFT_FILE=" + os.DevNull}
	out, err := cmd.Output()
	return strings.TrimSpace(string(out)), err
}

func (l *layout) readHistory() *history {
	h := &history{had: map[version]bool{}}
	if fspath.Exists(l.site.data + "/HEAD") {
		h.tips, _ = l.plumbing("", "rev-parse", "--branches", "--remotes") // without them, every change is put back
	}
	return h
}

// isUsers reports whether a watched file has had that content before any command ran.
func (u *undoer) isUsers(w *watch, name string, e entry) bool {
	switch {
	case !e.present || !e.mode.IsRegular() || e.unread > 0:
		return false
	case w.history.had[version{name, e.content}]:
		return true
	case w.history.tips == "":
		return false
	}
	path, _ := filepath.Rel(u.layout.site.top, filepath.Join(w.base, name)) // both are absolute
	blob, err := u.layout.plumbing(e.content, "hash-object", "--stdin", "--no-filters")
	if err != nil {
		return false
	}
	found, err := u.layout.plumbing(w.history.tips+"\n", "log", "-1", "--format=%H", "--stdin", "--find-object="+blob, "--", ":(top,literal)"+path)
	return err == nil && found != ""
}

// acceptUsers adds such changes to want. A file may also go, if git can bring it back.
// .pier.json is left out, as an older one may be looser.
func (u *undoer) acceptUsers(w *watch, now, want snapshot) {
	for _, name := range slices.Backward(differing(now, want)) {
		old, is := want[name], now[name]
		switch {
		case name == ".git" || name == ".pier.json":
		case !is.present && old.mode.IsDir() && !isOpaque(name):
			if !slices.ContainsFunc(slices.Collect(maps.Keys(want)), func(other string) bool { return strings.HasPrefix(other, name+"/") }) {
				delete(want, name)
			}
		case !is.present && u.isUsers(w, name, old):
			delete(want, name)
		case (!old.present || old.mode.IsRegular() && old.unread == 0) && u.isUsers(w, name, is):
			want[name] = is
			if old.present {
				w.history.had[version{name, old.content}] = true
			}
		}
	}
}
