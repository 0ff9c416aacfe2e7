package standalone

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/gate"
)

// Trace returns the verdicts of the most recently used session whose id starts
// with prefix, oldest first. It keeps the latest limit of them, or all if limit
// is 0; the counts cover all.
func Trace(dataDir, prefix string, limit int) (client.Trace, error) {
	trace := client.Trace{Entries: []client.TraceEntry{}}
	j, err := latestJournal(filepath.Join(dataDir, journalFolder), prefix)
	if err != nil {
		return trace, err
	}
	err = j.each("verdict", func(e entry) {
		if e.Verdict.Kind == string(gate.Allow) {
			trace.Allowed++
		} else {
			trace.Denied++
		}
		if trace.Entries = append(trace.Entries, client.TraceEntry(*e.Verdict)); limit > 0 && len(trace.Entries) > limit {
			trace.Entries = trace.Entries[1:]
		}
	})
	return trace, err
}

func latestJournal(dir, prefix string) (*journal, error) {
	files, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var latest *journal
	var used time.Time
	for _, file := range files {
		name, isJournal := strings.CutSuffix(file.Name(), journalSuffix)
		id, err := url.PathUnescape(name)
		if !isJournal || err != nil || !strings.HasPrefix(id, prefix) {
			continue
		}
		if info, err := os.Stat(filepath.Join(dir, file.Name())); err == nil && info.ModTime().After(used) {
			latest, used = findJournal(dir, id), info.ModTime()
		}
	}
	if latest == nil {
		return nil, fmt.Errorf("`pier pi` has recorded no such session in %s", dir)
	}
	return latest, nil
}
