package terminal

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/util/family"
)

const (
	perSession = 4
	perHost    = 32
	// What a shell printed last gets this long to arrive, if something else still has its terminal open.
	lastWords = time.Second
	// Processes get this long to end by themselves.
	grace = time.Second
	// An ended terminal can be read for this long, by a reader who was between two requests.
	afterlife = 10 * time.Second
)

// Host holds the terminals of one pier. It is safe for concurrent use.
type Host struct {
	owner family.Owner
	// untidy is a file that exists while a terminal's processes may.
	untidy string
	log    *slog.Logger

	mu  sync.Mutex
	all []*Terminal // oldest first
}

// NewHost returns a host without terminals, once it has ended what those of a killed pier left running.
func NewHost(dataDir string, log *slog.Logger) *Host {
	untidy := filepath.Join(dataDir, "terminals-open")
	h := &Host{owner: family.OwnerOf(untidy), untidy: untidy, log: log}
	if _, err := os.Stat(untidy); err == nil {
		h.endFamilies(h.owner.Owns)
		_ = os.Remove(untidy) // if it stays, the next start searches in vain
	}
	return h
}

// Open starts the user's shell in a folder, with an environment from which it removes pier's secrets.
func (h *Host) Open(session, dir string, environ []string, size client.TerminalSize) (*Terminal, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.living(session)) >= perSession || len(h.living("")) >= perHost {
		return nil, ErrTooMany
	}
	if err := os.WriteFile(h.untidy, nil, 0o600); err != nil { // a full disk is a reason to want a terminal
		h.log.Warn("if pier is killed, a terminal's processes may outlive it", "err", err)
	}
	shell, mark := shellIn(dir, environ), h.owner.NewMark()
	shell.Env = append(shell.Env, mark.Variable())
	master, err := start(shell, size)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoShell, err)
	}
	mark.Brand(shell.Process.Pid)
	t := &Terminal{
		Terminal: client.Terminal{ID: rand.Text()[:12], Shell: filepath.Base(shell.Path), StartedAt: time.Now().UTC()},
		session:  session, master: master, input: make(chan []byte, maxWaiting), gone: make(chan struct{}),
		history: newHistory(size), changed: make(chan struct{}), bonds: map[string]bool{},
	}
	t.life, t.stop = context.WithCancel(context.Background())
	h.all = append(h.all, t)
	go h.keep(t, shell, mark)
	return t, nil
}

// keep runs a terminal's goroutines, and ends its processes once its life is over.
func (h *Host) keep(t *Terminal, shell *exec.Cmd, mark family.Mark) {
	drained := make(chan struct{})
	go t.copyInput()
	go func() {
		defer close(drained)
		t.copyOutput()
	}()
	go func() {
		defer t.stop()
		_ = shell.Wait() // its status is only that of the last command typed
		select {
		case <-drained:
		case <-time.After(lastWords):
		}
	}()
	<-t.life.Done()
	_ = t.master.Close() // the hang-up, on which a shell saves its history and tells its jobs
	h.endFamilies(mark.Is)
	_ = shell.Process.Kill() // in case it has shed its mark
	<-drained

	h.mu.Lock()
	defer h.mu.Unlock()
	if slices.Equal(h.living(""), []*Terminal{t}) {
		_ = os.Remove(h.untidy) // if it stays, the next start searches in vain
	}
	close(t.gone)
	time.AfterFunc(afterlife, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.all = slices.DeleteFunc(h.all, func(other *Terminal) bool { return other == t })
	})
}

func (h *Host) endFamilies(match func(family.Mark) bool) {
	if err := family.End(match, grace); err != nil {
		h.log.Warn("a process outlives its terminal", "err", err)
	}
}

// living returns the terminals that are not gone: a session's, or with "" all. The caller holds mu.
func (h *Host) living(session string) []*Terminal {
	return slices.DeleteFunc(slices.Clone(h.all), func(t *Terminal) bool { return t.isGone() || session != "" && t.session != session })
}

// Of returns a session's terminals, oldest first.
func (h *Host) Of(session string) []*Terminal {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.living(session)
}

// Find returns one of a session's terminals, which may just have ended.
func (h *Host) Find(session, id string) (*Terminal, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, t := range h.all {
		if t.session == session && t.ID == id {
			return t, nil
		}
	}
	return nil, ErrNotFound
}

// End ends a session's terminals, and returns once their processes are gone.
func (h *Host) End(session string) {
	var ending sync.WaitGroup
	for _, t := range h.Of(session) {
		ending.Go(t.End)
	}
	ending.Wait()
}
