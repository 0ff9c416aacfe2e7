package store_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/store/storetest"
	"github.com/pier/pier/internal/testkit/polltest"
)

func TestWritesShareASyncAndFailAlone(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		const writers = 32
		for i := range writers {
			f.own(fmt.Sprint(i))
		}
		var transactions atomic.Int32
		var begun sync.WaitGroup
		begun.Add(writers)
		f.Intercept(func() {
			transactions.Add(1)
			begun.Wait() // the others arrive during the first transaction
		})
		results := make([]error, writers)
		var writing sync.WaitGroup
		for i := range writers {
			w := enqueue(1, "row")
			if i%16 == 7 {
				w = enqueue(5, "at the wrong revision")
			}
			writing.Go(func() {
				begun.Done()
				results[i] = f.try(fmt.Sprint(i), w)
			})
		}
		writing.Wait()
		for i, err := range results {
			if i%16 == 7 {
				refused(t, err, store.ErrFenced)
			} else {
				check(t, err)
			}
		}
		equal(t, f.count("queue_rows"), "30")
		if n := transactions.Load(); n > writers/2 {
			t.Errorf("%d writes took %d transactions", writers, n)
		}
	})
}

func TestWriteGivenUpBeforeItsTurnNeverRuns(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		entered, proceed := make(chan struct{}, 2), make(chan struct{})
		f.Intercept(func() {
			entered <- struct{}{}
			<-proceed
		})
		first := make(chan error)
		go func() { first <- f.Create(t.Context(), session("first", 0)) }()
		<-entered
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		refused(t, f.Create(ctx, session("late", 0)), context.DeadlineExceeded)
		close(proceed)
		check(t, <-first)
		f.reopen()
		equal(t, f.list(store.Query{}), []string{"first"})
	})
}

func TestClosedStoreAcknowledgesNothing(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		check(t, f.Close())
		if f.Create(t.Context(), session("a", 0)) == nil {
			t.Fatal("the write succeeded")
		}
	})
}

func TestNewerSchemaIsRefused(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		check(t, f.Exec(t.Context(), `INSERT INTO pier_schema (version_id, is_applied) VALUES (999, TRUE)`))
		if _, err := store.Open(t.Context(), f.options); err == nil || !strings.Contains(err.Error(), "upgrade pier") {
			t.Fatalf("got the error %v", err)
		}
	})
}

func TestSQLiteIsPrivateAndSyncs(t *testing.T) {
	f := newFixture(t, emptySQLite(t))
	f.own("a")
	files := must(filepath.Glob(f.options.Path + "*"))
	equal(t, each(files, func(file string) string { return must(os.Stat(file)).Mode().String() }), []string{"-rw-------", "-rw-------", "-rw-------"})
	// The writer's own connection is the one that matters.
	check(t, f.Exec(t.Context(), `CREATE TABLE seen AS SELECT journal_mode || synchronous AS setting FROM pragma_journal_mode, pragma_synchronous`))
	equal(t, must(f.Ask(t.Context(), `SELECT setting FROM seen`)), "wal2")
}

func TestFileThatIsNoDatabaseIsLeftAlone(t *testing.T) {
	o, content := emptySQLite(t), strings.Repeat("notes\n", 1000)
	check(t, os.WriteFile(o.Path, []byte(content), 0o600))
	if _, err := store.Open(t.Context(), o); err == nil || !strings.Contains(err.Error(), o.Path) {
		t.Fatalf("got the error %v", err)
	}
	equal(t, string(must(os.ReadFile(o.Path))), content)
}

func TestPostgresSyncsAndIsolatesWhateverItIsTold(t *testing.T) {
	s := storetest.Open(t, store.Options{URL: storetest.PostgresURL(t) + "&synchronous_commit=off&default_transaction_isolation=serializable"})
	equal(t, must(s.Ask(t.Context(), `SHOW synchronous_commit`)), "on")
	equal(t, must(s.Ask(t.Context(), `SHOW transaction_isolation`)), "read committed")
	// A reload of the server's settings leaves alone only what a connection has set itself.
	s = storetest.Open(t, emptyPostgres(t))
	equal(t, must(s.Ask(t.Context(), `SELECT source FROM pg_settings WHERE name = 'synchronous_commit'`)), "session")
}

func TestWriteThatLosesADeadlockIsRepeated(t *testing.T) {
	t.Parallel()
	ctx, o := t.Context(), emptyPostgres(t)
	f := newFixture(t, o)
	f.own("a")
	other := must(pgx.Connect(ctx, o.URL))
	defer other.Close(ctx)
	must(other.Exec(ctx, `BEGIN; SET LOCAL deadlock_timeout = '2s'; UPDATE queues SET written = written`))

	w, written := enqueue(1, "row"), make(chan error)
	w.Session = new(session("a", 1))
	go func() { written <- f.try("a", w) }() // locks the session, and waits for its queue
	polltest.Until(t, "the write waits", func() bool {
		return f.count(`pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()`) != "0"
	})
	_, _ = other.Exec(ctx, `UPDATE sessions SET status = status; COMMIT`) // on a slow machine, this one loses
	check(t, <-written)
	equal(t, f.count("queue_rows"), "1")
}

func TestWriteThatWasGivenUpCannotLandAfterALaterOne(t *testing.T) {
	t.Parallel()
	ctx, direct := t.Context(), newFixture(t, emptyPostgres(t))
	direct.own("a")
	link := storetest.NewLink(t, direct.options.URL)
	far := storetest.Open(t, store.Options{URL: link.URL})
	other := must(pgx.Connect(ctx, direct.options.URL))
	defer other.Close(ctx)
	must(other.Exec(ctx, `SELECT pg_advisory_lock(1)`))

	const others = `pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid() AND `
	failed := make(chan error)
	go func() {
		// It acts as if the driver's request to cancel it were lost as well.
		failed <- far.Exec(ctx, `DO $$ BEGIN
			BEGIN PERFORM pg_advisory_xact_lock(1); EXCEPTION WHEN query_canceled THEN PERFORM pg_advisory_xact_lock(1); END;
			UPDATE sessions SET status = 'old';
		END $$`)
	}()
	polltest.Until(t, "the write is held up", func() bool { return direct.count(others+`wait_event = 'advisory'`) == "1" })
	link.Cut()
	if <-failed == nil {
		t.Fatal("the write succeeded")
	}
	link.Mend()
	check(t, far.Exec(ctx, `UPDATE sessions SET status = 'new'`))
	must(other.Exec(ctx, `SELECT pg_advisory_unlock(1)`))
	polltest.Until(t, "the first write is over", func() bool { return direct.count(others+`query LIKE 'DO %'`) == "0" })
	equal(t, must(direct.Ask(ctx, `SELECT status FROM sessions`)), "new")
}

func TestNodesStartTogether(t *testing.T) {
	t.Parallel()
	o := emptyPostgres(t)
	var starting sync.WaitGroup
	for i := range 6 {
		starting.Go(func() {
			s, err := store.Open(t.Context(), o)
			if err == nil {
				defer s.Close()
				err = s.Create(t.Context(), session(fmt.Sprint(i), 0))
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	starting.Wait()
	equal(t, newFixture(t, o).count("sessions"), "6")
}

func TestErrorsHoldNoPassword(t *testing.T) {
	_, server, _ := strings.Cut(storetest.PostgresURL(t), "@")
	wrong := "postgres://pier:hunter2@" + server
	for _, url := range []string{wrong, wrong + "&connect_timeout=soon", strings.Replace(wrong, "/test", "x/test", 1)} {
		if _, err := store.Open(t.Context(), store.Options{URL: url}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got the error %v", err)
		}
	}
}
