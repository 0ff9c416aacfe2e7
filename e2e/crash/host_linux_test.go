package crash

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/servertest"
)

// host is a pier process that can be killed and started again.
type host struct {
	t *testing.T
	// patient follows pier from port to port, and retries as any client does.
	patient *client.Client
	args    []string

	mu sync.RWMutex // held for writing while pier is down
	*servertest.Server
}

func newHost(t *testing.T, w *pitest.World, flags ...string) *host {
	servertest.Configure(t, w, `{"workers": {"max": 1}}`) // a spare pi would double the cost of a restart
	h := &host{t: t, args: append([]string{"serve"}, flags...), patient: client.New("http://pier", servertest.Token)}
	h.Server = servertest.Spawn(t, w, h.args...)
	h.patient.HTTP, h.patient.RetryFor = &http.Client{Transport: h}, pitest.Patience
	return h
}

func (h *host) RoundTrip(r *http.Request) (*http.Response, error) {
	h.mu.RLock()
	server := h.Server
	h.mu.RUnlock()
	r = r.Clone(r.Context())
	r.URL.Host, r.Host = strings.TrimPrefix(server.URL, "http://"), ""
	return server.HTTP.Transport.RoundTrip(r)
}

// killPier sends pier SIGKILL, and starts it again at once.
func (h *host) killPier() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.Kill(h.t)
	h.Server = servertest.Spawn(h.t, h.World, h.args...)
}

// sh runs a script in the project as the user, and returns the words that it printed.
func (h *host) sh(script string) string {
	h.t.Helper()
	cmd := exec.CommandContext(pitest.Context(h.t), "bash", "-ec", script)
	cmd.Dir, cmd.Env = h.Cwd, h.Environ
	out, err := cmd.CombinedOutput()
	if err != nil {
		h.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.Join(strings.Fields(string(out)), " ")
}

func (h *host) want(script, printed string) {
	h.t.Helper()
	if got := h.sh(script); got != printed {
		h.t.Fatalf("%s printed\n%s\nand not\n%s", script, got, printed)
	}
}

// pis returns the children of pier that run Node.
func (h *host) pis() (pids []int) {
	node, err := filepath.EvalSymlinks(h.Runtime.Node)
	check(h.t, err)
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", h.Process.Pid))
	check(h.t, err)
	for _, thread := range threads {
		children, _ := os.ReadFile(thread) // threads and children come and go
		for child := range strings.FieldsSeq(string(children)) {
			if program, _ := os.Readlink("/proc/" + child + "/exe"); program == node {
				pid, _ := strconv.Atoi(child)
				pids = append(pids, pid)
			}
		}
	}
	return pids
}

// killPi sends each of pier's pis SIGKILL, and reports whether there was one.
func (h *host) killPi() (killed bool) {
	for _, pid := range h.pis() {
		killed = syscall.Kill(pid, syscall.SIGKILL) == nil || killed
	}
	return killed
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
