package session

import (
	"bytes"
	"context"
	"slices"

	"github.com/pier/pier/internal/cluster/mirror"
	"github.com/pier/pier/internal/store"
)

// This file keeps pi's file and a shared database's copy of it alike. The copy only grows, so where they differ it prevails.

// seamBytes is enough of a file's end to include a time or an id, so that no other file ends the same.
const seamBytes = 512

// mirrored is how much of a file the database has. seam is the end of that, by which the file is known again.
type mirrored struct {
	size int64
	seam []byte
}

// grown returns what the file has gained, and whether it still is the one that was mirrored.
func (m mirrored) grown(file string) (chunk store.Chunk, same bool, err error) {
	chunk, err = mirror.Grown(file, m.size-int64(len(m.seam)))
	chunk.Offset = m.size
	chunk.Data, same = bytes.CutPrefix(chunk.Data, m.seam)
	return chunk, same, err
}

func (m mirrored) plus(data []byte) mirrored {
	end := func(b []byte) []byte { return b[max(0, len(b)-seamBytes):] }
	return mirrored{m.size + int64(len(data)), end(slices.Concat(m.seam, end(data)))}
}

// addMirror adds what pi has written since the last commit. So in a cluster a
// row retires in the very transaction that stores its message.
func (s *Session) addMirror(w *store.Write, file string) (m mirrored, err error) {
	if !s.manager.Store.Shared() || file == "" {
		return m, nil
	}
	if file == s.journal.stored.SessionFile {
		m = s.journal.mirrored
	}
	chunk, same, err := m.grown(file)
	if !same || len(chunk.Data) == 0 {
		return m, err
	}
	w.Mirror = []store.Chunk{chunk}
	return m.plus(chunk.Data), err
}

// restoreFile brings this node's copy of the present conversation up to date. The caller holds committing, or is alone.
func (s *Session) restoreFile(ctx context.Context) error {
	j := &s.journal
	if !s.manager.Store.Shared() || j.stored.SessionFile == "" {
		return nil
	}
	file, size, err := s.manager.mirror.Restore(ctx, j.stored.SessionFile)
	if err != nil {
		return err
	}
	from := max(0, size-seamBytes)
	end, err := mirror.Grown(file, from)
	if err != nil {
		return err
	}
	j.stored.SessionFile, j.mirrored = file, mirrored{size: from}.plus(end.Data[:min(size-from, int64(len(end.Data)))])
	s.mu.Lock()
	defer s.mu.Unlock()
	s.record.AddFile(file, true)
	return nil
}

// mendFile puts back a file that was deleted or replaced, before a pi opens it.
func (s *Session) mendFile(ctx context.Context) error {
	if !s.manager.Store.Shared() {
		return nil
	}
	j := &s.journal
	j.committing.Lock()
	defer j.committing.Unlock()
	file := s.want().File
	if file != j.stored.SessionFile || j.mirrored.size == 0 {
		return nil
	}
	if _, same, err := j.mirrored.grown(file); same || err != nil {
		return err
	}
	s.stream.Warn("pi's file for this session was deleted or replaced, so the database's copy takes its place.")
	return s.restoreFile(ctx)
}
