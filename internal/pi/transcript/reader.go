package transcript

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pier/pier/client"
)

// Errors of a Reader.
var (
	ErrNotFound = errors.New("the transcript has no such message")
	ErrCursor   = errors.New("the cursor is not one that a page of this transcript gave")
)

const (
	defaultPage = 50
	maxHints    = 4096
)

// Reader reads the conversations of sessions. Each method takes a session's
// files, oldest first. A file that was deleted reads as empty. A Reader is safe
// for concurrent use.
type Reader struct {
	// hints say where the images and cut messages of recent pages end, so that
	// fetching them needs no search.
	mu    sync.Mutex
	hints map[entryKey]int64
}

type entryKey struct{ file, id string }

// NewReader returns a Reader.
func NewReader() *Reader { return &Reader{hints: map[entryKey]int64{}} }

// cursor is where a page ends: a file, by its index, and a position in it.
type cursor struct {
	file int
	position
}

func (c cursor) String() string { return fmt.Sprintf("%d.%d.%s", c.file, c.end, c.id) }

func parseCursor(text string, files int) (cursor, error) {
	if text == "" {
		return cursor{files - 1, leaf}, nil
	}
	parts := strings.SplitN(text, ".", 3)
	if len(parts) != 3 {
		return cursor{}, ErrCursor
	}
	file, fileErr := strconv.Atoi(parts[0])
	end, endErr := strconv.ParseInt(parts[1], 10, 64)
	if fileErr != nil || endErr != nil || file < 0 || file >= files || end < 0 {
		return cursor{}, ErrCursor
	}
	return cursor{file, position{end, parts[2]}}, nil
}

// Page returns up to limit messages, oldest first: the latest, or those before
// an earlier page's cursor.
func (r *Reader) Page(sessionID string, files []string, before string, limit int) (client.MessagePage, error) {
	page := client.MessagePage{Messages: []client.Message{}}
	from, err := parseCursor(before, len(files))
	if err != nil {
		return page, err
	}
	if limit <= 0 {
		limit = defaultPage
	}
	for ; from.file >= 0 && page.NextCursor == "" && err == nil; from = (cursor{from.file - 1, leaf}) {
		path := files[from.file]
		err = visitAncestry(path, from.position, func(l line) bool {
			message, visible := l.convert(sessionID, previews)
			switch {
			case !visible:
				return true
			case len(page.Messages) == limit:
				page.NextCursor = cursor{from.file, position{l.end(), message.ID}}.String()
				return false
			case message.Truncated || slices.ContainsFunc(message.Content, isImage):
				r.remember(entryKey{path, strings.Clone(message.ID)}, l.end())
			}
			if len(l.data) > blockSize {
				message = detached(message)
			}
			page.Messages = append(page.Messages, message)
			return true
		})
	}
	slices.Reverse(page.Messages)
	separateKeys(page.Messages)
	return page, err
}

// detached copies a message. Its strings are slices of the whole entry, and
// would keep every image and uncut text of a page in memory.
func detached(m client.Message) (copied client.Message) {
	data, _ := json.Marshal(m) // convert makes only what encodes
	_ = json.Unmarshal(data, &copied)
	return copied
}

func isImage(part client.Part) bool { return part.Image != nil }

// separateKeys tells apart messages that are alike and of the same moment.
func separateKeys(messages []client.Message) {
	seen := make(map[string]bool, len(messages))
	for i, message := range messages {
		if seen[message.Key] {
			messages[i].Key += "-" + message.ID
		}
		seen[message.Key] = true
	}
}

func visitAncestry(path string, from position, visit func(line) bool) error {
	f, err := open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer f.Close()
	return f.ancestry(from, visit)
}

func (r *Reader) remember(key entryKey, end int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.hints) >= maxHints {
		clear(r.hints)
	}
	r.hints[key] = end
}

// find hands an entry to use.
func (r *Reader) find(files []string, entryID string, use func(line)) error {
	if entryID == "" {
		return ErrNotFound
	}
	var hinted, unhinted []cursor
	r.mu.Lock()
	for i, path := range slices.Backward(files) {
		if end, ok := r.hints[entryKey{path, entryID}]; ok {
			hinted = append(hinted, cursor{i, position{end, entryID}})
		}
		unhinted = append(unhinted, cursor{i, position{leaf.end, entryID}})
	}
	r.mu.Unlock()
	for _, at := range slices.Concat(hinted, unhinted) {
		found := false
		err := visitAncestry(files[at.file], at.position, func(l line) bool {
			use(l)
			found = true
			return false
		})
		if found || err != nil {
			return err
		}
	}
	return ErrNotFound
}

// Message returns one message with nothing cut.
func (r *Reader) Message(sessionID string, files []string, entryID string) (message client.Message, err error) {
	visible := false
	err = r.find(files, entryID, func(l line) { message, visible = l.convert(sessionID, whole) })
	if err == nil && !visible {
		err = ErrNotFound
	}
	return message, err
}

// Image returns a message's nth image, counted from zero. The media type is
// whatever the file claims.
func (r *Reader) Image(files []string, entryID string, n int) (data []byte, mime string, err error) {
	var m fields
	if err := r.find(files, entryID, func(l line) { m = l.message() }); err != nil {
		return nil, "", err
	}
	images := m["content"].Get(`#(type=="image")#`).Array()
	if n < 0 || n >= len(images) {
		return nil, "", ErrNotFound
	}
	data, err = base64.StdEncoding.DecodeString(images[n].Get("data").Str)
	return data, images[n].Get("mimeType").Str, err
}
