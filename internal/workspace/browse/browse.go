// Package browse reads the files of a folder for display, and nothing outside it.
//
// The agent writes that folder, so any name may be a link or a pipe, and may
// become one between two calls. So a path is resolved and checked, and then
// opened through no link. Nothing is read before the open file has said what it is.
package browse

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/pi/picture"
	"github.com/pier/pier/internal/util/fspath"
)

// What a page can show without freezing.
const (
	maxText    = 1 << 20
	maxLines   = 50_000
	maxImage   = 20 << 20
	maxEntries = 5000
	// Of a larger folder, no more names than this are even read.
	maxSorted = 100_000
)

// Why a path is refused. The folder's own absence is a *fs.PathError.
var (
	ErrMissing    = errors.New("there is no such file in the session's folder")
	ErrOutside    = errors.New("that path leads outside the session's folder, or through an absolute link")
	ErrSecret     = errors.New("that file may hold a secret, and is not shown: use a terminal")
	ErrUnreadable = errors.New("that file cannot be read")
	ErrIrregular  = errors.New("only a regular file can be downloaded")
)

// Folder is a folder to read. Paths are relative to it, or absolute and inside it.
type Folder struct {
	Dir string
	// Secret tells the files that are only listed, by their paths with links resolved.
	Secret func(path string) bool
}

// Read describes what a path leads to, with its text or entries.
func (d Folder) Read(path string) (client.File, error) {
	root, name, err := d.enter(path)
	if err != nil {
		return client.File{}, err
	}
	defer root.Close()
	f, info, err := d.open(root, name)
	if err != nil {
		return client.File{}, err
	}
	file := client.File{Path: spell(name), Size: info.Size()}
	if f == nil {
		file.Kind = specialKind(info.Mode())
		return file, nil
	}
	defer f.Close()
	if info.IsDir() {
		file.Kind = client.FileFolder
		file.Entries, file.Omitted, err = list(root, name, f)
		return file, refusal(err)
	}
	start, err := io.ReadAll(io.LimitReader(f, maxText+1))
	if file.Kind = kindOf(start, file.Size); file.Kind == client.FileText {
		file.Text = strings.ToValidUTF8(string(start), "\uFFFD")
	}
	return file, refusal(err)
}

// Open opens a regular file.
func (d Folder) Open(path string) (*os.File, error) {
	root, name, err := d.enter(path)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	f, info, err := d.open(root, name)
	if err != nil || info.Mode().IsRegular() {
		return f, err
	}
	if f != nil {
		f.Close()
	}
	return nil, ErrIrregular
}

// enter opens the folder, and returns the path's name in it.
func (d Folder) enter(path string) (*os.Root, string, error) {
	name := filepath.Clean(unspell(path))
	resolved, err := filepath.EvalSymlinks(d.Dir) // pi names files by this
	if err != nil {
		resolved = d.Dir // OpenRoot says what is wrong
	}
	for _, base := range []string{d.Dir, resolved} {
		if inside, err := filepath.Rel(base, name); filepath.IsAbs(name) && err == nil && filepath.IsLocal(inside) {
			name = inside
		}
	}
	if !filepath.IsLocal(name) {
		return nil, "", ErrOutside
	}
	root, err := os.OpenRoot(resolved)
	return root, name, err
}

// open returns no file for a pipe, socket or device, as merely opening one can have an effect.
// Nor does it open a secret: closing pier's own database would give up SQLite's locks on it.
func (d Folder) open(root *os.Root, name string) (*os.File, fs.FileInfo, error) {
	info, err := root.Stat(name)
	if err != nil || isSpecial(info) {
		return nil, info, refusal(err)
	}
	actual, err := filepath.EvalSymlinks(filepath.Join(root.Name(), name))
	if err != nil {
		return nil, nil, refusal(err)
	}
	flags := os.O_RDONLY | syscall.O_NONBLOCK | syscall.O_NOCTTY
	switch {
	case !fspath.Within(root.Name(), actual):
		return nil, nil, ErrOutside
	case info.IsDir():
		flags |= syscall.O_DIRECTORY // a secret may be about to take its name
	case d.Secret(actual):
		return nil, nil, ErrSecret
	}
	f, err := fspath.OpenResolved(actual, flags)
	if err != nil {
		return nil, nil, refusal(err)
	}
	if info, err = f.Stat(); err != nil || isSpecial(info) {
		f.Close()
		return nil, info, refusal(err)
	}
	return f, info, nil
}

func isSpecial(info fs.FileInfo) bool { return !info.IsDir() && !info.Mode().IsRegular() }

func refusal(err error) error {
	errno, fromSystem := errors.AsType[syscall.Errno](err)
	switch {
	case err == nil:
		return nil
	case !fromSystem: // os.Root's own refusal, which has no name
		return ErrOutside
	case errno == syscall.ENOENT || errno == syscall.ENOTDIR:
		return ErrMissing
	}
	return fmt.Errorf("%w: %w", ErrUnreadable, errno)
}

func specialKind(mode fs.FileMode) string {
	switch mode.Type() {
	case fs.ModeNamedPipe:
		return client.FilePipe
	case fs.ModeSocket:
		return client.FileSocket
	}
	return client.FileDevice
}

// kindOf judges a regular file by its start, and never by its name.
func kindOf(start []byte, size int64) string {
	isImage := picture.Sniff(start) != ""
	switch {
	case isImage && size <= maxImage:
		return client.FileImage
	case !isImage && bytes.IndexByte(start, 0) >= 0:
		return client.FileBinary
	case len(start) > maxText || bytes.Count(start, []byte{'\n'}) > maxLines:
		return client.FileLarge
	}
	return client.FileText
}

func list(root *os.Root, name string, folder *os.File) (entries []client.FolderEntry, omitted int, err error) {
	found, err := folder.ReadDir(maxSorted)
	if err != nil && err != io.EOF {
		return nil, 0, err
	}
	var folders, files []client.FolderEntry
	for _, f := range found {
		entry := client.FolderEntry{Name: spell(f.Name()), Folder: f.IsDir(), Link: f.Type() == fs.ModeSymlink}
		if entry.Link {
			target, err := root.Stat(filepath.Join(name, f.Name()))
			entry.Folder = err == nil && target.IsDir()
		}
		if entry.Folder {
			folders = append(folders, entry)
		} else {
			files = append(files, entry)
		}
	}
	for _, group := range [][]client.FolderEntry{folders, files} {
		slices.SortFunc(group, func(a, b client.FolderEntry) int {
			return cmp.Or(strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)), strings.Compare(a.Name, b.Name))
		})
		entries = append(entries, group[:min(len(group), maxEntries-len(entries))]...)
	}
	return entries, len(found) - len(entries), nil
}
