package listing_test

import (
	"path/filepath"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/pi/transcript"
	"github.com/pier/pier/internal/session/listing"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/testkit/pitest"
)

func TestATerminalsSessionIsListedWithItsCost(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	pi := w.Runtime.Command(w.Environ)
	pi.Args, pi.Dir = append(pi.Args, "--print", "!usage 100000\n!say hello"), w.Cwd
	if output, err := pi.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	db, err := store.Open(t.Context(), store.Options{Path: filepath.Join(t.TempDir(), "pier.db")})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	d := listing.Listing{Store: db, Root: transcript.Root(w.Environ), Mode: func() string { return "" }}
	page, err := d.List(t.Context(), client.SessionQuery{})
	if err != nil || len(page.Sessions) != 1 {
		t.Fatalf("got %+v, %v", page, err)
	}
	if got := page.Sessions[0].Stats; got.Tokens != 100_001 || got.Cost < 0.3 || got.Cost > 0.3001 {
		t.Errorf("got %+v", got)
	}
}
