package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

const (
	// patience is how long the database may stay silent before it counts as down.
	patience = 5 * time.Second
	// slowestLink, in bytes a second, sets the extra time that a large write gets.
	slowestLink    = 1 << 20
	collisionTries = 3
	// codeRefused is raised by the schema's refuse function.
	codeRefused = "PR001"
)

var errSilent = errors.New("the database did not answer in time")

// postgres keeps its work apart in three pools, so that neither a commit nor the
// renewal of a lease ever waits behind readers.
type postgres struct {
	pool            // reads
	writer, control pool
	// process names this store's connections, and marks its notifications.
	process string

	stopListening context.CancelFunc
	listening     sync.WaitGroup
}

func openPostgres(ctx context.Context, address string, changed func(string)) (*postgres, error) {
	config, err := pgxpool.ParseConfig(address)
	if err != nil {
		return nil, err
	}
	db := &postgres{process: "pier-" + rand.Text(), stopListening: func() {}}
	config.ConnConfig.RuntimeParams["application_name"] = db.process
	config.ConnConfig.ConnectTimeout = patience
	if err := migratePostgres(ctx, config.ConnConfig); err != nil {
		return nil, err
	}
	for p, connections := range map[*pool]int32{&db.pool: 8, &db.writer: 1, &db.control: 2} {
		sized := config.Copy()
		sized.MaxConns, sized.AfterConnect = connections, onConnect(connectionSettings)
		if p == &db.writer {
			sized.AfterConnect = onConnect(connectionSettings + soleWriter())
		}
		if p.Pool, err = pgxpool.NewWithConfig(context.Background(), sized); err != nil {
			return nil, err
		}
	}
	if err := db.listen(ctx, config.ConnConfig, changed); err != nil {
		return nil, errors.Join(err, db.close())
	}
	return db, nil
}

// A server that is tuned not to wait for its disk, now or by a later reload of
// its settings, must still wait for ours. The leases count on a statement that
// waited for a lock seeing the row anew, which stricter isolation turns into a
// failure. And the server must soon notice a connection that died in the middle
// of a write, which holds locks.
const connectionSettings = `
	SELECT set_config('synchronous_commit', COALESCE(NULLIF(current_setting('synchronous_commit'), 'off'), 'on'), false);
	SET default_transaction_isolation = 'read committed';
	SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 2; SET tcp_keepalives_count = 3;`

// soleWriter returns SQL with which a connection ends the last one that ran it, and
// waits until that is gone. The server may still hold a write that was given up
// here, which must not land after a later one.
func soleWriter() string {
	return fmt.Sprintf(`
		SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory' AND (classid, objid, objsubid) = (%[1]d, %[2]d, 2);
		SELECT pg_advisory_lock(%[1]d, %[2]d);`, mathrand.Int32(), mathrand.Int32())
}

// onConnect has its own deadline, as a pool goes on connecting after its caller has left.
func onConnect(sql string) func(context.Context, *pgx.Conn) error {
	return func(ctx context.Context, conn *pgx.Conn) error {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		_, err := conn.Exec(ctx, sql)
		return err
	}
}

// migratePostgres holds an advisory lock, as nodes may start together.
func migratePostgres(ctx context.Context, config *pgx.ConnConfig) error {
	db := stdlib.OpenDB(*config)
	defer db.Close()
	if err := db.PingContext(ctx); err != nil {
		return err
	}
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 300))
	if err != nil {
		return err
	}
	// goose makes its own table before it takes a lock that it was given.
	holder, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer holder.Close() // closing db then frees the lock
	if err := locker.SessionLock(ctx, holder); err != nil {
		return err
	}
	migrations, err := goose.NewProvider(goose.DialectPostgres, db, schema(), goose.WithTableName(versionTable))
	if err != nil {
		return err
	}
	return migrate(ctx, migrations)
}

// transact sends the whole transaction at once. So it costs one round trip, and
// the database never holds a lock while it waits for this process to think.
func (db *postgres) transact(statements []statement) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience+time.Duration(size(statements)/slowestLink)*time.Second)
	defer cancel()
	err := sendBatch(ctx, db.writer, statements)
	for try := 1; try < collisionTries && collided(err); try++ {
		err = sendBatch(ctx, db.writer, statements)
	}
	if _, blamed := errors.AsType[*statementError](err); blamed {
		return err
	}
	return db.writer.explain(ctx, err)
}

// collided reports whether a transaction was rolled back only because it met another
// node's: in a deadlock, or as that one pruned an image that this one uses anew.
func collided(err error) bool {
	const deadlock, missingReference = "40P01", "23503"
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && (failure.Code == deadlock || failure.Code == missingReference)
}

type batcher interface {
	SendBatch(context.Context, *pgx.Batch) pgx.BatchResults
}

func sendBatch(ctx context.Context, to batcher, statements []statement) error {
	var batch pgx.Batch
	for _, s := range statements {
		if s.refusal != nil {
			if !s.selects() {
				s.sql += " RETURNING 1"
			}
			s.sql = "WITH met AS (" + s.sql + ") SELECT refuse() WHERE NOT EXISTS (SELECT FROM met)"
		}
		batch.Queue(s.sql, storable(s.args)...)
	}
	results := to.SendBatch(ctx, &batch)
	for i, s := range statements {
		_, err := results.Exec()
		if err == nil {
			continue
		}
		results.Close()
		switch failure, _ := errors.AsType[*pgconn.PgError](err); {
		case failure == nil || failure.SeverityUnlocalized != "ERROR":
			return err
		case failure.Code == codeRefused:
			return &statementError{i, s.refusal}
		default:
			return &statementError{i, err}
		}
	}
	return results.Close()
}

func (db *postgres) close() error {
	db.stopListening()
	db.listening.Wait()
	for _, p := range []pool{db.pool, db.writer, db.control} {
		p.Close()
	}
	return nil
}

type pool struct{ *pgxpool.Pool }

// query gives the database its patience anew with every row.
func (p pool) query(ctx context.Context, sql string, args []any, visit func(row) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(patience, func() { cancel(context.DeadlineExceeded) })
	defer silence.Stop()

	rows, err := p.Query(ctx, sql, storable(args)...)
	if err != nil {
		return p.explain(ctx, err)
	}
	defer rows.Close()
	for rows.Next() {
		silence.Reset(patience)
		if err := visit(rows); err != nil {
			return err
		}
	}
	return p.explain(ctx, rows.Err())
}

// run is for a statement whose rows do not matter.
func (p pool) run(ctx context.Context, sql string, args ...any) error {
	return p.query(ctx, sql, args, func(row) error { return nil })
}

// explain words a failure. One that broke a connection has probably broken the
// pool's other connections too, so they are dropped before each fails in turn.
func (p pool) explain(ctx context.Context, err error) error {
	failure, _ := errors.AsType[*pgconn.PgError](err)
	if err == nil || errors.Is(context.Cause(ctx), context.Canceled) || failure != nil && failure.SeverityUnlocalized == "ERROR" {
		return err
	}
	p.Reset()
	if ctx.Err() != nil {
		return errSilent
	}
	// pgx gives each attempt to connect a line, and as a rule they are alike.
	return fmt.Errorf("the database is unreachable: %s", strings.Join(slices.Compact(strings.Split(err.Error(), "\n\t")), " "))
}

// storable replaces what TEXT cannot hold. Text columns hold only names that
// pier made, so looking up such a name then finds nothing, instead of failing.
func storable(args []any) []any {
	for i, arg := range args {
		if text, ok := arg.(string); ok && (!utf8.ValidString(text) || strings.Contains(text, "\x00")) {
			args = slices.Clone(args)
			args[i] = strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
		}
	}
	return args
}
