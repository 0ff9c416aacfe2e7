package jobs

import (
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/polltest"
	"github.com/pier/pier/internal/testkit/servertest"
)

// The server logs each request to the output that it inherited, before it replies.
const (
	server = `import http.server
server = http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
print(server.server_port, file=open("port", "w"), flush=True)
server.serve_forever()
`
	fetch = `import http.client
connection = http.client.HTTPConnection("127.0.0.1", int(open("port").read()))
connection.request("GET", "/tide.txt")
print(connection.getresponse().read().decode())
`
)

func TestAServerOutlivesItsPiAndServesTheNextRow(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	servertest.Configure(t, w, `{"workers": {"idleMs": 0}}`)
	for name, text := range map[string]string{"server.py": server, "fetch.py": fetch, "tide.txt": "high water"} {
		pitest.WriteFile(t, filepath.Join(w.Cwd, name), text)
	}
	f := fixture{servertest.Start(t, w), t}
	id := f.NewSession(t)
	f.run(id, "!bash python3 server.py &")
	f.number("port")
	f.awaitMetric("pier_workers_idle 0")

	f.run(id, "!bash python3 fetch.py")
	requests := f.Model.Requests()
	if results := requests[len(requests)-1].Texts("tool"); !strings.Contains(results[len(results)-1], "high water") {
		t.Errorf("the tools said %q", results)
	}
	jobs := must(f.Jobs(t.Context(), id))
	if len(jobs) != 1 || !strings.HasSuffix(jobs[0].Command, " server.py") || time.Since(jobs[0].StartedAt).Abs() > pitest.Patience {
		t.Errorf("the jobs are %+v", jobs)
	}
}

// A browser would hand a job the device's cookie, which pier takes from anyone.
func TestAScriptCannotConnectToPier(t *testing.T) {
	t.Parallel()
	f := fixture{servertest.New(t), t}
	pitest.WriteFile(t, filepath.Join(f.Cwd, "fetch.py"), fetch)
	pitest.WriteFile(t, filepath.Join(f.Cwd, "port"), must(url.Parse(f.URL)).Port())
	f.run(f.NewSession(t), "!bash python3 fetch.py")
	requests := f.Model.Requests()
	if results := requests[len(requests)-1].Texts("tool"); !strings.Contains(results[0], "PermissionError") {
		t.Errorf("the tools said %q", results)
	}
}

func TestOnlyTheSessionsOwnJobsAreEnded(t *testing.T) {
	t.Parallel()
	f := fixture{servertest.New(t), t}
	id, other := f.NewSession(t), f.NewSession(t)
	users := exec.CommandContext(t.Context(), "sleep", "600")
	f.check(users.Start())
	t.Cleanup(func() { _ = users.Wait() }) // the context has killed it

	// The tree's top ends when it is asked to, and its child only by force.
	f.script("tree.sh", `sh -c 'trap "" TERM; echo $$ >child; exec sleep 600' & wait`)
	f.run(id, f.script("two.sh", "sh tree.sh & echo $! >top\n"+
		`python3 -c 'import os; os.setsid(); print(os.getpid(), file=open("detached", "w"), flush=True); os.execlp("sleep", "sleep", "600")' &`))
	f.run(other, f.script("other.sh", "sleep 600 & echo $! >others"))
	top, child, detached, others := f.number("top"), f.number("child"), f.number("detached"), f.number("others")
	must(f.Send(t.Context(), id, client.Prompt{Message: f.script("call.sh", "echo $$ >call; exec sleep 600")}))
	call := f.number("call")

	for _, job := range f.expectJobs(id, top, detached) {
		if job.PID == top && (job.Command != "sh tree.sh" || job.Processes != 2) {
			t.Errorf("the tree is listed as %+v", job)
		}
	}
	for _, pid := range []any{users.Process.Pid, others, call, child, 0, "all"} {
		if reply := f.Raw(t, fmt.Sprintf("DELETE /api/sessions/%s/jobs/%v", id, pid), ""); reply.Status != http.StatusNotFound {
			t.Errorf("ending %v: %v", pid, reply)
		}
	}
	f.expectAlive(true, top, child)
	f.check(f.EndJob(t.Context(), id, top))
	f.expectAlive(false, top, child)
	f.expectJobs(id, detached)
	f.check(f.EndJobs(t.Context(), id))
	f.expectAlive(false, detached)
	f.expectAlive(true, users.Process.Pid, others, call)

	f.check(f.Archive(t.Context(), id))
	f.expectAlive(false, call)
	f.expectJobs(other, others)
}

func TestSixArchivedSessionsLeaveNoJobAndHoldNoPi(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	servertest.Configure(t, w, `{"workers": {"max": 2}}`)
	f := fixture{servertest.Start(t, w), t}
	jobs := map[string]int{}
	for range 6 {
		id := f.NewSession(t)
		f.run(id, f.script("job.sh", "sleep 600 & echo $! >"+id))
		jobs[id] = f.number(id)
	}
	f.awaitMetric("pier_worker_starts_total 1") // each left its pi to the next
	f.awaitMetric("pier_sessions_open 0")
	for id, job := range jobs {
		f.expectJobs(id, job)
		f.check(f.Archive(t.Context(), id))
		f.expectAlive(false, job)
		f.expectJobs(id)
	}
	servertest.Configure(t, w, `{"workers": {"idleMs": 0}}`)
	f.run(f.NewSession(t), "hello")
	f.awaitMetric("pier_workers_idle 0")
}

// The command leaves an orphan, and a child of pi's own that would outlive it.
const launcher = `import { execSync, spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
export default (pi) => pi.registerCommand("launch", { handler: async (name) => {
	execSync("sleep 600 & echo $! >" + name + ".orphan", { stdio: "ignore" });
	const child = spawn("sleep", ["600"], { detached: true, stdio: "ignore" });
	child.unref();
	writeFileSync(name + ".child", child.pid + "\n");
	writeFileSync(name + ".pi", process.pid + "\n");
} });`

func TestArchivingEndsWhatExtensionsLeft(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	w.Extension(t, "launcher", launcher)
	servertest.Configure(t, w, `{"workers": {"max": 1}}`)
	f := fixture{servertest.Start(t, w), t}
	first, second := f.NewSession(t), f.NewSession(t)
	f.run(first, "/launch first")
	f.expectJobs(first, f.number("first.orphan"))

	f.run(second, "/launch second")
	polltest.Until(t, "the first pi to make room", func() bool { return !alive(f.number("first.pi")) })
	f.expectJobs(first, f.number("first.orphan"), f.number("first.child"))

	for name, id := range map[string]string{"first": first, "second": second} {
		f.expectAlive(true, f.number(name+".orphan"), f.number(name+".child"))
		f.check(f.Archive(t.Context(), id))
		f.expectAlive(false, f.number(name+".orphan"), f.number(name+".child"), f.number(name+".pi"))
	}
}

func TestJobsEndWhenPierIsKilled(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	servertest.Configure(t, w, `{}`)
	f := fixture{servertest.Spawn(t, w, "serve"), t}
	var jobs []int
	for _, mode := range []string{"auto", "open"} {
		id := must(f.Create(t.Context(), client.NewSession{Cwd: w.Cwd, Mode: mode}))
		f.run(id, f.script("job.sh", "nohup sleep 600 >/dev/null 2>&1 & echo $! >"+mode))
		jobs = append(jobs, f.expectJobs(id, f.number(mode))[0].PID)
	}
	f.Kill(t)
	polltest.Until(t, "the jobs to end", func() bool { return !slices.ContainsFunc(jobs, alive) })
}
