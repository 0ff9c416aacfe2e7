package cli

import (
	"cmp"
	"context"
	"os"

	"github.com/pier/pier/internal/config"
	"github.com/pier/pier/internal/config/datadir"
	"github.com/pier/pier/internal/gate"
	"github.com/pier/pier/internal/pi/install"
	"github.com/pier/pier/internal/standalone"
)

// piCommand has no flags: every argument is pi's, so its settings are variables.
type piCommand struct {
	Args []string `arg:"" optional:"" help:"pi's own arguments."`
}

func (c *piCommand) Run(ctx context.Context, con *console) (err error) {
	o := standalone.Options{
		Args: c.Args, DataDir: cmp.Or(os.Getenv("PIER_DATA_DIR"), datadir.Default()),
		Setup: install.Setup{Pi: os.Getenv("PIER_PI"), CacheDir: datadir.Cache(), Environ: os.Environ(), Progress: con.err},
		Stdin: con.in, Stdout: con.out, Stderr: con.err,
	}
	if name := os.Getenv("PIER_MODE"); name != "" {
		if o.Mode, err = gate.ParseMode(name); err != nil {
			return usagef("PIER_MODE: %w", err)
		}
	}
	if o.Config, err = config.Open(os.Getenv("PIER_CONFIG")); err != nil {
		return err
	}
	con.noteMissingConfig(os.Getenv("PIER_CONFIG"))
	status, err := standalone.Run(ctx, o)
	if err == nil && status != 0 {
		return exitCode(status)
	}
	return err
}
