package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/cli/follow"
	"github.com/pier/pier/internal/cli/terminal"
	"github.com/pier/pier/internal/util/spell"
)

type reviewCommand struct {
	Row string `arg:"" optional:"" help:"Show this row's outcome and diff."`
	pastFlags
}

func (*reviewCommand) Help() string {
	return `    pier review
    pier review 7
    pier review undo-1`
}

func (c *reviewCommand) Run(ctx context.Context, con *console) error {
	if c.Row != "" {
		return c.showRow(ctx, con)
	}
	page, err := fetch(ctx, con, c.aloneFlags, func(ctx context.Context, t target) (client.RunPage, error) { return t.runPage(ctx, c.Limit) })
	if err != nil {
		return err
	}
	if err := table(con, c.jsonFlag, page.Runs, "Nothing has run yet.", runHeader, runCells); err != nil || c.JSON || len(page.Runs) == 0 {
		return err
	}
	noteUntracked(con, page.Runs)
	all := page.Totals
	con.note("In all, %s in %s, for %s: +%d -%d.", spell.Count(all.Runs, "row"), took(all.DurationMs), spell.Dollars(all.Cost), all.Added, all.Removed)
	return nil
}

func noteUntracked(con *console, runs []client.Run) {
	for _, run := range runs {
		if run.Untracked != "" {
			con.note("Not all changes of %s were recorded: %s", run.RowID, run.Untracked)
		}
	}
}

// runPage returns the latest runs, oldest first, and the totals of all.
func (t target) runPage(ctx context.Context, limit int) (all client.RunPage, err error) {
	all.Runs, err = latest(limit, func(p client.Page) ([]client.Run, string, error) {
		page, err := t.Runs(ctx, t.id, p)
		all.Totals = page.Totals
		return page.Runs, page.NextCursor, err
	})
	return all, err
}

func (t target) runs(ctx context.Context, limit int) ([]client.Run, error) {
	page, err := t.runPage(ctx, limit)
	return page.Runs, err
}

// findRun takes a row's id or number. The row itself may have left the history.
func (t target) findRun(ctx context.Context, name string) (client.Run, error) {
	ids := []string{name}
	if _, err := strconv.ParseUint(name, 10, 64); err == nil {
		ids = []string{"follow-up-" + name, "steer-" + name}
	} else if name == "" {
		return client.Run{}, usagef("name a row from `pier review`")
	}
	for _, id := range ids {
		if run, err := t.Run(ctx, t.id, id); !client.HasCode(err, client.CodeNotFound) {
			return run, err
		}
	}
	return client.Run{}, fmt.Errorf("no row %q has run in this session: see `pier review -s %s`", name, follow.ShortID(t.id))
}

const runHeader = "ROW OUTCOME TIME COST FILES DENIED TEXT"

func took(ms int64) string { return terminal.Duration(time.Duration(ms) * time.Millisecond) }

func runCells(r client.Run) []string {
	files := strconv.Itoa(len(r.Files) + r.Omitted)
	if r.Untracked != "" {
		files = strings.TrimPrefix(files+"+?", "0+")
	}
	if r.UndoneBy != "" {
		r.Outcome = "undone"
	}
	if r.Commit != "" {
		r.Text = "(" + follow.ShortID(r.Commit) + ") " + r.Text
	}
	return []string{r.RowID, r.Outcome, took(r.DurationMs), spell.Dollars(r.Cost), files, strconv.Itoa(r.Denied), r.Text}
}

func (c *reviewCommand) showRow(ctx context.Context, con *console) error {
	var run client.Run
	t, err := c.onSession(ctx, con, func(ctx context.Context, t visited) (err error) {
		run, err = t.findRun(ctx, c.Row)
		return err
	})
	if err != nil {
		return err
	}
	return c.show(con, run, func(s *terminal.Screen) {
		s.Table(strings.Fields(runHeader), [][]string{runCells(run)})
		s.Print(terminal.Plain, "\n"+run.Detail)
		showChanges(s, run.Files, run.Omitted)
		showRemarks(s, run.Remarks)
		noteUntracked(con, []client.Run{run})
		if run.UndoneBy != "" {
			con.note("%s has undone it. To bring it back: %s", run.UndoneBy, c.offer(t.id, "undo", run.UndoneBy))
		}
	})
}

func showChanges(s *terminal.Screen, files []client.FileChange, omitted int) {
	for _, f := range files {
		name := shownPath(f.Path)
		if f.From != "" {
			name = shownPath(f.From) + " → " + name
		}
		s.Printf(terminal.Bold, "%s %s (+%d -%d)", f.Status, name, f.Added, f.Removed)
		if s.Diff(f.Diff); f.Truncated {
			s.Print(terminal.Faint, "The rest is too large to show.")
		}
	}
	if omitted > 0 {
		s.Printf(terminal.Yellow, "Not shown: %s.", spell.Count(omitted, "more file"))
	}
}

// shownPath keeps a file's name on one line, so that it cannot pass for pier's own words.
func shownPath(path string) string { return strings.ReplaceAll(path, "\n", `\n`) }

func showRemarks(s *terminal.Screen, remarks []string) {
	for _, remark := range remarks {
		s.Print(terminal.Yellow, shownPath(remark))
	}
}

type diffCommand struct {
	jsonFlag
	aloneFlags
}

func (c *diffCommand) Run(ctx context.Context, con *console) error {
	diff, err := fetch(ctx, con, c.aloneFlags, func(ctx context.Context, t target) (client.FolderDiff, error) { return t.Diff(ctx, t.id) })
	if err != nil {
		return err
	}
	return c.show(con, diff, func(s *terminal.Screen) {
		if diff.Base != "" {
			con.note("What %s has beyond %s, committed or not:", cmp.Or(diff.Branch, "the worktree"), diff.Base)
		}
		showChanges(s, diff.Files, diff.Omitted)
		if showRemarks(s, diff.Remarks); !diff.Git {
			con.note("The folder is not in a git repository. `pier review` shows the files that each row wrote.")
		}
	})
}
