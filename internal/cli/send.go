package cli

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/cli/terminal"
	"github.com/pier/pier/queue"
)

// messageFlags belong to the commands that add one message.
type messageFlags struct {
	Message []string `arg:"" optional:"" help:"The text, or - to read it from standard input."`
	Attach  []string `short:"a" sep:"none" placeholder:"FILE" help:"An image or other file to send with it."`
	Wait    bool     `short:"w" help:"Show the work, until the session finishes or parks."`
	jsonFlag
	sessionFlags
}

// route is one of the client's ways to add a message.
type route func(*client.Client, context.Context, string, client.Prompt) (string, error)

func (f *messageFlags) deliver(ctx context.Context, con *console, via route) error {
	text, err := con.text(f.Message)
	if err != nil {
		return err
	}
	if strings.TrimSpace(text) == "" && len(f.Attach) == 0 {
		return usagef("there is nothing to send: give the text, or - to read it from standard input")
	}
	return f.with(ctx, func(t target) error {
		if err := f.refuseStraySession(ctx, t.Client); err != nil {
			return err
		}
		prompt := client.Prompt{Message: text}
		if prompt.AttachmentIDs, err = f.upload(ctx, con, t); err != nil {
			return err
		}
		if f.Wait {
			return f.await(ctx, con, t, func() ([]queue.Row, error) {
				rowID, err := via(t.Client, ctx, t.id, prompt)
				return []queue.Row{{ID: rowID, Text: text}}, err
			})
		}
		rowID, err := via(t.Client, ctx, t.id, prompt)
		if err != nil {
			return err
		}
		return f.show(con, client.Accepted{OK: true, RowID: rowID}, func(s *terminal.Screen) { s.Print(terminal.Plain, rowID) })
	})
}

// refuseStraySession keeps `pier send ID TEXT` from going to the latest session.
func (f *messageFlags) refuseStraySession(ctx context.Context, c *client.Client) error {
	const shortest, digits = 8, "0123456789abcdef-"
	if f.Session != "" || len(f.Message) < 2 || len(f.Message[0]) < shortest || strings.Trim(f.Message[0], digits) != "" {
		return nil
	}
	if id, _ := findSession(ctx, c, f.Message[0]); strings.HasPrefix(id, f.Message[0]) { // otherwise it may be a commit
		return usagef("%s is a session: put -s before it, or quote the whole text to send it as it is", f.Message[0])
	}
	return nil
}

func (f *messageFlags) upload(ctx context.Context, con *console, t target) (ids []string, err error) {
	for _, path := range f.Attach {
		data, err := con.read(path, client.MaxAttachment)
		if err != nil {
			return nil, err
		}
		attachment, err := t.Attach(ctx, filepath.Base(path), data)
		if err != nil {
			return nil, err
		}
		ids = append(ids, attachment.AttachmentID)
	}
	return ids, nil
}

type sendCommand struct{ messageFlags }

func (*sendCommand) Help() string {
	return `An idle session runs it now, even if its queue is parked. A busy one takes it as a steer.

    pier send --wait "Why does the build fail?"
    git diff | pier send -
    pier send --attach screen.png "Fix this layout"`
}

func (c *sendCommand) Run(ctx context.Context, con *console) error {
	return c.deliver(ctx, con, (*client.Client).Send)
}

type steerCommand struct{ messageFlags }

func (*steerCommand) Help() string {
	return `The model reads it at its next request, ahead of every follow-up.

    pier steer "Leave the public API alone"`
}

func (c *steerCommand) Run(ctx context.Context, con *console) error {
	return c.deliver(ctx, con, (*client.Client).Steer)
}
