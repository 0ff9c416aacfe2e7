package night

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/polltest"
	"github.com/pier/pier/internal/testkit/servertest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// shell runs pier as a user of a world does.
type shell struct {
	t *testing.T
	*pitest.World
}

func newShell(t *testing.T, settings string) shell {
	t.Parallel()
	w := pitest.New(t)
	servertest.Configure(t, w, settings)
	return shell{t, w}
}

// with returns a shell that has more variables.
func (s shell) with(pairs ...string) shell {
	w := *s.World
	w.Environ = slices.Concat(w.Environ, pairs)
	return shell{s.t, &w}
}

// plan writes a plan file outside the project. A row may have several lines.
func (s shell) plan(rows ...string) string {
	path := filepath.Join(s.t.TempDir(), "plan.md")
	var text strings.Builder
	for _, row := range rows {
		text.WriteString("- " + strings.ReplaceAll(row, "\n", "\n  ") + "\n")
	}
	pitest.WriteFile(s.t, path, text.String())
	return path
}

// process is a pier under way, and all that it has printed.
type process struct {
	t    *testing.T
	cmd  *exec.Cmd
	mu   sync.Mutex
	text bytes.Buffer
}

// start runs pier in the project, or at home once that is gone.
func (s shell) start(args ...string) *process {
	p := &process{t: s.t, cmd: exec.CommandContext(pitest.Context(s.t), pitest.Binary(s.t), args...)}
	p.cmd.Dir, p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = s.Cwd, s.Environ, p, p
	if _, err := os.Stat(s.Cwd); err != nil {
		p.cmd.Dir = s.Home
	}
	must(s.t, p.cmd.Start())
	s.t.Cleanup(func() { s.t.Logf("pier %s\n%s", strings.Join(args, " "), p.output()) })
	return p
}

func (s shell) pier(status int, args ...string) string {
	s.t.Helper()
	return s.start(args...).exits(status)
}

func (p *process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.text.Write(data)
}

func (p *process) output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.text.String()
}

func (p *process) await(text string) {
	p.t.Helper()
	polltest.Until(p.t, text, func() bool { return strings.Contains(p.output(), text) })
}

func (p *process) exits(status int) string {
	p.t.Helper()
	if err := p.cmd.Wait(); p.cmd.ProcessState.ExitCode() != status {
		p.t.Fatalf("pier ended with %v, want status %d", err, status)
	}
	return p.output()
}

// shows checks that the patterns match, one after the other.
func shows(t *testing.T, output string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		at := regexp.MustCompile("(?m)" + pattern).FindStringIndex(output)
		if at == nil {
			t.Fatalf("the output lacks %s, or has it too early", pattern)
		}
		output = output[at[1]:]
	}
}

// event returns the first line of --json that meets a condition, such as type=="summary".
func event(t *testing.T, output, condition string) gjson.Result {
	t.Helper()
	for line := range strings.Lines(output) {
		if found := gjson.Get("["+line+"]", "#("+condition+")"); gjson.Valid(line) && found.Exists() {
			return found
		}
	}
	t.Fatalf("no event has %s", condition)
	return gjson.Result{}
}

func summary(t *testing.T, output string) gjson.Result {
	t.Helper()
	return event(t, output, `type=="summary"`)
}

// eachFile passes over what goes away meanwhile, as the locks of a spare pi that is starting do.
func eachFile(t *testing.T, dir string, visit func(path, content string)) {
	t.Helper()
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var data []byte
			data, err = os.ReadFile(filepath.Join(dir, path))
			visit(path, string(data))
		}
		if errors.Is(err, fs.ErrNotExist) && path != "." {
			return nil
		}
		return err
	}))
}

// billed adds up the replies in pi's session files, apart from pier's own counting.
func (s shell) billed() (cost float64, files int) {
	eachFile(s.t, filepath.Join(s.AgentDir, "sessions"), func(_, content string) {
		if gjson.Get(content, "type").Str != "session" {
			return
		}
		files++
		for line := range strings.Lines(content) {
			if gjson.Get(line, "message.role").Str == "assistant" {
				cost += gjson.Get(line, "message.usage.cost.total").Num
			}
		}
	})
	return cost, files
}

func wantCost(t *testing.T, what string, got, want float64) {
	t.Helper()
	if want <= 0 || max(got-want, want-got) > 1e-9 {
		t.Errorf("%s is $%g, and pi's files hold $%g", what, got, want)
	}
}
