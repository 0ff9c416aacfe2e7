// Package fspath answers questions about paths, and opens one without being led elsewhere.
package fspath

import (
	"os"
	"strings"
)

// Within reports whether a path is a folder or lies below it. It compares clean paths as text. Nothing is within "".
func Within(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(dir, "/"))
	return ok && dir != "" && path != "" && (rest == "" || rest[0] == '/')
}

// Exists reports whether a path names anything, even a link that leads nowhere.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// OpenResolved opens a path whose links have been resolved, and fails if a link has since taken the place
// of one of its steps. So what was checked of the path holds for the file.
func OpenResolved(path string, flags int) (*os.File, error) {
	fd, err := openResolved(path, flags)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}
