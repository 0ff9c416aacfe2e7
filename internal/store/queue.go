package store

import (
	"context"
	"fmt"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/queue"
)

var errRevision = fmt.Errorf("%w: its stored queue is at another revision", ErrFenced)

func (w *script) applyDelta(id string, d *queue.Delta) {
	w.require(errRevision, `UPDATE queues SET written = TRUE, revision = $3,
			next_id_number = $4, next_sequence = $5, steer_mode = $6, follow_up_mode = $7
		WHERE session_id = $1 AND revision BETWEEN $2 AND $3`,
		id, d.From, d.Revision, d.Identity.NextIDNumber, d.Identity.NextSequence, string(d.Modes.Steer), string(d.Modes.FollowUp))
	for _, e := range d.Put {
		if e.SameImages {
			w.exec(`UPDATE queue_rows SET lane = $3, paused = $4, rank = $5, reserved = $6, text = $7 WHERE session_id = $1 AND row_id = $2`,
				id, e.ID, string(e.Lane), e.Paused, e.Rank, e.Reserved, []byte(e.Text))
			continue
		}
		images := w.keepImages(id, e.Row)
		w.exec(`INSERT INTO queue_rows (session_id, row_id, lane, sequence, paused, rank, reserved, images, text)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
			ON CONFLICT (session_id, row_id) DO UPDATE SET lane = $3, sequence = $4, paused = $5, rank = $6, reserved = $7, images = $8, text = $9`,
			id, e.ID, string(e.Lane), e.Sequence, e.Paused, e.Rank, e.Reserved, images, []byte(e.Text))
	}
	for _, e := range d.Placed {
		w.exec(`UPDATE queue_rows SET lane = $3, paused = $4, rank = $5, reserved = $6 WHERE session_id = $1 AND row_id = $2`,
			id, e.ID, string(e.Lane), e.Paused, e.Rank, e.Reserved)
	}
	at := now()
	for _, gone := range d.Gone {
		images := w.keepImages(id, gone.Row)
		w.exec(`DELETE FROM queue_rows WHERE session_id = $1 AND row_id = $2`, id, gone.ID)
		w.exec(addHistory, id, gone.ID, string(gone.Lane), gone.Sequence, gone.Paused, gone.Fate, at, images, []byte(gone.Text))
	}
	for _, receipt := range d.Receipts {
		w.exec(`INSERT INTO receipts (session_id, request_id, at, outcome) VALUES ($1, $2, $3, $4)
			ON CONFLICT (session_id, request_id) DO UPDATE SET at = $3, outcome = $4`,
			id, []byte(receipt.RequestID), at, notNull(receipt.Outcome))
	}
}

var addHistory = `INSERT INTO history (session_id, position, row_id, lane, sequence, paused, fate, at, images, text)
	VALUES ($1, ` + nextPosition("history") + `, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT (session_id, row_id) DO NOTHING`

// storedRow is a row whose images are not yet fetched.
type storedRow struct {
	queue.Entry
	images []imageRef
}

const rowColumns = `row_id, lane, sequence, paused, images, text`

func (r *storedRow) columns(more ...any) []any {
	return append([]any{&r.ID, &r.Lane, &r.Sequence, &r.Paused, asImageRefs(&r.images), asText(&r.Text)}, more...)
}

func (s *Store) queue(ctx context.Context, id string) (*queue.Saved, error) {
	saved, key := &queue.Saved{}, []any{id}
	written, err := found(one(ctx, s.db, `SELECT revision, next_id_number, next_sequence, steer_mode, follow_up_mode
		FROM queues WHERE session_id = $1 AND written`, key,
		&saved.Revision, &saved.Identity.NextIDNumber, &saved.Identity.NextSequence, &saved.Modes.Steer, &saved.Modes.FollowUp))
	if !written {
		return nil, err
	}
	rows, err := all(ctx, s.db, `SELECT `+rowColumns+`, rank, reserved FROM queue_rows WHERE session_id = $1 ORDER BY rank`, key,
		func(r row, stored *storedRow) error { return r.Scan(stored.columns(&stored.Rank, &stored.Reserved)...) })
	if err != nil {
		return nil, err
	}
	fetched := map[string]string{}
	for _, stored := range rows {
		if stored.Images, err = s.images(ctx, stored.images, fetched); err != nil {
			return nil, err
		}
		saved.Entries = append(saved.Entries, stored.Entry)
	}
	saved.RequestIDs, err = all(ctx, s.db, `SELECT request_id FROM receipts WHERE session_id = $1`, key,
		func(r row, requestID *string) error { return r.Scan(asText(requestID)) })
	return saved, err
}

// Receipt returns how a request to a session's queue ended, if that is known.
func (s *Store) Receipt(ctx context.Context, id, requestID string) (queue.Receipt, bool, error) {
	receipt := queue.Receipt{RequestID: requestID}
	ok, err := found(one(ctx, s.db, `SELECT outcome FROM receipts WHERE session_id = $1 AND request_id = $2`,
		[]any{id, []byte(requestID)}, &receipt.Outcome))
	return receipt, ok, err
}

// History pages through the rows that left a session's queue.
func (s *Store) History(ctx context.Context, id, before string, limit int) (client.HistoryPage, error) {
	type departure struct {
		storedRow
		fate string
		at   int64
	}
	gone, next, err := page(ctx, s.db, "history", rowColumns+`, fate, at`, id, before, limit,
		func(d *departure) []any { return d.columns(&d.fate, &d.at) })
	history := client.HistoryPage{Rows: make([]client.PastRow, len(gone)), NextCursor: next}
	for i, d := range gone {
		past := client.PastRow{ID: d.ID, Lane: d.Lane, Text: d.Text, Fate: d.fate, At: time.UnixMicro(d.at).UTC()}
		for n, image := range d.images {
			url := fmt.Sprintf("sessions/%s/queue/rows/%s/images/%d", id, d.ID, n)
			past.Images = append(past.Images, client.ImageRef{URL: url, MimeType: image.MimeType})
		}
		history.Rows[i] = past
	}
	return history, err
}

// PastRow returns a row of the history with its images, or ErrNotFound.
func (s *Store) PastRow(ctx context.Context, id, rowID string) (queue.Row, error) {
	var stored storedRow
	err := one(ctx, s.db, `SELECT `+rowColumns+` FROM history WHERE session_id = $1 AND row_id = $2`, []any{id, rowID}, stored.columns()...)
	if err == nil {
		stored.Images, err = s.images(ctx, stored.images, map[string]string{})
	}
	return stored.Row, err
}
