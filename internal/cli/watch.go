package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/cli/follow"
	"github.com/pier/pier/internal/cli/terminal"
	"github.com/pier/pier/internal/util/spell"
)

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
	case s.Status == client.StatusArchived:
		return exitFailed
	case s.Error != "" && orZero(s.Pause).Code != "folder-gone": // which is no fault of pi's
		return exitFailed
	}
	return exitParked
}

func whyUnfinished(s client.Session) string {
	if s.Status == client.StatusArchived {
		return "The session was archived."
	}
	return "Parked with " + spell.Count(s.Queued, "row") + " left. " + whyNotRunning(s)
}
