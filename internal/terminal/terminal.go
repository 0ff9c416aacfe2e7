// Package terminal runs the user's own shells on pseudo-terminals.
//
// A terminal does not know its readers. It keeps its latest output in memory,
// and each reader asks for what follows the position that it has reached. So a
// reload, a second screen and a lost connection are one case, and a reader that
// stalls holds nothing up: it only misses what is no longer kept.
//
// A terminal ends as a whole. Once its shell exits or End is called, all that
// was started in it is ended too, however it detached itself.
package terminal

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/pier/pier/client"
)

const (
	// MaxInput is the most bytes of one Write.
	MaxInput = 16 << 10
	// This many writes can wait for a program that does not read.
	maxWaiting = 64
	// A repeat follows its original closely, so few keys need to be known.
	keptKeys = 256
	// Output is taken no faster than 4 MB a second, so that a flood holds up its program, and not a core of pier's.
	timePerByte = 250 * time.Nanosecond
)

// Why a terminal refuses.
var (
	ErrNotFound = errors.New("that terminal has ended")
	ErrTooMany  = fmt.Errorf("a session can have %d terminals, and a machine %d: close one first", perSession, perHost)
	ErrStuck    = errors.New("the program in the terminal is not reading what was typed")
	ErrNoShell  = errors.New("the shell did not start")
)

// Terminal is one shell. It is safe for concurrent use.
type Terminal struct {
	client.Terminal
	session string
	master  *os.File
	input   chan []byte

	// life ends when the terminal is to end, and gone is closed once its processes have.
	life context.Context
	stop context.CancelFunc
	gone chan struct{}

	mu      sync.Mutex
	history history
	changed chan struct{} // closed and replaced whenever the history grows
	keys    []string      // of the latest writes
	// answered is the position up to which the queries in the output have had their answers.
	answered int64
	// bonds holds the names that Bind has been called with.
	bonds map[string]bool
}

// Read returns the output from a position on. If there is none yet, it waits for some until ctx ends.
func (t *Terminal) Read(ctx context.Context, from int64) client.TerminalOutput {
	for {
		ended := t.isGone() // asked first, so that the output is then whole
		t.mu.Lock()
		out, changed := t.history.since(from), t.changed
		t.mu.Unlock()
		if out.Ended = ended; ended || len(out.Pieces) > 0 || ctx.Err() != nil {
			return out
		}
		select {
		case <-changed:
		case <-t.gone:
		case <-ctx.Done():
		}
	}
}

func (t *Terminal) isGone() bool {
	select {
	case <-t.gone:
		return true
	default:
		return false
	}
}

// Write types, all or nothing. It drops a repeat under the same key, and an answer that another screen has given.
func (t *Terminal) Write(key string, in client.TerminalInput) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.life.Err() != nil {
		return ErrNotFound
	}
	if key != "" && slices.Contains(t.keys, key) || in.Answers != nil && in.Answers.From < t.answered {
		return nil
	}
	select {
	case t.input <- in.Data:
	default:
		return ErrStuck
	}
	if t.keys = append(t.keys, key); len(t.keys) > keptKeys {
		t.keys = t.keys[1:]
	}
	if in.Answers != nil {
		t.answered = min(in.Answers.Next, t.history.last().end())
	}
	return nil
}

// Resize sets the size, for the program and for every reader.
func (t *Terminal) Resize(size client.TerminalSize) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if size == t.history.last().size {
		return nil
	}
	if setSize(t.master, size) != nil { // it has been closed
		return ErrNotFound
	}
	t.history.begin(size)
	t.announce()
	return nil
}

// Bind makes the terminal end when await returns, which it must do once its context ends.
// Only the first call with each name counts.
func (t *Terminal) Bind(name string, await func(context.Context)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.bonds[name] {
		t.bonds[name] = true
		go func() {
			await(t.life)
			t.stop()
		}()
	}
}

// End returns once the terminal's processes are gone.
func (t *Terminal) End() {
	t.stop()
	<-t.gone
}

// announce wakes the readers. The caller holds mu.
func (t *Terminal) announce() {
	close(t.changed)
	t.changed = make(chan struct{})
}

// copyOutput lasts until the master is closed, or no process has the other end open.
func (t *Terminal) copyOutput() {
	for buffer := make([]byte, stretchBytes); ; {
		n, err := t.master.Read(buffer)
		if err != nil {
			return
		}
		t.mu.Lock()
		t.history.print(buffer[:n])
		t.announce()
		t.mu.Unlock()
		time.Sleep(time.Duration(n) * timePerByte)
	}
}

func (t *Terminal) copyInput() {
	for {
		select {
		case data := <-t.input:
			_, _ = t.master.Write(data) // fails only as the terminal ends
		case <-t.life.Done():
			return
		}
	}
}
