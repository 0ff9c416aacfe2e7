package durable_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pier/pier/internal/util/durable"
)

func TestAFailedWriteLeavesTheOldFileAndNothingElse(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "nested")
	path := filepath.Join(dir, "settings")
	write := func(text string, failure error) error {
		return durable.WriteFile(path, 0o640, func(w io.Writer) error {
			_, err := io.WriteString(w, text)
			return errors.Join(err, failure)
		})
	}
	if err := errors.Join(durable.MkdirAll(dir), write("first", nil), write("second", nil)); err != nil {
		t.Fatal(err)
	}
	if err := write(strings.Repeat("third", 100_000), io.ErrUnexpectedEOF); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("the failed write gave %v", err)
	}

	text, readErr := os.ReadFile(path)
	info, statErr := os.Stat(path)
	entries, listErr := os.ReadDir(dir)
	if err := errors.Join(readErr, statErr, listErr); err != nil {
		t.Fatal(err)
	}
	if string(text) != "second" || info.Mode() != 0o640 || len(entries) != 1 {
		t.Errorf("the file holds %.20q with mode %v, among %v", text, info.Mode(), entries)
	}
}
