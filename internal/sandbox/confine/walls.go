package confine

import (
	"path/filepath"
	"strings"

	"github.com/pier/pier/internal/sandbox"
	"github.com/pier/pier/internal/util/environ"
)

// These are below the home folder. Any other hidden entry stays hidden, because no list knows every login.
const (
	shown  = `.gitconfig .config/git .cargo .rustup .pyenv .nvm .local/bin .local/lib .agents/skills .pi/agent/skills`
	caches = `.cache/go-build go/pkg .npm .cargo/registry .cache/pip`
)

const devices = `null zero full random urandom tty ptmx pts shm`

func wallsOf(scope Scope, variables []string) *sandbox.Walls {
	w := &sandbox.Walls{Paths: map[string]sandbox.Access{"/": sandbox.Read, "/dev": sandbox.Hidden}}
	set := func(access sandbox.Access, base string, paths ...string) {
		for _, path := range paths {
			if path = filepath.Join(base, path); filepath.IsAbs(path) {
				w.Paths[resolve(path)] = access
			}
		}
	}
	set(sandbox.Write, "/dev", strings.Fields(devices)...)
	set(sandbox.Write, "", scope.Temp...)
	set(sandbox.Read, scope.Home, ".")
	set(sandbox.Hidden, scope.Home, sandbox.Dotfiles)
	set(sandbox.Read, scope.Home, strings.Fields(shown)...)
	set(sandbox.Write, scope.Home, strings.Fields(caches)...)
	set(sandbox.Hidden, "", scope.AgentDir)
	set(sandbox.Hidden, "", scope.Protected...)
	for _, dir := range filepath.SplitList(environ.Get(variables, "PATH")) {
		if filepath.IsAbs(dir) && w.At(resolve(dir)) == sandbox.Hidden {
			set(sandbox.Read, "", dir)
		}
	}
	set(sandbox.Read, "", scope.Grants.Read...)
	if scope.ReadOnly {
		set(sandbox.Read, "", scope.Cwd)
		return w
	}
	set(sandbox.Write, "", scope.Cwd)
	set(sandbox.Write, "", scope.Grants.Write...)
	return w
}

// resolve follows the links in as much of a path as exists.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Join(resolve(filepath.Dir(path)), filepath.Base(path))
}
