package store_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/store"
)

func traceIDs(trace client.Trace) []string {
	return each(trace.Entries, func(e client.TraceEntry) string { return e.ID })
}

func TestTracePagesAndCounts(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		f.own("a")
		equal(t, must(f.Trace(t.Context(), "a", "", 0)), client.Trace{Entries: []client.TraceEntry{}})
		w := store.Write{Trace: []store.Verdict{verdict(1, "allow", false), verdict(2, "deny", true), verdict(3, "allow", false)}}
		f.write("a", w)
		f.write("a", w)
		latest := must(f.Trace(t.Context(), "a", "", 2))
		equal(t, traceIDs(latest), []string{"v2", "v3"})
		equal(t, []int{latest.Allowed, latest.Denied}, []int{2, 1})
		equal(t, must(f.Trace(t.Context(), "a", latest.NextCursor, 2)), client.Trace{Entries: []client.TraceEntry{w.Trace[0].TraceEntry}, Allowed: 2, Denied: 1})
		equal(t, must(f.Verdict(t.Context(), "a", "v2")), w.Trace[1])
	})
}

func TestInboxSpansSessions(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		f.own("a", "b", "archived")
		dialog := func(id string, left time.Duration, detail string) client.Dialog {
			return client.Dialog{SessionID: id, ID: "d", ExpiresAt: epoch.Add(left), Detail: detail}
		}
		for i, id := range []string{"a", "b", "archived"} {
			open := []client.Dialog{dialog(id, time.Duration(9-i), "long")}
			f.write(id, store.Write{Dialogs: &open, Trace: []store.Verdict{verdict(i, "deny", true), verdict(9, "deny", false)}})
			equal(t, must(f.Load(t.Context(), id)).Dialogs, open)
		}
		archived := session("archived", 0)
		archived.Status = client.StatusArchived
		f.write("archived", store.Write{Session: &archived})
		denial := func(id string, n int) client.Denial {
			return client.Denial{SessionID: id, TraceEntry: verdict(n, "deny", true).TraceEntry, Detail: awkward}
		}
		equal(t, must(f.Inbox(t.Context())), client.Inbox{
			Dialogs: []client.Dialog{dialog("b", 8, ""), dialog("a", 9, "")},
			Denials: []client.Denial{denial("a", 0), denial("b", 1)},
			Titles:  map[string]string{"a": "title of a", "b": "title of b"},
			Folders: map[string]string{"a": session("a", 0).Cwd, "b": session("b", 0).Cwd},
		})

		f.write("a", store.Write{Dialogs: &[]client.Dialog{}, Dismiss: []string{"v0"}})
		equal(t, must(f.Inbox(t.Context())), client.Inbox{
			Dialogs: []client.Dialog{dialog("b", 8, "")}, Denials: []client.Denial{denial("b", 1)}, Titles: map[string]string{"b": "title of b"},
			Folders: map[string]string{"b": session("b", 0).Cwd},
		})
	})
}

func TestRunIsReplacedInPlace(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		f.own("a")
		f.write("a", store.Write{Runs: []client.Run{{RowID: "steer-1"}, {RowID: "steer-2"}}})
		whole := client.Run{RowID: "steer-1", Files: []client.FileChange{{Path: "main.go", Diff: "+x"}}}
		f.write("a", store.Write{Runs: []client.Run{whole}})
		equal(t, must(f.Run(t.Context(), "a", "steer-1")), whole)
		equal(t, must(f.Runs(t.Context(), "a", "", 0)).Runs, []client.Run{{RowID: "steer-2"}, {RowID: "steer-1", Files: []client.FileChange{{Path: "main.go"}}}})
	})
}

func TestMirrorTakesOverlapsAndNoGaps(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		f.own("a")
		file := bytes.Repeat([]byte(awkward), 40_000) // several pieces
		mirror := func(from, to int) error {
			return f.try("a", store.Write{Mirror: []store.Chunk{{File: "f.jsonl", Offset: int64(from), Data: file[from:to]}}})
		}
		for _, span := range [][2]int{{0, 10}, {0, 10}, {10, 20}, {5, 15}, {10, len(file) - 9}} {
			check(t, mirror(span[0], span[1]))
		}
		if err := mirror(len(file)-8, len(file)); err == nil {
			t.Fatal("a chunk that leaves a gap was stored")
		}
		check(t, mirror(len(file)-9, len(file)))
		for _, offset := range []int{0, 7, 20, 1 << 20, len(file) - 1, len(file)} {
			if got := must(f.Mirrored(t.Context(), "f.jsonl", int64(offset))); !bytes.Equal(got, file[offset:]) {
				t.Errorf("the %d bytes from %d on are not the file's", len(got), offset)
			}
		}
	})
}

func TestFirstReplyStays(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		key := strings.Repeat(awkward, 1000)
		first := store.Reply{Fingerprint: "f", Status: 201, Body: []byte(awkward)}
		check(t, f.PutReply(t.Context(), key, first))
		check(t, f.PutReply(t.Context(), key, store.Reply{Status: 200}))
		got, ok, err := f.Reply(t.Context(), key)
		equal(t, []any{got, ok, err}, []any{first, true, nil})
	})
}

func TestBuckets(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		check(t, f.Put(ctx, "other", awkward, nil))
		check(t, f.Put(ctx, "b", awkward, []byte("old")))
		check(t, f.Put(ctx, "b", awkward, []byte("new")))
		check(t, f.Put(ctx, "b", "doomed", []byte("x")))
		check(t, f.Delete(ctx, "b", "doomed"))
		equal(t, must(f.List(ctx, "b")), map[string][]byte{awkward: []byte("new")})
		equal(t, len(must(f.Take(ctx, "other", awkward))), 0)

		var racers sync.WaitGroup
		var winners atomic.Int32
		secrets := make([]string, 8)
		for i := range secrets {
			racers.Go(func() {
				secrets[i] = string(must(f.PutIfAbsent(ctx, "b", "secret", fmt.Append(nil, i))))
				if _, err := f.Take(ctx, "b", awkward); err == nil {
					winners.Add(1)
				} else if !errors.Is(err, store.ErrNotFound) {
					t.Error(err)
				}
			})
		}
		racers.Wait()
		equal(t, winners.Load(), 1)
		equal(t, strings.Join(secrets, ""), strings.Repeat(secrets[0], len(secrets)))
	})
}
