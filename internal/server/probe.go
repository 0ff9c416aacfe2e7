package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/pier/pier/internal/pi/worker"
)

// A probe starts a pi, so a failed one is repeated no more often than this.
const probeAgain = 10 * time.Second

// probe finds out whether pi starts and has a model, before a person has typed
// a task. It is also the writer that the pool tells of installations.
type probe struct {
	pool *worker.Pool
	cwd  string
	out  io.Writer

	mu       sync.Mutex
	running  bool
	ended    time.Time
	err      error
	outdated bool   // a login or a logout came during the running probe, whose result no longer counts
	progress string // the latest line, while a probe runs
}

func (p *probe) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if lines := strings.TrimSpace(string(text)); lines != "" && p.running {
		p.progress = lines[strings.LastIndexByte(lines, '\n')+1:]
	}
	return p.out.Write(text)
}

// state says what stands in the way of a run. Asking repeats a probe that
// failed, so that a login or a repair is noticed.
func (p *probe) state() (setup string, noModel, probing bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.err != nil && !p.running && time.Since(p.ended) > probeAgain {
		p.running = true
		go p.run()
	}
	if noModel = errors.Is(p.err, worker.ErrNoModel); p.err != nil && !noModel && p.progress == "" {
		return p.err.Error(), false, p.running
	}
	return p.progress, noModel, p.running
}

// learn takes in what a login or a logout has shown.
func (p *probe) learn(hasModel bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.outdated, p.ended, p.err = p.running, time.Now(), nil
	if !hasModel {
		p.err = worker.ErrNoModel
	}
}

func (p *probe) start() {
	p.running = true
	go p.run()
}

func (p *probe) run() {
	err := p.pool.Probe(context.Background(), p.cwd) // it ends with the pool
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.outdated {
		err, p.outdated = p.err, false
	}
	switch {
	case err == nil || p.err != nil || errors.Is(err, worker.ErrClosed):
	case errors.Is(err, worker.ErrNoModel):
		fmt.Fprint(p.out, "pi has no model yet. Log in on the page, or run `pier pi` and type /login.\n"+
			"To look around without one, run `pier demo`.\n")
	default:
		fmt.Fprintln(p.out, "pi cannot start:", err)
	}
	p.running, p.ended, p.err, p.progress = false, time.Now(), err, ""
}
