package cli

import (
	"context"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/cli/follow"
	"github.com/pier/pier/internal/cli/terminal"
	"github.com/pier/pier/internal/report"
)

type reportCommand struct {
	jsonFlag
	aloneFlags
}

func (*reportCommand) Help() string {
	return `It is Markdown, and ends with what needs you, each with its command.

    pier report
    pier report -s 3f9c2a1b > night.md
    pier report --json`
}

func (c *reportCommand) Run(ctx context.Context, con *console) error {
	r, err := fetch(ctx, con, c.aloneFlags, func(ctx context.Context, t target) (client.Report, error) { return t.Report(ctx, t.id) })
	if err != nil {
		return err
	}
	return c.show(con, r, func(s *terminal.Screen) {
		text := report.Markdown(r, func(words ...string) string { return c.offerNeed(r.Session.SessionID, words) })
		s.Print(terminal.Plain, strings.TrimSuffix(text, "\n"))
	})
}

// offerNeed is offer for the command of a client.Need. It spells `run` as the manual does: pier run --session ID.
func (f clientFlags) offerNeed(id string, words []string) string {
	if words[0] != "run" {
		return f.offer(id, words...)
	}
	return shellLine(append(append([]string{"pier", "run", "--session", follow.ShortID(id)}, words[1:]...), f.given()...))
}
