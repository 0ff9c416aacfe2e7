package transcript

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/internal/util/durable"
)

// Bookmark is how far a file has been read. The zero value is its start.
type Bookmark struct {
	// Offset is that of the first byte not yet understood.
	Offset int64 `json:"offset,omitempty"`
	// Last is the id that the next entry should name as its parent, and At the time of that entry.
	Last     string   `json:"last,omitempty"`
	At       string   `json:"at,omitempty"`
	Children Children `json:"children,omitzero"`
}

// News is what has happened to a file since it was last read.
type News struct {
	// Stamps are not yet synced.
	Stamps []string
	// Usage includes that of subagents.
	Usage Usage
	// Forked means that an entry does not continue the one before it: the sign of a second writer.
	Forked bool
	// Lost means that the file was deleted, replaced or cut short while it was open.
	Lost bool
}

// Tail reads what is added to a file, which need not exist yet. It is not safe for concurrent use.
type Tail struct {
	Bookmark
	// Torn means that the file ends in the middle of a line.
	Torn bool

	path string
	f    file
	// awaited means that the file was missing at first. pi then made it without syncing
	// its folder, so Sync must do that.
	awaited bool
}

// Follow returns a tail that goes on from a bookmark.
func Follow(path string, from Bookmark) *Tail { return &Tail{Bookmark: from, path: path} }

// End returns the bookmark of a file's present end, or of its start if it cannot be read.
func End(path string) (end Bookmark) {
	end.Children, _ = end.Children.Count(path)
	if f, err := open(path); err == nil {
		defer f.Close()
		_ = backwards(f, f.size, func(l line) bool {
			if l.isEntry() {
				end.pass(l)
			}
			return end.Offset == 0
		})
	}
	return end
}

func (b *Bookmark) pass(l line) {
	b.Offset, b.Last, b.At = l.end(), l.get("id").Str, l.get("timestamp").Str
}

// rewind goes back to the file's start. It keeps At, so that no entry is counted twice.
func (b *Bookmark) rewind() { b.Offset, b.Last = 0, "" }

// Read returns what is new.
func (t *Tail) Read() (news News, err error) {
	defer func() { // last, so that a cost which a tool's result repeats is never counted twice, even for a moment
		var spent Usage
		t.Children, spent = t.Children.Count(t.path)
		news.Usage = news.Usage.Plus(spent)
	}()
	if news.Lost, err = t.look(); err != nil || t.f.File == nil || t.f.size == t.Offset {
		return news, err
	}
	// A file that is read from its start may have branched long ago, and may hold
	// entries that were paid for elsewhere: a fork's copies are older than its header.
	whole, counted, copied := t.Offset == 0, "", ""
	if whole {
		h, err := t.f.header()
		if err != nil {
			return news, nil //nolint:nilerr // what pi appends to a deleted file is no conversation
		}
		counted, copied = t.At, h.Timestamp
	}
	err = forwards(t.f, t.Offset, func(l line) bool {
		if t.Torn = len(l.data) > 0 && l.end() >= t.f.size && !gjson.ValidBytes(l.data); !l.isEntry() {
			return true
		}
		news.Forked = news.Forked || !whole && l.get("parentId").Str != t.Last && !l.movesInTree()
		if t.pass(l); !whole || t.At > counted && t.At >= copied {
			news.Usage = news.Usage.Plus(UsageOf(l.data))
		}
		if stamp := l.stamp(); stamp != "" {
			news.Stamps = append(news.Stamps, stamp)
		}
		return true
	})
	return news, err
}

// movesInTree reports whether the entry is one with which a pi leaves a branch on purpose.
func (l line) movesInTree() bool {
	kind := l.get("type").Str
	return kind == "branch_summary" || kind == "label" || l.get("customType").Str == "pier-branch"
}

// look opens whatever is at the path now, and notes its size.
func (t *Tail) look() (lost bool, err error) {
	if t.f.File != nil {
		ours, err := t.f.Stat()
		if err != nil {
			return false, err
		}
		if there, err := os.Stat(t.path); err == nil && os.SameFile(ours, there) && ours.Size() >= t.Offset {
			t.f.size = ours.Size()
			return false, nil
		}
		lost = true
		t.Close()
	}
	if t.f, err = open(t.path); errors.Is(err, fs.ErrNotExist) {
		t.awaited = true
		t.rewind()
		return lost, nil
	} else if err == nil && !t.fits() {
		t.rewind()
	}
	return lost, err
}

// fits reports whether the bookmark is one of the file as it is now.
func (t *Tail) fits() (fits bool) {
	if t.Offset <= t.f.size {
		_ = backwards(t.f, t.Offset, func(l line) bool {
			fits = l.isEntry() && l.get("id").Str == t.Last
			return false
		})
	}
	return fits
}

// Sync makes all that was read durable.
func (t *Tail) Sync() error {
	if t.f.File == nil {
		return nil
	}
	if t.awaited {
		if err := durable.SyncDir(filepath.Dir(t.path)); err != nil {
			return err
		}
		t.awaited = false
	}
	return t.f.Sync()
}

// Close releases the file. The next Read opens it again.
func (t *Tail) Close() {
	if t.f.File != nil {
		_ = t.f.Close() // it was only read
		t.f = file{}
	}
}

// Since returns what a file has cost past a bookmark, as far as it can be read, and the next bookmark.
func Since(path string, from Bookmark) (Usage, Bookmark) {
	t := Follow(path, from)
	defer t.Close()
	news, _ := t.Read()
	return news.Usage, t.Bookmark
}
