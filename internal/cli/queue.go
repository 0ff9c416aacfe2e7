package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/cli/follow"
	"github.com/pier/pier/internal/cli/terminal"
	"github.com/pier/pier/internal/planfile"
	"github.com/pier/pier/internal/util/spell"
	"github.com/pier/pier/queue"
)

type queueCommand struct {
	List    queueList    `cmd:"" default:"withargs" help:"Show the rows in the order in which they run."`
	Add     queueAdd     `cmd:"" help:"Add a follow-up, or the rows of a plan file."`
	Edit    queueEdit    `cmd:"" help:"Rewrite a row in your editor."`
	Move    queueMove    `cmd:"" help:"Move a row to another position."`
	Lane    queueLane    `cmd:"" help:"Make a row a steer or a follow-up."`
	Hold    queueHold    `cmd:"" help:"Keep rows, and all behind them, from running."`
	Release queueRelease `cmd:"" help:"Let held rows run."`
	Remove  queueRemove  `cmd:"" aliases:"rm" help:"Remove rows. They stay in the history."`
	Pause   queuePause   `cmd:"" help:"Park the queue once the running tools finish."`
	Resume  queueResume  `cmd:"" help:"Go on, first finishing a run that was cut."`
	Skip    queueSkip    `cmd:"" help:"Go on with the next row, leaving a cut run as it is, or dropping a check that failed."`
	Cancel  queueCancel  `cmd:"" help:"Cancel the /sleep, /await or /verify row under way."`
	Join    queueJoin    `cmd:"" help:"Join the waiting messages into one row. None passes a command."`
	Batch   queueBatch   `cmd:"" help:"Choose whether a lane's rows go one at a time or all at once."`
	Clear   queueClear   `cmd:"" help:"Take out every waiting row. They stay in the history."`
	Export  queueExport  `cmd:"" help:"Print the rows as a plan file."`
	History queueHistory `cmd:"" help:"Show the rows that have left the queue."`
	Requeue queueRequeue `cmd:"" help:"Queue rows of the history again. With no server running, it runs them."`
}

func (*queueCommand) Help() string {
	return `A row is named by its id, such as follow-up-7, or by that number alone.

    pier queue add "Write the tests"
    pier queue add /verify go test ./...
    pier queue move 7 1
    pier queue export > rest.md`
}

var laneNames = map[string]queue.Lane{"steer": queue.Steer, "follow-up": queue.FollowUp}

func laneName(lane queue.Lane) string {
	if lane == queue.Steer {
		return "steer"
	}
	return "follow-up"
}

type queueList struct {
	jsonFlag
	aloneFlags
}

func (c *queueList) Run(ctx context.Context, con *console) error {
	q, err := fetch(ctx, con, c.aloneFlags, func(ctx context.Context, t target) (queue.Snapshot, error) {
		return t.Queue(ctx, t.id)
	})
	if err != nil {
		return err
	}
	if c.JSON {
		return terminal.NewScreen(con.out).JSON(q)
	}
	err = table(con, c.jsonFlag, q.Rows, "The queue is empty.", "ROW LANE STATE TEXT", func(row queue.Row) []string {
		if len(row.Images) > 0 {
			row.Text = "(" + spell.Count(len(row.Images), "image") + ") " + row.Text
		}
		return []string{row.ID, laneName(row.Lane), rowState(q, row), row.Text}
	})
	if q.Paused {
		con.note("%s", q.PauseReason)
	}
	return err
}

func rowState(q queue.Snapshot, row queue.Row) string {
	switch {
	case q.InFlight != nil && slices.Contains(q.InFlight.RowIDs, row.ID):
		return "running"
	case slices.Contains(q.UncertainRowIDs, row.ID):
		return "uncertain"
	case q.Editing != nil && q.Editing.SelectedID == row.ID:
		return "editing"
	case row.Paused:
		return "held"
	}
	return "waiting"
}

type queueAdd struct {
	File string `short:"f" placeholder:"PLAN" help:"Add the rows of a plan file, or of - for standard input."`
	planFlags
	leaveFlags
	messageFlags
}

func (*queueAdd) Help() string {
	return `Put -- before a text that has flags of its own.

    pier queue add "Write the tests"
    pier queue add -- /verify go test -race ./...
    pier queue add --file plan.md --verify 'make test' --commit`
}

func (c *queueAdd) Run(ctx context.Context, con *console) error {
	if c.File == "" && (c.planFlags != planFlags{} || c.Trust || len(c.Allow) > 0) {
		return usagef("--verify, --commit, --fresh, --keep-going, --allow and --trust need --file")
	} else if c.File == "" {
		return c.deliver(ctx, con, (*client.Client).FollowUp)
	}
	if len(c.Message)+len(c.Attach) > 0 {
		return usagef("give either --file or a message")
	}
	plan, err := con.plan(c.File, c.options())
	if err != nil {
		return err
	}
	return c.with(ctx, func(t target) error {
		if err := c.prepare(ctx, t); err != nil {
			return err
		}
		if err := t.checkNames(ctx, plan.Rows); err != nil {
			return err
		}
		start := func() ([]queue.Row, error) { return t.stage(ctx, plan.Rows, c.planFlags) }
		if c.Wait {
			return c.await(ctx, con, t, start)
		}
		rows, err := start()
		if err != nil {
			return err
		}
		ids := make([]string, len(rows))
		for i, row := range rows {
			ids[i] = row.ID
		}
		return c.showStaged(con, client.Staged{OK: true, RowIDs: ids, Skipped: plan.Skipped})
	})
}

// prepare applies --allow and --trust.
func (c *queueAdd) prepare(ctx context.Context, t target) error {
	s, err := t.Session(ctx, t.id)
	if patch := c.widen(s); err == nil && patch != (client.SessionPatch{}) {
		_, err = t.Update(ctx, t.id, patch)
	}
	return err
}

func (f jsonFlag) showStaged(con *console, staged client.Staged) error {
	return f.show(con, staged, func(s *terminal.Screen) {
		for _, id := range staged.RowIDs {
			s.Print(terminal.Plain, id)
		}
	})
}

type queueClear struct {
	jsonFlag
	sessionFlags
}

func (c *queueClear) Run(ctx context.Context, con *console) error {
	return c.with(ctx, func(t target) error {
		taken, err := t.ClearQueue(ctx, t.id)
		if err != nil {
			return err
		}
		return c.show(con, taken, func(s *terminal.Screen) {
			if s.Printf(terminal.Plain, "Took out %s.", spell.Count(len(taken.RowIDs), "row")); len(taken.RowIDs) > 0 {
				con.note("To undo: pier queue requeue -s %s %s", follow.ShortID(t.id), strings.Join(taken.RowIDs, " "))
			}
		})
	})
}

type queueExport struct{ aloneFlags }

func (c *queueExport) Run(ctx context.Context, con *console) error {
	q, err := fetch(ctx, con, c.aloneFlags, func(ctx context.Context, t target) (queue.Snapshot, error) {
		return t.Queue(ctx, t.id)
	})
	if err != nil {
		return err
	}
	var rows []client.PlanRow
	for _, row := range q.Rows {
		if len(row.Images) > 0 || row.Paused {
			con.note("A plan file keeps no images and no holds, so %s is not whole in it.", row.ID)
		}
		if row.Text != "" {
			rows = append(rows, client.PlanRow{Lane: row.Lane, Text: row.Text})
		}
	}
	return terminal.NewScreen(con.out).Document(strings.NewReader(planfile.Format(rows)))
}
