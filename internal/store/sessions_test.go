package store_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/store"
)

func (f *fixture) list(q store.Query) (ids []string) {
	f.t.Helper()
	for {
		page, next, err := f.Sessions(f.t.Context(), q)
		check(f.t, err)
		ids = append(ids, each(page, func(s store.Session) string { return s.SessionID })...)
		if q.Cursor = next; next == "" {
			return ids
		}
	}
}

func TestSessionOutlivesTheStore(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		f.own("a")
		want := session("a", 1)
		want.Title, want.Cwd = "nul \x00 日本語", strings.Repeat("/deep", 800)
		want.Files, want.State = []string{"/pi/x/one.jsonl", "/pi/x/two.jsonl"}, json.RawMessage(`{"cut":true}`)
		f.write("a", store.Write{Session: &want})
		f.reopen()
		equal(t, must(f.Load(t.Context(), "a")), store.Loaded{Session: want})
		equal(t, must(f.KnownFiles(t.Context())), map[string]bool{"one.jsonl": true, "two.jsonl": true})
		equal(t, f.list(store.Query{Cwd: want.Cwd}), []string{"a"})
	})
}

func TestCreateAddsAllOrNone(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		f.own("a")
		refused(t, f.Create(t.Context(), session("b", 1), session("a", 2)), store.ErrExists)
		equal(t, f.list(store.Query{}), []string{"a"})
	})
}

func TestUnknownNamesAreNotFound(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		f.own("a")
		for _, name := range []string{"", "b", awkward} {
			ctx := t.Context()
			refused(t, failure(f.Load(ctx, name)), store.ErrNotFound)
			refused(t, failure(f.PastRow(ctx, "a", name)), store.ErrNotFound)
			refused(t, failure(f.Run(ctx, "a", name)), store.ErrNotFound)
			refused(t, failure(f.Verdict(ctx, "a", name)), store.ErrNotFound)
			refused(t, failure(f.Attachment(ctx, name)), store.ErrNotFound)
			refused(t, failure(f.Get(ctx, name, name)), store.ErrNotFound)
		}
	})
}

func TestSessionsListNewestFirst(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		var sessions []store.Session
		for i := range 6 {
			sessions = append(sessions, session(fmt.Sprint("s", i), i/2)) // pairs share a time
		}
		sessions[1].Status, sessions[2].Status, sessions[3].Status = client.StatusArchived, client.StatusRunning, client.StatusWaiting
		sessions[0].Cwd, sessions[3].Cwd = "/other", "/other"
		check(t, f.Create(t.Context(), sessions...))
		busy := []client.Status{client.StatusRunning, client.StatusWaiting}
		for _, limit := range []int{0, 1, 2, 5} {
			equal(t, f.list(store.Query{Limit: limit}), []string{"s5", "s4", "s3", "s2", "s0"})
			equal(t, f.list(store.Query{Limit: limit, Archived: true}), []string{"s1"})
			equal(t, f.list(store.Query{Limit: limit, Cwd: "/other"}), []string{"s3", "s0"})
			equal(t, f.list(store.Query{Limit: limit, Statuses: busy}), []string{"s3", "s2"})
			equal(t, f.list(store.Query{Limit: limit, Statuses: busy, Cwd: "/other"}), []string{"s3"})
		}
		_, _, err := f.Sessions(t.Context(), store.Query{Cursor: "nonsense"})
		refused(t, err, store.ErrCursor)
	})
}

func TestListShowsEachChangeAtOnce(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		f.own("a", "b")
		equal(t, f.list(store.Query{}), []string{"b", "a"})
		f.write("a", store.Write{Session: new(session("a", 1))})
		equal(t, f.list(store.Query{}), []string{"a", "b"})
	})
}

func TestWatchersHearWhatListsShow(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		await := watch(t, f.Store)
		f.own("a", "b")
		await("a")
		await("b")
		f.write("a", enqueue(1, "no list shows this"))
		f.write("a", store.Write{Trace: []store.Verdict{verdict(1, "allow", false)}})
		for _, w := range []store.Write{
			{Session: new(session("b", 1))},
			{Dialogs: &[]client.Dialog{}},
			{Trace: []store.Verdict{verdict(1, "deny", true)}},
			{Dismiss: []string{"v1"}},
		} {
			f.write("b", w)
			await("b")
		}
	})
}

func FuzzCursor(f *testing.F) {
	for _, cursor := range []string{"", "nonsense", "2", "-1_", "1893456001000000_s3", "1893456001000000_\x00\xff", "9223372036854775808_s"} {
		f.Add(cursor)
	}
	var stores []*fixture
	for _, database := range databases {
		s := newFixture(f, database.empty(f))
		check(f, s.Create(f.Context(), session("s0", 0), session("s1", 1), session("s2", 2)))
		s.acquire("s0")
		for n := range int64(3) {
			s.write("s0", retire(n+1, entry(n+1, "past")))
		}
		stores = append(stores, s)
	}
	f.Fuzz(func(t *testing.T, cursor string) {
		endsLike := func(whole, got []string, err error) {
			if err != nil && !errors.Is(err, store.ErrCursor) || !slices.Equal(got, whole[len(whole)-len(got):]) {
				t.Errorf("got %q, %v; want the end of %q, or ErrCursor", got, err, whole)
			}
		}
		for _, s := range stores {
			list, _, err := s.Sessions(t.Context(), store.Query{Cursor: cursor})
			endsLike([]string{"s2", "s1", "s0"}, each(list, func(s store.Session) string { return s.SessionID }), err)
			history, err := s.History(t.Context(), "s0", cursor, 0)
			endsLike([]string{"steer-3", "steer-2", "steer-1"}, each(history.Rows, func(r client.PastRow) string { return r.ID }), err)
		}
	})
}
