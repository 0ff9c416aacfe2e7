package transcript

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/google/uuid"
)

// Before finds where a session stood just before a row. It then had the first kept of its files, and the
// last of those ended at entryID. An empty entryID means that the next file had begun, and was still empty.
// A row that has no stamp, such as a command, is placed by the time at which it began.
func Before(files []string, stamp string, began time.Time) (kept int, entryID string, err error) {
	isBefore := func(layout, text string) bool {
		at, err := time.Parse(layout, text)
		return err == nil && at.Before(began)
	}
	for _, byStamp := range []bool{true, false} {
		for i, path := range slices.Backward(files) {
			passed := false
			err := visitAncestry(path, leaf, func(l line) bool {
				if byStamp && !passed {
					passed = l.stamp() == stamp
				} else if byStamp || isBefore(time.RFC3339, l.get("timestamp").Str) {
					entryID = l.get("id").Str
				}
				return entryID == ""
			})
			switch {
			case err != nil:
				return 0, "", err
			case entryID != "":
				return i + 1, entryID, nil
			case passed, !byStamp && isBefore(timeLayout, namedTime.ReplaceAllString(filepath.Base(path), "$1:$2:$3.$4")):
				return i, "", nil
			}
		}
	}
	return 0, "", nil
}

// namedTime finds in a file's name when its conversation began. pi writes the file only with the first reply.
var namedTime = regexp.MustCompile(`^(.*T\d\d)-(\d\d)-(\d\d)-(\d+Z)_.*`)

// Copy is Fork for one file, or Create for "". The key and the time decide
// the copy's name, so a repeat after a crash finds it, and leaves no second one.
func Copy(root Folder, cwd, path, entryID, key string, at time.Time) (string, error) {
	h := header{
		Version: formatVersion, Cwd: cwd, Timestamp: at.UTC().Format(timeLayout),
		ID: uuid.NewSHA1(uuid.Nil, fmt.Append(nil, key, at.UnixMilli())).String(),
	}
	if _, err := os.Stat(root.pathFor(h)); err == nil {
		return root.pathFor(h), nil
	}
	copied, err := fork(root, h, path, entryID)
	if entryID == "" && errors.Is(err, fs.ErrNotExist) { // it has had no message yet
		return create(root, h, func(io.Writer) error { return nil })
	}
	return copied, err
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
