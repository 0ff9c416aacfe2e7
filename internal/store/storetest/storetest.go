// Package storetest gives tests real stores: a SQLite file, or a database on a
// PostgreSQL server that runs on loopback for as long as the test binary does.
package storetest

import (
	"path/filepath"
	"testing"

	"github.com/pier/pier/internal/store"
)

// SQLite returns an empty store in a temporary folder.
func SQLite(t testing.TB) *store.Store {
	t.Helper()
	return Open(t, store.Options{Path: filepath.Join(t.TempDir(), "pier.db")})
}

// Open returns a store that closes when the test ends.
func Open(t testing.TB, o store.Options) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

// Postgres returns an empty store in a database of its own.
func Postgres(t testing.TB) *store.Store {
	t.Helper()
	return Open(t, store.Options{URL: PostgresURL(t)})
}
