package everyday

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pier/pier/internal/gate"
	"github.com/pier/pier/internal/pi/install"
	"github.com/pier/pier/internal/sandbox"
	"github.com/pier/pier/internal/sandbox/confine"
	"github.com/pier/pier/internal/testkit/pitest"
)

const (
	identity   = "git config --global user.name test; git config --global user.email test@example.test; git config --global init.defaultBranch main\n"
	repository = "git init -q; echo one > a; git add a; git commit -qm one\n"
)

// machine is a scratch home, with a project in it and one session.
type machine struct {
	t       *testing.T
	shell   confine.Shell
	scope   confine.Scope
	environ []string
}

func newMachine(t *testing.T) *machine {
	t.Parallel()
	top := must(filepath.EvalSymlinks(must(os.MkdirTemp("", "day")))) // short enough for sockets
	t.Cleanup(func() { _ = os.RemoveAll(top) })
	home, keeper := top+"/home", sandbox.NewKeeper()
	t.Cleanup(func() { _ = keeper.Close() })
	m := &machine{t: t, shell: confine.Shell{Keeper: keeper, Session: "one"}}
	m.scope = confine.Scope{Confined: true, Env: gate.Env{
		Home: home, Cwd: home + "/project", Temp: []string{top + "/tmp"}, AgentDir: home + "/.pi/agent", Sandboxed: true,
		Protected: []string{home + "/.local/share/pier", home + "/.cache/pier", home + "/.config/pier/config.json"},
	}}
	m.environ = []string{
		"HOME=" + home, "TMPDIR=" + top + "/tmp", "LANG=C.UTF-8", "PATH=" + nodeFolder(t) + "/bin:" + os.Getenv("PATH"),
		"RUSTUP_HOME=" + cmp.Or(os.Getenv("RUSTUP_HOME"), os.Getenv("HOME")+"/.rustup"), "GOPROXY=off", "GOTOOLCHAIN=local",
		// nobody has no shell, and a copy of Node would look for its settings in the original's folder.
		"SHELL=/bin/sh", "OPENSSL_CONF=" + os.DevNull,
	}
	if err := cmp.Or(os.MkdirAll(m.scope.Cwd, 0o755), os.Mkdir(top+"/tmp", 0o755), os.Chmod(top, 0o755)); err != nil {
		t.Fatal(err)
	}
	m.user(identity)
	return m
}

func nodeFolder(t *testing.T) string {
	if lent.Node != "" {
		return lent.Node
	}
	return filepath.Dir(filepath.Dir(must(pitest.Install(t.Context(), install.PinnedVersion)).Node))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// user runs a script as the person would, in a terminal of their own.
func (m *machine) user(script string) string {
	m.t.Helper()
	cmd := exec.CommandContext(pitest.Context(m.t), "bash", "-ec", script)
	cmd.Dir, cmd.Env = m.scope.Cwd, m.environ
	out, err := cmd.CombinedOutput()
	if err != nil {
		m.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func (m *machine) try(scope confine.Scope, script string) (said string, status int) {
	m.t.Helper()
	var out strings.Builder
	c := sandbox.Command{Args: []string{"bash", "-ec", script}, Environ: m.environ, Dir: scope.Cwd, Output: &out}
	status, err := m.shell.Run(pitest.Context(m.t), scope, c)
	if err != nil {
		m.t.Fatalf("%s: %v\n%s", script, err, &out)
	}
	return out.String(), status
}

// works runs a confined script, which must succeed without a word from pier.
func (m *machine) works(script string) string {
	m.t.Helper()
	said, status := m.try(m.scope, script)
	if status != 0 || strings.Contains(said, "[pier]") {
		m.t.Fatalf("%s\nended with %d:\n%s", script, status, said)
	}
	return said
}

func (m *machine) refuses(scripts ...string) {
	m.t.Helper()
	for _, script := range scripts {
		if said, status := m.try(m.scope, script); status == 0 || !strings.Contains(said, gate.OutsideMark) {
			m.t.Errorf("%s\nended with %d:\n%s", script, status, said)
		}
	}
}

// approved runs a script outside the sandbox.
func (m *machine) approved(script string) string {
	m.t.Helper()
	scope := m.scope
	scope.Confined = false
	said, status := m.try(scope, script)
	if status != 0 {
		m.t.Fatalf("%s\nended with %d:\n%s", script, status, said)
	}
	return said
}
