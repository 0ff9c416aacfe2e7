package transcript

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"github.com/pier/pier/internal/util/durable"
	"github.com/pier/pier/internal/util/environ"
)

// formatVersion is the version of pi's session format that new files declare.
const formatVersion = 3

// timeLayout is how pi writes a time.
const timeLayout = "2006-01-02T15:04:05.000Z"

// Folder is where pi keeps its sessions.
type Folder struct {
	// Dir may be relative, and then lies in each session's working folder.
	Dir string
	// Flat is set when the user chose Dir. pi then keeps all files directly in
	// it, rather than in a subfolder for each working folder.
	Flat bool
}

// Root returns the folder that a pi with this environment uses.
func Root(piEnviron []string) Folder {
	if dir := environ.Get(piEnviron, "PI_CODING_AGENT_SESSION_DIR"); dir != "" {
		return Folder{expand(piEnviron, dir), true}
	}
	agentDir := AgentDir(piEnviron)
	settings, _ := os.ReadFile(filepath.Join(agentDir, "settings.json")) // optional, and pi's to complain about
	if dir := gjson.GetBytes(settings, "sessionDir").Str; dir != "" {
		return Folder{expand(piEnviron, dir), true}
	}
	return Folder{Dir: filepath.Join(agentDir, "sessions")}
}

// AgentDir returns the folder in which a pi with this environment has its settings.
func AgentDir(piEnviron []string) string {
	return expand(piEnviron, cmp.Or(environ.Get(piEnviron, "PI_CODING_AGENT_DIR"), "~/.pi/agent"))
}

func expand(piEnviron []string, path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return filepath.Join(environ.Get(piEnviron, "HOME"), path[1:])
	}
	return filepath.Clean(path)
}

var separators = strings.NewReplacer("/", "-", `\`, "-", ":", "-")

func (f Folder) dirFor(cwd string) string {
	dir := f.Dir
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(cwd, dir)
	}
	if f.Flat {
		return dir
	}
	return filepath.Join(dir, "--"+separators.Replace(strings.TrimPrefix(filepath.Clean(cwd), "/"))+"--")
}

type header struct {
	Type          string `json:"type"`
	Version       int    `json:"version,omitempty"`
	ID            string `json:"id"`
	Timestamp     string `json:"timestamp"`
	Cwd           string `json:"cwd"`
	ParentSession string `json:"parentSession,omitempty"`
}

func (f file) header() (h header, err error) {
	err = forwards(f, 0, func(l line) bool {
		if !gjson.ValidBytes(l.data) {
			return true
		}
		_ = json.Unmarshal(l.data, &h) // a field of the wrong type stays empty, which is checked below
		return false
	})
	if err == nil && (h.Type != "session" || h.ID == "") {
		err = fmt.Errorf("%s is not a pi session file", f.Name())
	}
	return h, err
}

// Create writes a file that holds only a header, named and placed as pi would.
// pi stores the first message at once in such a file, and late in its own.
func Create(root Folder, cwd string) (string, error) {
	return create(root, header{Version: formatVersion, Cwd: cwd}, func(io.Writer) error { return nil })
}

// Fork copies the conversation that holds an entry, up to and including it,
// into a new file. Without an entry it copies the whole latest conversation.
// The copy belongs to the working folder cwd.
func Fork(root Folder, cwd string, files []string, entryID string) (string, error) {
	for _, path := range slices.Backward(files) {
		forked, err := fork(root, header{Cwd: cwd}, path, entryID)
		if entryID == "" && errors.Is(err, os.ErrNotExist) { // it has had no message yet
			return Create(root, cwd)
		}
		if entryID == "" || (!errors.Is(err, ErrNotFound) && !errors.Is(err, os.ErrNotExist)) {
			return forked, err
		}
	}
	return "", ErrNotFound
}

func fork(root Folder, copied header, path, entryID string) (string, error) {
	f, err := open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	h, err := f.header()
	if err != nil {
		return "", err
	}
	entries, err := f.lineage(position{f.size, entryID})
	if err != nil {
		return "", err
	}
	if len(entries) == 0 && entryID != "" {
		return "", ErrNotFound
	}
	copied.Version, copied.ParentSession = h.Version, path
	return create(root, copied, func(w io.Writer) error {
		return f.linesAt(entries, func(l line) bool { return l.writeTo(w) == nil })
	})
}

func (f Folder) pathFor(h header) string {
	return filepath.Join(f.dirFor(h.Cwd), strings.NewReplacer(":", "-", ".", "-").Replace(h.Timestamp)+"_"+h.ID+".jsonl")
}

// create makes the file appear whole or not at all, and durably. A header without an id gets one, and the present time.
func create(root Folder, h header, writeEntries func(io.Writer) error) (string, error) {
	if h.Type = "session"; h.ID == "" {
		id, err := uuid.NewV7()
		if err != nil {
			return "", err
		}
		h.ID, h.Timestamp = id.String(), time.Now().UTC().Format(timeLayout)
	}
	path := root.pathFor(h)
	if err := durable.MkdirAll(filepath.Dir(path)); err != nil {
		return "", err
	}
	return path, durable.WriteFile(path, 0o600, func(w io.Writer) error {
		return errors.Join(json.NewEncoder(w).Encode(h), writeEntries(w))
	})
}
