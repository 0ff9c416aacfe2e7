// Package layers_test keeps the imports flowing one way.
package layers_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/pier/pier/"

// Names are below internal/, unless they begin with "/" or are the standard library's.
// One that ends in "..." takes in the packages below it. Fixtures, whose names end
// in "test", are exempt. Imports count at any depth.
var bans = []struct {
	packages, mayNotImport, because string
}{
	{"/client /queue", "...", "other programs import them"},
	{"util/... session/cache", "/client /queue ...", "they know nothing of pier"},
	{"gate/...", "/client /queue pi/... config/... store net/http", "a verdict depends on the call, the rules and the disk alone"},
	{"pi/...", "store session/... approval/... run/...", "they know pi, and nothing of what pier keeps"},
	{"run/... approval/...", "store session/... pi/worker", "the server and `pier pi` share them"},
	{"login", "store session/...", "what a person types there is never stored"},
	{"run/failure", "/client /queue ...", "it reads a provider's words, and nothing else"},
	{"store cluster/... session/feed", "pi run session", "they hold data, and run nothing"},
	{"session/record session/stream", "pi/worker", "they describe a session, and start no process"},
	{"acp gist cli/follow cli/terminal", "store session/... pi/...", "they know a server only through the client"},
	{"session/...", "api server standalone", "a request goes from the edge to the session, and never back"},
	{"standalone", "session/... api/... pi/worker", "`pier pi` needs no server, and runs one pi"},
	{"api/... server", "cli/... standalone", "the command line calls the server"},
	{"/cmd/pier", "testing testkit/... /bench", "fixtures do not ship"},
}

func within(names, path string) bool {
	inside, ours := strings.CutPrefix(path, module)
	if !ours {
		return slices.Contains(strings.Fields(names), path)
	}
	path = strings.TrimPrefix("/"+inside, "/internal/")
	return slices.ContainsFunc(strings.Fields(names), func(name string) bool {
		top, tree := strings.CutSuffix(name, "...")
		return path == name || tree && strings.HasPrefix(path+"/", top) && !strings.HasPrefix(path, "/")
	})
}

func TestImportsFlowOneWay(t *testing.T) {
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, ban := range bans {
		checked := 0
		for line := range strings.Lines(string(listing)) {
			paths := strings.Fields(line)
			if !within(ban.packages, paths[0]) || strings.HasSuffix(paths[0], "test") {
				continue
			}
			checked++
			for _, path := range paths[1:] {
				if within(ban.mayNotImport, path) {
					t.Errorf("%s imports %s, but %s", paths[0], path, ban.because)
				}
			}
		}
		if checked < len(strings.Fields(ban.packages)) {
			t.Errorf("not all of %q exist", ban.packages)
		}
	}
}
