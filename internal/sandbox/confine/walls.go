package confine

import (
	"cmp"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/pier/pier/internal/sandbox"
	"github.com/pier/pier/internal/util/environ"
	"github.com/pier/pier/internal/util/fspath"
)

// layout is the walls of a scope, and what was learned in building them.
type layout struct {
	sandbox.Walls
	scope Scope
	// goEnv holds the variables that `go env -w` has set.
	variables, goEnv []string
	site             site
	// These have their links resolved.
	home, temp, spare string
	// npmrc stands in for npm's settings, if those are hidden.
	npmrc string
	// signs says that git's settings speak of signing.
	signs bool
}

func bareLayout(scope Scope, variables []string, at site) *layout {
	l := &layout{scope: scope, variables: variables, site: at, home: resolve(scope.Home)}
	l.goEnv = strings.Split(read(l.place(".config/go/env")), "\n")
	l.Paths = map[string]sandbox.Access{"/": sandbox.Read, "/dev": sandbox.Hidden}
	return l
}

// newLayout builds the walls. A later step overrules an earlier one.
func newLayout(scope Scope, variables []string, at site) *layout {
	l := bareLayout(scope, variables, at)
	l.set(sandbox.Write, matches(devices)...)
	l.set(sandbox.Write, scope.Temp...)
	if len(scope.Temp) > 0 {
		l.temp = resolve(scope.Temp[0])
	}
	l.hideHomes()
	l.openFolder() // from here on, no link is followed that a command could have made
	l.openCaches()
	l.showTools()
	l.hideLogins()
	if !scope.ReadOnly {
		l.raise(sandbox.Write, slices.Sorted(slices.Values(scope.Grants.Write))...)
	}
	l.raise(sandbox.Read, scope.Grants.Read...)
	l.hide(scope.Grants.Hide...)
	l.hideOwn()
	l.guardPrograms()
	l.closeOwnPort()
	for _, path := range matches(sockets) {
		if path = l.trusted(path); path != "" && (l.At(path) != sandbox.Write || isSocket(path)) {
			l.Sockets = append(l.Sockets, path)
		}
	}
	return l
}

func isSocket(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().Type() == os.ModeSocket
}

// trusted resolves a path, or returns "" if a command could have led it elsewhere.
func (l *layout) trusted(path string) string {
	return follow(path, func(link string) bool {
		return !l.isWork(link) && l.Throughout(filepath.Dir(link)) != sandbox.Write
	})
}

// isWork holds for the folder even while it cannot be written, as an earlier command may have.
func (l *layout) isWork(path string) bool {
	return fspath.Within(l.site.folder, path) && !fspath.Within(l.site.folder, l.home)
}

func (l *layout) set(access sandbox.Access, paths ...string) {
	for _, path := range paths {
		if path = resolve(path); path != "" {
			l.Paths[path] = access
		}
	}
}

// raise gives at least that access, to what exists.
func (l *layout) raise(access sandbox.Access, paths ...string) {
	for _, path := range paths {
		if !fspath.Exists(path) {
			continue
		}
		if actual := l.trusted(path); actual != "" && l.At(actual) < access {
			l.Paths[actual] = access
		}
	}
}

// hide passes over what is hidden already, and the folder's own files.
func (l *layout) hide(paths ...string) {
	for _, path := range paths {
		if path = resolve(path); path != "" && l.At(path) != sandbox.Hidden && !l.isWork(path) {
			l.Paths[path] = sandbox.Hidden
		}
	}
}

func (l *layout) variable(name string) string {
	return cmp.Or(environ.Get(l.variables, name), environ.Get(l.goEnv, name))
}

// place returns where something is that would be below the home.
func (l *layout) place(name string) string {
	for head := name; head != "."; head = filepath.Dir(head) {
		if variable, movable := moved[head]; movable {
			if dir, _, _ := strings.Cut(l.variable(variable), ":"); filepath.IsAbs(dir) {
				return dir + name[len(head):]
			}
		}
	}
	if rest, ok := strings.CutPrefix(name, ".cache/"); ok && runtime.GOOS == "darwin" && !fspath.Exists(filepath.Join(l.home, name)) {
		name = "Library/Caches/" + rest
	}
	return filepath.Join(l.home, name)
}

// places returns the default places too, which not every tool lets a variable move.
func (l *layout) places(list string) (paths []string) {
	for name := range strings.FieldsSeq(list) {
		paths = append(paths, l.place(name), filepath.Join(l.home, name))
	}
	return slices.Compact(paths)
}

func (l *layout) named(variables string) (paths []string) {
	for name := range strings.FieldsSeq(variables) {
		paths = append(paths, l.variable(name))
	}
	return paths
}

func under(dir, list string) (paths []string) {
	for name := range strings.FieldsSeq(list) {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

func (l *layout) hideHomes() {
	if l.home != "" {
		l.Paths[l.home], l.Paths[filepath.Join(l.home, sandbox.Dotfiles)] = sandbox.Read, sandbox.Hidden
	}
	if os.Geteuid() == 0 { // who could read everyone's logins
		for _, home := range matches("/home/*") {
			if filepath.Base(home) != "linuxbrew" {
				l.hide(filepath.Join(home, sandbox.Dotfiles))
			}
		}
	}
	l.hide(l.places("Library")...)
	for _, dir := range l.named("XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME XDG_CACHE_HOME XDG_RUNTIME_DIR") {
		if dir = resolve(dir); l.At(cmp.Or(dir, "/")) == sandbox.Read && !fspath.Within(dir, l.home) {
			l.hide(dir)
		}
	}
	for _, path := range matches(systemSecrets) {
		if unix.Access(path, unix.R_OK) == nil { // hiding a file costs a rule for each of its neighbours
			l.hide(path)
		}
	}
}

func (l *layout) openFolder() {
	work := sandbox.Write
	if l.scope.ReadOnly {
		work = sandbox.Read
	}
	if l.At(l.site.top) == sandbox.Hidden || l.scope.ReadOnly {
		l.Paths[l.site.top] = sandbox.Read
	}
	l.Paths[l.site.folder] = work
	if l.At(l.site.data) != work {
		l.Paths[l.site.data] = work
	}
}

func (l *layout) searchPath() []string { return filepath.SplitList(l.variable("PATH")) }

func (l *layout) showTools() {
	l.raise(sandbox.Read, l.places(toolchains)...)
	l.raise(sandbox.Read, l.named(readVariables)...)
	for _, file := range l.places(".gitconfig .config/git/config") {
		l.showGitSettings(file, 0)
	}
	l.signs = l.signs || speaksOfSigning.MatchString(read(l.site.data+"/config"))
	for _, dir := range l.searchPath() {
		actual := l.trusted(dir)
		if actual == "" || !fspath.Within(l.home, actual) && l.At(actual) != sandbox.Hidden {
			continue
		}
		l.showPrograms(actual)
		for _, name := range names(actual) {
			if _, err := os.Readlink(filepath.Join(actual, name)); err != nil {
				continue
			}
			if program := l.trusted(filepath.Join(actual, name)); program != "" && l.At(program) == sandbox.Hidden {
				l.raise(sandbox.Read, program)
				if packages, _, ok := strings.Cut(program, "/node_modules/"); ok {
					l.raise(sandbox.Read, packages+"/node_modules")
				} else if filepath.Base(filepath.Dir(program)) == "bin" {
					l.showPrograms(filepath.Dir(program))
				}
			}
		}
	}
}

// showPrograms does not show all of the folder above, where many a tool keeps its login.
func (l *layout) showPrograms(dir string) {
	l.raise(sandbox.Read, dir)
	switch above := filepath.Dir(dir); {
	case filepath.Base(above) == "node_modules":
		l.raise(sandbox.Read, above)
	case filepath.Base(above) != ".local":
		l.raise(sandbox.Read, under(above, besideBin)...)
	}
}

var (
	namesFile       = regexp.MustCompile(`(?im)^\s*(path|excludesFile|attributesFile|hooksPath|template|templateDir|allowedSignersFile)\s*=\s*"?([^"#;\n]*[^"#;\s])`)
	speaksOfSigning = regexp.MustCompile(`(?i)gpgSign|signingKey`)
)

// showGitSettings shows the files that one of git's own names, without which git would not run.
func (l *layout) showGitSettings(file string, depth int) {
	const maxDepth = 4
	text := read(file)
	l.signs = l.signs || speaksOfSigning.MatchString(text)
	for _, m := range namesFile.FindAllStringSubmatch(text, -1) {
		path := from(filepath.Dir(file), l.expand(m[2]))
		l.raise(sandbox.Read, path)
		if strings.EqualFold(m[1], "path") && depth < maxDepth && !l.isWork(resolve(path)) {
			l.showGitSettings(path, depth+1)
		}
	}
}

func (l *layout) expand(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(l.home, rest)
	}
	return path
}

func (l *layout) isInstalled(program string) bool {
	return program != "" && slices.ContainsFunc(l.searchPath(), func(dir string) bool { return fspath.Exists(filepath.Join(dir, program)) })
}

// openCaches also links those that exist into the spare one.
func (l *layout) openCaches() {
	open := func(path string, wanted bool) {
		if wanted && !fspath.Exists(path) {
			if actual := l.trusted(path); actual != "" && fspath.Exists(l.home) {
				_ = os.MkdirAll(actual, 0o700) // then its tool will say what is wrong
			}
		}
		if !fspath.Within(filepath.Clean(path), l.home) {
			l.raise(sandbox.Write, path)
		}
	}
	spare := l.place(spareCache)
	if open(spare, true); fspath.Exists(spare) {
		l.spare = l.trusted(spare)
	}
	for _, cache := range caches {
		installed := l.isInstalled(cache.program)
		for name := range strings.FieldsSeq(cache.paths) {
			open(l.place(name), installed)
			if rest, ok := strings.CutPrefix(name, ".cache/"); ok && fspath.Exists(l.place(name)) && l.spare != "" {
				tool, _, _ := strings.Cut(rest, "/")
				_ = os.Symlink(l.place(".cache/"+tool), filepath.Join(l.spare, tool)) // it may be there already
			}
		}
	}
	for _, path := range l.named(cacheVariables) {
		open(path, true)
	}
}

var holdsCredential = regexp.MustCompile(`(?i)token|passw|passphrase|secret|_auth|authIdent|api.?key|authorization|://[^/\s]+@|BUNDLE_\w+__\w+: "?[^\s:/]+:[^\s/]|(?m:^\s*(-u|user|key)\b)`)

func (l *layout) hideLogins() {
	for _, file := range l.places(settings) {
		if !fspath.Exists(file) {
			continue
		}
		if holdsCredential.MatchString(read(file)) {
			l.hide(file)
		} else {
			l.raise(sandbox.Read, file)
		}
	}
	l.hide(l.places(logins)...)
	if text := read(l.place(".npmrc")); holdsCredential.MatchString(text) {
		l.npmrc = withoutLogins(text)
	}
}

// hideOwn closes pier's and pi's files, whatever opened them. Only the session's own work can lie inside.
func (l *layout) hideOwn() {
	shut := func(path string) {
		if path = resolve(path); path == "" {
			return
		}
		maps.DeleteFunc(l.Paths, func(other string, _ sandbox.Access) bool {
			return fspath.Within(path, other) && other != l.site.folder && other != l.site.top && other != l.site.data
		})
		if l.At(path) != sandbox.Hidden {
			l.Paths[path] = sandbox.Hidden
		}
	}
	var shown []string
	for _, dir := range []string{l.scope.AgentDir, filepath.Join(l.home, ".pi/agent")} {
		if resolve(dir) != l.site.folder {
			shut(dir)
		}
		for _, login := range under(dir, agentLogins) {
			shut(login)
		}
		shown = append(shown, under(dir, agentShown)...)
	}
	if dir := resolve(l.variable("PI_CODING_AGENT_SESSION_DIR")); !fspath.Within(dir, l.site.folder) && l.At(cmp.Or(dir, "/")) != sandbox.Write {
		l.hide(dir)
	}
	for _, dir := range l.scope.Protected {
		shut(dir)
		for _, name := range names(dir) { // the Node and the pi that pier has installed
			if name != "node" {
				name += "/node_modules"
			}
			shown = append(shown, filepath.Join(dir, name))
		}
	}
	l.raise(sandbox.Read, shown...)
}

// closeOwnPort makes a device's cookie worthless to a job. Browsers send it to every port of pier's host.
func (l *layout) closeOwnPort() {
	if len(l.scope.OwnAddrs) == 0 {
		return
	}
	if listening, err := netip.ParseAddrPort(l.scope.OwnAddrs[0]); err == nil {
		l.Closed = []uint16{listening.Port()}
	}
}

// guardPrograms keeps a command from leaving a program for the user to run.
func (l *layout) guardPrograms() {
	for _, dir := range l.searchPath() {
		if actual := resolve(dir); actual != "" && !l.isWork(actual) && actual != l.site.folder && l.At(actual) == sandbox.Write {
			l.Paths[actual] = sandbox.Read
		}
	}
}
