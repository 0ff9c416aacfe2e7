package cli

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/follow"
	"github.com/pier/pier/internal/terminal"
)

// choiceFlags are what may be chosen for a new session.
type choiceFlags struct {
	Cwd      string        `placeholder:"DIR" help:"The folder to work in, if not this one."`
	Title    string        `help:"The session's name."`
	Mode     string        `enum:",plan,ask,auto,open" default:"" placeholder:"MODE" help:"What runs without asking: plan, ask, auto or open."`
	Model    string        `placeholder:"PROVIDER/ID" help:"The model, if not pi's default."`
	Thinking string        `placeholder:"LEVEL" help:"How much the model reasons."`
	Worktree bool          `help:"Work in a new git worktree of the folder."`
	MaxCost  dollars       `placeholder:"DOLLARS" help:"Park once this much is spent."`
	MaxTime  time.Duration `placeholder:"8h" help:"Park after running this long."`
}

// dollars is a budget as people type it.
type dollars float64

func (d *dollars) UnmarshalText(text []byte) error {
	n, err := strconv.ParseFloat(strings.TrimPrefix(string(text), "$"), 64)
	if err != nil || n < 0 || math.IsNaN(n) || math.IsInf(n, 0) {
		return fmt.Errorf("%q is not a number of dollars, such as 2.50", text)
	}
	*d = dollars(n)
	return nil
}

func (f choiceFlags) session() (client.NewSession, error) {
	if f.MaxTime < 0 {
		return client.NewSession{}, usagef("--max-time must be positive")
	}
	cwd, err := folder(f.Cwd)
	return client.NewSession{
		Cwd: cwd, Title: f.Title, Mode: f.Mode, Model: f.Model, Thinking: f.Thinking, Worktree: f.Worktree,
		Budget: client.Budget{Cost: float64(f.MaxCost), TimeMs: f.MaxTime.Milliseconds()},
	}, err
}

type newCommand struct {
	Message []string `arg:"" optional:"" help:"A first message."`
	choiceFlags
	jsonFlag
	clientFlags
}

func (*newCommand) Help() string {
	return `Prints the session's id. Later commands in this folder act on it.

    pier new --title Uploads --mode ask "Find out why uploads fail"`
}

func (n *newCommand) Run(ctx context.Context, con *console) error {
	session, err := n.session()
	if err != nil {
		return err
	}
	message, err := con.text(n.Message)
	if err != nil {
		return err
	}
	c, err := n.connect()
	if err != nil {
		return err
	}
	id, err := con.create(ctx, c, session)
	if err == nil && message != "" {
		_, err = c.Send(ctx, id, client.Prompt{Message: message})
	}
	if err != nil {
		return err
	}
	return n.showCreated(con, id)
}

// create starts a session, and says where it works if that is a new folder.
func (con *console) create(ctx context.Context, c *client.Client, choices client.NewSession) (string, error) {
	id, err := c.Create(ctx, choices)
	if err != nil || !choices.Worktree {
		return id, err
	}
	s, err := c.Session(ctx, id)
	if err == nil {
		con.note("The session works in %s. From elsewhere, name it with -s %s.", s.Cwd, follow.ShortID(id))
	}
	return id, err
}

func (f jsonFlag) showCreated(con *console, id string) error {
	return f.show(con, client.Created{SessionID: id}, func(s *terminal.Screen) { s.Print(terminal.Plain, id) })
}

type lsCommand struct {
	Search   []string `arg:"" optional:"" help:"Words in the title or the transcript."`
	Here     bool     `help:"Only this folder's sessions."`
	Archived bool     `help:"Archived sessions instead."`
	limitFlag
	jsonFlag
	clientFlags
}

func (*lsCommand) Help() string {
	return `    pier ls --here
    pier ls flaky upload`
}

func (l *lsCommand) Run(ctx context.Context, con *console) error {
	c, err := l.connect()
	if err != nil {
		return err
	}
	query := client.SessionQuery{Search: strings.Join(l.Search, " "), Archived: l.Archived}
	if l.Here {
		if query.Cwd, err = folder(""); err != nil {
			return err
		}
	}
	sessions, err := listSessions(ctx, c, query, l.Limit)
	if err != nil {
		return err
	}
	return table(con, l.jsonFlag, sessions, "No sessions. `pier new` starts one.", "ID STATUS QUEUED COST AGE FOLDER TITLE", func(s client.Session) []string {
		return []string{follow.ShortID(s.SessionID), string(s.Status), strconv.Itoa(s.Queued), terminal.Dollars(s.Stats.Cost), age(s.UpdatedAt), lastFolders(s.Cwd), s.Title}
	})
}

func age(t time.Time) string { return terminal.Duration(time.Since(t)) }

// lastFolders keeps the end of a path, which tells projects apart.
func lastFolders(path string) string {
	if names := strings.Split(path, "/"); len(names) > 3 {
		return "…/" + strings.Join(names[len(names)-2:], "/")
	}
	return path
}

type statusCommand struct {
	jsonFlag
	sessionFlags
}

func (c *statusCommand) Run(ctx context.Context, con *console) error {
	return c.with(ctx, func(t target) error {
		s, err := t.Session(ctx, t.id)
		if err != nil {
			return err
		}
		return c.show(con, s, func(screen *terminal.Screen) {
			for _, field := range [][2]string{
				{"id", s.SessionID}, {"title", s.Title}, {"folder", s.Cwd}, {"status", string(s.Status)}, {"because", whyNotRunning(s)},
				{"error", s.Error}, {"queued", strconv.Itoa(s.Queued)}, {"mode", s.Mode}, {"model", s.Model}, {"thinking", s.Thinking},
				{"cost", terminal.Dollars(s.Stats.Cost)}, {"context", fmt.Sprintf("%d of %d tokens", s.Stats.ContextTokens, s.Stats.ContextWindow)},
				{"allowed", strings.Join(s.Grants, ", ")}, {"will ask", strings.Join(s.UnknownTools, ", ")}, {"file", s.SessionFile},
			} {
				if field[1] != "" {
					screen.Printf(terminal.Plain, "%-9s %s", field[0], field[1])
				}
			}
			if s.SkippedResources {
				con.note("pi skipped this folder's settings and extensions. `pier set trust yes` loads them.")
			}
		})
	})
}

func whyNotRunning(s client.Session) string {
	if s.Wait != nil {
		return s.Wait.Reason
	}
	return s.PauseReason
}

type setCommand struct {
	Setting string   `arg:"" enum:"title,mode,model,thinking,trust,max-cost,max-time,allow" help:"title, mode, model, thinking, trust, max-cost, max-time or allow."`
	Value   []string `arg:"" help:"Its new value."`
	sessionFlags
}

func (*setCommand) Help() string {
	return `A budget of 0 is none. allow replaces the session's allow rules.

    pier set mode ask
    pier set model anthropic/claude-sonnet-4-5
    pier set max-cost 5
    pier set allow 'git push*' 'tool(search)'`
}

func (c *setCommand) Run(ctx context.Context) error {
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
	switch value := strings.Join(c.Value, " "); c.Setting {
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

func (c *renameCommand) Run(ctx context.Context) error {
	return (&setCommand{"title", c.Title, c.sessionFlags}).Run(ctx)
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

type stopCommand struct{ sessionFlags }

func (c *stopCommand) Run(ctx context.Context) error {
	return c.with(ctx, func(t target) error { return t.Abort(ctx, t.id) })
}

type archiveCommand struct {
	Undo bool `help:"Reopen an archived session."`
	sessionFlags
}

func (c *archiveCommand) Run(ctx context.Context, con *console) error {
	if c.Undo && c.Session == "" {
		return usagef("name the session with --session: see `pier ls --archived`")
	}
	return c.with(ctx, func(t target) (err error) {
		if c.Undo {
			_, err = t.Update(ctx, t.id, client.SessionPatch{Archived: new(false)})
		} else if err = t.Archive(ctx, t.id); err == nil {
			con.note("Archived. `pier archive --undo -s %s` reopens it.", follow.ShortID(t.id))
		}
		return err
	})
}

type forkCommand struct {
	Message string `arg:"" optional:"" help:"The last message to keep, from 'pier messages'. All unless set."`
	jsonFlag
	sessionFlags
}

func (c *forkCommand) Run(ctx context.Context, con *console) error {
	return c.with(ctx, func(t target) error {
		id, err := t.Fork(ctx, t.id, c.Message)
		if err != nil {
			return err
		}
		return c.showCreated(con, id)
	})
}
