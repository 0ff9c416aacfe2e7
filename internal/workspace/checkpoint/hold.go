package checkpoint

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/pier/pier/internal/workspace/git"
)

// This file keeps rows that write apart from an undo. The lock lies beside the repository, so it holds
// between piers and nodes, and ends with its process, or with the git that it was lent to.
// Each holder writes its name there.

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
func (f *Folder) Join(ctx context.Context) (*Hold, error) { return await(ctx, f.own, true) }

// AwaitAlone takes a working tree alone, as soon as it is free. own is the repository's data for that tree.
func AwaitAlone(ctx context.Context, own string) (*Hold, error) { return await(ctx, own, false) }

func await(ctx context.Context, own string, shared bool) (*Hold, error) {
	for {
		h, err := hold(own, shared)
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
func (f *Folder) Seize() (*Hold, error) { return hold(f.own, false) }

func hold(own string, shared bool) (*Hold, error) {
	file, err := os.OpenFile(filepath.Join(own, "pier-writers"), os.O_RDWR|os.O_CREATE|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0o600)
	if err != nil {
		return nil, err
	}
	h := &Hold{file: file, name: rand.Text()}
	if err := h.lock(shared); err != nil {
		h.Release()
		return nil, err
	}
	return h, nil
}

// lock signs before it lets others in. Signing later could overwrite the name of one who has joined, and so hide them from Alone.
func (h *Hold) lock(shared bool) error {
	err := h.flock(unix.LOCK_EX)
	if h.joined = shared && errors.Is(err, ErrInUse); h.joined {
		err = h.flock(unix.LOCK_SH)
	} else if err == nil {
		h.Previous = h.latest()
	}
	if err == nil {
		_, err = h.file.WriteAt([]byte(h.name), 0)
	}
	if err == nil && shared && !h.joined {
		err = h.flock(unix.LOCK_SH)
	}
	return err
}

func (h *Hold) flock(how int) error {
	err := unix.Flock(int(h.file.Fd()), how|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return ErrInUse
	}
	return err
}

// Lend returns a git that keeps the hold for as long as it runs, even if pier is killed meanwhile.
func (h *Hold) Lend(repo git.Repo) git.Repo { return repo.Inheriting(h.file) }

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
	_ = h.flock(unix.LOCK_UN) // closing is not enough, as a child may have a copy of the descriptor
	_ = h.file.Close()
}
