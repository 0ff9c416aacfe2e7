package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"sync"
)

// DefaultPath returns where the user's settings are, by the XDG convention.
func DefaultPath() string {
	base := os.Getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(base) {
		base = filepath.Join(os.Getenv("HOME"), ".config")
	}
	return filepath.Join(base, "pier", "config.json")
}

// Source gives the settings as they are now. It is safe for concurrent use.
type Source struct {
	mu      sync.Mutex
	user    file
	folders map[string]*file // the .pier.json files that exist, by path
}

// Open reads the user's settings, from DefaultPath if path is empty. A file
// that does not exist yet gives the defaults; a broken one is an error.
func Open(path string) (*Source, error) {
	path, err := filepath.Abs(cmp.Or(path, DefaultPath()))
	if err != nil {
		return nil, err
	}
	s := &Source{user: file{path: path, good: Default()}, folders: map[string]*file{}}
	if s.user.refresh(); s.user.problem != nil && !s.user.absent() {
		return nil, s.user.problem
	}
	return s, nil
}

// Path returns the absolute path of the user's file.
func (s *Source) Path() string { return s.user.path }

// Get returns the last good version of the user's settings. It costs one stat
// unless the file has just changed.
func (s *Source) Get() *Config {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.user.refresh()
	return s.user.good
}

// Problem says why Get does not give what the file holds now, or is nil.
func (s *Source) Problem() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.user.refresh()
	problem := s.user.problem
	switch {
	case problem == nil, s.user.absent() && len(s.user.keys) == 0:
		return nil
	case s.user.absent():
		problem = fmt.Errorf("%s is gone: write {} there for the defaults", s.user.path)
	}
	return stale(problem)
}

func stale(problem error) error {
	return fmt.Errorf("%w (the last good settings stay in force)", problem)
}
