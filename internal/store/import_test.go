package store_test

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/store"
)

// furnished returns a SQLite store with something in every table.
func furnished(t *testing.T) *fixture {
	f := newFixture(t, emptySQLite(t))
	f.own("a", "idle")
	f.write("a", enqueue(1, awkward, image("queued")))
	running := session("a", 1)
	running.Status, running.Files = client.StatusRunning, []string{"/pi/a.jsonl"}
	w := retire(2, entry(2, "", image("past")))
	w.Session, w.Dialogs = &running, &[]client.Dialog{{ID: "d"}}
	w.Trace, w.Runs = []store.Verdict{verdict(1, "deny", true)}, []client.Run{{RowID: "steer-2"}}
	f.write("a", w)
	check(t, f.PutAttachment(t.Context(), store.Attachment{ID: "att_1", Data: make([]byte, 5<<20)}))
	check(t, f.PutReply(t.Context(), "key", store.Reply{Status: 201, Body: []byte("{}")}))
	check(t, f.Put(t.Context(), "secrets", "token", []byte("the old token")))
	return f
}

func (f *fixture) everything() []any {
	ctx := f.t.Context()
	reply, _, err := f.Reply(ctx, "key")
	return []any{
		f.list(store.Query{Cwd: "/project"}), must(f.Load(ctx, "a")), must(f.Load(ctx, "idle")), must(f.KnownFiles(ctx)),
		must(f.History(ctx, "a", "", 0)), must(f.PastRow(ctx, "a", "steer-2")), must(f.Trace(ctx, "a", "", 0)), must(f.Runs(ctx, "a", "", 0)),
		must(f.Inbox(ctx)), len(must(f.Attachment(ctx, "att_1")).Data), must(f.List(ctx, "secrets")), reply, err,
	}
}

func transcriptOf(file string) (store.Chunk, error) {
	return store.Chunk{File: filepath.Base(file), Data: []byte(file + "\n")}, nil
}

func TestImportBringsEverything(t *testing.T) {
	t.Parallel()
	from, to := furnished(t), newFixture(t, emptyPostgres(t))
	equal(t, must(to.Import(t.Context(), from.Store, transcriptOf)), store.Imported{Sessions: 2, Transcripts: 1})
	equal(t, to.everything(), from.everything())
	equal(t, string(must(to.Mirrored(t.Context(), "a.jsonl", 0))), "/pi/a.jsonl\n")
	equal(t, must(to.Leases().Orphans(t.Context())), []store.Whereabouts{{SessionID: "a", Cwd: "/project"}})
	to.acquire("a")
	to.write("a", enqueue(3, "goes on"))
	refused(t, failure(to.Import(t.Context(), from.Store, transcriptOf)), store.ErrExists)
}

func TestImportIsWholeOrAbsent(t *testing.T) {
	t.Parallel()
	from, to := furnished(t), newFixture(t, emptyPostgres(t))
	to.own("resident")
	check(t, to.Put(t.Context(), "secrets", "token", []byte("the cluster's")))
	unreadable := errors.New("unreadable")
	refused(t, failure(to.Import(t.Context(), from.Store, func(string) (store.Chunk, error) { return store.Chunk{}, unreadable })), unreadable)
	equal(t, to.list(store.Query{}), []string{"resident"})

	must(to.Import(t.Context(), from.Store, transcriptOf))
	equal(t, to.list(store.Query{}), []string{"a", "resident", "idle"})
	equal(t, string(must(to.Get(t.Context(), "secrets", "token"))), "the cluster's")
}
