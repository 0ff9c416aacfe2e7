package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"github.com/pier/pier/queue"
)

type queueEdit struct {
	rowArg
	Text []string `arg:"" optional:"" help:"The new text, or - for standard input. Without it your editor opens."`
	sessionFlags
}

func (*queueEdit) Help() string {
	return `The row cannot run while you edit it. Saving an empty text changes nothing.

    pier queue edit 7
    pier queue edit 7 "Write the tests first"`
}

func (c *queueEdit) Run(ctx context.Context, con *console) error {
	text, err := con.text(c.Text)
	if err != nil {
		return err
	}
	// Keys typed into the editor signal pier too, which must live to end the edit.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGQUIT)
	return c.with(ctx, func(t target) error {
		id, err := t.rowID(ctx, c.Row)
		if err != nil {
			return err
		}
		if err := t.operate(ctx, queue.Operation{Type: queue.OpEditBegin, ID: id}); err != nil {
			return err
		}
		if len(c.Text) > 0 {
			return t.finishEdit(ctx, id, text)
		}
		draft, text, err := t.rewrite(ctx, con, id)
		if err = errors.Join(err, t.finishEdit(ctx, id, text)); err != nil && text != "" {
			return fmt.Errorf("%w; your text is in %s", err, draft)
		}
		_ = os.Remove(draft) // there is none if the editor never opened
		return err
	})
}

// rewrite lets the user's editor change a row's text, in a file.
func (t target) rewrite(ctx context.Context, con *console, rowID string) (draft, text string, err error) {
	row, err := t.Row(ctx, t.id, rowID)
	if err != nil {
		return "", "", err
	}
	f, err := os.CreateTemp("", "pier-row-*.md")
	if err != nil {
		return "", "", err
	}
	_, err = fmt.Fprintln(f, row.Text)
	if err = errors.Join(err, f.Close()); err != nil {
		return f.Name(), "", err
	}
	// The variable is a command line, as it is for git.
	name := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi")
	editor := exec.CommandContext(ctx, "sh", "-c", name+` "$1"`, "sh", f.Name())
	editor.Stdin, editor.Stdout, editor.Stderr = con.in, con.out, con.err
	if err := editor.Run(); err != nil {
		return f.Name(), "", fmt.Errorf("the row is unchanged, as %s failed (%w): EDITOR chooses the editor", name, err)
	}
	data, err := os.ReadFile(f.Name())
	return f.Name(), strings.TrimRight(strings.TrimPrefix(string(data), "\uFEFF"), "\r\n"), err
}

// finishEdit saves the text, or cancels if it is blank. An edit that was left too
// long has ended meanwhile, and one that is open now may be someone else's.
func (t target) finishEdit(ctx context.Context, rowID, text string) error {
	q, err := t.Queue(ctx, t.id)
	if err != nil {
		return err
	}
	if q.Editing == nil || q.Editing.SelectedID != rowID {
		if err := t.operate(ctx, queue.Operation{Type: queue.OpEditBegin, ID: rowID}); err != nil {
			return err
		}
	}
	if strings.TrimSpace(text) != "" {
		if err = t.operate(ctx, queue.Operation{Type: queue.OpEditPatch, Patch: &queue.Patch{Text: &text}}); err == nil {
			return t.operate(ctx, queue.Operation{Type: queue.OpEditSave})
		}
	}
	return errors.Join(err, t.operate(ctx, queue.Operation{Type: queue.OpEditCancel}))
}
