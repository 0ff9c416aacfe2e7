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
	for _, path := range slices.Sorted(maps.Keys(now.dirty)) {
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
func (m *Mark) Changes(ctx context.Context, written []string) (client.FolderDiff, error) {
	now, err := m.repository.status(ctx)
	if err != nil {
		return client.FolderDiff{}, err
	}
	committed, err := m.repository.between(ctx, m.commit, now.commit)
	if err != nil {
		return client.FolderDiff{}, err
	}
	suspects := now.dirty
	maps.Copy(suspects, committed)
	for path := range m.dirty {
		suspects[path] = "" // the copy counts, and not the commit
	}
	for path := range suspects {
		delete(m.remembered, path) // git knows better: a command may have written it first
	}
	for _, path := range written {
		path = m.resolve(path)
		if _, ok := m.remembered[path]; ok {
			suspects[path] = m.objectAt(path)
		}
	}
	return m.compare(ctx, now, suspects)
}

// objectAt names what the mark's commit may hold at a path.
func (m *Mark) objectAt(path string) string {
	name, inside := strings.CutPrefix(path, string(m.repository)+"/")
	if m.commit == "" || !inside || strings.ContainsAny(name, "\r\n") {
		return ""
	}
	return m.commit + ":" + name
}

func (m *Mark) compare(ctx context.Context, now status, suspects objects) (client.FolderDiff, error) {
	paths := slices.Sorted(maps.Keys(suspects))
	commit := blobs{repository: m.repository}
	defer commit.close()
	for _, path := range paths {
		commit.names = append(commit.names, suspects[path])
	}
	diff, report := client.FolderDiff{Git: m.repository != "", Branch: now.branch}, newReport()
	for _, path := range paths {
		if len(report.files) == maxChanges {
			if !m.untouched(path) {
				diff.Omitted++
			}
			continue
		}
		before, err := commit.next(ctx)
		if err == nil && !before.exists {
			before, err = m.restore(m.copyOf(path))
		}
		if err = errors.Join(err, ctx.Err()); err != nil {
			return diff, err
		}
		report.add(m.name(path), before, onDisk(path, maxFile))
	}
	diff.Files = report.changes()
	return diff, nil
}

// copyOf returns the zero version if the mark has none.
func (m *Mark) copyOf(path string) copied {
	if c, ok := m.dirty[path]; ok {
		return c
	}
	return m.remembered[path]
}

// untouched goes by a file's size and time alone.
func (m *Mark) untouched(path string) bool {
	c, ok := m.dirty[path]
	return ok && c.equal(onDisk(path, -1))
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
	return m.compare(ctx, now, now.dirty)
}
