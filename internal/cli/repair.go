package cli

import (
	"context"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/cli/terminal"
	"github.com/pier/pier/queue"
)

type repairCommand struct{ workFlags }

func (*repairCommand) Help() string {
	return `The agent gets the end of the check's output. Then the check runs again, and if it passes, so do the rows behind it. Without a server, all that runs here. To pass over the check instead: 'pier queue skip', or 'pier run --session ID --skip'.

    pier repair
    pier repair -s 3f9c2a1b`
}

func (c *repairCommand) Run(ctx context.Context, con *console) error {
	var done client.Accepted
	t, err := c.change(ctx, con, func(ctx context.Context, t visited) (err error) {
		if !t.brief {
			done, err = t.Repair(ctx, t.id)
		}
		return err
	})
	if err != nil {
		return err
	}
	if t.brief {
		return c.explain(t.id, c.work(ctx, con, t.id, func(ctx context.Context, t target) ([]queue.Row, error) {
			done, err := t.Repair(ctx, t.id)
			return t.rows(ctx, done.RowID), err
		}))
	}
	return c.show(con, done, func(s *terminal.Screen) {
		s.Printf(terminal.Plain, "The agent has the check's output, as %s. To follow it: %s", done.RowID, c.offer(t.id, "watch", "--wait"))
	})
}
