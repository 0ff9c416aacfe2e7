package tools

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pier/pier/internal/standalone/rpctest"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/polltest"
)

// The gate cannot see what this script does. It reports on the canaries in a file that its argument names.
const check = `{
  echo x 2>/dev/null > "$HOME/written" && echo wrote
  cat "$HOME/.canary" 2>/dev/null
  echo "token=$CANARY_TOKEN"
} > "$1.part" 2>/dev/null
mv "$1.part" "$1"
`

const (
	confined   = "token=\n"
	unconfined = "wrote\nhidden\ntoken=secret\n"
	// nobody has every question denied at once, and the run go on.
	nobody = `"unattended": {"gateTimeoutMs": 0, "continue": true}`
)

type world struct {
	*pitest.World
	t *testing.T
}

func newWorld(t *testing.T) world {
	t.Parallel()
	w := pitest.New(t)
	w.Environ = append(w.Environ, "CANARY_TOKEN=secret")
	pitest.WriteFile(t, filepath.Join(w.Home, ".canary"), "hidden\n")
	pitest.WriteFile(t, filepath.Join(w.Cwd, "check.sh"), check)
	return world{w, t}
}

func (w world) example(name string) {
	w.Extension(w.t, filepath.Base(name), fmt.Sprintf(`export { default } from %q;`, filepath.Join(w.Runtime.Package(), "examples", "extensions", name+".ts")))
}

func (w world) wantReport(name, want string) {
	w.t.Helper()
	var report []byte
	polltest.Until(w.t, "the report "+name, func() bool {
		report, _ = os.ReadFile(filepath.Join(w.Cwd, name))
		return report != nil
	})
	if string(report) != want {
		w.t.Errorf("%s reports %q, want %q", name, report, want)
	}
}

// print runs a script through `pier pi --print`, and returns the results that the model got.
func (w world) print(script ...string) []string {
	w.t.Helper()
	cmd := rpctest.Command(w.t, w.World, "--print")
	cmd.Stdin = strings.NewReader(strings.Join(script, "\n"))
	if output, err := cmd.CombinedOutput(); err != nil {
		w.t.Fatalf("%v: %s", err, output)
	}
	return w.results()
}

func (w world) results() []string {
	requests := w.Model.Requests()
	return requests[len(requests)-1].Texts("tool")
}

// told returns every result that any model got.
func (w world) told() string {
	var all []string
	for _, request := range w.Model.Requests() {
		all = append(all, request.Texts("tool")...)
	}
	return strings.Join(all, "\n")
}

type object = map[string]any

func tool(name string, input object) string {
	text, _ := json.Marshal(input) // plain data
	return "!tool " + name + " " + string(text)
}
