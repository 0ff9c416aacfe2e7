package checkpoint

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// This file keeps rows that write apart from an undo. The lock lies beside the repository, so it holds
// between piers and nodes, and ends with its process. Each holder writes its name there.

// ErrInUse refuses to change a folder under a run.
var ErrInUse = errors.New("a run, an undo or a merge is writing in this folder: wait for it, or stop it")

// Hold is one writer's part in a folder.
type Hold struct {
	file *os.File
	name string
	// Previous is the name of the hold before it, or "" if another is still there.
	Previous string
	joined   bool
}

// Join shares the folder with other rows. It waits for an undo to end.
func (f *Folder) Join(ctx context.Context) (*Hold, error) {
	for {
		h, err := f.hold(true)
		if !errors.Is(err, ErrInUse) {
			return h, err
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// Seize takes the folder alone, or returns ErrInUse.
func (f *Folder) Seize() (*Hold, error) { return f.hold(false) }

func (f *Folder) hold(shared bool) (*Hold, error) {
	file, err := os.OpenFile(filepath.Join(f.own, "pier-writers"), os.O_RDWR|os.O_CREATE|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0o600)
	if err != nil {
		return nil, err
	}
	h := &Hold{file: file, name: rand.Text()}
	err = unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	if h.joined = err != nil; !h.joined {
		h.Previous = h.latest()
	}
	if shared {
		err = unix.Flock(int(file.Fd()), unix.LOCK_SH|unix.LOCK_NB)
	}
	if errors.Is(err, unix.EWOULDBLOCK) {
		err = ErrInUse
	} else if err == nil {
		_, err = file.WriteAt([]byte(h.name), 0)
	}
	if err != nil {
		h.Release()
		return nil, err
	}
	return h, nil
}

func (h *Hold) latest() string {
	name := make([]byte, len(h.name))
	n, _ := h.file.ReadAt(name, 0) // a new file has none
	return string(name[:n])
}

// Name is what the next hold will have as Previous.
func (h *Hold) Name() string { return h.name }

// Alone reports whether no other hold has been there since this one began.
func (h *Hold) Alone() bool { return !h.joined && h.latest() == h.name }

// Release ends the hold.
func (h *Hold) Release() {
	_ = unix.Flock(int(h.file.Fd()), unix.LOCK_UN) // a child that is just being started has a copy of the descriptor
	_ = h.file.Close()
}
