package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"time"
)

const (
	maxFileSize = 1 << 20
	// clockGrain is how coarse a file system's times can be. Until a file is
	// this old, it can change again without its time changing.
	clockGrain = 2 * time.Second
)

// file follows one settings file and keeps its last good version.
type file struct {
	path string

	good    *Config  // nil until a version was good
	keys    []string // the keys that good sets
	problem error    // why the present version is not good

	settled fs.FileInfo // the version last read, once no change can hide behind it
	data    []byte      // its content
}

// refresh reads the file again if it may have changed.
func (f *file) refresh() {
	info, err := os.Stat(f.path)
	if err == nil && f.settled != nil && unchanged(info, f.settled) {
		return
	}
	var data []byte
	if f.settled = nil; err == nil {
		data, err = readBounded(f.path, info)
	}
	if err != nil {
		f.data, f.problem = nil, err
		return
	}
	if time.Since(info.ModTime()).Abs() > clockGrain {
		f.settled = info
	}
	if f.data == nil || !bytes.Equal(data, f.data) {
		f.data, f.problem = data, f.load(data)
	}
}

func unchanged(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// absent reports whether there is no such file, as opposed to a bad one.
func (f *file) absent() bool {
	return errors.Is(f.problem, fs.ErrNotExist) || errors.Is(f.problem, syscall.ENOTDIR)
}

func (f *file) load(data []byte) error {
	// An editor empties a file before it writes it. The rules must not lapse in between.
	if len(data) == 0 && len(f.keys) > 0 {
		return fmt.Errorf("%s is empty: write {} for the defaults", f.path)
	}
	_, c, keys, err := read(f.path, data)
	if err == nil {
		f.good, f.keys = c, keys
	}
	return err
}

// read checks a file's content. Each line of an error names the file.
func read(path string, data []byte) (doc document, c *Config, keys []string, err error) {
	if doc, err = parseDocument(data); err == nil {
		c, keys, err = doc.settings()
	}
	if err != nil {
		err = fmt.Errorf("%s: %s", path, strings.ReplaceAll(err.Error(), "\n", "\n"+path+": "))
	}
	return doc, c, keys, err
}

func readBounded(path string, info fs.FileInfo) ([]byte, error) {
	switch {
	case path == os.DevNull:
		return []byte{}, nil
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > maxFileSize:
		return nil, fmt.Errorf("%s is larger than the limit of 1 MiB", path)
	}
	return os.ReadFile(path)
}
