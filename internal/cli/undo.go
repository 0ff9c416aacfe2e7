package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/cli/terminal"
	"github.com/pier/pier/internal/util/spell"
	"github.com/pier/pier/queue"
)

const inTheWay = "Nothing was changed, as no checkpoint holds what is in the way:"

type undoCommand struct {
	rowArg
	File  string `placeholder:"PATH" help:"Only this one of the row's files."`
	Task  bool   `help:"The row's whole task, with its steers and what its checks wrote."`
	Agent bool   `help:"On a conflict, hand the job to the agent."`
	workFlags
}

func (*undoCommand) Help() string {
	return `All later work stays, yours too. On a conflict nothing changes, and it exits with 1. An undo is a row of 'pier review', and can be undone.

    pier undo 2
    pier undo 2 --task
    pier undo 2 --file src/upload.go
    pier undo undo-1`
}

func (c *undoCommand) Run(ctx context.Context, con *console) error {
	if c.Task && c.File != "" {
		return usagef("--file names a file of one row, and so does not go with --task")
	}
	var (
		run  client.Run
		how  client.Undo
		done client.Undone
	)
	t, err := c.change(ctx, con, func(ctx context.Context, t visited) (err error) {
		if run, err = t.findRun(ctx, c.Row); err != nil {
			return err
		}
		if c.Task && run.Task != "" && run.Task != run.RowID {
			if run, err = t.findRun(ctx, run.Task); err != nil {
				return err
			}
		}
		how = client.Undo{Task: c.Task, Agent: c.Agent && !t.brief}
		if how.Path, err = t.fileOf(ctx, run, c.File); err == nil {
			done, err = t.Undo(ctx, t.id, run.RowID, how)
		}
		return err
	})
	switch conflict := asConflict(err); {
	case conflict != nil && conflict.Code == client.CodeFilesInTheWay:
		return c.showConflict(con, conflict, inTheWay, "Move it away, and try again.")
	case conflict != nil && c.Agent && t.brief:
		return c.work(ctx, con, t.id, func(ctx context.Context, t target) ([]queue.Row, error) {
			done, err := t.Undo(ctx, t.id, run.RowID, client.Undo{Path: how.Path, Task: c.Task, Agent: true})
			return t.rows(ctx, done.HandedTo), err
		})
	case conflict != nil:
		again := withValue([]string{"undo", run.RowID}, "--file", how.Path)
		if c.Task {
			again = append(again, "--task")
		}
		return c.showConflict(con, conflict, "Nothing was changed, as later changes conflict in:",
			"To have the agent undo it: "+c.offer(t.id, append(again, "--agent")...))
	case err != nil:
		return err
	}
	return c.show(con, done, func(s *terminal.Screen) {
		switch {
		case done.HandedTo != "":
			c.showHanded(s, t.id, done.HandedTo)
		case done.Run != nil:
			s.Brief(terminal.Green, "Undid "+run.RowID+": ", run.Text)
			c.showReversal(s, t.id, *done.Run)
		case run.UndoneBy != "":
			s.Printf(terminal.Plain, "%s is undone already. To bring it back: %s", run.RowID, c.offer(t.id, "undo", run.UndoneBy))
		default:
			s.Printf(terminal.Plain, "Nothing to undo: the folder has no such change of %s.", run.RowID)
		}
	})
}

// fileOf returns a run's name for a file. It reads the path as relative to the present folder
// first, and then as `pier review` shows it.
func (t target) fileOf(ctx context.Context, run client.Run, path string) (string, error) {
	if path == "" {
		return "", nil
	}
	s, err := t.Session(ctx, t.id)
	if err != nil {
		return "", err
	}
	dir, err := folder(filepath.Dir(path)) // the file itself may be a link
	local, _ := filepath.Rel(s.Cwd, filepath.Join(dir, filepath.Base(path)))
	for _, name := range []string{local, filepath.Clean(path)} {
		for _, file := range run.Files {
			if name == file.Path || (name == file.From && name != "") {
				return file.Path, nil
			}
		}
	}
	return path, err
}

func (f workFlags) showReversal(s *terminal.Screen, id string, run client.Run) {
	showChanges(s, run.Files, run.Omitted)
	showRemarks(s, run.Remarks)
	s.Print(terminal.Plain, "To take this back: "+f.offer(id, "undo", run.RowID))
}

func (f workFlags) showHanded(s *terminal.Screen, id, row string) {
	s.Printf(terminal.Yellow, "There is a conflict, so the agent has the job, as %s.", row)
	s.Print(terminal.Plain, "To follow it: "+f.offer(id, "watch", "--wait"))
}

func asConflict(err error) *client.Error {
	if refusal, ok := errors.AsType[*client.Error](err); ok && (refusal.Code == client.CodeFilesConflict || refusal.Code == client.CodeFilesInTheWay) {
		return refusal
	}
	return nil
}

// showConflict also gives a script the refusal, in the API's shape.
func (f jsonFlag) showConflict(con *console, conflict *client.Error, lead, offer string) error {
	if err := f.show(con, map[string]*client.Error{"error": conflict}, func(*terminal.Screen) {}); err != nil {
		return err
	}
	con.note("%s", lead)
	for _, path := range conflict.Fields {
		con.note("  %s", shownPath(path))
	}
	con.note("%s", offer)
	return exitFailed
}

type rewindCommand struct {
	rowArg
	Again bool `help:"Then queue that row and the later ones again."`
	workFlags
}

func (*rewindCommand) Help() string {
	return `Every later change goes, yours too. It prints the command that brings all of it back.

    pier rewind 2
    pier rewind 2 --again`
}

func (c *rewindCommand) Run(ctx context.Context, con *console) error {
	var (
		run   client.Run
		done  client.Undone
		later []queue.Row
	)
	t, err := c.change(ctx, con, func(ctx context.Context, t visited) (err error) {
		if run, err = t.findRun(ctx, c.Row); err == nil {
			done, err = t.Rewind(ctx, t.id, run.RowID)
		}
		later = t.rows(ctx, done.Again...)
		return err
	})
	if conflict := asConflict(err); conflict != nil {
		return c.showConflict(con, conflict, inTheWay,
			"Move that aside, and then: "+c.offer(t.id, "rewind", run.RowID))
	} else if err != nil {
		return err
	}
	var again []string
	for _, row := range later {
		again = append(again, row.ID)
	}
	if gone := len(done.Again) - len(again); gone > 0 {
		con.note("The history no longer has %s, which cannot be queued again.", spell.Count(gone, "row"))
	}
	err = c.show(con, done, func(s *terminal.Screen) {
		if done.Run == nil {
			s.Print(terminal.Plain, "Nothing to rewind.")
			return
		}
		s.Printf(terminal.Green, "The folder and the conversation are as before %s.", run.RowID)
		c.showReversal(s, t.id, *done.Run)
		if len(later) > 0 && !c.Again {
			s.Print(terminal.Plain, "It took out:")
			for _, row := range later {
				s.Brief(terminal.Plain, fmt.Sprintf("  %s  ", row.ID), row.Text)
			}
			s.Print(terminal.Plain, "To queue them again: "+c.offer(t.id, append([]string{"queue", "requeue"}, again...)...))
		}
	})
	if err != nil || !c.Again || len(again) == 0 {
		return err
	}
	c.Session = t.id
	return c.requeue(ctx, con, again, func(ids []string) error {
		if c.JSON {
			return c.showStaged(con, client.Staged{OK: true, RowIDs: ids})
		}
		terminal.NewScreen(con.out).Printf(terminal.Plain, "Queued again as %s. To follow: %s", strings.Join(ids, ", "), c.offer(t.id, "watch", "--wait"))
		return nil
	})
}
