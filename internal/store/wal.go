package store

import (
	"context"
	"errors"
	"fmt"
	"os"
)

// SQLite starts its log anew only at a moment when nobody reads from it. Readers
// that keep overlapping would make it grow without end, and slow every read.
const (
	// logLimit is how much the log may grow before the writer waits for its readers.
	logLimit = 16 << 20
	// Its size is looked at once in so many commits.
	logCheckEvery = 16
	// How long the writer waits for readers, and for anything else, in milliseconds.
	readerPatience = 250
	lockPatience   = 10_000
)

// writeAheadLog belongs to the committer.
type writeAheadLog struct {
	path    string
	commits int
	// left is the size at which the last attempt to empty it failed.
	left int64
}

// boundLog empties a log that has outgrown its limit. If a slow reader, such as a
// backup, prevents that, the next attempt comes once the log has grown by another limit.
func (db *sqlite) boundLog() error {
	if db.log.commits++; db.log.commits%logCheckEvery != 0 {
		return nil
	}
	size := db.log.size()
	if db.log.left = min(db.log.left, size); size <= db.log.left+logLimit {
		return nil
	}
	err := errors.Join(db.waitUpTo(readerPatience), db.run(statement{sql: "PRAGMA wal_checkpoint(TRUNCATE)"}), db.waitUpTo(lockPatience))
	db.log.left = db.log.size()
	return err
}

func (l *writeAheadLog) size() int64 {
	info, err := os.Stat(l.path)
	if err != nil {
		return 0 // nothing was written yet
	}
	return info.Size()
}

// waitUpTo is not prepared, since this pragma acts as it is compiled.
func (db *sqlite) waitUpTo(milliseconds int) error {
	_, err := db.writer.ExecContext(context.Background(), fmt.Sprintf("PRAGMA busy_timeout = %d", milliseconds))
	return err
}
