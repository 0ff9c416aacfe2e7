package confine

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/pier/pier/internal/util/fspath"
)

// from returns where a path leads that was named in a folder.
func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// resolve follows the links in as much of a path as exists.
func resolve(path string) string { return follow(path, func(string) bool { return true }) }

// follow is resolve, but returns "" for a relative path, and at a link that is not trusted.
func follow(path string, trusted func(link string) bool) string {
	const maxLinks = 40
	if !filepath.IsAbs(path) {
		return ""
	}
	at, links := "/", 0
	for rest := path; rest != ""; {
		var step string
		step, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(at, step)
		target, err := os.Readlink(next)
		if err != nil {
			at = next
			continue
		}
		if links++; links > maxLinks || !trusted(next) {
			return ""
		}
		if rest = target + "/" + rest; filepath.IsAbs(target) {
			at = "/"
		}
	}
	return at
}

// maxRead bounds a file that a command may have written.
const maxRead = 16 << 20

// read returns a regular file's content, or nothing. It does not wait at a pipe.
func read(path string) string {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	content, _ := io.ReadAll(io.LimitReader(f, maxRead)) // a failure leaves a part, as the bound does
	return string(content)
}

// names lists a folder, if it is one.
func names(dir string) []string {
	f, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil
	}
	defer f.Close()
	all, _ := f.Readdirnames(-1) // a failure leaves a part
	return all
}

// matches returns the paths that exist of a list of patterns.
func matches(patterns string) (paths []string) {
	for pattern := range strings.FieldsSeq(patterns) {
		found, _ := filepath.Glob(pattern) // they are well formed
		paths = append(paths, found...)
	}
	return paths
}

// repository is the one that holds a folder. Without one, it is where `git init` would put it.
type repository struct{ top, data string }

// repositoryOf believes a .git file only if the place that it names points back, since a command can write one.
func repositoryOf(folder, home string) repository {
	for top := folder; top == folder || !fspath.Within(top, home) && top != "/"; top = filepath.Dir(top) {
		dotGit := filepath.Join(top, ".git")
		if resolve(dotGit) == dotGit && fspath.Exists(dotGit+"/HEAD") {
			return repository{top, dotGit}
		}
		if named, ok := strings.CutPrefix(read(dotGit), "gitdir: "); ok {
			own := resolve(from(top, strings.TrimSpace(named)))
			leadsTo := func(path, want string) bool { return resolve(from(own, strings.TrimSpace(path))) == want }
			if shared := filepath.Dir(filepath.Dir(own)); leadsTo(read(own+"/gitdir"), dotGit) && fspath.Exists(shared+"/objects") && fspath.Exists(shared+"/HEAD") {
				return repository{top, shared}
			}
			if _, rest, ok := strings.Cut(read(own+"/config"), "worktree = "); ok && leadsTo(strings.SplitN(rest, "\n", 2)[0], top) {
				return repository{top, own}
			}
		}
		if top == "/" {
			break
		}
	}
	return repository{folder, filepath.Join(folder, ".git")}
}
