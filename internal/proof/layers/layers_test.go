// Package layers_test keeps the imports flowing one way.
package layers_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/pier/pier/"

// A name stands for a package and those below it, except the fixtures, whose
// names end in "test". Imports count at any depth.
var bans = []struct {
	packages, mayNotImport, because string
}{
	{"client queue", "internal", "other programs import them"},
	{"internal/accepts internal/clip internal/durable internal/environ internal/headroom internal/throttle internal/session/tenancy", "client queue internal", "they know nothing of pier"},
	{"internal/gate", "client queue internal/pi internal/config internal/store net/http", "a verdict depends on the call, the rules and the disk alone"},
	{"internal/pi internal/install internal/worker internal/transcript", "internal/store internal/session internal/approval", "they know pi, and nothing of what pier keeps"},
	{"internal/run internal/driver internal/command internal/approval internal/dialog", "internal/store internal/feed internal/session internal/worker", "the server and `pier pi` share them"},
	{"internal/store internal/cluster internal/feed", "internal/pi internal/session", "they hold data, and run nothing"},
	{"internal/session/record internal/session/stream", "internal/worker", "they describe a session, and start no process"},
	{"internal/follow internal/terminal", "internal/store internal/session internal/pi", "they know a server only through the client"},
	{"internal/session", "internal/api internal/server internal/standalone", "a command goes from the edge to the session, and never back"},
	{"internal/standalone", "internal/session internal/api internal/worker", "`pier pi` needs no server, and runs one pi"},
	{"internal/api internal/server", "internal/cli internal/standalone", "the command line calls the server"},
	{"cmd/pier", "testing internal/pitest internal/servertest internal/polltest internal/bench", "fixtures do not ship"},
}

func within(names, path string) bool {
	path = strings.TrimPrefix(path, module)
	return slices.ContainsFunc(strings.Fields(names), func(name string) bool {
		return path == name || strings.HasPrefix(path, name+"/")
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
				// The standard library has an internal folder too.
				if within(ban.mayNotImport, path) && !strings.HasPrefix(path, "internal/") {
					t.Errorf("%s imports %s, but %s", paths[0], path, ban.because)
				}
			}
		}
		if checked < len(strings.Fields(ban.packages)) {
			t.Errorf("not all of %q exist", ban.packages)
		}
	}
}
