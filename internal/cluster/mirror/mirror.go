// Package mirror keeps pi's session files in a shared database, so that any
// node can read a transcript or take its session over.
//
// The database holds a prefix of each file, in whole lines, under the file's
// base name. Only a session's owner adds to it.
package mirror

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/pier/pier/internal/pi/transcript"
	"github.com/pier/pier/internal/store"
)

// Mirror is one node's view of the mirrored files.
type Mirror struct {
	Store *store.Store
	// Root is this node's folder of pi sessions.
	Root transcript.Folder
	// CacheDir holds read-only copies for sessions that other nodes own.
	CacheDir string

	copying sync.Mutex
}

// Restore makes this node's file hold at least what the database does, and
// returns its path and how much of it is mirrored. The caller owns the session.
func (m *Mirror) Restore(ctx context.Context, file string) (path string, mirrored int64, err error) {
	want, err := m.Store.Mirrored(ctx, filepath.Base(file), 0)
	if err != nil || len(want) == 0 {
		return file, 0, err
	}
	switch {
	case !filepath.IsAbs(m.Root.Dir): // inside the session's folder, which is the same on every node
		path = file
	case m.Root.Flat:
		path = filepath.Join(m.Root.Dir, filepath.Base(file))
	default:
		path = filepath.Join(m.Root.Dir, filepath.Base(filepath.Dir(file)), filepath.Base(file))
	}
	have, err := os.ReadFile(path)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return "", 0, err
	case bytes.HasPrefix(have, want):
		return path, int64(len(want)), nil
	case !bytes.HasPrefix(want, have):
		// This node once wrote lines that never reached the database, and the
		// session went on without them. They are kept, where pi does not look.
		if err := os.Rename(path, fmt.Sprintf("%s.%d.superseded", path, time.Now().Unix())); err != nil {
			return "", 0, err
		}
		have = nil
	}
	return path, int64(len(want)), appendTo(path, want[len(have):])
}

// Supersede ends a file with an empty line, which pi skips. Once that is mirrored,
// what an earlier owner wrote and never mirrored no longer continues the database's
// copy, so that Restore on its node sets it aside.
func Supersede(file string) error {
	if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return appendTo(file, []byte("\n"))
}

// Copy returns the path of an up-to-date copy for reading.
func (m *Mirror) Copy(ctx context.Context, file string) (string, error) {
	m.copying.Lock()
	defer m.copying.Unlock()
	path := filepath.Join(m.CacheDir, filepath.Base(file))
	var size int64
	if info, err := os.Stat(path); err == nil {
		size = info.Size()
	}
	more, err := m.Store.Mirrored(ctx, filepath.Base(file), size)
	switch {
	case err != nil:
		return "", err
	case len(more) > 0:
		return path, appendTo(path, more)
	case size == 0:
		return file, nil // begun in a terminal, and never run by pier
	}
	return path, nil
}

// Grown returns the whole lines that a file has gained past the offset. The
// chunk is empty if there are none.
func Grown(file string, offset int64) (store.Chunk, error) {
	chunk := store.Chunk{File: filepath.Base(file), Offset: offset}
	f, err := os.Open(file)
	if errors.Is(err, fs.ErrNotExist) {
		return chunk, nil
	} else if err != nil {
		return chunk, err
	}
	defer f.Close()
	if _, err := f.Seek(offset, io.SeekStart); err != nil {
		return chunk, err
	}
	data, err := io.ReadAll(f)
	chunk.Data = data[:bytes.LastIndexByte(data, '\n')+1]
	return chunk, err
}

// appendTo needs no sync: what it writes can be fetched again.
func appendTo(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return errors.Join(err, f.Close())
}
