package store_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/store/storetest"
)

func TestPruneKeepsTheNewest(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		f.own("a", "small")
		f.write("small", retire(1, entry(1, "few")))
		f.write("a", enqueue(1, "still queued", image("shared")))
		for n := 2; n <= 6; n++ {
			w := retire(int64(n), entry(int64(n), "past", image(fmt.Sprint("own", n)), image("shared")))
			w.Runs, w.Trace = []client.Run{{RowID: fmt.Sprint("steer-", n)}}, []store.Verdict{verdict(n, "deny", n == 3)}
			f.write("a", w)
		}
		check(t, f.Prune(t.Context(), store.Retention{}))
		equal(t, f.count("history"), "6")

		check(t, f.Prune(t.Context(), store.Retention{HistoryRows: 2, TraceEntries: 1}))
		equal(t, f.history("a", 0), []string{"steer-6", "steer-5"})
		equal(t, f.history("small", 0), []string{"steer-1"})
		equal(t, f.count("runs"), "2")
		equal(t, f.count("images"), "3")
		equal(t, f.rows("a")[0].Images[0], image("shared"))
		trace := must(f.Trace(t.Context(), "a", "", 0))
		equal(t, traceIDs(trace), []string{"v3", "v6"}) // the first is in the inbox
		equal(t, trace.Denied, 5)
	})
}

func TestPruneForgetsWhatIsOld(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		f.own("a")
		f.write("a", enqueue(1, "queued"))
		file := store.Attachment{ID: "att_1", Name: awkward, MimeType: "text/plain", Data: []byte(awkward)}
		check(t, f.PutAttachment(t.Context(), file))
		equal(t, must(f.Attachment(t.Context(), file.ID)), file)
		check(t, f.PutReply(t.Context(), "key", store.Reply{}))
		for _, step := range []struct {
			days int
			left string
		}{{1, "1 1 1 1"}, {3, "0 0 1 1"}, {31, "0 0 0 1"}} {
			check(t, f.PruneAt(t.Context(), store.Retention{AttachmentDays: 30}, time.Now().AddDate(0, 0, step.days)))
			equal(t, strings.Join(each([]string{"receipts", "replies", "attachments", "queue_rows"}, f.count), " "), step.left)
		}
	})
}

func TestBackupDuringWritesIsAStore(t *testing.T) {
	f := newFixture(t, emptySQLite(t))
	f.own("a")
	f.write("a", enqueue(1, "before"))
	written := make(chan error)
	go func() {
		var err error
		for n := int64(2); n < 100 && err == nil; n++ {
			err = f.try("a", enqueue(n, "during"))
		}
		written <- err
	}()
	path := filepath.Join(t.TempDir(), "it's a ?backup.db")
	check(t, f.Backup(t.Context(), path))
	check(t, <-written)
	refused(t, f.Backup(t.Context(), path), fs.ErrExist)
	cut, cancel := context.WithCancel(t.Context())
	cancel()
	refused(t, f.Backup(cut, path+"2"), context.Canceled)
	equal(t, len(must(os.ReadDir(filepath.Dir(path)))), 1)

	equal(t, must(os.Stat(path)).Mode(), 0o600)
	saved := must(storetest.Open(t, store.Options{Path: path}).Load(t.Context(), "a")).Queue
	equal(t, int64(len(saved.Entries)), saved.Revision)
}
