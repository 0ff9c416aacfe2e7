package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/cli/terminal"
	"github.com/pier/pier/internal/planfile"
	"github.com/pier/pier/internal/run/command"
	"github.com/pier/pier/queue"
)

// planFlags add rows around each task of a plan.
type planFlags struct {
	Verify    string `env:"-" placeholder:"COMMAND" help:"Check each task with this, and have the agent repair until it passes."`
	Tries     *int   `env:"-" placeholder:"N" help:"With --verify, the most repairs of a task, if not 3."`
	Commit    bool   `env:"-" help:"Commit each task that passed."`
	Fresh     bool   `env:"-" help:"Start each task in a new conversation."`
	KeepGoing bool   `env:"-" help:"Set a task aside if it cannot be finished, and go on."`
}

func (f planFlags) options() client.PlanOptions {
	return client.PlanOptions{Verify: f.Verify, Tries: f.Tries, Commit: f.Commit, Fresh: f.Fresh, KeepGoing: f.KeepGoing}
}

// validate is called by the parser, for every command that has these flags.
func (f planFlags) validate() error {
	switch {
	case f.Tries == nil:
		return nil
	case f.Verify == "":
		return errors.New("--tries needs --verify")
	case *f.Tries < 0 || *f.Tries > command.MostTries:
		return fmt.Errorf("--tries must be from 0 to %d", command.MostTries)
	}
	return nil
}

// plan reads a plan file, and reports what is done already.
func (con *console) plan(path string, options client.PlanOptions) (client.PlanPreview, error) {
	data, err := con.read(path, queue.MaxQueueText)
	if err != nil {
		return client.PlanPreview{}, err
	}
	plan, err := planfile.Read(client.Plan{Plan: cmp.Or(string(data), "\n"), PlanOptions: options}) // an empty file is still a file
	if err != nil {
		return plan, fmt.Errorf("%s: %w", path, err)
	}
	for _, item := range plan.Skipped {
		terminal.NewScreen(con.err).Brief(terminal.Faint, "Skipped: ", item)
	}
	if len(plan.Rows) == 0 {
		con.note("All is done: the plan has no open task.")
	}
	return plan, nil
}

// showPlan lists the rows with their kinds. It starts no pi, so it cannot tell pi's commands from typos.
func (f jsonFlag) showPlan(con *console, plan client.PlanPreview) error {
	con.note("Split by: %s.", plan.Rule)
	var cells [][]string
	for i, row := range plan.Rows {
		kind := "message"
		if _, own := queue.ParseCommand(queue.Row{Text: row.Text}); own {
			kind = "command"
		} else if name, ok := planfile.PiName(row); ok {
			kind = "pi"
			if nearest := planfile.Nearest(name, nil); nearest != "" {
				con.note("Row %d is refused unless your pi has /%s. Did you mean /%s?", i+1, name, nearest)
			}
		}
		cells = append(cells, []string{strconv.Itoa(i + 1), laneName(row.Lane), kind, row.Text})
	}
	return f.show(con, plan.Rows, func(s *terminal.Screen) {
		if len(cells) > 0 {
			s.Table([]string{"#", "LANE", "KIND", "TEXT"}, cells)
		}
	})
}

func (t target) checkNames(ctx context.Context, rows []client.PlanRow) error {
	return planfile.CheckNames(rows, func() ([]client.Command, bool, error) {
		catalog, err := t.Catalog(ctx, t.id)
		if err != nil {
			return nil, false, err
		}
		s, err := t.Session(ctx, t.id)
		return catalog.Commands, s.SkippedResources, err
	})
}

// stage adds a plan's rows, and returns their ids and texts.
// The rows already hold what the flags add. The server still needs two of the flags: for --fresh it puts
// a /new first if the session has a conversation, and for --commit it picks the spelling that suits its pi.
func (t target) stage(ctx context.Context, rows []client.PlanRow, f planFlags) (added []queue.Row, err error) {
	if len(rows) == 0 {
		return nil, nil
	}
	plan := client.Plan{Rows: rows, PlanOptions: client.PlanOptions{Fresh: f.Fresh, Commit: f.Commit}}
	staged, err := t.Stage(ctx, t.id, plan)
	if err == nil && len(staged.RowIDs) > len(rows) {
		var longer client.PlanPreview
		longer, err = planfile.ReadAfterConversation(plan)
		rows = longer.Rows
	}
	for i, id := range staged.RowIDs[:min(len(rows), len(staged.RowIDs))] {
		added = append(added, queue.Row{ID: id, Text: rows[i].Text})
	}
	return added, err
}
