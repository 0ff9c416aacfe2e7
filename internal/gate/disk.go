package gate

import (
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/pier/pier/internal/gate/word"
)

const (
	maxPath        = 4096   // the longest that the kernel takes
	maxLinks       = 40     // as many as the kernel follows
	maxGlobEntries = 20_000 // folder entries looked at for one call
)

// dataVolume is where macOS shows the root a second time, without a link.
const dataVolume = "/System/Volumes/Data"

type realFS struct{}

func (realFS) Lstat(name string) (fs.FileInfo, error)     { return os.Lstat(name) }
func (realFS) Readlink(name string) (string, error)       { return os.Readlink(name) }
func (realFS) ReadDir(name string) ([]fs.DirEntry, error) { return os.ReadDir(name) }

// disk answers questions about paths for one verdict, and asks the file system each only once.
type disk struct {
	env     Env
	entries map[string]entry
	roots   map[string]string
	globbed int
}

type entry struct {
	exists, isDir bool
	link          string
}

func newDisk(env Env) *disk {
	if env.FS == nil {
		env.FS = realFS{}
	}
	env.Cwd, env.Home = path.Clean(env.Cwd), path.Clean(env.Home)
	return &disk{env: env, entries: map[string]entry{}, roots: map[string]string{}}
}

func (d *disk) lookup(name string) entry {
	e, ok := d.entries[name]
	if ok {
		return e
	}
	if info, err := d.env.FS.Lstat(name); err == nil {
		e = entry{exists: true, isDir: info.IsDir()}
		if info.Mode()&fs.ModeSymlink != 0 {
			if e.link, err = d.env.FS.Readlink(name); err != nil {
				e.link = word.Unknown
			}
		}
	}
	d.entries[name] = e
	return e
}

func (d *disk) absolute(name string) string {
	if path.IsAbs(name) {
		return name
	}
	return d.env.Cwd + "/" + name
}

// resolve follows the links in an absolute path as the kernel would, dangling ones too. What does
// not exist yet is taken as written.
func (d *disk) resolve(name string) string {
	if len(name) > maxPath {
		return "/" + word.Unknown
	}
	done, missing := "", 0
	for links := 0; name != ""; {
		var step string
		step, name, _ = strings.Cut(name, "/")
		switch step {
		case "", ".":
			continue
		case "..":
			done, missing = done[:max(strings.LastIndexByte(done, '/'), 0)], max(missing-1, 0)
			continue
		}
		next := done + "/" + step
		if strings.EqualFold(next, dataVolume) && d.isMac() {
			done, missing = "", 0
			continue
		}
		// Links under /proc and /dev/fd depend on the process that follows them.
		if missing > 0 || done == "/proc" || isStream(next) {
			done, missing = next, missing+1
			continue
		}
		switch e := d.lookup(next); {
		case !e.exists:
			done, missing = next, 1
		case e.link == "":
			done = next
		case links == maxLinks:
			return "/" + word.Unknown
		default:
			if links++; path.IsAbs(e.link) {
				done = ""
			}
			name = e.link + "/" + name
		}
	}
	if done == "" {
		return "/"
	}
	return done
}

// root resolves one of the environment's own paths.
func (d *disk) root(name string) string {
	resolved, ok := d.roots[name]
	if !ok {
		resolved = d.resolve(d.absolute(name))
		d.roots[name] = resolved
	}
	return resolved
}

// stat looks at a path or, for a glob, at its first match.
func (d *disk) stat(name string) (exists, isDir bool) {
	if word.IsGlob(name) {
		if matches, _ := d.expand(d.absolute(name)); len(matches) > 0 {
			name = matches[0]
		}
	}
	e := d.lookup(d.resolve(d.absolute(name)))
	return e.exists, e.isDir
}

// isPier reports whether a path holds pier's program: it is in a folder of programs under that name.
func (*disk) isPier(name string) bool { return strings.HasSuffix(name, "/bin/pier") }

// isMac reports whether the disk is laid out as that of macOS, which also ignores the case of names.
func (d *disk) isMac() bool { return d.lookup(dataVolume).isDir }

// folded returns the one spelling of all that macOS takes for the same path.
func folded(name string) string {
	name = strings.ToLower(name)
	for _, alias := range []string{strings.ToLower(dataVolume), "/private"} {
		if rest, ok := below(alias, name); ok {
			name = "/" + rest
		}
	}
	return name
}

// expand returns the paths that an absolute glob matches. complete is false if there was too much
// to look at.
func (d *disk) expand(glob string) (matches []string, complete bool) {
	matches = []string{""}
	for step := range strings.SplitSeq(glob[1:], "/") {
		var next []string
		for _, dir := range matches {
			if !word.IsGlob(step) {
				next = append(next, dir+"/"+step)
				continue
			}
			entries, _ := d.env.FS.ReadDir(dir + "/") // what cannot be listed matches nothing, as in the shell
			if d.globbed += len(entries); d.globbed > maxGlobEntries {
				return nil, false
			}
			parent := strings.TrimSuffix(d.resolve(dir), "/")
			for _, e := range entries {
				if !globMatches(step, e.Name()) {
					continue
				}
				next = append(next, dir+"/"+e.Name())
				if e.Type()&fs.ModeSymlink == 0 {
					d.entries[parent+"/"+e.Name()] = entry{exists: true, isDir: e.IsDir()}
				}
			}
		}
		matches = next
	}
	return matches, true
}

// globMatches matches one step of a path as the shell does: only a dot matches a leading dot.
func globMatches(glob, name string) bool {
	if strings.HasPrefix(name, ".") && !strings.HasPrefix(glob, ".") {
		return false
	}
	if strings.Contains(glob, "[:") {
		return true // path.Match knows no character classes, so assume the worst
	}
	matched, _ := path.Match(strings.ReplaceAll(glob, "[!", "[^"), name)
	return matched
}

// below returns name relative to dir, if it is dir or inside it. Both are clean and absolute.
func below(dir, name string) (string, bool) {
	rest, ok := strings.CutPrefix(name, strings.TrimSuffix(dir, "/"))
	return strings.TrimPrefix(rest, "/"), ok && (rest == "" || rest[0] == '/')
}
