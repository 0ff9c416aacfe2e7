package store

import "context"

// Attachment is an uploaded file.
type Attachment struct {
	ID, Name, MimeType string
	Data               []byte
}

// PutAttachment stores a file. An id names its content, so putting it again only
// renews the time for which it is kept.
func (s *Store) PutAttachment(ctx context.Context, a Attachment) error {
	return s.exec(ctx, `INSERT INTO attachments (id, at, name, mime_type, data) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (id) DO UPDATE SET at = $2`, a.ID, now(), []byte(a.Name), a.MimeType, notNull(a.Data))
}

// Attachment returns a file, or ErrNotFound.
func (s *Store) Attachment(ctx context.Context, id string) (Attachment, error) {
	a := Attachment{ID: id}
	err := one(ctx, s.db, `SELECT name, mime_type, data FROM attachments WHERE id = $1`, []any{id}, asText(&a.Name), &a.MimeType, &a.Data)
	return a, err
}
