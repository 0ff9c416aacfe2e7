package cli

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/follow"
	"github.com/pier/pier/internal/terminal"
	"github.com/pier/pier/queue"
)

// text joins the words of an argument. A lone "-" stands for standard input.
func (con *console) text(words []string) (string, error) {
	if len(words) != 1 || words[0] != "-" {
		return strings.Join(words, " "), nil
	}
	data, err := con.read("-", queue.MaxRowText)
	return strings.TrimRight(string(data), "\r\n"), err
}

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

type watchCommand struct {
	Wait bool `short:"w" help:"Exit once the session finishes (0) or parks (3)."`
	jsonFlag
	sessionFlags
}

func (*watchCommand) Help() string {
	return `At a terminal you can answer the session's questions. Ctrl-C leaves it running.

    pier watch
    pier watch --wait --json -s uploads`
}

func (c *watchCommand) Run(ctx context.Context, con *console) error {
	return c.with(ctx, func(t target) error {
		if c.Wait {
			return c.await(ctx, con, t, nil)
		}
		o := c.following(con, nil)
		o.Forever = true
		_, err := follow.New(o).Follow(ctx, t.Client, t.id, nil)
		return err
	})
}

func (f jsonFlag) following(con *console, signals <-chan os.Signal) follow.Options {
	o := follow.Options{Out: con.out, Notes: con.err, JSON: f.JSON, Signals: signals}
	if terminal.Attended(con.in) {
		// After Ctrl-Z and bg, reading must fail rather than suspend the work.
		signal.Ignore(syscall.SIGTTIN)
		o.Keyboard = con.in
	}
	return o
}

// await follows a session until it finishes or parks.
func (f jsonFlag) await(ctx context.Context, con *console, t target, start follow.Start) error {
	s, err := follow.New(f.following(con, nil)).Follow(ctx, t.Client, t.id, start)
	if err != nil {
		return err
	}
	if err = exitOf(s); err != nil {
		con.note("%s", whyUnfinished(s))
	}
	return err
}

// exitOf returns the exit status for a session that has come to rest.
func exitOf(s client.Session) error {
	switch {
	case s.Status == client.StatusDone || s.Status == client.StatusIdle:
		return nil
	case s.Error != "" || s.Status == client.StatusArchived:
		return exitFailed
	}
	return exitParked
}

func whyUnfinished(s client.Session) string {
	if s.Status == client.StatusArchived {
		return "The session was archived."
	}
	return "Parked with " + terminal.Count(s.Queued, "row") + " left. " + whyNotRunning(s)
}
