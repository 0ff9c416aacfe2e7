package transcript

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pier/pier/internal/util/clip"
)

const titleLength = 80 // characters

// Summary describes a session file for a list.
type Summary struct {
	File, ID, Cwd string
	// Title is the name given in pi, or else the start of the first message.
	Title                string
	CreatedAt, UpdatedAt time.Time
	// Usage is that of the file's own entries. Children.Count gives the rest.
	Usage Usage
}

// Scan describes the session files that known, given a path, does not claim.
// Files without a user message are left out, and so are unreadable ones: one
// bad file must not hide the rest.
func Scan(root Folder, known func(file string) bool) ([]Summary, error) {
	paths, err := root.files()
	if err != nil {
		return nil, err
	}
	paths = slices.DeleteFunc(paths, known)
	summaries := make([]Summary, len(paths))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, path := range paths {
		group.Go(func() error {
			summaries[i] = Summarize(path)
			return nil
		})
	}
	err = group.Wait()
	return slices.DeleteFunc(summaries, func(s Summary) bool { return s.File == "" }), err
}

func (f Folder) files() ([]string, error) {
	depth := 1
	if f.Flat {
		depth = 0
	}
	paths, err := sessionFiles(f.Dir, depth)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return paths, err
}

func sessionFiles(dir string, depth int) (paths []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if depth > 0 {
			inside, _ := sessionFiles(path, depth-1) // a stray file, or a folder closed to us
			paths = append(paths, inside...)
		} else if filepath.Ext(path) == ".jsonl" && entry.Type()&^fs.ModeSymlink == 0 {
			paths = append(paths, path)
		}
	}
	return paths, err
}

// Summarize returns the zero Summary for a file that is not to be listed.
func Summarize(path string) Summary {
	f, err := open(path)
	if err != nil {
		return Summary{}
	}
	defer f.Close()
	h, err := f.header()
	if err != nil {
		return Summary{}
	}
	var name, first, updated string
	var usage Usage
	spoken := false
	err = forwards(f, 0, func(l line) bool {
		var role string
		switch l.get("type").Str {
		case "session_info":
			if l.isEntry() {
				name = l.get("name").Str
			}
		case "message":
			if at := l.get("timestamp").Str; len(at) >= len(updated) {
				updated = at
			}
			if role = l.get("message.role").Str; first == "" && role == "user" && l.isEntry() {
				spoken, first = true, textOf(l.get("message.content"))
			}
		}
		if spent := l.spent(role); spent != (Usage{}) && !l.isCopied(h) {
			usage = usage.Plus(spent)
		}
		return true
	})
	if err != nil || !spoken {
		return Summary{}
	}
	s := Summary{File: path, ID: h.ID, Cwd: h.Cwd, Title: clip.Line(name, titleLength), Usage: usage}
	if s.Title == "" {
		s.Title = clip.Line(first, titleLength)
	}
	// A time that does not parse stays zero, and the session is listed last.
	s.CreatedAt, _ = time.Parse(time.RFC3339, h.Timestamp)
	if s.UpdatedAt, _ = time.Parse(time.RFC3339, updated); s.UpdatedAt.Before(s.CreatedAt) {
		s.UpdatedAt = s.CreatedAt
	}
	return s
}

// spent is UsageOf for any line, given its message's role. It parses as little as it can.
func (l line) spent(role string) Usage {
	if role == "assistant" {
		if usage, ok := l.replyUsage(); ok {
			return usage
		}
	} else if role != "" && !bytes.Contains(l.data, []byte(`usage"`)) {
		return Usage{}
	}
	if usage := UsageOf(l.data); usage != (Usage{}) && l.isEntry() {
		return usage
	}
	return Usage{}
}
