package cli

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/pier/pier/client"
)

type setCommand struct {
	Setting *string  `arg:"" optional:"" enum:"title,mode,model,thinking,trust,max-cost,max-time,allow" help:"title, mode, model, thinking, trust, max-cost, max-time or allow."`
	Value   []string `arg:"" optional:"" help:"Its new value."`
	Cwd     string   `env:"-" placeholder:"DIR" help:"The new place of the session's folder."`
	sessionFlags
}

func (*setCommand) Help() string {
	return `A budget of 0 is none. allow replaces the session's allow rules.

    pier set mode ask
    pier set model anthropic/claude-sonnet-4-5
    pier set max-cost 5
    pier set allow 'git push*' 'tool(search)'
    pier set --cwd ~/renamed -s 3f9c2a1b`
}

func (c *setCommand) Run(ctx context.Context, _ *console) error {
	if c.Setting == nil && c.Cwd == "" || c.Setting != nil && len(c.Value) == 0 {
		return usagef("name a setting and its value, or a folder with --cwd (see `pier set --help`)")
	}
	return c.with(ctx, func(t target) error {
		s, err := t.Session(ctx, t.id)
		if err != nil {
			return err
		}
		patch, err := c.patch(s.Budget)
		if err == nil {
			_, err = t.Update(ctx, t.id, patch)
		}
		return err
	})
}

func (c *setCommand) patch(budget client.Budget) (client.SessionPatch, error) {
	var p client.SessionPatch
	if c.Cwd != "" {
		cwd, err := folder(c.Cwd)
		if err != nil {
			return p, err
		}
		p.Cwd = &cwd
	}
	switch value := strings.Join(c.Value, " "); orZero(c.Setting) {
	case "title":
		p.Title = &value
	case "mode":
		p.Mode = &value
	case "model":
		p.Model = &value
	case "thinking":
		p.Thinking = &value
	case "allow":
		if p.Grants = &c.Value; value == "" {
			p.Grants = &[]string{}
		}
	case "trust":
		if p.Trusted = new(value == "yes"); value != "yes" && value != "no" {
			return p, usagef("trust must be yes or no, not %q", value)
		}
	case "max-cost":
		var limit dollars
		if err := limit.UnmarshalText([]byte(value)); err != nil {
			return p, usagef("max-cost: %w", err)
		}
		budget.Cost, p.Budget = float64(limit), &budget
	case "max-time":
		limit, err := time.ParseDuration(value)
		if err != nil || limit < 0 {
			return p, usagef("max-time must look like 90m or 8h, not %q", value)
		}
		budget.TimeMs, p.Budget = limit.Milliseconds(), &budget
	}
	return p, nil
}

type renameCommand struct {
	Title []string `arg:"" help:"The new title."`
	sessionFlags
}

func (c *renameCommand) Run(ctx context.Context, con *console) error {
	return (&setCommand{Setting: new("title"), Value: c.Title, sessionFlags: c.sessionFlags}).Run(ctx, con)
}

type modelsCommand struct {
	jsonFlag
	sessionFlags
}

func (c *modelsCommand) Run(ctx context.Context, con *console) error {
	return c.with(ctx, func(t target) error {
		catalog, err := t.Catalog(ctx, t.id)
		if err != nil {
			return err
		}
		return table(con, c.jsonFlag, catalog.Models, "pi has no model. Run `pier pi` and type /login.", "ID CONTEXT NAME", func(m client.Model) []string {
			return []string{m.ID, strconv.FormatInt(m.ContextWindow, 10), m.Name}
		})
	})
}
