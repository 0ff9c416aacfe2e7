package transcript

import (
	"os"
	"path/filepath"
	"time"
)

// WrittenSince returns the paths of the session files that were written after a time, by their base names.
func WrittenSince(root Folder, since time.Time) (map[string]string, error) {
	paths, err := root.files()
	written := map[string]string{}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.ModTime().After(since) {
			written[filepath.Base(path)] = path
		}
	}
	return written, err
}

// LastActive returns the time of a file's last message or change of name, or zero if none can be read.
func LastActive(path string) (at time.Time) {
	if f, err := open(path); err == nil {
		defer f.Close()
		_ = backwards(f, f.size, func(l line) bool {
			if kind := l.get("type").Str; (kind == "message" || kind == "session_info") && l.isEntry() {
				at, _ = time.Parse(time.RFC3339, l.get("timestamp").Str)
			}
			return at.IsZero()
		})
	}
	return at
}
