package store

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pier/pier/client"
)

// Imported counts what an import brought.
type Imported struct {
	Sessions, Transcripts int
}

// Import copies all that a SQLite store holds into this PostgreSQL one, in one
// transaction, together with what transcript gives for each file of its sessions.
// Nobody may write to the source meanwhile.
//
// This store may be in use, and keeps its own secrets. If it has one of the
// sessions already, nothing is copied and the error is ErrExists.
func (s *Store) Import(ctx context.Context, from *Store, transcript func(file string) (Chunk, error)) (count Imported, err error) {
	if from.Shared() || !s.Shared() {
		return count, errors.New("an import goes from SQLite to PostgreSQL")
	}
	// The tables are asked for, so that none can be forgotten. They come in the order
	// in which they were made, which is one that foreign keys allow.
	tables, err := all(ctx, from.db, `SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%' AND name <> $1 ORDER BY rowid`,
		[]any{versionTable}, func(r row, name *string) error { return r.Scan(name) })
	if err != nil {
		return count, err
	}
	err = pgx.BeginFunc(ctx, s.postgres, func(tx pgx.Tx) error {
		im := importer{tx: tx, from: from.db}
		for _, table := range tables {
			if err := im.table(ctx, table); err != nil {
				return fmt.Errorf("copy %s: %w", table, err)
			}
		}
		if count, err = im.sessions(ctx, transcript); err != nil {
			return err
		}
		s.announce(&im.script, anything)
		return im.send(ctx, 0)
	})
	s.watchers.tell(anything)
	return count, err
}

// importer builds a script that is too large to hold, and sends it in parts.
type importer struct {
	script
	tx   pgx.Tx
	from querier
	// The first measured statements carry this many bytes.
	measured, bytes int
}

// send empties the script, if it has reached the size given.
func (im *importer) send(ctx context.Context, atLeast int) error {
	im.bytes += size(im.statements[im.measured:])
	if im.measured = len(im.statements); im.bytes < atLeast {
		return nil
	}
	err := sendBatch(ctx, im.tx, im.statements)
	im.statements, im.measured, im.bytes = nil, 0, 0
	return err
}

// goTypes reads a SQLite column as what PostgreSQL's column takes.
var goTypes = map[uint32]reflect.Type{
	pgtype.TextOID:  reflect.TypeFor[string](),
	pgtype.ByteaOID: reflect.TypeFor[[]byte](),
	pgtype.Int8OID:  reflect.TypeFor[int64](),
	pgtype.BoolOID:  reflect.TypeFor[bool](),
}

func (im *importer) table(ctx context.Context, table string) error {
	shape, err := im.tx.Prepare(ctx, "", `SELECT * FROM `+table)
	if err != nil {
		return err
	}
	var names, places []string
	var columns []any
	for i, field := range shape.Fields {
		names, places = append(names, field.Name), append(places, fmt.Sprint("$", i+1))
		columns = append(columns, reflect.New(goTypes[field.DataTypeOID]).Interface())
	}
	insert := `INSERT INTO ` + table + ` VALUES (` + strings.Join(places, ", ") + `) ON CONFLICT DO NOTHING`
	return im.from.query(ctx, `SELECT `+strings.Join(names, ", ")+` FROM `+table, nil, func(r row) error {
		if err := r.Scan(columns...); err != nil {
			return err
		}
		values := make([]any, len(columns))
		for i, column := range columns {
			values[i] = reflect.ValueOf(column).Elem().Interface()
			if data, ok := values[i].([]byte); ok {
				values[i] = notNull(data)
			}
		}
		if table == "sessions" {
			im.require(fmt.Errorf("session %s %w", values[0], ErrExists), insert, values...)
		} else {
			im.exec(insert, values...)
		}
		return im.send(ctx, groupBytes)
	})
}

// sessions adds what a session has only in a cluster.
func (im *importer) sessions(ctx context.Context, transcript func(string) (Chunk, error)) (count Imported, err error) {
	err = im.from.query(ctx, `SELECT document FROM sessions`, nil, func(r row) error {
		var session Session
		if err := r.Scan(asDocument(&session, toSession)); err != nil {
			return err
		}
		count.Sessions++
		if session.Status == client.StatusRunning || session.Status == client.StatusWaiting {
			// Its pier was killed. As an orphan it is recovered by the first node to look.
			im.exec(`INSERT INTO leases (session_id, fence) VALUES ($1, nextval('fences'))`, session.SessionID)
		}
		for _, file := range session.Files {
			chunk, err := transcript(file)
			if err != nil {
				return err
			} else if len(chunk.Data) > 0 {
				count.Transcripts++
			}
			im.mirror(chunk)
		}
		return im.send(ctx, groupBytes)
	})
	return count, err
}
