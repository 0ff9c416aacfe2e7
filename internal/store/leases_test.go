package store_test

import (
	"strings"
	"testing"
	"time"

	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/store/storetest"
	"github.com/pier/pier/internal/testkit/polltest"
	"github.com/pier/pier/queue"
)

// expire makes a member's term one that has run out.
func (f *fixture) expire() {
	check(f.t, f.Exec(f.t.Context(), `UPDATE nodes SET expires_at = clock_timestamp() WHERE id = '`+f.member+`'`))
}

func TestTakeoverFencesTheOldOwner(t *testing.T) {
	t.Parallel()
	ctx, old := t.Context(), newFixture(t, emptyPostgres(t))
	heir := newFixture(t, old.options)
	old.own("a")
	old.write("a", enqueue(1, "acknowledged"))
	refused(t, failure(heir.Leases().Acquire(ctx, "a", heir.member)), store.ErrFenced)
	refused(t, heir.try("a", enqueue(2, "without a lease")), store.ErrFenced)
	equal(t, must(heir.Leases().Locate(ctx, "a")).Owner.ID, old.member)

	old.expire()
	refused(t, old.try("a", enqueue(2, "past the term")), store.ErrFenced)
	refused(t, old.Leases().Renew(ctx, old.member, time.Hour), store.ErrFenced)
	equal(t, must(heir.Leases().Members(ctx)), []store.Member{{ID: heir.member, URL: "http://" + heir.member}})
	orphan := []store.Whereabouts{{SessionID: "a", Cwd: "/project"}}
	equal(t, must(heir.Leases().Orphans(ctx)), orphan)

	// A late release must not make an orphan pass for a session at rest.
	oldFence, _ := old.fences.Load("a")
	check(t, old.Leases().Release(ctx, "a", oldFence.(int64)))
	equal(t, must(heir.Leases().Orphans(ctx)), orphan)

	heir.acquire("a")
	check(t, old.Leases().Release(ctx, "a", oldFence.(int64)))
	refused(t, old.try("a", store.Write{Trace: []store.Verdict{verdict(1, "allow", false)}}), store.ErrFenced)
	heir.write("a", enqueue(2, "the heir's"))
	equal(t, old.count("trace"), "0")
	equal(t, len(heir.rows("a")), 2)
}

func TestEachLeaseHasItsOwnFence(t *testing.T) {
	t.Parallel()
	f := newFixture(t, emptyPostgres(t))
	f.own("a")
	must(f.Leases().Acquire(t.Context(), "a", f.member))
	refused(t, f.try("a", enqueue(1, "under the earlier lease")), store.ErrFenced)
}

func TestFrozenTransactionCannotHoldATakeoverUp(t *testing.T) {
	t.Parallel()
	ctx, frozen := t.Context(), newFixture(t, emptyPostgres(t))
	heir := newFixture(t, frozen.options)
	frozen.own("a")
	ended := make(chan error, 1)
	go func() { ended <- frozen.Exec(ctx, `SELECT pg_sleep(60) FROM (SELECT FROM leases FOR SHARE) locked`) }()
	polltest.Until(t, "the transaction has frozen", func() bool {
		return heir.count(`pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()`) != "0"
	})
	check(t, heir.Exec(ctx, `UPDATE nodes SET expires_at = clock_timestamp() WHERE id = '`+frozen.member+`'`))
	must(heir.Leases().Members(ctx))
	heir.acquire("a")
	if err := <-ended; err == nil || !strings.Contains(err.Error(), "57P01") { // ended by another connection
		t.Fatalf("the frozen transaction ended with %v", err)
	}
}

func TestLostNotificationIsMadeUpFor(t *testing.T) {
	t.Parallel()
	writer := newFixture(t, emptyPostgres(t))
	link := storetest.NewLink(t, writer.options.URL)
	far := newFixture(t, store.Options{URL: link.URL})
	await := watch(t, far.Store)
	writer.own("heard")
	await("heard")

	link.Cut()
	writer.own("missed")
	link.Mend()
	await("")
	equal(t, far.list(store.Query{}), []string{"missed", "heard"})
	writer.own("again")
	await("again")
}

func TestStoreOutlivesADatabaseCrash(t *testing.T) {
	t.Parallel()
	server := storetest.NewServer(t)
	f := newFixture(t, store.Options{URL: server.Database(t)})
	f.own("a")
	f.write("a", enqueue(1, "before"))
	await := watch(t, f.Store)
	restart := server.Crash(t)
	for range 2 { // on a broken connection, and then without one
		if err := f.try("a", enqueue(2, "during")); err == nil || strings.Contains(err.Error(), "\n") {
			t.Fatalf("a write without a database gave %q, want an error of one line", err)
		}
	}
	restart()
	await("")
	f.write("a", enqueue(2, "after"))
	equal(t, f.rows("a"), []queue.Entry{entry(1, "before"), entry(2, "after")})
}

func TestSilentDatabaseIsGivenUp(t *testing.T) {
	t.Parallel()
	link := storetest.NewLink(t, storetest.PostgresURL(t))
	f := newFixture(t, store.Options{URL: link.URL})
	f.own("a")
	link.Stall()
	read := make(chan error)
	go func() { read <- failure(f.Session(t.Context(), "a")) }()
	for _, err := range []error{f.try("a", enqueue(1, "row")), <-read} {
		if err == nil || !strings.Contains(err.Error(), "in time") {
			t.Errorf("got the error %v", err)
		}
	}
	link.Mend()
}
