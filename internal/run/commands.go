package run

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/run/command"
	"github.com/pier/pier/internal/util/environ"
	"github.com/pier/pier/internal/util/wallclock"
	"github.com/pier/pier/queue"
)

// runCommand is the queue's Command port.
func (l *Loop) runCommand(dispatch context.Context, row queue.Row, c queue.Command) error {
	if l.host.Standing().Disowned {
		return errors.New("this pier no longer owns the session")
	}
	if err := l.CheckFolder(); err != nil {
		return err
	}
	ctx, end := context.WithCancelCause(dispatch)
	defer end(nil)
	l.mu.Lock()
	l.endCommand = end
	slept := l.state.Sleep
	l.mu.Unlock()
	l.heed(l.driver.Collect()) // what was spent until now is not this row's

	deadlines := l.settings.Get().Deadlines
	limit, waitLimit := deadlines.VerifyMs.Duration(), deadlines.WaitMs.Duration()
	if c.Waits() {
		limit = waitLimit
	}
	if c.Name == "sleep" { // it checks its own length, and may last the whole limit
		limit += 2 * wallclock.Glance
	}
	ended := l.witness.CommandBegan(row)
	l.step(Event{Kind: CommandBegan, Length: limit, Flag: c.Waits()})
	place := l.host.Place()
	runner := command.Runner{
		Host: commandHost{l, Sleep{RowID: row.ID, Args: c.Args}}, SessionID: l.sessionID, Cwd: place.Cwd, Environ: environ.Unattended(place.Environ), WaitLimit: waitLimit,
		Verify: place.Verify, Retry: place.Retry, Commit: place.Commit, KeepGoing: place.KeepGoing,
	}
	if slept.RowID == row.ID && slept.Args == c.Args {
		runner.Wakes = slept.Until
	}
	output, err := runner.Run(ctx, c)
	l.setWait(nil)
	l.heed(l.driver.Collect())
	l.step(Event{Kind: CommandEnded})

	switch {
	case err == nil:
		ended(Result{Done, output})
	case dispatch.Err() != nil:
		ended(Result{Stopped, err.Error()})
	default:
		ended(Result{Failed, err.Error()})
	}
	// A new model or conversation is stored before the row that made it retires.
	if saveErr := l.host.Save(context.WithoutCancel(ctx)); err == nil && saveErr != nil {
		return errors.Join(queue.ErrUncertain, saveErr)
	}
	return err
}

func (l *Loop) setWait(wait *client.Wait) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.wait = wait
}

// commandHost is the loop as its command rows see it.
type commandHost struct {
	*Loop
	// sleep names the row, in case it is a /sleep.
	sleep Sleep
}

func (h commandHost) WithPi(ctx context.Context, use func(*pi.Process) error) error {
	p, giveBack, _, err := h.borrow(ctx)
	if err != nil {
		return fmt.Errorf("pi is not available: %w", err)
	}
	defer giveBack()
	h.step(Event{Kind: CommandInPi, Flag: true})
	err = use(p)
	h.follow(p.Info()) // its handshake may not have been handled yet
	h.step(Event{Kind: CommandInPi})
	if ctx.Err() != nil && p.Err() == nil && !answers(h.life, p) {
		h.host.EndPi(Stuck)
	}
	if err != nil && ctx.Err() == nil && p.Err() != nil {
		return fmt.Errorf("%w: %w", queue.ErrUncertain, err)
	}
	return err
}

// answers reports whether a pi that was left in the middle of a command can take the next.
func answers(ctx context.Context, p *pi.Process) bool {
	ctx, cancel := context.WithTimeout(ctx, abortGrace)
	defer cancel()
	state, err := p.State(ctx)
	return err == nil && !state.IsCompacting
}

func (h commandHost) Changed(ctx context.Context, p *pi.Process) error {
	h.follow(p.Info())
	return h.host.Retuned(ctx, p)
}

func (h commandHost) Shell(ctx context.Context) (shell pi.Shell, err error) {
	if shell = h.host.Place().Shell; shell == (pi.Shell{}) {
		err = h.WithPi(ctx, func(p *pi.Process) error {
			shell = p.Info().Shell
			return nil
		})
	}
	return shell, err
}

func (h commandHost) Peers(ctx context.Context, selector string) ([]command.Peer, <-chan struct{}, error) {
	return h.host.Peers(ctx, selector)
}

func (h commandHost) Sleeping(ctx context.Context, until time.Time) error {
	h.mu.Lock()
	h.state.Sleep = Sleep{h.sleep.RowID, h.sleep.Args, until.UTC()}
	h.mu.Unlock()
	return h.host.Save(ctx)
}

func (h commandHost) Waiting(wait client.Wait) {
	h.setWait(&wait)
	h.step(Event{Kind: CommandInPi}) // a wait is no stall, even if it is pi that waits
}
