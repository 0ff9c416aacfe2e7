package git

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"
)

// ReadFile reads a regular file in a repository's data. The agent may have put a pipe there, whose reading would never end.
func ReadFile(dir *os.Root, name string) (data []byte, modified time.Time, err error) {
	f, err := dir.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, modified, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil, modified, cmp.Or(err, fmt.Errorf("%s is no file", f.Name()))
	}
	data, err = io.ReadAll(f)
	return data, info.ModTime(), err
}

// CopyIndex copies an index with its time. git reads again each file that is no older than the index, as it may have changed unseen.
func CopyIndex(from *os.Root, name string, to *os.Root, newName string) error {
	data, modified, err := ReadFile(from, name)
	if err != nil {
		return err
	}
	return cmp.Or(to.WriteFile(newName, data, 0o600), to.Chtimes(newName, time.Time{}, modified))
}
