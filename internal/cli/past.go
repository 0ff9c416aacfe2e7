package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/standalone"
	"github.com/pier/pier/internal/terminal"
)

// pastFlags belong to the commands that list a session's past, oldest first.
type pastFlags struct {
	limitFlag
	jsonFlag
	sessionFlags
}

// latest reads a list whose pages run from the newest entry back, and returns it
// oldest first.
func latest[T any](limit int, read func(client.Page) ([]T, string, error)) ([]T, error) {
	all, err := pages(limit, read)
	slices.Reverse(all)
	return all, err
}

func reversed[T any](items []T) []T {
	slices.Reverse(items)
	return items
}

type messagesCommand struct{ pastFlags }

func (c *messagesCommand) Run(ctx context.Context, con *console) error {
	return c.with(ctx, func(t target) error {
		messages, err := latest(c.Limit, func(p client.Page) ([]client.Message, string, error) {
			page, err := t.Messages(ctx, t.id, p)
			return reversed(page.Messages), page.NextCursor, err
		})
		if err != nil {
			return err
		}
		return table(con, c.jsonFlag, messages, "Nothing has been said yet.", "ID ROLE TEXT", func(m client.Message) []string {
			words := []string{m.ErrorMessage}
			for _, part := range m.Content {
				words = append(words, part.Text, part.Name, string(part.Arguments))
			}
			return []string{m.ID, m.Role, strings.Join(words, " ")}
		})
	})
}

type exportCommand struct {
	Format string `enum:"md,jsonl" default:"md" help:"md for people, or jsonl, which is pi's own."`
	sessionFlags
}

func (c *exportCommand) Run(ctx context.Context, con *console) error {
	return c.with(ctx, func(t target) error {
		data, err := t.Export(ctx, t.id, c.Format)
		if err != nil {
			return err
		}
		return terminal.NewScreen(con.out).Document(string(data))
	})
}

type queueHistory struct{ pastFlags }

func (c *queueHistory) Run(ctx context.Context, con *console) error {
	return c.with(ctx, func(t target) error {
		rows, err := latest(c.Limit, func(p client.Page) ([]client.PastRow, string, error) {
			page, err := t.History(ctx, t.id, p)
			return page.Rows, page.NextCursor, err
		})
		if err != nil {
			return err
		}
		return table(con, c.jsonFlag, rows, "No row has left the queue yet.", "ROW FATE AGE TEXT", func(r client.PastRow) []string {
			return []string{r.ID, r.Fate, age(r.At), r.Text}
		})
	})
}

type queueRequeue struct {
	jsonFlag
	rowArgs
}

func (c *queueRequeue) Run(ctx context.Context, con *console) error {
	return c.with(ctx, func(t target) error {
		ids, err := t.rowIDs(ctx, c.Rows)
		if err != nil {
			return err
		}
		if ids, err = t.Requeue(ctx, t.id, ids...); err != nil {
			return err
		}
		return c.showStaged(con, client.Staged{OK: true, RowIDs: ids})
	})
}

type traceCommand struct {
	Standalone bool `help:"Read a session of 'pier pi', which needs no server: the latest, or the one whose id -s starts."`
	pastFlags
}

func (c *traceCommand) Run(ctx context.Context, con *console) error {
	trace, err := c.read(ctx)
	if err != nil {
		return err
	}
	if c.JSON {
		return terminal.NewScreen(con.out).JSON(trace)
	}
	defer con.note("In all, %d allowed and %d denied.", trace.Allowed, trace.Denied)
	return table(con, c.jsonFlag, trace.Entries, "No tool has been called yet.", "AGE VERDICT SOURCE RULE TOOL CALL", func(e client.TraceEntry) []string {
		return []string{age(e.At), e.Kind, e.Source, cmp.Or(e.Pattern, "-"), e.Tool, e.Preview}
	})
}

func (c *traceCommand) read(ctx context.Context) (trace client.Trace, err error) {
	if c.Standalone {
		return standalone.Trace(c.DataDir, c.Session, c.Limit)
	}
	err = c.with(ctx, func(t target) error {
		entries, err := latest(c.Limit, func(p client.Page) (_ []client.TraceEntry, _ string, err error) {
			trace, err = t.Trace(ctx, t.id, p)
			return reversed(trace.Entries), trace.NextCursor, err
		})
		trace.Entries = entries
		return err
	})
	return trace, err
}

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
	return []string{r.RowID, r.Outcome, took, terminal.Dollars(r.Cost), strconv.Itoa(len(r.Files)), strconv.Itoa(r.Denied), r.Text}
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
		showChanges(s, run.Files)
	})
}

func showChanges(s *terminal.Screen, files []client.FileChange) {
	for _, f := range files {
		s.Brief(terminal.Bold, f.Status+" ", fmt.Sprintf("%s (+%d -%d)", f.Path, f.Added, f.Removed))
		if s.Diff(f.Diff); f.Truncated {
			s.Print(terminal.Faint, "The rest is too large to show.")
		}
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
			if showChanges(s, diff.Files); !diff.Git {
				con.note("The folder is not in a git repository. `pier review` shows the files that each row wrote.")
			}
		})
	})
}
