package workspace

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pier/pier/client"
)

// maxCopied is the most bytes that a Mark keeps. Of further files it notes only
// the size and time.
const maxCopied = 64 << 20

// Mark is how a folder looked at one moment: a commit, and copies of the files
// that differed from it. Outside git it knows only the files that it is told
// to remember. It is not safe for concurrent use.
type Mark struct {
	dir        string
	repository repository
	commit     string
	dirty      map[string]copied // when the mark was made
	remembered map[string]copied // later, but before a tool wrote them

	scratch *os.File // has no name, so that a crash leaves nothing behind
	used    int64
}

// copied is a version whose content, if known, is in the scratch file.
type copied struct {
	version
	offset int64
}

// Snapshot marks how a folder's repository looks now. Copies go in scratchDir.
func Snapshot(ctx context.Context, dir, scratchDir string) (*Mark, error) {
	m, now, err := markCommit(ctx, dir)
	if err != nil {
		return nil, err
	}
	if scratchDir != "" {
		if err := os.MkdirAll(scratchDir, 0o700); err != nil {
			return nil, err
		}
	}
	if m.scratch, err = os.CreateTemp(scratchDir, "mark-*"); err != nil {
		return nil, err
	}
	err = os.Remove(m.scratch.Name())
	for _, path := range now.dirty {
		if err = errors.Join(err, ctx.Err()); err != nil {
			break
		}
		m.dirty[path] = m.copy(path)
	}
	if err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

// markCommit returns a mark of the present commit alone.
func markCommit(ctx context.Context, dir string) (*Mark, status, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, status{}, err
	}
	m := &Mark{dir: dir, repository: repositoryOf(dir), dirty: map[string]copied{}, remembered: map[string]copied{}}
	now, err := m.repository.status(ctx)
	m.commit = now.commit
	return m, now, err
}

func (m *Mark) copy(path string) copied {
	c := copied{onDisk(path, min(maxFile, maxCopied-m.used)), m.used}
	n, err := m.scratch.WriteAt(c.content, m.used)
	m.used += int64(n)
	c.content, c.known = nil, c.known && err == nil
	return c
}

func (m *Mark) restore(c copied) (version, error) {
	if !c.known {
		return c.version, nil
	}
	c.content = make([]byte, c.size)
	_, err := m.scratch.ReadAt(c.content, c.offset)
	return c.version, err
}

// Remember notes a file that is about to be written, in case git ignores it or
// it lies outside the repository.
func (m *Mark) Remember(path string) {
	path = m.resolve(path)
	if _, ok := m.remembered[path]; !ok {
		m.remembered[path] = m.copy(path)
	}
}

// resolve follows the links in as much of a path as exists.
func (m *Mark) resolve(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(m.dir, path)
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(m.resolve(parent), filepath.Base(path))
	}
	return path
}

// Changes returns what differs from the mark, committed since or not, sorted by
// path. Of the files that git does not see, it looks at the written ones.
func (m *Mark) Changes(ctx context.Context, written []string) ([]client.FileChange, error) {
	now, err := m.repository.status(ctx)
	if err != nil {
		return nil, err
	}
	committed, err := m.repository.between(ctx, m.commit, now.commit)
	if err != nil {
		return nil, err
	}
	paths := slices.Concat(now.dirty, committed, slices.Collect(maps.Keys(m.dirty)))
	for _, path := range paths {
		delete(m.remembered, path) // git knows better: a command may have written it first
	}
	for _, path := range written {
		if path = m.resolve(path); m.wasRemembered(path) {
			paths = append(paths, path)
		}
	}
	return m.compare(ctx, paths)
}

func (m *Mark) wasRemembered(path string) bool {
	_, ok := m.remembered[path]
	return ok
}

func (m *Mark) compare(ctx context.Context, paths []string) ([]client.FileChange, error) {
	commit := commitReader{repository: m.repository, commit: m.commit}
	defer commit.close()
	report := newReport()
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		before, err := m.before(ctx, &commit, path)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		if !report.add(m.name(path), before, onDisk(path, maxFile)) {
			break
		}
	}
	return report.changes(), nil
}

func (m *Mark) before(ctx context.Context, commit *commitReader, path string) (version, error) {
	if c, ok := m.dirty[path]; ok {
		return m.restore(c)
	}
	v, err := commit.read(ctx, path)
	if c, ok := m.remembered[path]; ok && !v.exists && err == nil {
		return m.restore(c)
	}
	return v, err
}

// name is relative to the folder, unless the file has nothing to do with it.
func (m *Mark) name(path string) string {
	top := m.dir
	if m.repository != "" {
		top = string(m.repository)
	}
	if name, err := filepath.Rel(m.dir, path); err == nil && strings.HasPrefix(path, top+"/") {
		return name
	}
	return path
}

// Close frees the copies.
func (m *Mark) Close() { _ = m.scratch.Close() }

// Diff returns the uncommitted work in a folder's repository, new files included.
func Diff(ctx context.Context, dir string) (client.FolderDiff, error) {
	m, now, err := markCommit(ctx, dir)
	if err != nil {
		return client.FolderDiff{}, err
	}
	files, err := m.compare(ctx, now.dirty)
	return client.FolderDiff{Git: m.repository != "", Branch: now.branch, Files: files}, err
}
