package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/pier/pier/internal/util/durable"
)

// requestMemory is how long receipts and replies stay. It is twice what is
// promised, so that the nodes' clocks need not agree.
const requestMemory = 48 * time.Hour

// Retention bounds what grows with use. Zero keeps everything.
type Retention struct {
	// HistoryRows is how many past rows, and how many runs, a session keeps.
	HistoryRows int
	// TraceEntries is how many verdicts a session keeps, beside those in the inbox.
	TraceEntries int
	// AttachmentDays counts from the upload.
	AttachmentDays int
}

// Prune deletes what is past its retention. It finds that by reading, and deletes
// in small steps, so that other writes hardly wait. Any node may call it.
func (s *Store) Prune(ctx context.Context, keep Retention) error {
	return s.pruneAt(ctx, keep, time.Now())
}

// sweep deletes with remove once for each row that find gives. The row holds
// remove's arguments.
type sweep struct {
	find, remove string
	args         []any
}

func (s *Store) pruneAt(ctx context.Context, keep Retention, at time.Time) error {
	var sweeps []sweep
	keepNewest := func(table, condition string, count int) {
		if count > 0 {
			sweeps = append(sweeps, sweep{
				`SELECT session_id, MAX(position) - $1 FROM ` + table + ` GROUP BY session_id HAVING COUNT(*) > $1`,
				`DELETE FROM ` + table + ` WHERE session_id = $1 AND position <= $2` + condition, []any{count}})
		}
	}
	keepSince := func(table, group string, since time.Time) {
		sweeps = append(sweeps, sweep{
			`SELECT ` + group + `, MAX(at) FROM ` + table + ` WHERE at < $1 GROUP BY 1`,
			`DELETE FROM ` + table + ` WHERE ` + group + ` = $1 AND at <= $2`, []any{since.UnixMicro()}})
	}
	keepNewest("history", "", keep.HistoryRows)
	keepNewest("runs", "", keep.HistoryRows)
	keepNewest("trace", " AND NOT inbox", keep.TraceEntries)
	keepSince("receipts", "session_id", at.Add(-requestMemory))
	keepSince("replies", "substr(key, 1, 1)", at.Add(-requestMemory))
	if keep.AttachmentDays > 0 {
		keepSince("attachments", "id", at.AddDate(0, 0, -keep.AttachmentDays))
	}
	for _, sweep := range sweeps {
		doomed, err := all(ctx, s.db, sweep.find, sweep.args, func(r row, key *[2]any) error { return r.Scan(&key[0], &key[1]) })
		if err != nil {
			return err
		}
		for _, key := range doomed {
			if err := s.exec(ctx, sweep.remove, key[:]...); err != nil {
				return err
			}
		}
	}
	return s.pruneImages(ctx)
}

func (s *Store) pruneImages(ctx context.Context) error {
	const sameRow = ` r WHERE r.session_id = image_uses.session_id AND r.row_id = image_uses.row_id`
	var w script
	w.exec(`DELETE FROM image_uses WHERE NOT EXISTS (SELECT 1 FROM queue_rows` + sameRow + `) AND NOT EXISTS (SELECT 1 FROM history` + sameRow + `)`)
	w.exec(`DELETE FROM images WHERE NOT EXISTS (SELECT 1 FROM image_uses u WHERE u.hash = images.hash)`)
	return s.committer.run(ctx, &w)
}

// Backup writes a consistent copy of a SQLite store to a new file, while the
// store stays in use. The copy is itself a store.
func (s *Store) Backup(ctx context.Context, path string) error {
	db, ok := s.db.(*sqlite)
	if !ok {
		return errors.New("this pier uses PostgreSQL: back it up with pg_dump")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("back up to %s: %w", path, fs.ErrExist)
	}
	// SQLite syncs the copy, but leaves a corrupt one if it is cut short, so the copy
	// gets its name last.
	partial := path + "." + rand.Text()[:8] + ".partial"
	if err := createPrivate(partial); err != nil {
		return err
	}
	if _, err = db.pool.ExecContext(ctx, `VACUUM INTO $1`, partial); err == nil {
		err = os.Rename(partial, path)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("back up to %s: %w", path, err), os.Remove(partial))
	}
	return durable.SyncDir(filepath.Dir(path))
}
