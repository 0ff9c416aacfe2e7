// Package sandbox runs a session's commands, within walls that the kernel holds.
//
// Each command is started by a warden: a copy of this program that holds the
// walls, and stays for as long as the session uses it or has jobs. So a call
// costs no set-up, and can reach and end what an earlier call left running.
// A command without walls has a warden too, which makes its jobs the session's.
package sandbox

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/pier/pier/internal/util/family"
)

// Command is a program to run, with no input.
type Command struct {
	// Args begin with the program, which is looked up in pier's own PATH.
	Args    []string
	Environ []string
	Dir     string
	// Output gets both streams, until Run returns.
	Output io.Writer
	// Walls is nil for a command that is not confined.
	Walls *Walls
	// Check, if set, is asked at the last moment. An error keeps the command from starting.
	Check func() error
}

const (
	// wardenIdle is how long a warden without jobs is kept.
	wardenIdle = 30 * time.Second
	// jobGrace is how long a job gets to end by itself.
	jobGrace = 2 * time.Second
)

// Keeper holds the wardens of every session. It is safe for concurrent use.
type Keeper struct {
	means func() (means, error)

	mu      sync.Mutex
	wardens map[post]*warden
	closed  bool
	ledger  ledger
}

// post is what one warden serves: a session, within one set of walls.
type post struct{ session, walls string }

// NewKeeper returns a keeper without wardens.
func NewKeeper() *Keeper { return &Keeper{means: proven, wardens: map[post]*warden{}} }

// Owner owns the wardens of this process. Each ends its family once pier is gone, but the next pier may not wait for that.
var Owner = family.OwnerOf(rand.Text())

func newMark() family.Mark { return Owner.NewMark() }

// Run runs a command to its end, and returns its status as a shell would report it.
// If ctx ends first, so does the command's process group. What it leaves behind is a job.
func (k *Keeper) Run(ctx context.Context, session string, c Command) (status int, err error) {
	walls, _ := json.Marshal(c.Walls) // plain data
	at := post{session, string(walls)}
	w, err := k.take(at, c.Walls)
	if err != nil {
		return 0, err
	}
	defer k.giveBack(at, w)
	defer k.ledger.begin(session)()
	return w.run(ctx, c)
}

func (k *Keeper) take(at post, walls *Walls) (w *warden, err error) {
	var m means
	if walls != nil {
		if m, err = k.means(); err != nil {
			return nil, err
		}
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.closed {
		return nil, errors.New("pier is stopping")
	}
	if w = k.wardens[at]; w == nil || w.isGone() {
		if w, err = startWarden(newMark(), walls, m); err != nil {
			return nil, err
		}
		k.wardens[at] = w
	}
	w.users++
	return w, nil
}

func (k *Keeper) giveBack(at post, w *warden) {
	k.mu.Lock()
	defer k.mu.Unlock()
	w.users--
	if w.idle != nil {
		w.idle.Reset(wardenIdle)
		return
	}
	w.idle = time.AfterFunc(wardenIdle, func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		switch {
		case k.wardens[at] != w:
		case w.users > 0 || len(w.mark.Members()) > 1:
			w.idle.Reset(wardenIdle)
		default:
			delete(k.wardens, at)
			w.dismiss()
		}
	})
}

// End ends all that a session's commands have started, and returns once it is gone.
func (k *Keeper) End(session string) error {
	return k.end(func(other string) bool { return other == session })
}

// Close does so for every session. No command runs afterwards.
func (k *Keeper) Close() error {
	k.mu.Lock()
	k.closed = true
	k.mu.Unlock()
	return k.end(func(string) bool { return true })
}

func (k *Keeper) end(ends func(session string) bool) error {
	defer k.ledger.ended(ends)
	var ending []*warden
	k.mu.Lock()
	maps.DeleteFunc(k.wardens, func(at post, w *warden) bool {
		if ends(at.session) {
			ending = append(ending, w)
		}
		return ends(at.session)
	})
	k.mu.Unlock()
	if len(ending) == 0 {
		return nil
	}
	defer func() {
		for _, w := range ending {
			w.dismiss()
		}
	}()
	return family.End(func(m family.Mark) bool {
		return slices.ContainsFunc(ending, func(w *warden) bool { return w.mark == m })
	}, jobGrace)
}
