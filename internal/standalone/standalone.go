// Package standalone is `pier pi`: one pi on the caller's own standard streams,
// with the gate, the plan tools and `ask`.
//
// In the terminal, print and JSON modes pi keeps the streams, and pier only
// answers its hooks. In RPC mode pier stands between pi and the client. It
// passes every line on, adds its own dialogs in pi's shape, and serves a queue
// through /queue-steer-control.
package standalone

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/pier/pier/internal/config"
	"github.com/pier/pier/internal/environ"
	"github.com/pier/pier/internal/gate"
	"github.com/pier/pier/internal/install"
	"github.com/pier/pier/internal/pi"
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
	runtime, err := o.Setup.Find(ctx)
	if err != nil {
		return 0, err
	}
	if isSubcommand(o.Args) {
		cmd := runtime.Command(o.Setup.Environ)
		return 0, syscall.Exec(cmd.Path, append(cmd.Args, o.Args...), cmd.Env)
	}
	defer func() {
		if err := pruneDaily(ctx, filepath.Join(o.DataDir, journalFolder), o.Config.Get().Retention.StandaloneDays); err != nil {
			fmt.Fprintln(o.Stderr, "pier: the files of old sessions could not be deleted:", printable(err.Error()))
		}
	}()
	status, err = newHost(o, runtime).run()
	if !errors.Is(err, pi.ErrUnsupported) || runtime.Pinned {
		return status, err
	}
	// Outside RPC mode, that pi may have used up a prompt that was piped to it.
	if input, _ := o.Stdin.Stat(); !isRPC(o.Args) && (input == nil || input.Mode()&os.ModeCharDevice == 0) {
		return 0, fmt.Errorf("%w: set PIER_PI to pi %s", err, install.PinnedVersion)
	}
	fmt.Fprintf(o.Stderr, "pier: %s cannot run pier's bridge, so pier uses its own pi %s\n", runtime.Pi, install.PinnedVersion)
	if runtime, err = o.Setup.Pinned(ctx); err != nil {
		return 0, err
	}
	return newHost(o, runtime).run()
}
