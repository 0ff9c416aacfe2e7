package store_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"sync"
	"testing"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/store/storetest"
	"github.com/pier/pier/queue"
)

// awkward is text that a database or a query could mistake.
const awkward = "nul \x00, bad \xff\xfe, '); DROP TABLE sessions; -- $1 \r\n 日本語 🙂"

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// databases makes an empty one of each kind.
var databases = []struct {
	name  string
	empty func(testing.TB) store.Options
}{
	{"SQLite", emptySQLite},
	{"PostgreSQL", emptyPostgres},
}

func emptySQLite(t testing.TB) store.Options {
	return store.Options{Path: filepath.Join(t.TempDir(), "pier.db")}
}

func emptyPostgres(t testing.TB) store.Options { return store.Options{URL: storetest.PostgresURL(t)} }

// conform runs a test on both databases.
func conform(t *testing.T, test func(*testing.T, *fixture)) {
	t.Parallel()
	for _, database := range databases {
		t.Run(database.name, func(t *testing.T) { test(t, newFixture(t, database.empty(t))) })
	}
}

// fixture is a store, used as the owner of its sessions would.
type fixture struct {
	*store.Store
	t       testing.TB
	options store.Options
	member  string
	fences  sync.Map
}

func newFixture(t testing.TB, o store.Options) *fixture {
	f := &fixture{Store: storetest.Open(t, o), t: t, options: o}
	if f.Shared() {
		f.member = fmt.Sprintf("%p", f)
		check(t, f.Leases().Enter(t.Context(), store.Member{ID: f.member, URL: "http://" + f.member}, time.Hour))
	}
	return f
}

func (f *fixture) reopen() {
	check(f.t, f.Close())
	f.Store = storetest.Open(f.t, f.options)
}

func session(id string, second int) store.Session {
	at := epoch.Add(time.Duration(second) * time.Second)
	return store.Session{Session: client.Session{SessionID: id, Cwd: "/project", Title: "title of " + id, Status: client.StatusIdle, CreatedAt: at, UpdatedAt: at}}
}

// own creates sessions and takes their leases.
func (f *fixture) own(ids ...string) {
	for _, id := range ids {
		check(f.t, f.Create(f.t.Context(), session(id, 0)))
		f.acquire(id)
	}
}

func (f *fixture) acquire(id string) {
	if f.Shared() {
		f.fences.Store(id, must(f.Leases().Acquire(f.t.Context(), id, f.member)).Fence)
	}
}

func (f *fixture) try(id string, w store.Write) error {
	fence, _ := f.fences.Load(id)
	w.SessionID = id
	w.Fence, _ = fence.(int64)
	return f.Commit(f.t.Context(), w)
}

func (f *fixture) write(id string, w store.Write) {
	f.t.Helper()
	check(f.t, f.try(id, w))
}

func (f *fixture) count(table string) string {
	return must(f.Ask(f.t.Context(), `SELECT CAST(COUNT(*) AS TEXT) FROM `+table))
}

func entry(n int64, text string, images ...queue.Image) queue.Entry {
	return queue.Entry{Row: queue.Row{ID: fmt.Sprint("steer-", n), Lane: queue.Steer, Text: text, Images: images, Sequence: n}, Rank: n}
}

// enqueue is the write that makes the nth revision by adding a row.
func enqueue(n int64, text string, images ...queue.Image) store.Write {
	e := entry(n, text, images...)
	return store.Write{Queue: &queue.Delta{
		From: n - 1, Revision: n, Identity: queue.Identity{NextIDNumber: n + 1, NextSequence: n + 1},
		Put: []queue.Entry{e}, Receipts: []queue.Receipt{{RequestID: "request-" + e.ID, Outcome: []byte(e.ID)}},
	}}
}

func image(data string) queue.Image {
	return queue.Image{Type: "image", Data: data, MimeType: "image/png"}
}

func verdict(n int, kind string, inbox bool) store.Verdict {
	entry := client.TraceEntry{ID: fmt.Sprint("v", n), At: epoch.Add(time.Duration(n) * time.Second), Tool: "bash", Kind: kind}
	return store.Verdict{TraceEntry: entry, Detail: awkward, Call: awkward, Inbox: inbox}
}

func each[T any](list []T, name func(T) string) (names []string) {
	for _, item := range list {
		names = append(names, name(item))
	}
	return names
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func failure[T any](_ T, err error) error { return err }

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %+v\nwant %+v", got, want)
	}
}

func refused(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got the error %v, want %v", err, want)
	}
}

// watch returns a function that waits until the store tells of a session.
func watch(t testing.TB, s *store.Store) (await func(id string)) {
	heard := make(chan string, 1000)
	t.Cleanup(s.Watch(func(id string) { heard <- id }))
	return func(want string) {
		t.Helper()
		select {
		case id := <-heard:
			equal(t, id, want)
		case <-time.After(time.Minute):
			t.Fatalf("heard nothing of %q", want)
		}
	}
}
