// Package datadir is pier's data folder: where it is, who holds it, and how to
// reach the server that does.
package datadir

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	lockFile    = "lock"
	addressFile = "server.json"
)

// Default returns the data folder that the XDG rules give.
func Default() string { return xdg("XDG_DATA_HOME", ".local/share") }

// Cache returns the folder into which pier installs Node and pi.
func Cache() string { return cmp.Or(os.Getenv("PIER_CACHE_DIR"), xdg("XDG_CACHE_HOME", ".cache")) }

// Database returns the path of the SQLite database in a data folder.
func Database(dir string) string { return filepath.Join(dir, "pier.db") }

// Bridge returns the folder for the bridge's files in a data folder.
func Bridge(dir string) string { return filepath.Join(dir, "bridge") }

// Used reports whether a server has ever held a data folder.
func Used(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, lockFile))
	return err == nil
}

func xdg(variable, underHome string) string {
	if base := os.Getenv(variable); filepath.IsAbs(base) {
		return filepath.Join(base, "pier")
	}
	return filepath.Join(os.Getenv("HOME"), underHome, "pier")
}

// Address is how a program on this machine reaches a server.
type Address struct {
	URL   string `json:"url"`
	Token string `json:"token"`
	PID   int    `json:"pid"`
}

// ErrNoServer means that no pier serves a data folder.
var ErrNoServer = errors.New("pier is not running")

// InUseError means that another pier holds a data folder.
type InUseError struct {
	Dir string
	URL string // empty if that pier does not listen yet
}

func (e *InUseError) Error() string {
	return fmt.Sprintf("another pier already uses %s (%s): use that one, stop it, or pass another --data-dir",
		e.Dir, cmp.Or(e.URL, "it is starting or stopping"))
}

// Lock is the sole right to use a data folder. It ends with the process.
type Lock struct {
	dir  string
	file *flock.Flock
}

// prepare creates dir and closes it to other users.
func prepare(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("create the data folder: %w", err)
	}
	if info, err := os.Stat(dir); err == nil && info.Mode()&fs.ModeSticky != 0 { // such as /tmp, which root could close to all
		return fmt.Errorf("%s is shared with other users: give pier a data folder of its own, such as %s", dir, filepath.Join(dir, "pier"))
	}
	if err := os.Chmod(dir, 0o700); err != nil {
		return fmt.Errorf("make the data folder private: %w", err)
	}
	return nil
}

// Acquire creates dir, closes it to other users and locks it.
func Acquire(dir string) (*Lock, error) {
	if err := prepare(dir); err != nil {
		return nil, err
	}
	l := &Lock{dir, flock.New(filepath.Join(dir, lockFile))}
	// Running holds the lock for an instant, and a rival may be about to publish its address.
	for deadline := time.Now().Add(time.Second); ; time.Sleep(20 * time.Millisecond) {
		locked, err := l.file.TryLock()
		if err != nil {
			return nil, fmt.Errorf("lock the data folder: %w", err)
		}
		if locked {
			return l, l.withdraw() // a killed server leaves its address behind
		}
		if time.Now().After(deadline) {
			address, _ := read(dir) // the message does without
			return nil, &InUseError{dir, address.URL}
		}
	}
}

// Publish records where the holder listens.
func (l *Lock) Publish(url, token string) error {
	data, err := json.Marshal(Address{url, token, os.Getpid()})
	if err != nil {
		return err
	}
	path := filepath.Join(l.dir, addressFile)
	if err := os.WriteFile(path+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// Release withdraws the address and unlocks the folder.
func (l *Lock) Release() error { return errors.Join(l.withdraw(), l.file.Unlock()) }

func (l *Lock) withdraw() error {
	if err := os.Remove(filepath.Join(l.dir, addressFile)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Running returns the address of the server that holds dir, or ErrNoServer.
// The lock decides, so the token is never sent to whatever took a dead server's port.
func Running(dir string) (Address, error) {
	address, err := read(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return Address{}, ErrNoServer
	} else if err != nil {
		return Address{}, err
	}
	probe := flock.New(filepath.Join(dir, lockFile))
	defer probe.Close()
	if free, err := probe.TryRLock(); err != nil || free {
		return Address{}, cmp.Or(err, ErrNoServer)
	}
	return address, nil
}

func read(dir string) (address Address, err error) {
	data, err := os.ReadFile(filepath.Join(dir, addressFile))
	if err == nil {
		err = json.Unmarshal(data, &address)
	}
	return address, err
}
