package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"github.com/tailscale/hujson"

	"github.com/pier/pier/internal/util/durable"
)

// Allow adds allow rules for a project's folder to the user's file, creating it if need be.
// Comments and layout stay. A broken file is left alone, and is the error.
func (s *Source) Allow(cwd string, rules []string) error {
	path := s.Path()
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target // a link into a dotfiles repository stays a link
	}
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

	var data []byte
	permissions := fs.FileMode(0o600)
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		// A new file would replace the last good settings with these rules alone.
		err = s.Problem()
	case err == nil && !info.Mode().IsRegular():
		err = fmt.Errorf("%s is not a regular file", path)
	case err == nil:
		permissions = info.Mode().Perm()
		if data, err = readBounded(path, info); err == nil && len(data) == 0 {
			err = s.Problem()
		}
	}
	if err != nil {
		return err
	}
	if data, err = withAllowed(path, data, projectKey(cwd), rules); err != nil {
		return err
	}
	return durable.WriteFile(path, permissions, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

func withAllowed(path string, data []byte, folder string, rules []string) ([]byte, error) {
	doc, c, _, err := read(path, data)
	if err != nil {
		return nil, err
	}
	projects := member(&doc.root, "projects", &hujson.Object{})
	list := member(member(projects, folder, &hujson.Object{}), "allow", &hujson.Array{}).Value.(*hujson.Array)
	for i, rule := range rules {
		if slices.Contains(c.Projects[folder].Allow, rule) || slices.Contains(rules[:i], rule) {
			continue
		}
		element := hujson.Value{Value: hujson.String(rule)}
		if n := len(list.Elements); n > 0 {
			element.BeforeExtra = spaceAfter(list.Elements[n-1], &list.AfterExtra)
		}
		list.Elements = append(list.Elements, element)
	}
	text := doc.root.Pack()
	if bytes.Contains(data, []byte("\r\n")) {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	if len(text) > maxFileSize {
		return nil, fmt.Errorf("%s would grow past the limit of 1 MiB", path)
	}
	_, _, _, err = read(path, text)
	return text, err
}

// member returns an object's member, adding it as empty if it is missing.
func member(v *hujson.Value, name string, empty hujson.ValueTrimmed) *hujson.Value {
	if found := v.Find("/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(name)); found != nil {
		return found
	}
	object := v.Value.(*hujson.Object)
	added := hujson.ObjectMember{
		Name:  hujson.Value{Value: hujson.String(name)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: empty},
	}
	if n := len(object.Members); n > 0 {
		added.Name.BeforeExtra = spaceAfter(object.Members[n-1].Name, &object.AfterExtra)
	}
	object.Members = append(object.Members, added)
	return &object.Members[len(object.Members)-1].Value
}

// spaceAfter returns what goes between the last item and a new one: a line of
// its own if the last has one. Comments that followed the last item stay with
// it, so they are taken from the space before the closing bracket.
func spaceAfter(last hujson.Value, closing *hujson.Extra) hujson.Extra {
	space := hujson.Extra(" ")
	if i := bytes.LastIndexByte(last.BeforeExtra, '\n'); i >= 0 && len(bytes.TrimSpace(last.BeforeExtra[i:])) == 0 {
		space = last.BeforeExtra[i:]
	}
	comments := (*closing)[:len(bytes.TrimRight(*closing, " \t\n"))]
	*closing = (*closing)[len(comments):]
	if len(comments) > 0 && space[0] != '\n' {
		space = hujson.Extra("\n")
	}
	return slices.Concat(comments, space)
}
