package jobs

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/polltest"
	"github.com/pier/pier/internal/testkit/servertest"
)

type fixture struct {
	*servertest.Server
	t *testing.T
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (f fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// run sends a row, and waits for its end. A stream would keep the session open for a minute.
func (f fixture) run(id, text string) {
	f.t.Helper()
	must(f.Send(pitest.Context(f.t), id, client.Prompt{Message: text}))
	polltest.Until(f.t, "the row to end", func() bool { return must(f.Session(f.t.Context(), id)).Status == client.StatusDone })
}

// script writes a shell script into the project, and returns the row that runs it.
func (f fixture) script(name, text string) string {
	pitest.WriteFile(f.t, filepath.Join(f.Cwd, name), text)
	return "!bash sh " + name
}

// number waits for a process to write one, and a line's end, to a file of the project.
func (f fixture) number(name string) (n int) {
	f.t.Helper()
	polltest.Until(f.t, name, func() bool {
		data, _ := os.ReadFile(filepath.Join(f.Cwd, name))
		digits, whole := strings.CutSuffix(string(data), "\n")
		n, _ = strconv.Atoi(digits)
		return whole
	})
	return n
}

func (f fixture) expectJobs(id string, want ...int) []client.Job {
	f.t.Helper()
	jobs := must(f.Jobs(pitest.Context(f.t), id))
	var got []int
	for _, j := range jobs {
		got = append(got, j.PID)
	}
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		f.t.Fatalf("the jobs are %+v, want %v", jobs, want)
	}
	return jobs
}

func (f fixture) expectAlive(want bool, pids ...int) {
	f.t.Helper()
	for _, pid := range pids {
		if alive(pid) != want {
			f.t.Fatalf("of %v, process %d is alive: %t", pids, pid, !want)
		}
	}
}

func alive(pid int) bool { return servertest.Alive(strconv.Itoa(pid)) }

// awaitMetric waits until /metrics has a line.
func (f fixture) awaitMetric(line string) {
	f.t.Helper()
	polltest.UntilNil(f.t, func() error {
		if body := f.Raw(f.t, "GET /api/metrics", "").Body; !strings.Contains(body, "\n"+line+"\n") {
			return errors.New(line + " is not among\n" + body)
		}
		return nil
	})
}
