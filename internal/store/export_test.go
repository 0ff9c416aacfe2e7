package store

import (
	"context"
	"time"
)

// PruneAt prunes as if it were another time.
func (s *Store) PruneAt(ctx context.Context, keep Retention, at time.Time) error {
	return s.pruneAt(ctx, keep, at)
}

// Exec commits a statement.
func (s *Store) Exec(ctx context.Context, sql string) error { return s.exec(ctx, sql) }

// Ask returns a query's only value.
func (s *Store) Ask(ctx context.Context, sql string) (value string, err error) {
	err = one(ctx, s.db, sql, nil, &value)
	return value, err
}

// WhileReading calls during in the middle of a read of a SQLite store.
func (s *Store) WhileReading(ctx context.Context, during func()) error {
	return s.db.query(ctx, `SELECT 1 FROM sqlite_schema LIMIT 1`, nil, func(row) error {
		during()
		return nil
	})
}

// LookAtLogInNextCommit brings the check of SQLite's log forward. The store must be at rest.
func (s *Store) LookAtLogInNextCommit() { s.db.(*sqlite).log.commits = logCheckEvery - 1 }

// Intercept calls before ahead of each transaction. The store must be at rest.
func (s *Store) Intercept(before func()) { s.committer.db = intercepted{s.db, before} }

type intercepted struct {
	database
	before func()
}

func (i intercepted) transact(statements []statement) error {
	i.before()
	return i.database.transact(statements)
}
