package store

import "context"

// Buckets hold small values by key: devices, pairing codes, secrets, schedules.

const insertValue = `INSERT INTO buckets (bucket, key, value) VALUES ($1, $2, $3) ON CONFLICT (bucket, key) DO `

// Put sets a key's value.
func (s *Store) Put(ctx context.Context, bucket, key string, value []byte) error {
	return s.exec(ctx, insertValue+`UPDATE SET value = $3`, bucket, []byte(key), notNull(value))
}

// PutIfAbsent sets a key's value unless it has one, and returns the one it has.
func (s *Store) PutIfAbsent(ctx context.Context, bucket, key string, value []byte) (stored []byte, err error) {
	stored, err = s.Get(ctx, bucket, key)
	if ok, err := found(err); ok || err != nil {
		return stored, err
	}
	if err := s.exec(ctx, insertValue+`NOTHING`, bucket, []byte(key), notNull(value)); err != nil {
		return nil, err
	}
	return s.Get(ctx, bucket, key)
}

// Swap replaces a key's value if it is still old. Of callers that race, all but one get ErrChanged.
func (s *Store) Swap(ctx context.Context, bucket, key string, old, value []byte) error {
	var w script
	w.require(ErrChanged, `UPDATE buckets SET value = $4 WHERE bucket = $1 AND key = $2 AND value = $3`, bucket, []byte(key), notNull(old), notNull(value))
	return s.committer.run(ctx, &w)
}

// Get returns a key's value, or ErrNotFound.
func (s *Store) Get(ctx context.Context, bucket, key string) (value []byte, err error) {
	err = one(ctx, s.db, `SELECT value FROM buckets WHERE bucket = $1 AND key = $2`, []any{bucket, []byte(key)}, &value)
	return value, err
}

// Take deletes a key and returns its value. Of callers that race, one gets the
// value and the others ErrNotFound.
func (s *Store) Take(ctx context.Context, bucket, key string) ([]byte, error) {
	value, err := s.Get(ctx, bucket, key)
	if err != nil {
		return nil, err
	}
	var w script
	w.require(ErrNotFound, `DELETE FROM buckets WHERE bucket = $1 AND key = $2 AND value = $3`, bucket, []byte(key), notNull(value))
	if err := s.committer.run(ctx, &w); err != nil {
		return nil, err
	}
	return value, nil
}

// Delete removes a key, if it is there.
func (s *Store) Delete(ctx context.Context, bucket, key string) error {
	return s.exec(ctx, `DELETE FROM buckets WHERE bucket = $1 AND key = $2`, bucket, []byte(key))
}

// List returns a bucket's values by key.
func (s *Store) List(ctx context.Context, bucket string) (map[string][]byte, error) {
	values := map[string][]byte{}
	err := s.db.query(ctx, `SELECT key, value FROM buckets WHERE bucket = $1`, []any{bucket}, func(r row) error {
		var key string
		var value []byte
		err := r.Scan(asText(&key), &value)
		values[key] = value
		return err
	})
	return values, err
}
