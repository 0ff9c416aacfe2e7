package schedules

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/config/datadir"
	"github.com/pier/pier/internal/gate"
	"github.com/pier/pier/internal/schedule"
	"github.com/pier/pier/internal/server"
	"github.com/pier/pier/internal/session/record"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/store/storetest"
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

// pier runs a command, checks its exit status and that it said something, and returns its output.
func pier(t *testing.T, w *pitest.World, status int, says string, args ...string) string {
	t.Helper()
	var notes strings.Builder
	cmd := exec.CommandContext(pitest.Context(t), pitest.Binary(t), args...)
	cmd.Dir, cmd.Env, cmd.Stderr = w.Cwd, slices.Concat(w.Environ, []string{"TZ=Asia/Tokyo"}), &notes
	out, _ := cmd.Output()
	if all := string(out) + notes.String(); cmd.ProcessState.ExitCode() != status || !strings.Contains(all, says) {
		t.Fatalf("pier %v ended with %s, and not with %d and %q:\n%s", args, cmd.ProcessState, status, says, all)
	}
	return string(out)
}

func wantTally(t *testing.T, w *pitest.World, want string) {
	t.Helper()
	if got, _ := os.ReadFile(filepath.Join(w.Cwd, "tally")); string(got) != want {
		t.Fatalf("the tally is %q, and not %q", got, want)
	}
}

// past is the host of a pier that ran a while ago. It dies in the middle of a start, after doing part of it.
type past struct {
	schedule.Host
	part func(id string)
}

func (past) Check(context.Context, client.NewSession, client.Plan) (string, error) { return "", nil }

func (p past) Start(_ context.Context, id string, _ client.NewSession, _ client.Plan) error {
	p.part(id)
	runtime.Goexit()
	return nil
}

// addOverdue stores a schedule whose first time was at the last New Year.
func addOverdue(t *testing.T, db *store.Store, cwd, row string) (*schedule.Scheduler, string) {
	s := schedule.New(schedule.Options{Store: db, Host: past{}, Log: slog.New(slog.DiscardHandler), Now: func() time.Time { return time.Now().AddDate(-1, 0, -1) }})
	added, err := s.Add(t.Context(), "", client.NewSchedule{
		Name: "overdue", Cron: "@yearly", Zone: "UTC", Session: client.NewSession{Cwd: cwd}, Plan: client.Plan{Rows: []client.PlanRow{{Text: row}}},
	})
	must(t, err)
	s.Now = time.Now
	return s, added.ID
}

// awaitFired returns the schedules once each has a result.
func awaitFired(t *testing.T, s *servertest.Server) (list []client.Schedule) {
	t.Helper()
	polltest.Until(t, "each schedule to fire", func() bool {
		var err error
		list, err = s.Schedules(t.Context())
		must(t, err)
		return !slices.ContainsFunc(list, func(s client.Schedule) bool { return s.Last == nil })
	})
	return list
}

func TestFromTheShell(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	plan := filepath.Join(w.Home, "plan.md")
	pitest.WriteFile(t, plan, "- !bash printf a >> tally\n")
	add := []string{"schedule", "add", "--cron", "0 0 29 2 *"}
	pier(t, w, 1, "never fires", "schedule", "add", "--cron", "0 0 30 2 *", plan)
	pier(t, w, 1, "time zone", append(add, "--tz", "Mars/Base", plan)...)
	pier(t, w, 1, "git repository", append(add, "--worktree", plan)...)
	pier(t, w, 1, "nowhere", append(add, "--cwd", "nowhere", plan)...)
	mistyped := filepath.Join(w.Home, "mistyped.md")
	pitest.WriteFile(t, mistyped, "- hello\n- /verfy true\n")
	pier(t, w, 1, "did you mean /verify?", append(add, mistyped)...)
	pier(t, w, 2, "either", append(add, "--message", "hello", plan)...)
	pier(t, w, 0, "only while `pier serve` runs", append(add, "--name", "chores", plan)...)
	must(t, os.Remove(plan))
	pier(t, w, 0, "Asia/Tokyo", "schedule")

	db := storetest.Open(t, store.Options{Path: datadir.Database(w.DataDir)})
	addOverdue(t, db, w.Cwd, "/verify printf b >> tally")
	_, lost := addOverdue(t, db, filepath.Join(w.Home, "gone"), "hello")
	must(t, db.Close())

	t.Log(pier(t, w, 0, "", "schedule", "now", "chores"))
	wantTally(t, w, "a") // and that server fired nothing else

	s := servertest.Spawn(t, w, "serve")
	for _, fired := range awaitFired(t, s) {
		if fired.ID != lost {
			s.AwaitStatus(t, fired.Last.SessionID, client.StatusDone)
		}
	}
	wantTally(t, w, "ab")
	t.Log(pier(t, w, 0, lost[:8]+" did not start", "schedule", "list"))
	pier(t, w, 2, "2 schedules", "schedule", "remove", "overdue")
	pier(t, w, 0, "Removed", "schedule", "remove", lost[:8])

	var created client.Created
	must(t, json.Unmarshal([]byte(pier(t, w, 0, "", "schedule", "now", "overdue", "--json")), &created))
	if done := s.AwaitStatus(t, created.SessionID, client.StatusDone); done.Title != "overdue" {
		t.Errorf("the session is called %q", done.Title)
	}
	wantTally(t, w, "abb")
}

func TestKilledAfterMakingTheSession(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	must(t, os.MkdirAll(w.DataDir, 0o700))
	db := storetest.Open(t, store.Options{Path: datadir.Database(w.DataDir)})
	dying, id := addOverdue(t, db, w.Cwd, "/verify printf a >> tally")
	made := record.Record{Session: client.Session{Cwd: w.Cwd, Status: client.StatusIdle, Mode: "auto"}}
	made.Approval.Mode = gate.Auto
	var err error
	dying.Host = past{part: func(id string) {
		made.SessionID = id
		err = db.Create(t.Context(), made.Encode())
	}}
	var firing sync.WaitGroup
	firing.Go(func() { _, err = dying.Fire(t.Context(), id, "") })
	firing.Wait()
	must(t, errors.Join(err, db.Close()))

	s := servertest.Start(t, w, func(o *server.Options) { o.Schedules = true })
	s.AwaitStatus(t, made.SessionID, client.StatusDone)
	wantOneSession(t, s)
}

func wantOneSession(t *testing.T, s *servertest.Server) {
	t.Helper()
	wantTally(t, s.World, "a")
	if page, err := s.Sessions(t.Context(), client.SessionQuery{}); err != nil || len(page.Sessions) != 1 {
		t.Errorf("the sessions are %+v, %v", page.Sessions, err)
	}
}

func TestTwoNodes(t *testing.T) {
	t.Parallel()
	w, url := pitest.New(t), storetest.PostgresURL(t)
	addOverdue(t, storetest.Open(t, store.Options{URL: url}), w.Cwd, "/verify printf a >> tally")
	servertest.Configure(t, w, "{}")
	var nodes [2]*servertest.Server
	var starting sync.WaitGroup
	for i := range nodes {
		starting.Go(func() {
			nodes[i] = servertest.Start(t, w, func(o *server.Options) { o.DB, o.DataDir, o.Schedules = url, t.TempDir(), true })
		})
	}
	starting.Wait()
	fired := awaitFired(t, nodes[0])[0]
	nodes[1].AwaitStatus(t, fired.Last.SessionID, client.StatusDone)
	wantOneSession(t, nodes[0])

	again, err := nodes[1].FireSchedule(t.Context(), fired.ID)
	must(t, err)
	nodes[0].AwaitStatus(t, again.SessionID, client.StatusDone)
	wantTally(t, w, "aa")
}
