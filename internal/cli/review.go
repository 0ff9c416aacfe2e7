package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/cli/terminal"
)

type reviewCommand struct {
	Row string `arg:"" optional:"" help:"Show this row's outcome and diff."`
	pastFlags
}

func (*reviewCommand) Help() string {
	return `    pier review
    pier review 7`
}

func (c *reviewCommand) Run(ctx context.Context, con *console) error {
	return c.with(ctx, func(t target) error {
		if c.Row != "" {
			return c.showRow(ctx, con, t)
		}
		runs, err := t.runs(ctx, c.Limit)
		if err != nil {
			return err
		}
		return table(con, c.jsonFlag, runs, "Nothing has run yet.", runHeader, runCells)
	})
}

func (t target) runs(ctx context.Context, limit int) ([]client.Run, error) {
	return latest(limit, func(p client.Page) ([]client.Run, string, error) {
		page, err := t.Runs(ctx, t.id, p)
		return page.Runs, page.NextCursor, err
	})
}

const runHeader = "ROW OUTCOME TIME COST FILES DENIED TEXT"

func runCells(r client.Run) []string {
	took := terminal.Duration(time.Duration(r.DurationMs) * time.Millisecond)
	return []string{r.RowID, r.Outcome, took, terminal.Dollars(r.Cost), strconv.Itoa(len(r.Files) + r.Omitted), strconv.Itoa(r.Denied), r.Text}
}

func (c *reviewCommand) showRow(ctx context.Context, con *console, t target) error {
	id, err := t.rowID(ctx, c.Row)
	if err != nil {
		return err
	}
	run, err := t.Run(ctx, t.id, id)
	if err != nil {
		return err
	}
	return c.show(con, run, func(s *terminal.Screen) {
		s.Table(strings.Fields(runHeader), [][]string{runCells(run)})
		s.Print(terminal.Plain, "\n"+run.Detail)
		showChanges(s, run.Files, run.Omitted)
	})
}

func showChanges(s *terminal.Screen, files []client.FileChange, omitted int) {
	for _, f := range files {
		s.Brief(terminal.Bold, f.Status+" ", fmt.Sprintf("%s (+%d -%d)", f.Path, f.Added, f.Removed))
		if s.Diff(f.Diff); f.Truncated {
			s.Print(terminal.Faint, "The rest is too large to show.")
		}
	}
	if omitted > 0 {
		s.Printf(terminal.Yellow, "Not shown: %s.", terminal.Count(omitted, "more file"))
	}
}

type diffCommand struct {
	jsonFlag
	sessionFlags
}

func (c *diffCommand) Run(ctx context.Context, con *console) error {
	return c.with(ctx, func(t target) error {
		diff, err := t.Diff(ctx, t.id)
		if err != nil {
			return err
		}
		return c.show(con, diff, func(s *terminal.Screen) {
			if showChanges(s, diff.Files, diff.Omitted); !diff.Git {
				con.note("The folder is not in a git repository. `pier review` shows the files that each row wrote.")
			}
		})
	})
}
