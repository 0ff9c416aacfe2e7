// Package store keeps pier's durable state in SQLite or PostgreSQL.
//
// The logic is written once, in SQL that both databases understand. A write is
// first compiled into a script, without I/O. Scripts that wait at the same time
// then share one synced transaction, which is what makes syncing cheap.
//
// A write that returned nil is on disk. One that returned an error may or may
// not be, unless the error is ErrNotFound, ErrExists, ErrChanged or ErrFenced.
// So every write can be repeated without harm.
package store

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"github.com/pressly/goose/v3"
)

// The errors that a caller can act on. Any other means that storage failed.
var (
	ErrNotFound = errors.New("not found")
	ErrExists   = errors.New("already exists")
	// ErrChanged means that a value is no longer the one that the writer read.
	ErrChanged = errors.New("changed meanwhile")
	// ErrFenced means that the writer is no longer the session's owner.
	ErrFenced = errors.New("the session has another owner")

	errClosed = errors.New("the store is closed")
)

// Options say where the state lives.
type Options struct {
	// Path is the SQLite file, which is made if it is missing.
	Path string
	// URL names a PostgreSQL database, and overrides Path.
	URL string
}

// Store is safe for concurrent use.
type Store struct {
	db        database
	postgres  *postgres // nil on SQLite
	committer *committer
	watchers  watchers
	closing   sync.Once
}

// database is what differs between SQLite and PostgreSQL.
type database interface {
	querier
	// transact runs all the statements and syncs them, or none. It returns a
	// *statementError when one statement is to blame and nothing was written.
	transact(statements []statement) error
	close() error
}

type querier interface {
	// query calls visit for each row. visit must not use the database.
	query(ctx context.Context, sql string, args []any, visit func(row) error) error
}

type row interface{ Scan(into ...any) error }

// Open connects, and brings the schema up to date.
func Open(ctx context.Context, o Options) (*Store, error) {
	s := &Store{}
	var err error
	if o.URL != "" {
		if s.postgres, err = openPostgres(ctx, o.URL, s.watchers.tell); err != nil {
			return nil, fmt.Errorf("open PostgreSQL: %w", err)
		}
		s.db = s.postgres
	} else if s.db, err = openSQLite(ctx, o.Path); err != nil {
		return nil, fmt.Errorf("open %s: %w", o.Path, err)
	}
	s.committer = startCommitter(s.db, s.watchers.tell)
	return s, nil
}

// Shared reports whether other nodes may use the same database.
func (s *Store) Shared() bool { return s.postgres != nil }

// Close finishes the writes that were begun, and disconnects.
func (s *Store) Close() (err error) {
	s.closing.Do(func() {
		s.committer.stop()
		err = s.db.close()
	})
	return err
}

// versionTable lists the migrations that were applied.
const versionTable = "pier_schema"

//go:embed schema/*.sql
var schemaFiles embed.FS

func schema() fs.FS {
	files, _ := fs.Sub(schemaFiles, "schema") // fails only on a malformed name
	return files
}

func migrate(ctx context.Context, migrations *goose.Provider) error {
	if _, err := migrations.Up(ctx); err != nil {
		return err
	}
	have, known, err := migrations.GetVersions(ctx)
	if err == nil && have > known {
		return fmt.Errorf("a newer pier wrote this database (schema %d, and this pier knows %d): upgrade pier", have, known)
	}
	return err
}

// one scans a query's only row, or returns ErrNotFound.
func one(ctx context.Context, db querier, sql string, args []any, into ...any) error {
	missing := ErrNotFound
	err := db.query(ctx, sql, args, func(r row) error {
		missing = nil
		return r.Scan(into...)
	})
	if err != nil {
		return err
	}
	return missing
}

// all reads a value from each row. An empty result is not nil.
func all[T any](ctx context.Context, db querier, sql string, args []any, read func(row, *T) error) ([]T, error) {
	list := []T{}
	err := db.query(ctx, sql, args, func(r row) error {
		list = append(list, *new(T))
		return read(r, &list[len(list)-1])
	})
	return list, err
}

// found turns ErrNotFound into false.
func found(err error) (bool, error) {
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}
