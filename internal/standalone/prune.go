package standalone

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/pier/pier/internal/gate"
)

const (
	// pruneMark is touched at each pruning, so that most runs pay one stat for it.
	pruneMark  = "pruned"
	pruneEvery = 24 * time.Hour
)

// sessionFile matches a journal, a database or what lies beside that, and gives its escaped id.
var sessionFile = regexp.MustCompile(`^(.+)\.(?:jsonl|db|db-wal|db-shm|db\.lock)$`)

// pruneDaily calls prune unless it has been called in the last day.
func pruneDaily(ctx context.Context, dir string, days int) error {
	mark := filepath.Join(dir, pruneMark)
	if info, err := os.Stat(mark); err == nil && time.Since(info.ModTime()) < pruneEvery {
		return nil
	}
	if err := os.WriteFile(mark, nil, 0o600); errors.Is(err, fs.ErrNotExist) {
		return nil // nothing was ever kept
	} else if err != nil {
		return err
	}
	return prune(ctx, dir, time.Now().AddDate(0, 0, -days))
}

// prune deletes the files of the sessions that were last written before a time,
// unless resuming one would then differ.
func prune(ctx context.Context, dir string, before time.Time) error {
	entries, err := os.ReadDir(dir)
	files, recent := map[string][]string{}, map[string]bool{}
	for _, entry := range entries {
		name := sessionFile.FindStringSubmatch(entry.Name())
		if name == nil {
			continue
		}
		conversation, badName := url.PathUnescape(name[1])
		if info, gone := entry.Info(); badName == nil && gone == nil {
			id := findJournal(dir, conversation).id
			files[id] = append(files[id], filepath.Join(dir, entry.Name()))
			recent[id] = recent[id] || info.ModTime().After(before)
		}
	}
	for id, paths := range files {
		if !recent[id] {
			err = errors.Join(err, discard(ctx, &journal{dir: dir, id: id}, paths))
		}
	}
	return err
}

// discard deletes a session's files if they hold only its past.
func discard(ctx context.Context, j *journal, paths []string) (err error) {
	state, err := j.state()
	if err != nil || len(state.Grants) > 0 || state.Mode != "" && state.Mode.Stricter(gate.Auto) {
		return err
	}
	s := &queueFile{id: j.id, path: j.path(queueSuffix)}
	saved, err := s.load(ctx)
	if s.store != nil {
		// The lock outlasts the files, or rows that another pier adds just now would go with them.
		defer func() { err = errors.Join(err, s.lock.Close()) }()
		err = s.store.Close()
	}
	if errors.Is(err, errQueueTaken) {
		return nil
	} else if err != nil || saved != nil && len(saved.Entries) > 0 {
		return err
	}
	for _, path := range paths {
		if failure := os.Remove(path); !errors.Is(failure, fs.ErrNotExist) { // SQLite removes its own
			err = errors.Join(err, failure)
		}
	}
	return err
}
