package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"github.com/pier/pier/internal/pi/install"
	"github.com/pier/pier/internal/scripted"
	"github.com/pier/pier/internal/testkit/pitest"
)

// trial is one run of a scenario on one subject, in a world of its own.
type trial struct {
	*pitest.World
	ctx     context.Context
	who     subject
	tools   tools
	undo    []func()
	started []*exec.Cmd
}

// failure ends a trial, as Fatal ends a test. Only attempt recovers it.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func expect(ok bool, format string, args ...any) {
	if !ok {
		check(fmt.Errorf(format, args...))
	}
}

func attempt(work func()) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			err = r.error
		default:
			panic(r)
		}
	}()
	work()
	return nil
}

// together runs the work n times at once.
func together(n int, work func(i int)) {
	errs := make([]error, n)
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() { errs[i] = attempt(func() { work(i) }) })
	}
	all.Wait()
	for _, err := range errs {
		check(err)
	}
}

func (s scenario) try(ctx context.Context, tools tools, who subject) error {
	limit := 3 * time.Minute
	if *load {
		limit = 20*time.Minute + *soakTime
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	t := &trial{ctx: ctx, who: who, tools: tools}
	defer func() {
		cancel()
		for _, undo := range slices.Backward(t.undo) {
			undo()
		}
	}()
	return attempt(func() {
		dir := must(os.MkdirTemp("", "pier-bench-"))
		t.undo = append(t.undo, func() { _ = os.RemoveAll(dir) })
		t.World = must(pitest.Open(ctx, dir, install.PinnedVersion))
		t.undo = append(t.undo, t.Close)
		s.run(t)
	})
}

func (t *trial) record(r *row, figure float64) { r.figures[t.who] = append(r.figures[t.who], figure) }

// poll waits for what gives no signal.
func (t *trial) poll(every time.Duration, condition func() bool) {
	for !condition() {
		time.Sleep(every)
		check(t.ctx.Err())
	}
}

// arrival returns when the model got the prompt.
func (t *trial) arrival(prompt string) time.Time {
	return must(t.Model.Await(t.ctx, func(r scripted.Request) bool { return r.Prompt() == prompt })).At
}

// toModel returns the milliseconds from the start of sending until the model has the prompt.
func (t *trial) toModel(prompt string, send func(prompt string)) float64 {
	began := time.Now()
	send(prompt)
	return ms(t.arrival(prompt).Sub(began))
}

func ms(d time.Duration) float64 { return d.Seconds() * 1000 }

func timed(work func()) float64 {
	began := time.Now()
	work()
	return ms(time.Since(began))
}

// typical returns the median of n figures.
func typical(n int, measure func(i int) float64) float64 {
	figures := make([]float64, n)
	for i := range figures {
		figures[i] = measure(i)
	}
	return median(figures)
}

func typicalTime(n int, work func()) float64 {
	return typical(n, func(int) float64 { return timed(work) })
}
