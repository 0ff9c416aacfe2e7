package store

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/pier/pier/client"
)

// Session is a session's own record.
type Session struct {
	client.Session
	// Files are pi's files, one for each conversation, oldest first.
	Files []string
	// Awaits is set while an /await row waits, to what it waits for.
	Awaits *string
	// State belongs to the session package.
	State json.RawMessage
}

// Create adds all the sessions or, with ErrExists, none.
func (s *Store) Create(ctx context.Context, sessions ...Session) error {
	var w script
	for _, session := range sessions {
		w.require(ErrExists, `INSERT INTO sessions (id, folder, status, archived, updated_at, document)
			VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`, w.sessionColumns(session.SessionID, &session)...)
		w.exec(`INSERT INTO queues (session_id) VALUES ($1)`, session.SessionID)
		w.rememberFiles(session.Files)
	}
	if len(sessions) == 1 {
		s.announce(&w, sessions[0].SessionID)
	} else if len(sessions) > 1 {
		s.announce(&w, anything)
	}
	return s.committer.run(ctx, &w)
}

// Replace changes the record of a session that has no owner. If that is no longer old, it returns ErrChanged.
func (s *Store) Replace(ctx context.Context, old, next Session) error {
	var w script
	w.require(ErrChanged, updateSession+` AND document = $7`, append(w.sessionColumns(old.SessionID, &next), w.json(fromSession(old)))...)
	s.announce(&w, old.SessionID)
	return s.committer.run(ctx, &w)
}

const updateSession = `UPDATE sessions SET folder = $2, status = $3, archived = $4, updated_at = $5, document = $6 WHERE id = $1`

func (w *script) updateSession(id string, session *Session) {
	w.require(ErrNotFound, updateSession, w.sessionColumns(id, session)...)
	w.rememberFiles(session.Files)
}

func (w *script) sessionColumns(id string, s *Session) []any {
	folder := s.Cwd
	if s.Worktree != nil {
		folder = s.Worktree.Project
	}
	return []any{id, digest(folder), string(s.Status), s.Status == client.StatusArchived, s.UpdatedAt.UnixMicro(), w.json(fromSession(*s))}
}

func (w *script) rememberFiles(files []string) {
	for _, file := range files {
		w.exec(`INSERT INTO session_files (name) VALUES ($1) ON CONFLICT DO NOTHING`, []byte(filepath.Base(file)))
	}
}

const selectSessions = `SELECT document FROM sessions WHERE `

func scanSession(r row, session *Session) error { return r.Scan(asDocument(session, toSession)) }

// Session returns one session, or ErrNotFound.
func (s *Store) Session(ctx context.Context, id string) (session Session, err error) {
	err = one(ctx, s.db, selectSessions+`id = $1`, []any{id}, asDocument(&session, toSession))
	return session, err
}

// KnownFiles returns the base name of every file that a session has had.
func (s *Store) KnownFiles(ctx context.Context) (map[string]bool, error) {
	known := map[string]bool{}
	err := s.db.query(ctx, `SELECT name FROM session_files`, nil, func(r row) error {
		var name string
		err := r.Scan(asText(&name))
		known[name] = true
		return err
	})
	return known, err
}

// Query selects sessions. Its zero value selects the newest that are not archived.
type Query struct {
	// Cwd selects the sessions of a folder, and those whose worktree was made from it.
	Cwd string
	// Beside adds further folders, such as worktrees of which the sessions have no record.
	Beside []string
	// Tree adds the session whose id begins with that name of a worktree.
	Tree     string
	Archived bool
	Statuses []client.Status
	// Limit is 100 unless set.
	Limit  int
	Cursor string
}

// Sessions lists by UpdatedAt, newest first. next is the cursor of the following
// page, if there is one.
func (s *Store) Sessions(ctx context.Context, q Query) (list []Session, next string, err error) {
	limit := pageSize(q.Limit)
	sql, args, err := q.sql(limit + 1)
	if err != nil {
		return nil, "", err
	}
	list, err = all(ctx, s.db, sql, args, scanSession)
	if err != nil || len(list) <= limit {
		return list, "", err
	}
	return list[:limit], CursorAfter(list[limit-1]), nil
}

// CursorAfter returns the cursor of the list that follows a session.
func CursorAfter(s Session) string { return fmt.Sprintf("%d_%s", s.UpdatedAt.UnixMicro(), s.SessionID) }

func (q Query) sql(limit int) (sql string, args []any, err error) {
	bind := func(value any) string {
		args = append(args, value)
		return "$" + strconv.Itoa(len(args))
	}
	sql = selectSessions
	if len(q.Statuses) == 0 {
		sql += `archived = ` + bind(q.Archived)
	} else {
		// Written so that the index on status is the only one that helps.
		var statuses []string
		for _, status := range q.Statuses {
			statuses = append(statuses, bind(string(status)))
		}
		sql += `status IN (` + strings.Join(statuses, ", ") + `) AND (status = 'archived') = ` + bind(q.Archived)
	}
	if q.Cwd != "" {
		folders := bind(digest(q.Cwd))
		for _, folder := range q.Beside {
			folders += ", " + bind(digest(folder))
		}
		if sql += ` AND (folder IN (` + folders + `)`; q.Tree != "" {
			sql += ` OR substr(id, 1, 8) = ` + bind(q.Tree)
		}
		sql += `)`
	}
	if q.Cursor != "" {
		digits, id, _ := strings.Cut(q.Cursor, "_")
		at, err := strconv.ParseInt(digits, 10, 64)
		if err != nil {
			return "", nil, ErrCursor
		}
		sql += ` AND (updated_at, id) < (` + bind(at) + `, ` + bind(id) + `)`
	}
	sql += ` ORDER BY updated_at DESC, id DESC LIMIT ` + bind(limit)
	return sql, args, nil
}
