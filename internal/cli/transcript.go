package cli

import (
	"context"
	"io"
	"os"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/cli/terminal"
)

type messagesCommand struct{ pastFlags }

func (c *messagesCommand) Run(ctx context.Context, con *console) error {
	messages, err := fetch(ctx, con, c.aloneFlags, func(ctx context.Context, t target) ([]client.Message, error) {
		return latest(c.Limit, func(p client.Page) ([]client.Message, string, error) {
			page, err := t.Messages(ctx, t.id, p)
			return reversed(page.Messages), page.NextCursor, err
		})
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
}

type exportCommand struct {
	Format string `enum:"md,jsonl" default:"md" help:"md for people, or jsonl, which is pi's own."`
	aloneFlags
}

// Run takes the transcript in before it prints, as a visit must. It may be large, so it waits in a file.
func (c *exportCommand) Run(ctx context.Context, con *console) error {
	spool, err := os.CreateTemp("", "pier-export-")
	if err != nil {
		return err
	}
	defer spool.Close()
	if err := os.Remove(spool.Name()); err != nil { // so that no ending leaves it behind
		return err
	}
	size, err := fetch(ctx, con, c.aloneFlags, func(ctx context.Context, t target) (int64, error) {
		export, err := t.Export(ctx, t.id, c.Format)
		if err != nil {
			return 0, err
		}
		defer export.Close()
		return io.Copy(io.NewOffsetWriter(spool, 0), export) // a second try starts over
	})
	if err != nil {
		return err
	}
	return terminal.NewScreen(con.out).Document(io.NewSectionReader(spool, 0, size))
}
