package cli

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/cli/follow"
	"github.com/pier/pier/internal/cli/terminal"
	"github.com/pier/pier/internal/session/record"
)

// choiceFlags are what may be chosen for a new session.
type choiceFlags struct {
	Cwd      string `placeholder:"DIR" help:"The folder to work in, if not this one."`
	Title    string `help:"The session's name."`
	Worktree bool   `help:"Work in a new git worktree of the folder."`
	Base     string `placeholder:"BRANCH" help:"With --worktree, the branch or commit to begin from, if not the present one."`
	conductFlags
}

// conductFlags are those choices that hold for a session in any folder.
type conductFlags struct {
	Mode     *string       `enum:"plan,ask,auto,open" placeholder:"MODE" help:"What runs without asking: plan, ask, auto or open."`
	Model    string        `placeholder:"PROVIDER/ID" help:"The model, if not pi's default."`
	Thinking string        `placeholder:"LEVEL" help:"How much the model reasons."`
	MaxCost  dollars       `placeholder:"DOLLARS" help:"Park once this much is spent."`
	MaxTime  time.Duration `placeholder:"8h" help:"Park after running this long."`
	leaveFlags
}

// leaveFlags widen what one session may do.
type leaveFlags struct {
	Allow []string `env:"-" sep:"none" placeholder:"RULE" help:"Let calls that match run without asking, in this session."`
	Trust bool     `env:"-" help:"Load the folder's pi settings, templates and extensions, in this session."`
}

// widen returns the patch for a session that exists. The allow rules that it has stay.
func (f leaveFlags) widen(s client.Session) client.SessionPatch {
	p := client.SessionPatch{Trusted: unlessZero(f.Trust)}
	if added := slices.DeleteFunc(slices.Clone(f.Allow), func(rule string) bool { return slices.Contains(s.Grants, rule) }); len(added) > 0 {
		p.Grants = new(slices.Concat(s.Grants, added))
	}
	return p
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

func (f conductFlags) session() (client.NewSession, error) {
	if f.MaxTime < 0 {
		return client.NewSession{}, usagef("--max-time must be positive")
	}
	return client.NewSession{
		Mode: orZero(f.Mode), Model: f.Model, Thinking: f.Thinking, Allow: f.Allow, Trust: f.Trust,
		Budget: client.Budget{Cost: float64(f.MaxCost), TimeMs: f.MaxTime.Milliseconds()},
	}, nil
}

func (f choiceFlags) session() (client.NewSession, error) {
	s, err := f.conductFlags.session()
	if err != nil {
		return s, err
	}
	if f.Base != "" && !f.Worktree {
		return s, usagef("--base needs --worktree")
	}
	s.Title, s.Worktree, s.Base = f.Title, f.Worktree, f.Base
	s.Cwd, err = folder(f.Cwd)
	return s, err
}

type newCommand struct {
	Message []string `arg:"" optional:"" help:"A first message."`
	choiceFlags
	jsonFlag
	clientFlags
}

func (*newCommand) Help() string {
	return `Prints the session's id. Later commands in this folder act on it.

    pier new --title Uploads --mode ask "Find out why uploads fail"
    pier new --worktree --base main "Retry failed uploads"`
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
	if n.Worktree && session.Title == "" {
		session.Title = record.TitleOf(client.PlanRow{Text: message}) // it names the branch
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
	created, _ := c.Session(ctx, id) // the id must be printed all the same
	for _, warning := range created.Warnings {
		con.note("Warning: %s", warning)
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
		tree := orZero(s.Worktree)
		con.note("Session %s works in %s, on the branch %s, from %s.", follow.ShortID(id), s.Cwd, tree.Branch, tree.Base)
	}
	return id, err
}

func (f jsonFlag) showCreated(con *console, id string) error {
	return f.show(con, client.Created{SessionID: id}, func(s *terminal.Screen) { s.Print(terminal.Plain, id) })
}
