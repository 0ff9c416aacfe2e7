package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/pressly/goose/v3"
	modernc "modernc.org/sqlite"
)

// FULL syncs the log at every commit, which NORMAL does not, and only fullfsync
// makes a sync reach the disk on macOS. A short log is soon written over, and
// that syncs in half the time of a file that grows.
var pragmas = url.Values{"_pragma": {
	waitForLocks,
	"journal_mode(WAL)",
	"wal_autocheckpoint(256)",
	"synchronous(FULL)",
	"fullfsync(ON)",
	"foreign_keys(ON)",
	fmt.Sprintf("journal_size_limit(%d)", logLimit),
}}

var waitForLocks = fmt.Sprintf("busy_timeout(%d)", lockPatience)

func address(path string, options url.Values) string {
	return (&url.URL{Scheme: "file", Path: path, RawQuery: options.Encode()}).String()
}

// A commit need not wait for the log's timestamps, which nothing reads.
func init() {
	_, _ = modernc.Fdatasync(true) // macOS has fullfsync instead
}

// sqlite has one connection that writes and a few that read, so that in WAL
// mode neither waits for the other.
type sqlite struct {
	pool   *sql.DB
	writer *sql.Conn
	log    writeAheadLog
	health health
	// writes is used by the committer alone.
	writes map[string]*sql.Stmt
	reads  sync.Map // SQL → *sql.Stmt
}

func openSQLite(ctx context.Context, path string) (database, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// SQLite gives its log and index the permissions of the main file.
	if err := createPrivate(path); err != nil && !errors.Is(err, os.ErrExist) {
		return nil, err
	}
	target, err := filepath.EvalSymlinks(path) // SQLite puts the log beside it
	if err != nil {
		return nil, err
	}
	plain, err := modernc.NewConnector(address(path, pragmas))
	if err != nil {
		return nil, err
	}
	db := &sqlite{log: writeAheadLog{path: target + "-wal"}, writes: map[string]*sql.Stmt{}}
	pool := sql.OpenDB(connector{plain, &db.health})
	pool.SetMaxOpenConns(5)
	pool.SetMaxIdleConns(4)
	pool.SetConnMaxIdleTime(time.Minute)

	db.pool = pool
	migrations, err := goose.NewProvider(goose.DialectSQLite3, pool, schema(),
		goose.WithTableName(versionTable), goose.WithExcludeNames([]string{"002_cluster.postgres.sql"}))
	if err == nil {
		err = migrate(ctx, migrations)
	}
	if err == nil {
		err = db.health.watch(path, db.log.path)
	}
	if err == nil {
		db.writer, err = pool.Conn(ctx)
	}
	if err != nil {
		return nil, errors.Join(explainDamage(err), pool.Close())
	}
	return db, nil
}

// createPrivate makes an empty file that only its owner can read.
func createPrivate(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	return f.Close()
}

func (db *sqlite) query(ctx context.Context, text string, args []any, visit func(row) error) (err error) {
	defer func() { err = db.health.meet(err) }()
	prepared, ok := db.reads.Load(text)
	if !ok {
		fresh, err := db.pool.PrepareContext(ctx, text)
		if err != nil {
			return err
		}
		if prepared, ok = db.reads.LoadOrStore(text, fresh); ok {
			fresh.Close()
		}
	}
	rows, err := prepared.(*sql.Stmt).QueryContext(ctx, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// transact checks that the files are in place before the commit, so as not to write
// into a deleted one, and after it, as one may be deleted while the commit syncs.
func (db *sqlite) transact(statements []statement) error {
	if err := db.health.fault(); err != nil {
		return err
	}
	if err := db.commit(statements); err != nil {
		return err
	}
	return db.health.inPlace()
}

func (db *sqlite) commit(statements []statement) (err error) {
	if err := db.boundLog(); err != nil {
		return err
	}
	if err := db.run(statement{sql: "BEGIN IMMEDIATE"}); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			// After some errors SQLite has rolled back by itself, and this one fails.
			_ = db.run(statement{sql: "ROLLBACK"})
		}
	}()
	for i, s := range statements {
		if err := db.run(s); err != nil {
			return &statementError{i, err}
		}
	}
	return db.run(statement{sql: "COMMIT"})
}

func (db *sqlite) run(s statement) (err error) {
	defer func() { err = db.health.meet(err) }()
	prepared, ok := db.writes[s.sql]
	if !ok {
		if prepared, err = db.writer.PrepareContext(context.Background(), s.sql); err != nil {
			return err
		}
		db.writes[s.sql] = prepared
	}
	if s.selects() {
		if err = prepared.QueryRow(s.args...).Scan(new(int64)); errors.Is(err, sql.ErrNoRows) {
			return s.refusal
		}
		return err
	}
	// RETURNING would cost a temporary table each time.
	result, err := prepared.Exec(s.args...)
	if err != nil {
		return err
	}
	if changed, err := result.RowsAffected(); err != nil || changed > 0 {
		return err
	}
	return s.refusal
}

func (db *sqlite) close() error {
	for _, prepared := range db.writes {
		prepared.Close()
	}
	return errors.Join(db.writer.Close(), db.pool.Close())
}
