package transcript

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"
)

// Before finds where a session's conversations stood before a row: in so many of its files, at that entry of
// the last. A row that has no stamp, such as a command, is placed by the time at which it began.
func Before(files []string, stamp string, began time.Time) (kept int, entryID string, err error) {
	isBefore := func(l line) bool {
		at, err := time.Parse(time.RFC3339, l.get("timestamp").Str)
		return err == nil && at.Before(began)
	}
	for _, byStamp := range []bool{true, false} {
		for i, path := range slices.Backward(files) {
			passed := false
			err := visitAncestry(path, leaf, func(l line) bool {
				if byStamp && !passed {
					passed = l.stamp() == stamp
				} else if byStamp || isBefore(l) {
					entryID = l.get("id").Str
				}
				return entryID == ""
			})
			switch {
			case err != nil && !errors.Is(err, fs.ErrNotExist):
				return 0, "", err
			case entryID != "":
				return i + 1, entryID, nil
			case passed: // it began its conversation
				return i, "", nil
			}
		}
	}
	return 0, "", nil
}

// Tell adds a message of pier's to a conversation that no pi has open, unless the last entry has that key already.
func Tell(path, key, text string) error {
	end, sum := End(path), sha256.Sum256([]byte(key))
	n := note{ID: fmt.Sprintf("%x", sum[:6]), CustomType: "pier", Timestamp: time.Now().UTC().Format(timeLayout)}
	if end.Last == n.ID {
		return nil
	}
	f, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	n.Content, _ = json.Marshal(text) // plain data
	entry, last := append(n.encode(end.Last), '\n'), make([]byte, 1)
	info, err := f.Stat()
	if err == nil {
		_, err = f.ReadAt(last, info.Size()-1)
	}
	if err == nil && last[0] != '\n' {
		entry = append([]byte{'\n'}, entry...)
	}
	if err == nil {
		_, err = f.Write(entry)
	}
	return errors.Join(err, f.Sync(), f.Close())
}
