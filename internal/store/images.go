package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/pier/pier/queue"
)

// imageRef is what a row holds instead of an image, which is stored once however
// many rows show it.
type imageRef struct {
	Hash     string `json:"hash"`
	MimeType string `json:"mimeType"`
}

// keepImages stores a row's images, and returns the column that refers to them.
func (w *script) keepImages(sessionID string, r queue.Row) []byte {
	if len(r.Images) == 0 {
		return []byte{}
	}
	refs := make([]imageRef, len(r.Images))
	for i, image := range r.Images {
		data := []byte(image.Data)
		sum := sha256.Sum256(data)
		refs[i] = imageRef{hex.EncodeToString(sum[:]), image.MimeType}
		w.exec(`INSERT INTO images (hash, data) VALUES ($1, $2) ON CONFLICT DO NOTHING`, refs[i].Hash, data)
		w.exec(`INSERT INTO image_uses (hash, session_id, row_id) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, refs[i].Hash, sessionID, r.ID)
	}
	return w.json(refs)
}

func asImageRefs(into *[]imageRef) scanner {
	return func(data []byte) error {
		if len(data) == 0 {
			return nil
		}
		return asJSON(into)(data)
	}
}

// images fetches what refs name. fetched lets rows share an image's memory.
func (s *Store) images(ctx context.Context, refs []imageRef, fetched map[string]string) (images []queue.Image, err error) {
	for _, ref := range refs {
		data, ok := fetched[ref.Hash]
		if !ok {
			err := one(ctx, s.db, `SELECT data FROM images WHERE hash = $1`, []any{ref.Hash}, asText(&data))
			if errors.Is(err, ErrNotFound) {
				return nil, fmt.Errorf("image %s is missing from the database", ref.Hash)
			} else if err != nil {
				return nil, err
			}
			fetched[ref.Hash] = data
		}
		images = append(images, queue.Image{Type: "image", Data: data, MimeType: ref.MimeType})
	}
	return images, nil
}
