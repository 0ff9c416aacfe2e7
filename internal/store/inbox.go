package store

import (
	"context"
	"slices"

	"github.com/pier/pier/client"
	"github.com/pier/pier/queue"
)

// maxDenials bounds the inbox. Older denials appear as newer ones are dismissed.
const maxDenials = 500

func (w *script) replaceDialogs(id string, open []client.Dialog) {
	if len(open) == 0 {
		w.exec(`DELETE FROM dialogs WHERE session_id = $1`, id)
		return
	}
	w.exec(`INSERT INTO dialogs (session_id, document) VALUES ($1, $2)
		ON CONFLICT (session_id) DO UPDATE SET document = $2`, id, w.json(fromDialogs(open)))
}

// Inbox returns what needs a person in any session that is not archived: dialogs
// without their Detail, the most urgent first, and denials, oldest first.
func (s *Store) Inbox(ctx context.Context) (client.Inbox, error) {
	inbox := client.Inbox{Dialogs: []client.Dialog{}, Titles: map[string]string{}, Folders: map[string]string{}}
	scanTitled := func(r row, into ...any) error {
		var session sessionHead
		err := r.Scan(append(into, asJSON(&session))...)
		inbox.Titles[session.SessionID], inbox.Folders[session.SessionID] = session.Title, session.Cwd
		return err
	}
	// CROSS JOIN keeps SQLite from starting with the sessions, which are many.
	err := s.db.query(ctx, `SELECT d.document, s.document FROM dialogs d CROSS JOIN sessions s
		WHERE s.id = d.session_id AND NOT s.archived`, nil, func(r row) error {
		var open []client.Dialog
		err := scanTitled(r, asDocument(&open, toDialogs))
		for _, dialog := range open {
			dialog.Detail = ""
			inbox.Dialogs = append(inbox.Dialogs, dialog)
		}
		return err
	})
	if err != nil {
		return inbox, err
	}
	slices.SortStableFunc(inbox.Dialogs, func(a, b client.Dialog) int { return a.ExpiresAt.Compare(b.ExpiresAt) })

	inbox.Denials, err = all(ctx, s.db, `SELECT t.session_id, t.entry, t.detail, s.document FROM trace t CROSS JOIN sessions s
		WHERE t.inbox AND s.id = t.session_id AND NOT s.archived ORDER BY t.at DESC, t.position DESC LIMIT $1`, []any{maxDenials},
		func(r row, d *client.Denial) error {
			var v Verdict
			err := scanTitled(r, &d.SessionID, asDocument(&v, toVerdict), asText(&v.Detail))
			*d = v.Denial(d.SessionID)
			return err
		})
	slices.Reverse(inbox.Denials)
	return inbox, err
}

// Dialogs returns a session's open dialogs, oldest first.
func (s *Store) Dialogs(ctx context.Context, id string) (open []client.Dialog, err error) {
	_, err = found(one(ctx, s.db, `SELECT document FROM dialogs WHERE session_id = $1`, []any{id}, asDocument(&open, toDialogs)))
	return open, err
}

// Unfinished returns the sessions that are parked or may have tasks set aside,
// newest first. The database searches the documents, so that only these are decoded.
func (s *Store) Unfinished(ctx context.Context) ([]Session, error) {
	place := `instr(document, $1)`
	if s.Shared() {
		place = `position($1::bytea IN document)`
	}
	return all(ctx, s.db, selectSessions+`NOT archived AND (status = 'parked' OR `+place+` > 0) ORDER BY updated_at DESC, id DESC`,
		[]any{[]byte(`"aside":[{`)}, scanSession)
}

// QueuedRows returns a session's rows in order. Each image is an empty placeholder, so only their number is right.
func (s *Store) QueuedRows(ctx context.Context, id string) ([]queue.Row, error) {
	return all(ctx, s.db, `SELECT `+rowColumns+` FROM queue_rows WHERE session_id = $1 ORDER BY rank`, []any{id}, func(r row, queued *queue.Row) error {
		var stored storedRow
		err := r.Scan(stored.columns()...)
		*queued = stored.Row
		queued.Images = make([]queue.Image, len(stored.images))
		return err
	})
}
