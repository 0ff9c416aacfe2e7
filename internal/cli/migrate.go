package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/pier/pier/internal/cluster/mirror"
	"github.com/pier/pier/internal/config/datadir"
	"github.com/pier/pier/internal/store"
)

type migrateCommand struct {
	dataFlag
	DB string `required:"" placeholder:"URL" help:"The PostgreSQL database to move to."`
}

func (*migrateCommand) Help() string {
	return `Stop pier first. Everything moves, transcripts too, or nothing does.

    pier migrate --db postgres://pier@db.example.com/pier`
}

func (c *migrateCommand) Run(ctx context.Context, con *console) error {
	if c.DB == "" {
		return usagef("--db must name a database, as in postgres://pier@db.example.com/pier")
	}
	source := datadir.Database(c.DataDir)
	if _, err := os.Stat(source); err != nil {
		return fmt.Errorf("there is nothing to move: %w", err)
	}
	kept := source + ".moved"
	if _, err := os.Stat(kept); err == nil {
		return fmt.Errorf("%s is left from an earlier move, and this one would replace it: put it elsewhere first", kept)
	}
	lock, err := datadir.Acquire(c.DataDir)
	if inUse, ok := errors.AsType[*datadir.InUseError](err); ok {
		return fmt.Errorf("a pier is using %s: stop it first", inUse.Dir)
	} else if err != nil {
		return err
	}
	defer lock.Release() //nolint:errcheck // the lock ends with the process

	moved, err := c.copy(ctx, source)
	if errors.Is(err, store.ErrExists) {
		return fmt.Errorf("nothing was moved, as the database seems to hold this folder already: %w", err)
	} else if err != nil {
		return err
	}
	// A pier that opened the old file again would run its queues a second time.
	if err := os.Rename(source, kept); err != nil {
		return fmt.Errorf("everything was copied, but the old database must not be used again: %w", err)
	}
	fmt.Fprintf(con.out, "Moved to PostgreSQL. Sessions: %d. Transcripts: %d.\nThe old database is kept as %s.\nFrom now on, start pier with the same --db.\n",
		moved.Sessions, moved.Transcripts, kept)
	return nil
}

// copy closes the source, which folds its log into its one file.
func (c *migrateCommand) copy(ctx context.Context, source string) (moved store.Imported, err error) {
	to, err := store.Open(ctx, store.Options{URL: c.DB})
	if err != nil {
		return moved, err
	}
	defer to.Close()
	from, err := store.Open(ctx, store.Options{Path: source})
	if err != nil {
		return moved, err
	}
	moved, err = to.Import(ctx, from, func(file string) (store.Chunk, error) { return mirror.Grown(file, 0) })
	return moved, errors.Join(err, from.Close())
}
