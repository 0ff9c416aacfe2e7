package mirror

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/pi/transcript"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/store/storetest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestRestoreKeepsWhatANodeHasBeyondTheDatabase(t *testing.T) {
	db, original := storetest.SQLite(t), filepath.Join(t.TempDir(), "project", "a.jsonl")
	check(t, appendTo(original, []byte("one\ntwo\ntorn")))
	chunk, err := Grown(original, 0)
	check(t, err)
	check(t, db.Create(t.Context(), store.Session{Session: client.Session{SessionID: "s"}}))
	check(t, db.Commit(t.Context(), store.Write{SessionID: "s", Mirror: []store.Chunk{chunk}}))

	for _, c := range []struct {
		have, want string
		setAside   int
	}{
		{"", "one\ntwo\n", 0},
		{"one\nt", "one\ntwo\n", 0},
		{"one\ntwo\nthree\n", "one\ntwo\nthree\n", 0},
		{"one\nother\n", "one\ntwo\n", 1},
	} {
		m := &Mirror{Store: db, Root: transcript.Folder{Dir: t.TempDir()}}
		local := filepath.Join(m.Root.Dir, "project", "a.jsonl")
		check(t, appendTo(local, []byte(c.have)))
		path, mirrored, err := m.Restore(t.Context(), original)
		check(t, err)
		got, _ := os.ReadFile(local)
		setAside, _ := filepath.Glob(local + ".*")
		if path != local || mirrored != 8 || string(got) != c.want || len(setAside) != c.setAside {
			t.Errorf("from %q: %s holds %q with %d mirrored, beside %v", c.have, path, got, mirrored, setAside)
		}
	}
}
