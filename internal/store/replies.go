package store

import (
	"context"
	"crypto/sha256"
)

// Reply is the answer that a request with an Idempotency-Key got.
type Reply struct {
	// Fingerprint tells a repeat from another request under the same key.
	Fingerprint string
	Status      int
	Body        []byte
}

// Reply returns the reply stored under a key, if there is one.
func (s *Store) Reply(ctx context.Context, key string) (reply Reply, ok bool, err error) {
	ok, err = found(one(ctx, s.db, `SELECT fingerprint, status, body FROM replies WHERE key = $1`,
		[]any{digest(key)}, asText(&reply.Fingerprint), &reply.Status, &reply.Body))
	return reply, ok, err
}

// PutReply stores a reply for at least 24 hours. The first under a key stays.
func (s *Store) PutReply(ctx context.Context, key string, reply Reply) error {
	return s.exec(ctx, `INSERT INTO replies (key, at, fingerprint, status, body) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
		digest(key), now(), []byte(reply.Fingerprint), reply.Status, notNull(reply.Body))
}

// digest fits a key of any length into an index, whose entries PostgreSQL limits.
func digest(key string) []byte {
	sum := sha256.Sum256([]byte(key))
	return sum[:]
}
