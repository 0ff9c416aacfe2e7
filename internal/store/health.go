package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	modernc "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// The faults of a SQLite file. They name no path, so anyone may be told of them.
var (
	ErrMoved = errors.New("the database file or its log was deleted, moved or replaced while pier ran, so nothing can be saved: " +
		"move it back, or stop pier and start it on an empty data folder, with a backup as pier.db if you have one")
	ErrDamaged = errors.New("the database file is damaged: " +
		"stop pier and start it on an empty data folder, with a backup or what sqlite3's .recover saves as pier.db")
)

// health knows whether a commit would be found again after a restart. SQLite
// does not: it goes on syncing a file that has lost its name, and writing beside
// pages that it could not read.
type health struct {
	// opened is set once, before the store is shared. It holds the database and its
	// log by path. The writer keeps both open, so no other file can get their inodes.
	opened  map[string]fs.FileInfo
	damaged atomic.Bool
}

func (h *health) watch(paths ...string) (err error) {
	h.opened = map[string]fs.FileInfo{}
	for _, path := range paths {
		if h.opened[path], err = os.Stat(path); err != nil {
			return err
		}
	}
	return nil
}

func (h *health) inPlace() error {
	for path, opened := range h.opened {
		if now, err := os.Stat(path); err != nil || !os.SameFile(opened, now) {
			return ErrMoved
		}
	}
	return nil
}

func (h *health) fault() error {
	if h.damaged.Load() {
		return ErrDamaged
	}
	return h.inPlace()
}

// meet turns an error that means damage into ErrDamaged, and remembers it. Others pass unchanged.
func (h *health) meet(err error) error {
	if err == nil {
		return nil
	}
	if err = explainDamage(err); errors.Is(err, ErrDamaged) {
		h.damaged.Store(true)
	}
	return err
}

func explainDamage(err error) error {
	const primary = 0xff // the rest of a code is detail
	failure, ok := errors.AsType[*modernc.Error](err)
	if ok && (failure.Code()&primary == codes.SQLITE_CORRUPT || failure.Code()&primary == codes.SQLITE_NOTADB) {
		return fmt.Errorf("%w (%w)", ErrDamaged, err)
	}
	return err
}

// connector opens no more connections once the files are not in place. One would
// make an empty database there, and delete the log of the real one.
type connector struct {
	driver.Connector
	health *health
}

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	if err := c.health.inPlace(); err != nil {
		return nil, err
	}
	return c.Connector.Connect(ctx)
}

// Fault returns why a SQLite store refuses every write, if it does. It reads no
// data, and is always nil on PostgreSQL.
func (s *Store) Fault() error {
	if db, ok := s.db.(*sqlite); ok {
		return db.health.fault()
	}
	return nil
}

// CheckFile reads a whole SQLite database from disk, and returns ErrDamaged if its
// structure is. It changes no data, and a server may have the file open.
func CheckFile(ctx context.Context, path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	db, err := sql.Open("sqlite", address(path, url.Values{"mode": {"rw"}, "_pragma": {waitForLocks, "query_only(ON)"}}))
	if err != nil {
		return err
	}
	defer db.Close()
	var finding string
	if err := db.QueryRowContext(ctx, `PRAGMA integrity_check(1)`).Scan(&finding); err != nil || finding == "ok" {
		return explainDamage(err)
	}
	// The lines before the last name the schema.
	return fmt.Errorf("%w (%s)", ErrDamaged, finding[strings.LastIndexByte(finding, '\n')+1:])
}
