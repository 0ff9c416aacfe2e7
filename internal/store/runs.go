package store

import (
	"context"

	"github.com/pier/pier/client"
)

var putRun = `INSERT INTO runs (session_id, position, row_id, summary, document) VALUES ($1, ` + nextPosition("runs") + `, $2, $3, $4)
	ON CONFLICT (session_id, row_id) DO UPDATE SET summary = $3, document = $4`

// putRun also stores the run without its diffs, so that a page need not read them.
func (w *script) putRun(id string, run client.Run) {
	summary := fromRun(run)
	for i := range summary.Files {
		summary.Files[i].Diff = ""
	}
	w.exec(putRun, id, run.RowID, w.json(summary), w.json(fromRun(run)))
}

// Runs pages through a session's runs, newest first and without their diffs.
func (s *Store) Runs(ctx context.Context, id, before string, limit int) (client.RunPage, error) {
	runs, next, err := page(ctx, s.db, "runs", "summary", id, before, limit, func(run *client.Run) []any { return []any{asDocument(run, toRun)} })
	return client.RunPage{Runs: runs, NextCursor: next}, err
}

// Run returns one run whole, or ErrNotFound.
func (s *Store) Run(ctx context.Context, id, rowID string) (run client.Run, err error) {
	err = one(ctx, s.db, `SELECT document FROM runs WHERE session_id = $1 AND row_id = $2`, []any{id, rowID}, asDocument(&run, toRun))
	return run, err
}

// AllRuns returns a session's runs, oldest first and without their diffs.
func (s *Store) AllRuns(ctx context.Context, id string) ([]client.Run, error) {
	return all(ctx, s.db, `SELECT summary FROM runs WHERE session_id = $1 ORDER BY position`, []any{id},
		func(r row, run *client.Run) error { return r.Scan(asDocument(run, toRun)) })
}
