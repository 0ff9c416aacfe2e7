package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/cli/terminal"
	"github.com/pier/pier/queue"
)

type restoreCommand struct {
	rowArg
	Message string `short:"m" placeholder:"TEXT" help:"What else to tell the agent."`
	workFlags
}

func (*restoreCommand) Help() string {
	return `Its changes come back, the agent continues it, and its checks and commit follow. On a conflict with later work the agent gets the diff instead. With no server running, the work is done here.

    pier restore 5
    pier restore 5 -m 'The fixture is in testdata.'`
}

func (c *restoreCommand) Run(ctx context.Context, con *console) error {
	var (
		run  client.Run
		done client.Restored
	)
	how, began := client.Restore{Message: c.Message}, time.Now()
	t, err := c.change(ctx, con, func(ctx context.Context, t visited) (err error) {
		if run, err = t.findRun(ctx, c.Row); err == nil && !t.brief {
			done, err = t.Restore(ctx, t.id, run.RowID, how)
		}
		return err
	})
	if err == nil && t.brief {
		err = c.work(ctx, con, t.id, func(ctx context.Context, t target) ([]queue.Row, error) {
			done, err := t.Restore(ctx, t.id, run.RowID, how)
			if err == nil && done.Run != nil && done.Run.StartedAt.Before(began) {
				con.note("It was restored before, and went on as %s.", done.RowIDs[0])
			}
			return t.rows(ctx, done.RowIDs...), err
		})
	}
	if conflict := asConflict(err); conflict != nil {
		return c.showConflict(con, conflict, inTheWay, "Move it away, and try again.")
	} else if err != nil || t.brief {
		return c.explain(t.id, err)
	}
	return c.show(con, done, func(s *terminal.Screen) {
		if done.Run == nil {
			c.showHanded(s, t.id, done.RowIDs[0])
			return
		}
		s.Brief(terminal.Green, "Restored "+run.RowID+": ", run.Text)
		showChanges(s, done.Run.Files, done.Run.Omitted)
		s.Printf(terminal.Plain, "It goes on as %s. To follow it: %s", strings.Join(done.RowIDs, ", "), c.offer(t.id, "watch", "--wait"))
	})
}

// exitForAside returns exitParked if a task was set aside during this job.
func (j *job) exitForAside(s client.Session) error {
	for _, aside := range s.Aside {
		if !slices.ContainsFunc(j.asideBefore, func(earlier client.Aside) bool { return earlier.Run == aside.Run }) {
			return exitParked
		}
	}
	return nil
}
