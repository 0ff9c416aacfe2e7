package confine

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pier/pier/internal/sandbox"
	"github.com/pier/pier/internal/util/fspath"
	"github.com/pier/pier/internal/util/programs"
)

// This file keeps a command that leaves the sandbox from taking the agent's scripts along.

// trustedPrograms run with the user's logins, without a question or on git's behalf.
const trustedPrograms = `git git-lfs gh glab ssh gpg ssh-keygen docker sh bash env`

// outside returns the environment of such a command. No hook runs, as even the user's own call the
// project's code; and git stays out of nested repositories, whose settings a command may have written.
func (l *layout) outside(pairs []string, unasked bool) []string {
	path := slices.DeleteFunc(l.searchPath(), func(dir string) bool {
		dir = resolve(from(l.site.folder, dir))
		return l.isWork(dir) && slices.ContainsFunc(names(dir), func(name string) bool {
			return slices.Contains(strings.Fields(trustedPrograms), name) || strings.HasPrefix(name, "git-credential-") || strings.HasPrefix(name, "git-remote-")
		})
	})
	if unasked { // the gate took each name for the system's program, so the project's folders come last
		writable := func(dir string) bool { return l.isWork(resolve(from(l.site.folder, dir))) }
		last := slices.DeleteFunc(slices.Clone(path), func(dir string) bool { return !writable(dir) })
		path = append(slices.DeleteFunc(path, writable), last...)
	}
	if !slices.Equal(path, l.searchPath()) {
		pairs = with(pairs, "PATH="+strings.Join(path, ":"))
	}
	if unasked || fspath.Exists(l.site.folder+"/HEAD") { // a command can dress the folder as a bare repository, with settings of its own
		pairs = withGitSettings(pairs, "safe.bareRepository=explicit")
	}
	return withGitSettings(pairs, "core.hooksPath="+l.hooksOutside(), "core.fsmonitor=false",
		"fetch.recurseSubmodules=no", "push.recurseSubmodules=no", "diff.ignoreSubmodules=dirty")
}

// program finds one for pier itself to run, where no command can have put it.
func (l *layout) program(name string) string {
	return programs.Find(name, l.variable("PATH"), func(path string) bool {
		path = l.trusted(path)
		return path != "" && !l.isWork(path)
	})
}

// hooksOutside has only the hook without which a push would leave Git LFS's files behind.
func (l *layout) hooksOutside() string {
	if fspath.Exists(l.site.data+"/lfs/objects") && l.isInstalled("git-lfs") {
		if data, err := l.private(); err == nil && place(data, "hooks/pre-push", "#!/bin/sh\nexec git lfs pre-push \"$@\"\n") == nil {
			return filepath.Join(data, "hooks")
		}
	}
	return os.DevNull
}

// lfsHook matches the hooks that git-lfs installs, whose message differs between its versions.
var lfsHook = regexp.MustCompile(`^#!/bin/sh\ncommand -v git-lfs >/dev/null 2>&1 \|\| \{ (echo|printf) >&2( "(\\n|%s|[\w .,'/-])*")+; exit 2; \}\n` +
	`git lfs (pre-push|post-checkout|post-commit|post-merge) "\$@"\n$`)

var runsHooks = regexp.MustCompile(`\bgit\b.*\b(push|commit)\b`)

// skippedHooks names those that a push or a commit would have run.
func (l *layout) skippedHooks(c sandbox.Command) (hooks []string) {
	m := runsHooks.FindStringSubmatch(c.Args[len(c.Args)-1])
	if m == nil {
		return nil
	}
	dir := filepath.Join(l.site.data, "hooks")
	if set, _ := l.gitSettings(l.site.folder, l.variables, "", "--type=path", "core.hooksPath"); len(set) > 0 { // it fails if unset
		dir = from(l.site.top, set[0])
	}
	for _, name := range []string{"pre-" + m[1], m[1] + "-msg"} {
		if hook := filepath.Join(dir, name); fspath.Exists(hook) && !lfsHook.MatchString(read(hook)) {
			hooks = append(hooks, name)
		}
	}
	return hooks
}
