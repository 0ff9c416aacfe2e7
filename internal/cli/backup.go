package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/pier/pier/internal/config/datadir"
	"github.com/pier/pier/internal/store"
)

type backupCommand struct {
	File string `arg:"" type:"path" help:"The new file to write."`
	dataFlag
}

func (*backupCommand) Help() string {
	return `pier may be running. The copy holds sessions, queues, history, traces and sign-ins. Transcripts are pi's own files, as a rule in ~/.pi/agent/sessions.

    pier backup pier-monday.db`
}

func (c *backupCommand) Run(ctx context.Context, con *console) error {
	if os.Getenv("PIER_DB") != "" {
		return errors.New("PIER_DB says that pier's state is in PostgreSQL: back it up with pg_dump")
	}
	source := datadir.Database(c.DataDir)
	if _, err := os.Stat(source); err != nil {
		return fmt.Errorf("there is nothing to back up (%w): check --data-dir, and use pg_dump for PostgreSQL", err)
	}
	db, err := store.Open(ctx, store.Options{Path: source})
	if err != nil {
		return err
	}
	if err := errors.Join(db.Backup(ctx, c.File), db.Close()); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already: choose another name", c.File)
	} else if err != nil {
		return err
	}
	con.note("Wrote %s.\nTo restore it, stop pier and put it in an empty data folder as %s.", c.File, datadir.Database(""))
	return nil
}
