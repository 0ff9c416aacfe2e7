package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/approval/dialog"
	"github.com/pier/pier/internal/cli/follow"
	"github.com/pier/pier/internal/cli/terminal"
	"github.com/pier/pier/internal/report"
	"github.com/pier/pier/queue"
)

// inboxFlags belong to the commands that act on the inbox, which spans sessions.
type inboxFlags struct {
	Session string `short:"s" placeholder:"SESSION" help:"Only this session's part of the inbox."`
	clientFlags
}

func (f inboxFlags) readFrom(ctx context.Context, c *client.Client) (client.Inbox, error) {
	inbox, err := c.Inbox(ctx)
	if err != nil || f.Session == "" {
		return inbox, err
	}
	id, err := findSession(ctx, c, f.Session)
	inbox.Dialogs = slices.DeleteFunc(inbox.Dialogs, func(d client.Dialog) bool { return d.SessionID != id })
	inbox.Denials = slices.DeleteFunc(inbox.Denials, func(d client.Denial) bool { return d.SessionID != id })
	inbox.Sessions = slices.DeleteFunc(inbox.Sessions, func(s client.Session) bool { return s.SessionID != id })
	return inbox, err
}

// pick returns the one item whose id starts so. An empty start fits any. list
// is the command that shows the items.
func pick[T any](items []T, start, kind, list string, id func(T) string) (item T, err error) {
	items = slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !startsWith(id(item), start) })
	switch {
	case len(items) == 1:
		return items[0], nil
	case len(items) > 1:
		return item, usagef("there are %d %ss: name one by its id, from `%s`", len(items), kind, list)
	case start == "":
		return item, fmt.Errorf("there is no %s: see `%s`", kind, list)
	}
	return item, fmt.Errorf("no %s has the id %q: see `%s`", kind, start, list)
}

func pickDialog(inbox client.Inbox, start string) (client.Dialog, error) {
	return pick(inbox.Dialogs, start, "open question", "pier inbox", func(d client.Dialog) string { return d.ID })
}

func pickDenial(inbox client.Inbox, start string) (client.Denial, error) {
	return pick(inbox.Denials, start, "denied call", "pier inbox", func(d client.Denial) string { return d.ID })
}

// asDialog returns an expired question as it was asked.
func asDialog(d client.Denial) client.Dialog {
	asked := client.Dialog{SessionID: d.SessionID, ID: d.ID, Kind: d.Question, Method: dialog.Input, Title: d.Detail, Options: d.Options}
	if len(d.Options) > 0 {
		asked.Method = dialog.Select
	}
	if d.Question == dialog.KindPlan {
		asked.Title, asked.Detail = "Approve this plan?", d.Detail
	}
	return asked
}

func subjectOf(d client.Dialog) string { return cmp.Or(d.Preview, d.Title) }

type inboxCommand struct {
	ID string `arg:"" optional:"" help:"Show this entry in full."`
	jsonFlag
	inboxFlags
	storeFlags
}

func (*inboxCommand) Help() string {
	return `Open questions take approve, deny or answer. So do plans and questions that expired.
Commands that were denied because nobody answered take retry or dismiss.
Parked sessions and tasks set aside are listed with their commands.

    pier inbox
    pier inbox K4TQ`
}

func (i *inboxCommand) Run(ctx context.Context, con *console) error {
	var (
		inbox client.Inbox
		c     *client.Client // only a server that stays has open questions to ask about
	)
	err := i.visit(ctx, con, i.clientFlags, func(ctx context.Context, h host) (err error) {
		c = h.Client
		inbox, err = i.readFrom(ctx, c)
		return err
	})
	switch {
	case err != nil:
		return err
	case i.ID != "":
		return i.showEntry(ctx, con, c, inbox)
	case i.JSON:
		return terminal.NewScreen(con.out).JSON(inbox)
	}
	session := func(id string) string { return terminal.Line(cmp.Or(inbox.Titles[id], follow.ShortID(id)), 24) }
	var rows [][]string
	for _, d := range inbox.Dialogs {
		rows = append(rows, []string{follow.ShortID(d.ID), d.Kind, terminal.Duration(time.Until(d.ExpiresAt)) + " left", session(d.SessionID), subjectOf(d)})
	}
	for _, d := range inbox.Denials {
		rows = append(rows, []string{follow.ShortID(d.ID), cmp.Or(d.Question, "denied"), age(d.At) + " ago", session(d.SessionID), d.Preview})
	}
	screen := terminal.NewScreen(con.out)
	if len(rows) > 0 {
		screen.Table(strings.Fields("ID KIND TIME SESSION SUBJECT"), rows)
	} else if len(inbox.Sessions) == 0 {
		con.note("Nothing needs you.")
	}
	for n, s := range inbox.Sessions {
		if n+len(rows) > 0 {
			screen.Print(terminal.Plain, "")
		}
		screen.Printf(terminal.Yellow, "%s (%s, %s ago)", session(s.SessionID), s.Status, age(s.UpdatedAt))
		for _, need := range report.Unfinished(s) {
			screen.Print(terminal.Plain, "  "+need.Text+"\n    "+i.offerNeed(s.SessionID, need.Command))
		}
	}
	return nil
}

func (i *inboxCommand) showEntry(ctx context.Context, con *console, c *client.Client, inbox client.Inbox) error {
	if denial, err := pickDenial(inbox, i.ID); err == nil {
		return i.show(con, denial, func(s *terminal.Screen) {
			if denial.Question != "" {
				follow.ShowDialog(s, asDialog(denial))
				con.note("It expired, but you can still answer with: %s", follow.Commands(asDialog(denial)))
				return
			}
			s.Printf(terminal.Yellow, "A call of %s was denied: %s", denial.Tool, denial.Reason)
			s.Print(terminal.Plain, cmp.Or(denial.Detail, denial.Preview))
			if denial.Tool == "bash" && cmp.Or(denial.Where, "outside") == "outside" {
				s.Print(terminal.Yellow, "The whole line runs outside the sandbox, with your logins.")
			}
			con.note("Answer with: pier retry %s, or pier dismiss %[1]s", follow.ShortID(denial.ID))
		})
	}
	d, err := pickDialog(inbox, i.ID)
	if err == nil {
		d, err = c.Dialog(ctx, d.SessionID, d.ID)
	}
	if err != nil {
		return err
	}
	return i.show(con, d, func(s *terminal.Screen) {
		follow.ShowDialog(s, d)
		con.note("Answer with: %s", follow.Commands(d))
	})
}

// settleFlags belong to the commands that settle one entry of the inbox.
type settleFlags struct {
	inboxFlags
	storeFlags
	piFlag
}

type entryFlags struct {
	ID string `arg:"" optional:"" help:"The start of its id. Not needed if there is only one."`
	settleFlags
}

// settlement is what to do about an entry.
type settlement struct {
	session, subject string
	apply            func(context.Context, *client.Client) error
	// works means that the agent may go on because of it.
	works bool
}

// settle hands the decision to a running server. Without one, the work that follows from it is hosted here.
func (f settleFlags) settle(ctx context.Context, con *console, done string, decide func(client.Inbox) (settlement, error)) error {
	var (
		s    settlement
		here bool
	)
	err := f.visit(ctx, con, f.clientFlags, func(ctx context.Context, h host) error {
		inbox, err := f.readFrom(ctx, h.Client)
		if err == nil {
			s, err = decide(inbox)
		}
		if here = h.own != nil && s.works; err != nil || here {
			return err
		}
		return s.apply(ctx, h.Client)
	})
	if err != nil {
		return err
	}
	confirm := func() { terminal.NewScreen(con.out).Brief(terminal.Plain, done+": ", s.subject) }
	if !here {
		confirm()
		return nil
	}
	hosting := workFlags{aloneFlags: aloneFlags{sessionFlags{s.session, f.clientFlags}, f.storeFlags}, piFlag: f.piFlag}
	return hosting.work(ctx, con, s.session, func(ctx context.Context, t target) ([]queue.Row, error) {
		err := s.apply(ctx, t.Client)
		if err == nil {
			confirm()
		}
		return nil, err
	})
}

func (f entryFlags) reply(ctx context.Context, con *console, done string, choose func(client.Dialog) (client.Answer, error)) error {
	return f.settle(ctx, con, done, func(inbox client.Inbox) (settlement, error) {
		d, err := pickDialog(inbox, f.ID)
		denial, missing := pickDenial(inbox, f.ID)
		late := err != nil && missing == nil && (f.ID != "" || len(inbox.Dialogs) == 0)
		switch {
		case late && denial.Question != "":
			d = asDialog(denial)
		case late && f.ID != "":
			return settlement{}, fmt.Errorf("that call was denied when its time ran out: `pier retry %s` allows it once", follow.ShortID(denial.ID))
		case err != nil:
			return settlement{}, err
		}
		answer, err := choose(d)
		if err != nil {
			return settlement{}, usageError{err}
		}
		answer.ID = d.ID
		return settlement{session: d.SessionID, subject: subjectOf(d), works: late, apply: func(ctx context.Context, c *client.Client) error {
			switch {
			case !late:
				return c.Answer(ctx, d.SessionID, answer)
			case answer.Value == nil:
				return c.Dismiss(ctx, d.SessionID, d.ID)
			}
			return c.AnswerLate(ctx, d.SessionID, d.ID, *answer.Value)
		}}, nil
	})
}

type approveCommand struct {
	Remember *string `enum:"session,always" placeholder:"session|always" help:"Allow calls like it for the session, or always."`
	entryFlags
}

func (*approveCommand) Help() string {
	return `    pier approve
    pier approve K4TQ --remember session`
}

func (c *approveCommand) Run(ctx context.Context, con *console) error {
	return c.reply(ctx, con, "Approved", func(d client.Dialog) (client.Answer, error) {
		switch {
		case d.Kind == dialog.KindGate:
			return client.Answer{Confirmed: new(true), Remember: orZero(c.Remember)}, nil
		case d.Method == dialog.Confirm:
			return client.Answer{Confirmed: new(true)}, nil
		case d.Kind == dialog.KindPlan && len(d.Options) > 0:
			return client.Answer{Value: &d.Options[0]}, nil
		}
		return client.Answer{}, errors.New("that is no yes-or-no question: use " + follow.Commands(d))
	})
}

type denyCommand struct{ entryFlags }

func (c *denyCommand) Run(ctx context.Context, con *console) error {
	return c.reply(ctx, con, "Denied", func(d client.Dialog) (client.Answer, error) {
		if d.Method == dialog.Confirm {
			return client.Answer{Confirmed: new(false)}, nil
		}
		return client.Answer{Cancelled: true}, nil
	})
}

type answerCommand struct {
	ID     string   `arg:"" help:"The start of the question's id."`
	Answer []string `arg:"" help:"The text, an option's number, or - for standard input."`
	settleFlags
}

func (*answerCommand) Help() string {
	return `    pier answer K4TQ 2
    pier answer K4TQ "Use the staging database"`
}

func (c *answerCommand) Run(ctx context.Context, con *console) error {
	text, err := con.text(c.Answer)
	if err != nil {
		return err
	}
	return entryFlags{c.ID, c.settleFlags}.reply(ctx, con, "Answered", func(d client.Dialog) (client.Answer, error) {
		return follow.Interpret(d, text)
	})
}

func (f entryFlags) ofDenial(inbox client.Inbox, settle func(*client.Client, context.Context, string, string) error) (settlement, error) {
	d, err := pickDenial(inbox, f.ID)
	return settlement{session: d.SessionID, subject: d.Preview, works: true, apply: func(ctx context.Context, c *client.Client) error {
		return settle(c, ctx, d.SessionID, d.ID)
	}}, err
}

// dismissals has one for each task that is set aside and has this row, or a row of this number.
func dismissals(inbox client.Inbox, row string) (all []settlement) {
	for _, s := range inbox.Sessions {
		for _, a := range s.Aside {
			if a.Task == row || strings.HasSuffix(a.Task, "-"+row) {
				all = append(all, settlement{session: s.SessionID, subject: a.Text, apply: func(ctx context.Context, c *client.Client) error {
					return c.Dismiss(ctx, s.SessionID, a.Task)
				}})
			}
		}
	}
	return all
}

type (
	retryCommand   struct{ entryFlags }
	dismissCommand struct{ entryFlags }
)

func (c *retryCommand) Run(ctx context.Context, con *console) error {
	return c.settle(ctx, con, "Allowed once", func(inbox client.Inbox) (settlement, error) {
		return c.ofDenial(inbox, (*client.Client).Retry)
	})
}

func (c *dismissCommand) Run(ctx context.Context, con *console) error {
	return c.settle(ctx, con, "Dismissed", func(inbox client.Inbox) (settlement, error) {
		switch tasks := dismissals(inbox, c.ID); len(tasks) {
		case 0:
			return c.ofDenial(inbox, (*client.Client).Dismiss)
		case 1:
			return tasks[0], nil
		default:
			return settlement{}, usagef("%d sessions have set %s aside: name one with --session", len(tasks), c.ID)
		}
	})
}
