package cli

import (
	"cmp"
	"context"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/cli/terminal"
	"github.com/pier/pier/internal/standalone"
)

type traceCommand struct {
	Standalone bool `help:"Read a session of 'pier pi': the latest, or the one whose id -s starts."`
	pastFlags
}

func (c *traceCommand) Run(ctx context.Context, con *console) error {
	trace, err := c.read(ctx, con)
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

func (c *traceCommand) read(ctx context.Context, con *console) (client.Trace, error) {
	if c.Standalone {
		return standalone.Trace(c.DataDir, c.Session, c.Limit)
	}
	return fetch(ctx, con, c.aloneFlags, func(ctx context.Context, t target) (trace client.Trace, err error) {
		entries, err := latest(c.Limit, func(p client.Page) (_ []client.TraceEntry, _ string, err error) {
			trace, err = t.Trace(ctx, t.id, p)
			return reversed(trace.Entries), trace.NextCursor, err
		})
		trace.Entries = entries
		return trace, err
	})
}
