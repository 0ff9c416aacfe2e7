package session

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/config"
	"github.com/pier/pier/internal/gate"
	"github.com/pier/pier/internal/notify"
	"github.com/pier/pier/internal/pi/transcript"
	"github.com/pier/pier/internal/sandbox"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/queue"
)

// fixture is a manager on real pi and real SQLite.
type fixture struct {
	*testing.T
	*Manager
	world   *pitest.World
	ctx     context.Context
	notices chan notify.Event
	changes chan struct{}
}

// newFixture takes the members of a settings object, each followed by a comma.
func newFixture(t *testing.T, settings string) *fixture {
	t.Parallel()
	w := pitest.New(t)
	f := &fixture{T: t, world: w, ctx: pitest.Context(t), notices: make(chan notify.Event, 1000), changes: make(chan struct{}, 1)}
	path := filepath.Join(w.Home, "pier.json")
	pitest.WriteFile(t, path, fmt.Sprintf(`{%s "deadlines": {"patienceMs": %d}}`, settings, pitest.Patience.Milliseconds()))
	source := must(config.Open(path))
	db := must(store.Open(f.ctx, store.Options{Path: filepath.Join(t.TempDir(), "pier.db")}))
	t.Cleanup(func() { _ = db.Close() })
	db.Watch(func(string) {
		select {
		case f.changes <- struct{}{}:
		default:
		}
	})
	keeper := sandbox.NewKeeper()
	t.Cleanup(func() { f.check(keeper.Close()) })
	f.Manager = NewManager(Options{
		Keeper: keeper,
		Store:  db, Config: source, Environ: w.Environ, DataDir: w.DataDir, Gate: gate.Env{Home: w.Home, Protected: []string{w.DataDir}},
		Pool:   w.Pool(t, func(c *config.Config) { c.Workers = source.Get().Workers }),
		Notify: func(e notify.Event) { f.notices <- e }, Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
	})
	t.Cleanup(func() { f.check(f.Close(context.Background())) })
	return f
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// restart stops the manager in order and starts another on the same store.
func (f *fixture) restart() {
	f.check(f.Close(f.ctx))
	f.Manager = NewManager(f.Options)
	f.check(f.Recover(f.ctx))
}

func (f *fixture) open(id string) (*Session, func()) {
	f.Helper()
	s, release, err := f.Open(f.ctx, id)
	f.check(err)
	return s, sync.OnceFunc(release)
}

func (f *fixture) create() (*Session, func()) {
	return f.open(must(f.Create(f.ctx, IDFor(""), client.NewSession{Cwd: f.world.Cwd})).SessionID)
}

func (f *fixture) send(s *Session, via Via, text string) string {
	f.Helper()
	id, err := s.Send(f.ctx, via, "", client.Prompt{Message: text})
	f.check(err)
	return id
}

func (f *fixture) operate(s *Session, op queue.Operation) {
	f.Helper()
	f.check(must(s.Do(f.ctx, queue.Request{Version: queue.Version, RequestID: IDFor(""), Operation: op}, false)).Err())
}

// await returns a session's description once it meets a condition. Like the
// page's list, it looks only when the store says so, and hangs if that misses a change.
func (f *fixture) await(s *Session, met func(client.Session) bool) client.Session {
	f.Helper()
	for {
		if info := s.Info(); met(info) {
			return info
		}
		select {
		case <-f.changes:
		case <-f.ctx.Done():
			f.Fatalf("the session stayed at %+v", s.Info())
		}
	}
}

func (f *fixture) awaitStatus(s *Session, status client.Status) client.Session {
	f.Helper()
	return f.await(s, func(info client.Session) bool { return info.Status == status })
}

// awaitWrites chooses a moment by a session's progress: after so many writes to the store, or at the end of its work.
func (f *fixture) awaitWrites(s *Session, writes int) {
	f.Helper()
	f.await(s, func(info client.Session) bool {
		writes--
		return writes < 0 || info.Status == client.StatusDone
	})
}

// said returns the user's messages in a session's transcript.
func (f *fixture) said(id string) (texts []string) {
	for _, m := range must(transcript.NewReader().Page(id, must(f.Files(f.ctx, id)), "", 1000)).Messages {
		if m.Role == "user" {
			texts = append(texts, m.Content[0].Text)
		}
	}
	return texts
}
