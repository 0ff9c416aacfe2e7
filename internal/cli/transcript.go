package cli

import (
	"bytes"
	"context"
	"io"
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

func (c *exportCommand) Run(ctx context.Context, con *console) error {
	text, err := fetch(ctx, con, c.aloneFlags, func(ctx context.Context, t target) ([]byte, error) {
		export, err := t.Export(ctx, t.id, c.Format)
		if err != nil {
			return nil, err
		}
		defer export.Close()
		return io.ReadAll(export)
	})
	if err != nil {
		return err
	}
	return terminal.NewScreen(con.out).Document(bytes.NewReader(text))
}
