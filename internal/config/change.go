package config

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"github.com/tailscale/hujson"

	"github.com/pier/pier/internal/util/durable"
)

// Change is an edit of the user's file. It is made to the file as it is then, wholly or not at all.
type Change struct {
	// Revision, if set, is that of the values on which Set was decided. Rules
	// need none: adding or removing one overwrites nothing.
	Revision string
	// Set has new values by their dotted keys.
	Set         map[string]any
	Remove, Add []Rule
}

// ErrChanged means that the values are no longer those of a Change's Revision.
var ErrChanged = errors.New("the settings were changed elsewhere meanwhile: look at them, and save again")

// ValueError is a value that a Change may not write.
type ValueError struct{ Key, Fault string }

func (e *ValueError) Error() string { return e.Key + " " + e.Fault }

// Revision changes when one of the Values does.
func (c *Config) Revision() string {
	text, _ := json.Marshal(c.Values()) // plain data
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:8])
}

// Allow adds allow rules for a project's folder.
func (s *Source) Allow(cwd string, rules []string) error {
	var change Change
	for _, text := range rules {
		change.Add = append(change.Add, Rule{List: "allow", Project: projectKey(cwd), Text: text})
	}
	return s.Apply(change)
}

// Apply changes the user's file, creating it if need be. Comments, layout and
// encoding stay. A broken file is left alone, and is the error.
func (s *Source) Apply(change Change) error {
	path := linkTarget(s.Path()) // a link into a dotfiles repository stays a link
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// A server and any number of `pier pi` share the file. The lock is on its
	// folder, because the file itself is replaced.
	lock := flock.New(filepath.Dir(path), flock.SetFlag(os.O_RDONLY))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()

	data, permissions, err := s.readToReplace(path)
	if err != nil {
		return err
	}
	if data, err = change.appliedTo(path, data); err != nil {
		return err
	}
	return durable.WriteFile(path, permissions, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// linkTarget follows links, also to a file that does not exist yet.
func linkTarget(path string) string {
	for range 40 { // past this it is a loop, which reading the file reports
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil && !filepath.IsAbs(target) {
			target = filepath.Join(dir, target)
		}
		path = target
	}
	return path
}

func (s *Source) readToReplace(path string) (data []byte, permissions fs.FileMode, err error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		// A new file would replace the last good settings with this change alone.
		return nil, 0o600, s.Problem()
	case err != nil:
		return nil, 0, err
	case !info.Mode().IsRegular():
		return nil, 0, fmt.Errorf("%s is not a regular file", path)
	case info.Mode().Perm()&0o222 == 0:
		return nil, 0, fmt.Errorf("%s is read-only", path)
	}
	if data, err = readBounded(path, info); err == nil && len(data) == 0 {
		err = s.Problem()
	}
	return data, info.Mode().Perm(), err
}

// appliedTo returns a file's content after the change.
func (change Change) appliedTo(path string, data []byte) ([]byte, error) {
	doc, before, _, err := read(path, data)
	if err != nil {
		return nil, err
	}
	if change.Revision != "" && change.Revision != before.Revision() {
		return nil, ErrChanged
	}
	if err := change.edit(&doc.root); err != nil {
		return nil, err
	}
	// The reader judges the result, so that a change can write just what a person could.
	_, _, err = doc.settings()
	if refused, ok := errors.AsType[lineError](err); ok {
		return nil, &refused.fault
	}
	if data, err = doc.encode(); err != nil {
		return nil, err
	}
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("%s would grow past the limit of 1 MiB", path)
	}
	_, _, _, err = read(path, data)
	return data, err
}

func (change Change) edit(root *hujson.Value) error {
	known := Default().Values()
	for _, key := range slices.Sorted(maps.Keys(change.Set)) {
		text, err := json.Marshal(change.Set[key])
		if _, ok := known[key]; !ok {
			return &ValueError{key, "is not a setting with one value"}
		} else if err != nil || text[0] == '{' || text[0] == '[' {
			return &ValueError{key, "takes one value"}
		}
		literal := hujson.Literal(text)
		if s, ok := change.Set[key].(string); ok {
			literal = hujson.String(s) // Marshal would escape the & of an address
		}
		reach(root, strings.Split(key, "."), literal).Value = literal
	}
	for _, rule := range slices.Concat(change.Remove, change.Add) {
		if err := rule.checkPlace(); err != nil {
			return err
		}
	}
	for _, rule := range change.Remove {
		if list := find(root, rule.path()); list != nil {
			removeText(list.Value.(*hujson.Array), rule.Text)
		}
	}
	for _, rule := range change.Add {
		addText(reach(root, rule.path(), &hujson.Array{}).Value.(*hujson.Array), rule.Text)
	}
	return nil
}
