package store

import (
	"context"
	"errors"
	"math"
	"strconv"
)

// ErrCursor means that a cursor did not come from the page before.
var ErrCursor = errors.New("the cursor is not one that pier gave")

func pageSize(limit int) int {
	if limit <= 0 {
		return 100
	}
	return min(limit, math.MaxInt32)
}

// nextPosition is SQL for the position after session $1's newest in a table.
func nextPosition(table string) string {
	return `(SELECT COALESCE(MAX(position), 0) + 1 FROM ` + table + ` WHERE session_id = $1)`
}

// page reads a session's entries in a table, newest first. columns gives the
// scan targets of a fresh entry, in the order of the names.
func page[T any](ctx context.Context, db querier, table, names, sessionID, before string, limit int, columns func(*T) []any) (entries []T, next string, err error) {
	end := int64(math.MaxInt64)
	if before != "" {
		if end, err = strconv.ParseInt(before, 10, 64); err != nil {
			return nil, "", ErrCursor
		}
	}
	limit = pageSize(limit)
	var positions []int64
	entries, err = all(ctx, db, `SELECT `+names+`, position FROM `+table+`
		WHERE session_id = $1 AND position < $2 ORDER BY position DESC LIMIT $3`, []any{sessionID, end, limit + 1},
		func(r row, entry *T) error {
			positions = append(positions, 0)
			return r.Scan(append(columns(entry), &positions[len(positions)-1])...)
		})
	if err != nil || len(entries) <= limit {
		return entries, "", err
	}
	return entries[:limit], strconv.FormatInt(positions[limit-1], 10), nil
}
