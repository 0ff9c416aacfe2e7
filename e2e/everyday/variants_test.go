package everyday

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/pier/pier/internal/sandbox"
	"github.com/pier/pier/internal/testkit/pitest"
)

// variant is what a copy of this program is given to do the work with, since it may not reach the repository.
type variant struct {
	ABI              int
	Node, Playwright string
}

const (
	variantName = "PIER_TEST_VARIANT"
	nobody      = 65534
)

// lent is empty, except in such a copy.
var lent variant

// The hardest variant always runs: an ordinary user on an old kernel. `make soak` adds the others.
func TestEverydayWork(t *testing.T) {
	if given := os.Getenv(variantName); given != "" {
		doWork(t, given)
		return
	}
	t.Parallel()
	users, versions := []int{os.Geteuid()}, []int{4, sandbox.LatestABI}
	if users[0] == 0 {
		users = []int{nobody, 0}
	}
	if os.Getenv("PIER_SOAK_VARIANTS") == "" {
		users, versions = users[:1], versions[:1]
	}
	l := lender{t, must(filepath.EvalSymlinks(must(os.MkdirTemp("", "lent"))))}
	t.Cleanup(func() { _ = os.RemoveAll(l.dir) })
	program := l.dir + "/test"
	l.output("sh", "-ec", `chmod 755 "$0"; cp "$1" "$2"; chmod 755 "$2"`, l.dir, must(os.Executable()), program)
	v := variant{Node: l.lend(nodeFolder(t), "bin", "lib"), Playwright: l.lend(playwright(t), ".")}
	path := l.lend(l.output("go", "env", "GOROOT"), ".") + "/bin:" + l.lend(l.output("rustc", "--print", "sysroot"), "bin", "lib") + "/bin:"
	for _, user := range users {
		for _, v.ABI = range versions {
			name := fmt.Sprint("user ", user, " at ABI ", v.ABI)
			if v.ABI == sandbox.LatestABI {
				name = fmt.Sprint("user ", user, " at the newest ABI")
			}
			t.Run(name, func(t *testing.T) {
				cmd := exec.CommandContext(t.Context(), program, "-test.v", "-test.run", "^TestEverydayWork$")
				cmd.Dir = l.dir
				cmd.Env = []string{"PATH=" + path + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0", variantName + "=" + string(must(json.Marshal(v)))}
				if user != os.Geteuid() {
					cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
				}
				said, err := cmd.CombinedOutput()
				if t.Logf("%s", said); err != nil || bytes.Count(said, []byte("--- PASS")) <= len(work) {
					t.Errorf("the work did not pass: %v", err)
				}
			})
		}
	}
}

func doWork(t *testing.T, given string) {
	if err := json.Unmarshal([]byte(given), &lent); err != nil {
		t.Fatal(err)
	}
	sandbox.LatestABI = lent.ABI
	s, abi := sandbox.Probe(), 0
	if _, err := fmt.Sscanf(s.By, "Landlock ABI %d", &abi); runtime.GOOS == "linux" && (err != nil || abi > lent.ABI) {
		t.Fatalf("the sandbox is %+v", s)
	}
	t.Logf("as user %d, by %s", os.Geteuid(), s.By)
	for name, test := range work {
		t.Run(name, test)
	}
}

func playwright(t *testing.T) string {
	top := filepath.Dir(must(pitest.CacheDir()))
	dir := top + "/web/node_modules/playwright-core"
	if _, err := os.Stat(dir); err != nil {
		lender{t: t}.output("make", "-C", top, "web/node_modules/.package-lock.json")
	}
	return dir
}

// lender puts toolchains where an ordinary user reaches them, which root's own home is not.
type lender struct {
	t   *testing.T
	dir string
}

// lend returns a toolchain's folder or, if root's is closed to others, one with copies of those parts of it.
func (l lender) lend(dir string, parts ...string) string {
	dir = must(filepath.EvalSymlinks(dir))
	open := true
	for above := dir; above != "/"; above = filepath.Dir(above) {
		open = open && must(os.Stat(above)).Mode()&0o005 == 0o005
	}
	if open || os.Geteuid() != 0 {
		return dir
	}
	to := must(os.MkdirTemp(l.dir, ""))
	const script = `cd "$0"; to=$1; shift; cp -RPpl "$@" "$to" 2>/dev/null || { rm -r "$to"; mkdir "$to"; cp -RPp "$@" "$to"; }; chmod 755 "$to"`
	l.output("sh", append([]string{"-ec", script, dir, to}, parts...)...)
	return to
}

func (l lender) output(program string, args ...string) string {
	l.t.Helper()
	var complaint strings.Builder
	cmd := exec.CommandContext(l.t.Context(), program, args...)
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	if err != nil {
		l.t.Fatalf("%s: %v\n%s%s", cmd, err, out, &complaint)
	}
	return strings.TrimSpace(string(out))
}
