package confine

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pier/pier/internal/gate"
	"github.com/pier/pier/internal/sandbox"
	"github.com/pier/pier/internal/util/fspath"
)

// Private returns a test for what pi's own tools are to ask about, because the walls hide it: the home's hidden
// entries and pi's transcripts. It passes instructions and packages, which extensions and skills send the model to.
func Private(env gate.Env) func(path string) bool {
	return func(path string) bool {
		home := resolve(env.Home)
		inHome := func(list string) bool {
			return slices.ContainsFunc(under(home, list), func(dir string) bool { return fspath.Within(dir, path) })
		}
		agent := resolve(from(home, cmp.Or(env.AgentDir, ".pi/agent")))
		switch {
		case fspath.Within(resolve(env.Cwd), path) && !fspath.Within(resolve(env.Cwd), home):
			return false
		case filepath.Ext(path) == ".md", strings.Contains(path, "/node_modules/"), strings.Contains(path, "/skills/"):
			return false
		case fspath.Within(agent, path):
			return !slices.ContainsFunc(under(agent, agentShown+" extensions prompts subagent-runs"), func(dir string) bool { return fspath.Within(dir, path) })
		case !strings.HasPrefix(path, home+"/."), inHome(toolchains), inHome(spareCache):
			return false
		}
		return !slices.ContainsFunc(caches, func(c cache) bool { return inHome(c.paths) })
	}
}

// Secret returns a test for the files that stay closed even if the folder holds them, as a home does: pier's and pi's own,
// logins, the home's hidden entries, and processes' memory. It takes paths with their links resolved.
func Secret(env gate.Env, variables []string) func(path string) bool {
	// A folder may lie in a hidden place. One that is a link to such a place opens nothing, as a command may have made it so.
	folder := filepath.Join(resolve(filepath.Dir(env.Cwd)), filepath.Base(env.Cwd))
	l := bareLayout(Scope{Env: env}, variables, site{folder: folder})
	l.hideHomes()
	l.Paths[folder], l.Paths["/proc"] = sandbox.Read, sandbox.Hidden
	l.hideLogins()
	l.hideOwn()
	return func(path string) bool { return l.At(path) == sandbox.Hidden }
}
