package transcript

import (
	"bytes"
	"errors"
	"strings"

	"github.com/tidwall/gjson"
)

// stampField is the field of a user message that names the row it delivered.
const stampField = "pierRow"

// Stamp marks a row's message. It names the session too, because forks copy
// stamps and every session counts its rows from one.
func Stamp(sessionID, rowID string) string { return sessionID + "/" + rowID }

func rowOf(sessionID, stamp string) string {
	if rowID, ok := strings.CutPrefix(stamp, Stamp(sessionID, "")); ok {
		return rowID
	}
	return ""
}

// stamp returns the line's stamp, if it has one. Text that merely quotes a
// stamp is none, and neither is a torn line's.
func (l line) stamp() string {
	if !bytes.Contains(l.data, []byte(stampField)) || l.get("message.role").Str != "user" || !l.isEntry() {
		return ""
	}
	return l.get("message." + stampField).Str
}

// Stamps returns every stamp in a file, on any branch. They are synced when it
// returns, which pi never sees to.
func Stamps(path string) (map[string]bool, error) {
	f, err := open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	stamps := map[string]bool{}
	err = forwards(f, 0, func(l line) bool {
		if stamp := l.stamp(); stamp != "" {
			stamps[stamp] = true
		}
		return true
	})
	return stamps, errors.Join(err, f.Sync())
}

// Tail reads what is added to a file. It is not safe for concurrent use.
type Tail struct {
	f      file
	offset int64  // of the first byte not yet understood
	last   string // the id that the next entry should name as its parent
}

// Follow starts at the present end of a file.
func Follow(path string) (*Tail, error) {
	f, err := open(path)
	if err != nil {
		return nil, err
	}
	t := &Tail{f: f, offset: f.size}
	err = backwards(f, f.size, func(l line) bool {
		if l.isEntry() {
			t.last = l.get("id").Str
			return false
		}
		if l.end() == f.size && !gjson.ValidBytes(l.data) {
			t.offset = l.offset // it may be half written
		}
		return true
	})
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return t, nil
}

// Read returns the stamps added since the last call. They are not yet synced.
// forked reports an entry that does not continue the one before it, or a file
// that shrank: the signs of a second writer.
func (t *Tail) Read() (stamps []string, forked bool, err error) {
	info, err := t.f.Stat()
	if err != nil || info.Size() == t.offset {
		return nil, false, err
	}
	if info.Size() < t.offset {
		t.offset, forked = 0, true
	}
	err = forwards(t.f, t.offset, func(l line) bool {
		t.offset = l.offset // a last line that is not whole is read again
		if !l.isEntry() {
			return true
		}
		forked = forked || l.get("parentId").Str != t.last
		t.offset, t.last = l.end(), l.get("id").Str
		if stamp := l.stamp(); stamp != "" {
			stamps = append(stamps, stamp)
		}
		return true
	})
	return stamps, forked, err
}

// Sync makes all that was read durable.
func (t *Tail) Sync() error { return t.f.Sync() }

// Close releases the file.
func (t *Tail) Close() error { return t.f.Close() }

// Unfinished reports whether the conversation stops short of a final reply: at
// a user message, at tool calls or their results, or at a failed or aborted reply.
func Unfinished(path string) (unfinished bool, err error) {
	f, err := open(path)
	if err != nil {
		return false, err
	}
	defer f.Close()
	err = f.ancestry(leaf, func(l line) bool {
		switch l.get("message.role").Str {
		case "user", "toolResult":
			unfinished = true
		case "assistant":
			stop := l.get("message.stopReason").Str
			unfinished = stop == "error" || stop == "aborted" || l.get(`message.content.#(type=="toolCall")`).Exists()
		default:
			return true
		}
		return false
	})
	return unfinished, err
}
