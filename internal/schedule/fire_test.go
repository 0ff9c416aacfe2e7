package schedule

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/notify"
	"github.com/pier/pier/internal/session"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/store/storetest"
)

// world is a clock, and a Host whose sessions end as the test says.
type world struct {
	t   testing.TB
	now time.Time

	mu       sync.Mutex
	sessions map[string]client.Session
	starts   []string
	notices  []string
	ends     client.Session
	// during, if set, is called as a session starts.
	during func() error
}

func newWorld(t testing.TB) *world {
	return &world{t: t, now: at(t, "2027-01-01T00:30Z"), sessions: map[string]client.Session{}, ends: client.Session{Status: client.StatusDone}}
}

func (*world) Check(context.Context, client.NewSession, client.Plan) (string, error) {
	return "Chores", nil
}

func (*world) HasFolder(string) bool { return true }

func (w *world) Start(_ context.Context, id string, _ client.NewSession, plan client.Plan) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.starts = append(w.starts, id); plan.Plan != "- tidy" {
		w.t.Errorf("the plan came back as %+v", plan)
	}
	if w.during != nil {
		if err := w.during(); err != nil {
			return err
		}
	}
	w.ends.SessionID = id
	w.sessions[id] = w.ends
	return nil
}

func (w *world) Session(_ context.Context, id string) (client.Session, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if s, ok := w.sessions[id]; ok {
		return s, nil
	}
	return client.Session{}, session.ErrNotFound
}

func (w *world) node(db *store.Store) *Scheduler {
	return New(Options{Store: db, Host: w, Now: func() time.Time { return w.now }, Log: slog.New(slog.DiscardHandler), Notify: func(e notify.Event) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.notices = append(w.notices, e.Body)
	}})
}

func (w *world) add(s *Scheduler) string {
	added, err := s.Add(w.t.Context(), "", client.NewSchedule{Cron: "@hourly", Zone: "UTC", Plan: client.Plan{Plan: "- tidy"}})
	check(w.t, err)
	return added.ID
}

// pass moves the clock, lets the nodes look at the same time, and checks the totals.
func (w *world) pass(d time.Duration, starts, notices int, nodes ...*Scheduler) {
	w.t.Helper()
	w.now = w.now.Add(d)
	var looking sync.WaitGroup
	for _, s := range nodes {
		looking.Go(func() {
			if err := s.look(w.t.Context()); err != nil && !passing(err) {
				w.t.Error(err)
			}
		})
	}
	if looking.Wait(); len(w.starts) != starts || len(w.notices) != notices {
		w.t.Fatalf("at %s there are %d starts and the notices %q, and not %d and %d", w.now, len(w.starts), w.notices, starts, notices)
	}
}

func (w *world) wantProblem(s *Scheduler, part string) {
	w.t.Helper()
	list, err := s.List(w.t.Context())
	check(w.t, err)
	if got := list[0].Last.Problem; !strings.Contains(got, part) || (got == "") != (part == "") {
		w.t.Fatalf("the problem is %q, and not %q", got, part)
	}
}

func alone(t *testing.T) (w *world, s *Scheduler, id string) {
	w = newWorld(t)
	s = w.node(storetest.SQLite(t))
	return w, s, w.add(s)
}

func TestClockThatJumps(t *testing.T) {
	w, s, _ := alone(t)
	w.pass(29*time.Minute, 0, 0, s)
	w.pass(time.Minute, 1, 0, s)
	w.pass(0, 1, 0, s, w.node(s.Store))
	w.pass(time.Hour, 2, 0, s)
	w.pass(-90*time.Minute, 2, 0, s)
	w.pass(30*time.Minute, 2, 0, s)
	w.pass(time.Hour, 2, 0, s)
	w.pass(1000*time.Hour, 3, 0, s) // all that were missed
	w.pass(time.Minute, 3, 0, s)

	w.pass(-1002*time.Hour, 3, 0, s) // so that time was wrong
	for range 3 {
		w.pass(time.Hour, 3, 0, s) // these have fired
	}
	w.pass(time.Hour, 4, 0, s)
}

func TestPredecessorHoldsItUp(t *testing.T) {
	w, s, id := alone(t)
	w.ends.Status = client.StatusWaiting
	w.pass(time.Hour, 1, 0, s)
	w.pass(time.Hour, 1, 0, s)
	w.wantProblem(s, "still at work")
	if firing, err := s.Fire(t.Context(), id, ""); err != nil || firing.SessionID != "" || firing.Problem == "" {
		t.Fatalf("by hand: %+v, %v", firing, err)
	}
	w.pass(day, 1, 1, s)

	first := w.starts[0]
	w.sessions[first] = client.Session{SessionID: first, Status: client.StatusParked}
	w.pass(time.Hour, 1, 2, s)
	w.pass(time.Hour, 1, 2, s)
	w.pass(day, 1, 3, s)
	w.wantProblem(s, "parked")

	w.sessions[first] = client.Session{SessionID: first, Status: client.StatusArchived}
	w.ends = client.Session{Status: client.StatusParked, Worktree: &client.Worktree{}}
	w.pass(time.Minute, 1, 3, s)
	w.pass(time.Hour, 2, 3, s)
	w.pass(time.Hour, 3, 3, s)
	w.wantProblem(s, "")
}

func TestFiringThatFails(t *testing.T) {
	w, s, _ := alone(t)
	w.during = func() error { return errors.New("the folder is gone") }
	w.pass(time.Hour, 1, 1, s)
	w.pass(time.Minute, 1, 1, s)
	w.pass(time.Hour, 2, 1, s)
	w.wantProblem(s, "the folder is gone")

	w.during = func() error { return session.ErrClosing }
	w.pass(time.Hour, 3, 1, s)
	w.during = nil
	w.pass(time.Minute, 4, 1, s)
	if w.wantProblem(s, ""); w.starts[2] != w.starts[3] {
		t.Errorf("the second try made another session: %v", w.starts)
	}
}

func TestByHand(t *testing.T) {
	w, s, id := alone(t)
	for range 2 {
		if firing, err := s.Fire(t.Context(), id, "key"); err != nil || firing.SessionID != w.starts[0] {
			t.Fatalf("%+v, %v", firing, err)
		}
	}
	w.pass(30*time.Minute, 2, 0, s)
	w.during = func() error { return s.Remove(t.Context(), id) }
	w.pass(time.Hour, 3, 0, s)
	w.pass(time.Hour, 3, 0, s)
	if _, err := s.Fire(t.Context(), id, ""); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("a firing brought a removed schedule back: %v", err)
	}
}

// dies ends the goroutine in the middle of a firing, which then writes nothing more.
func dies() error {
	runtime.Goexit()
	return nil
}

func TestKilledHalfway(t *testing.T) {
	w, s, _ := alone(t)
	w.during = dies
	w.pass(time.Hour, 1, 0, s)
	w.during = nil
	w.pass(0, 2, 0, w.node(s.Store))
	if w.pass(0, 2, 0, w.node(s.Store)); len(w.sessions) != 1 || w.starts[0] != w.starts[1] {
		t.Errorf("the firing was finished in another session: %v", w.starts)
	}

	w.during = func() error {
		id := w.starts[2]
		w.sessions[id] = client.Session{SessionID: id, Status: client.StatusDone}
		return dies()
	}
	w.pass(time.Hour, 3, 0, s)
	w.pass(3*day, 3, 0, w.node(s.Store)) // its queue may have forgotten the request
}

type withoutFolder struct{ *world }

func (withoutFolder) HasFolder(string) bool { return false }

func TestNodesRace(t *testing.T) {
	w, shared := newWorld(t), store.Options{URL: storetest.PostgresURL(t)}
	a, b, far := w.node(storetest.Open(t, shared)), w.node(storetest.Open(t, shared)), w.node(storetest.Open(t, shared))
	far.Host = withoutFolder{w}

	// The schedule comes by way of a backup and an import.
	old, backup := w.node(storetest.SQLite(t)), filepath.Join(t.TempDir(), "backup.db")
	w.add(old)
	check(t, old.Store.Backup(t.Context(), backup))
	_, err := a.Store.Import(t.Context(), storetest.Open(t, store.Options{Path: backup}), nil)
	check(t, err)

	w.now = w.now.Add(-30 * time.Minute)
	for n := 1; n <= 30; n++ {
		w.pass(time.Hour, n, 0, a, b, far)
	}

	w.pass(time.Hour, 30, 0, far)
	w.pass(strandedAfter, 30, 1, far)
	w.pass(time.Minute, 30, 1, far)
	w.wantProblem(a, "No running node")

	w.during = dies
	w.pass(0, 31, 1, a)
	w.during = nil
	w.pass(firingLimit, 31, 1, b) // it may only be slow
	w.pass(time.Minute, 32, 1, b, w.node(a.Store))
	if w.wantProblem(a, ""); len(w.sessions) != 31 {
		t.Errorf("31 times made %d sessions", len(w.sessions))
	}
}

func BenchmarkThousand(b *testing.B) {
	w := newWorld(b)
	s := w.node(storetest.SQLite(b))
	for range 1000 {
		w.add(s)
	}
	b.Run("look", func(b *testing.B) {
		for b.Loop() {
			check(b, s.look(b.Context()))
		}
	})
	b.Run("list", func(b *testing.B) {
		for b.Loop() {
			_, err := s.List(b.Context())
			check(b, err)
		}
	})
}
