// Package standalone is `pier pi`: one pi on the caller's own standard streams,
// with the gate, the plan tools and `ask`.
//
// In the terminal, print and JSON modes pi keeps the streams, and pier only
// answers its hooks and, away from the terminal, guards its runs. In RPC mode pier stands between pi and the client. It
// passes every line on, adds its own dialogs in pi's shape, and serves a queue
// through /queue-steer-control.
package standalone

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/pier/pier/internal/config"
	"github.com/pier/pier/internal/gate"
	"github.com/pier/pier/internal/pi/install"
	"github.com/pier/pier/internal/pi/trial"
	"github.com/pier/pier/internal/util/environ"
)

// Options says what to run.
type Options struct {
	// Args are pi's.
	Args    []string
	Setup   install.Setup
	DataDir string
	Config  *config.Source
	// Mode is the mode that the user chose for this run, if any.
	Mode gate.Mode

	Stdin, Stdout, Stderr *os.File
}

// Run runs pi to its end and returns its exit status. An error means that pier
// could not start pi, or had to end it.
func Run(ctx context.Context, o Options) (status int, err error) {
	// The bridge removes this variable, so only pier's direct child still has it.
	if environ.Get(o.Setup.Environ, "PIER_BRIDGE") != "" {
		return 0, errors.New("the pi that pier found runs `pier pi` in turn: set PIER_PI to the real pi")
	}
	if o.DataDir, err = filepath.Abs(o.DataDir); err != nil {
		return 0, err
	}
	if isSubcommand(o.Args) {
		runtime, err := o.Setup.Find(ctx)
		if err != nil {
			return 0, err
		}
		cmd := runtime.Command(o.Setup.Environ)
		return 0, syscall.Exec(cmd.Path, append(cmd.Args, o.Args...), cmd.Env)
	}
	defer func() {
		if err := pruneDaily(ctx, filepath.Join(o.DataDir, journalFolder), o.Config.Get().Retention.StandaloneDays); err != nil {
			fmt.Fprintln(o.Stderr, "pier: the files of old sessions could not be deleted:", printable(err.Error()))
		}
	}()
	choice, err := interruptibly(ctx, func(ctx context.Context) (trial.Choice, error) {
		return trial.Choose(ctx, trial.Options{Setup: o.Setup, Patience: o.Config.Get().Deadlines.PatienceMs.Duration()})
	})
	for err == nil {
		status, cause := runChoice(o, choice)
		if !choice.Rejects(cause) {
			return status, cause
		}
		// Outside RPC mode, a pi that got as far as its handshake has used up a prompt that was piped to it.
		input, _ := o.Stdin.Stat()
		if !errors.Is(cause, trial.ErrChanged) && !isRPC(o.Args) && (input == nil || input.Mode()&os.ModeCharDevice == 0) {
			return 0, fmt.Errorf("%w: set PIER_PI to pi %s", cause, install.PinnedVersion)
		}
		choice, err = interruptibly(ctx, func(ctx context.Context) (trial.Choice, error) { return choice.Replace(ctx, cause) })
	}
	return 0, err
}

// interruptibly lets a trial clear up after Ctrl+C. Once pi runs, signals are for pi.
func interruptibly(ctx context.Context, choose func(context.Context) (trial.Choice, error)) (trial.Choice, error) {
	ctx, restore := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer restore()
	return choose(ctx)
}

func runChoice(o Options, choice trial.Choice) (status int, err error) {
	guard, err := choice.Guard()
	if err != nil {
		return 0, err
	}
	o.Args = slices.Concat(guard, o.Args)
	h := newHost(o, choice.Runtime)
	status, err = h.run()
	if guard != nil && status == trial.ChangedStatus && h.session.Load() == nil {
		return 0, trial.ErrChanged
	}
	return status, err
}
