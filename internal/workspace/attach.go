package workspace

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// attachments is in the session's folder: the agent may read that in every
// mode, and it is there on any node that can take the session over.
const attachments = ".pier-attachments"

// Attachment is a file that came with a message. Folder and Name are path segments.
type Attachment struct {
	Folder, Name string
	Data         []byte
}

// Path is relative to the session's folder.
func (a Attachment) Path() string { return filepath.Join(attachments, a.Folder, a.Name) }

// Attach saves files durably below dir, where no link can lead them elsewhere,
// and hides them from git. One that is there already stays as it is, since the
// agent may have changed it. undo removes those that this call added.
func Attach(dir string, files []Attachment) (undo func(), err error) {
	var added []string
	undo = func() {
		if root, err := os.OpenRoot(dir); err == nil {
			defer root.Close()
			for _, path := range added {
				_ = errors.Join(root.Remove(path), root.Remove(filepath.Dir(path))) // what stays takes only space
			}
		}
	}
	if len(files) == 0 {
		return undo, nil
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if _, err := saveNew(root, filepath.Join(attachments, ".gitignore"), []byte("*\n")); err != nil {
		return nil, err
	}
	for _, file := range files {
		isNew, err := saveNew(root, file.Path(), file.Data)
		if isNew {
			added = append(added, file.Path())
		}
		if err != nil {
			undo()
			return nil, err
		}
	}
	return undo, nil
}

// saveNew makes a file appear whole or not at all, unless the path is taken.
func saveNew(root *os.Root, path string, data []byte) (isNew bool, err error) {
	if _, err := root.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	if err := root.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return false, err
	}
	draft := filepath.Join(filepath.Dir(path), ".new-"+rand.Text())
	if err = root.WriteFile(draft, data, 0o600); err == nil {
		err = syncIn(root, draft)
	}
	if err == nil {
		err = root.Rename(draft, path)
	}
	if err != nil {
		return true, errors.Join(err, root.RemoveAll(draft))
	}
	for err == nil && path != "." {
		path = filepath.Dir(path)
		err = syncIn(root, path)
	}
	return true, err
}

func syncIn(root *os.Root, path string) error {
	f, err := root.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
