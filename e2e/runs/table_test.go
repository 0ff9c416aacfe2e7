package runs

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/servertest"
)

// scenarios maps a rule to what shows it.
type scenarios map[string]func(*session)

// table is a set of scenarios, and the world that they need.
type table struct {
	// extensions are the user's own, as JavaScript. With any, each session starts a pi of its own.
	extensions []string
	// keepRecent makes pi's compactions spare a short prompt, so that a retry meets the same script.
	keepRecent bool
	// settings are in force when a host starts for one scenario.
	settings string
	// restarts gives each scenario a server of its own, which it may end.
	// Otherwise they share one in this process, where the race detector sees it.
	restarts bool

	both, serverOnly scenarios
}

// play runs the hosts side by side, each in a world of its own. There the
// scenarios take turns, each in a new session.
func (tb table) play(t *testing.T) {
	t.Parallel()
	t.Run("server", func(t *testing.T) {
		t.Parallel()
		w := tb.world(t)
		open := func(t *testing.T) host {
			tb.configure(t, w)
			return openOnServer(t, servertest.Spawn(t, w, "serve"))
		}
		if !tb.restarts {
			shared := servertest.Start(t, w)
			open = func(t *testing.T) host { return openOnServer(t, shared) }
		}
		tb.both.play(t, w, open)
		tb.serverOnly.play(t, w, open)
	})
	t.Run("rpc", func(t *testing.T) {
		t.Parallel()
		w := tb.world(t)
		tb.both.play(t, w, func(t *testing.T) host {
			tb.configure(t, w)
			return openOverRPC(t, w)
		})
	})
}

func (tb table) configure(t *testing.T, w *pitest.World) {
	servertest.Configure(t, w, cmp.Or(tb.settings, "{}"))
}

func (tb table) world(t *testing.T) *pitest.World {
	w := pitest.New(t)
	for i, source := range tb.extensions {
		w.Extension(t, strconv.Itoa(i), source)
	}
	if tb.keepRecent {
		file := filepath.Join(w.AgentDir, "settings.json")
		usual, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		pitest.WriteFile(t, file, strings.Replace(string(usual), `"keepRecentTokens": 1`, `"keepRecentTokens": 100`, 1))
	}
	return w
}

func (all scenarios) play(t *testing.T, w *pitest.World, open func(*testing.T) host) {
	for _, rule := range slices.Sorted(maps.Keys(all)) {
		t.Run(rule, func(t *testing.T) {
			s := &session{World: w, reporter: newReporter(t), earlier: len(w.Model.Requests())}
			s.configure("{}")
			s.emptyProject()
			s.host = open(t)
			all[rule](s)
		})
	}
}

// emptyProject keeps the folder itself, which a spare pi may be in.
func (s *session) emptyProject() {
	entries, err := os.ReadDir(s.Cwd)
	s.check(err)
	for _, entry := range entries {
		s.check(os.RemoveAll(filepath.Join(s.Cwd, entry.Name())))
	}
}

// reporter is a scenario's test and its deadline.
type reporter struct {
	t   *testing.T
	ctx context.Context
}

func newReporter(t *testing.T) reporter { return reporter{t, pitest.Context(t)} }

func (r reporter) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}
