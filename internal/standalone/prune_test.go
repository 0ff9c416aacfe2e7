package standalone

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/pier/pier/internal/approval"
	"github.com/pier/pier/internal/gate"
	"github.com/pier/pier/internal/run"
	"github.com/pier/pier/queue"
)

func TestPruningTakesOnlyWhatIsOldAndPast(t *testing.T) {
	dir := t.TempDir()
	check := func(errs ...error) {
		t.Helper()
		if err := errors.Join(errs...); err != nil {
			t.Fatal(err)
		}
	}
	session := func(id string) *journal { return findJournal(dir, id) }
	withRows := func(id string, rows ...queue.Entry) *queueFile {
		s := &queueFile{id: id, path: session(id).path(queueSuffix), state: func() run.Saved { return run.Saved{} }}
		check(s.persist(t.Context(), queue.Delta{Revision: 1, Put: rows, Receipts: []queue.Receipt{{RequestID: "r", Outcome: []byte("{}")}}}))
		return s
	}
	inUse := withRows("in-use")
	check(
		session("past/1").record(approval.Decision{}), session("past/1").extend("past-2"), withRows("past/1").release(),
		session("approved").save(approval.State{Mode: gate.Auto}),
		session("planning").save(approval.State{Mode: gate.Plan}),
		session("granted").save(approval.State{Mode: gate.Auto, Grants: []string{"make"}}),
		withRows("queued", queue.Entry{Row: queue.Row{ID: "steer-1", Lane: queue.Steer, Text: "A"}}).release(),
	)
	left := func() (names []string) {
		entries, err := os.ReadDir(dir)
		check(err)
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		return slices.DeleteFunc(names, func(name string) bool { return filepath.Ext(name) == ".db-wal" || filepath.Ext(name) == ".db-shm" })
	}

	all := left()
	if check(prune(t.Context(), dir, time.Now().Add(-time.Hour))); !slices.Equal(left(), all) {
		t.Errorf("of the recent %q, %q are left", all, left())
	}
	check(prune(t.Context(), dir, time.Now().Add(time.Hour)), inUse.release())
	if want := []string{"granted.jsonl", "in-use.db", "in-use.db.lock", "planning.jsonl", "queued.db", "queued.db.lock"}; !slices.Equal(left(), want) {
		t.Errorf("%q are left, want %q", left(), want)
	}
}
