package rpctest

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pier/pier/internal/testkit/pitest"
)

// WantText fails the test unless the text has every phrase.
func WantText(t testing.TB, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q lacks %q", text, phrase)
		}
	}
}

// WantFile checks whether the world's project has a file, which shows whether a call ran.
func WantFile(t testing.TB, w *pitest.World, name string, exists bool) {
	t.Helper()
	if _, err := os.Stat(filepath.Join(w.Cwd, name)); errors.Is(err, fs.ErrNotExist) == exists {
		t.Errorf("%s: want it to exist: %t, got %v", name, exists, err)
	}
}
