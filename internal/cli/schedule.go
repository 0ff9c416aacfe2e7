package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/cli/follow"
	"github.com/pier/pier/internal/cli/terminal"
	"github.com/pier/pier/internal/schedule"
	"github.com/pier/pier/internal/server"
	"github.com/pier/pier/queue"
)

type scheduleCommand struct {
	List   scheduleList   `cmd:"" default:"withargs" help:"Show the schedules, and how each last fired."`
	Add    scheduleAdd    `cmd:"" help:"Run a plan or a message on a cron line, each time in a new session."`
	Remove scheduleRemove `cmd:"" help:"Delete one. Its sessions stay."`
	Now    scheduleNow    `cmd:"" help:"Start one now."`
}

type scheduleFlags struct {
	jsonFlag
	clientFlags
	storeFlags
}

type scheduleAdd struct {
	File    string `arg:"" optional:"" help:"The plan file, or - for standard input. Its text is stored."`
	Message string `env:"-" placeholder:"TEXT" help:"One message, in place of a plan."`
	Cron    string `env:"-" required:"" placeholder:"EXPR" help:"When: five fields, or a word such as @daily."`
	Zone    string `env:"-" name:"tz" placeholder:"ZONE" help:"The time zone, such as Europe/Paris, if not this shell's."`
	Name    string `env:"-" help:"The schedule's name, if not the plan's title."`
	planFlags
	choiceFlags
	scheduleFlags
	piFlag
}

func (*scheduleAdd) Help() string {
	return `Prints the schedule's id. Schedules fire only while ` + "`pier serve`" + ` runs, and in its environment.

    pier schedule add --cron '30 2 * * mon-fri' --worktree --verify 'make test' --commit chores.md
    pier schedule add --cron @weekly --tz Europe/Paris --message 'List the outdated dependencies'`
}

func (a *scheduleAdd) describe(con *console) (n client.NewSchedule, err error) {
	if (a.File == "") == (a.Message == "") {
		return n, usagef("name either a plan file or a --message (see `pier schedule add --help`)")
	}
	n = client.NewSchedule{Name: a.Name, Cron: a.Cron, Zone: a.Zone}
	if n.Zone == "" {
		if n.Zone, err = schedule.LocalZone(); err != nil {
			return n, usagef("--tz: %v", err)
		}
	}
	if n.Session, err = a.session(); err != nil {
		return n, err
	}
	if n.Plan.PlanOptions = a.options(); a.File == "" {
		n.Plan.Rows = []client.PlanRow{{Text: a.Message}}
		return n, nil
	}
	text, err := con.read(a.File, queue.MaxQueueText)
	if n.Plan.Plan = string(text); err == nil && len(text) == 0 {
		err = errors.New("the plan is empty")
	}
	return n, err
}

func (a *scheduleAdd) Run(ctx context.Context, con *console) error {
	n, err := a.describe(con)
	if err != nil {
		return err
	}
	// A visit would not create the data folder.
	h, err := a.host(ctx, con, server.Options{Config: a.Config, Pi: a.Pi, DB: a.DB, Brief: true})
	if err != nil {
		return err
	}
	added, err := h.AddSchedule(ctx, n)
	if err = cmp.Or(err, h.close(ctx, con, nil)); err != nil {
		return err
	}
	defer con.noteDormant(added)
	return a.show(con, added, func(s *terminal.Screen) {
		s.Print(terminal.Plain, added.ID)
		con.note("It first fires on %s (%s).", inZone(added.Next, added.Zone), added.Zone)
	})
}

func (con *console) noteDormant(schedules ...client.Schedule) {
	if len(schedules) > 0 && schedules[0].Dormant {
		con.note("Schedules fire only while `pier serve` runs, and none runs here.")
	}
}

func inZone(t time.Time, name string) string {
	if zone, err := time.LoadLocation(name); err == nil {
		t = t.In(zone)
	}
	return t.Format("Mon 2006-01-02 15:04")
}

type scheduleList struct{ scheduleFlags }

func (l *scheduleList) Run(ctx context.Context, con *console) error {
	var list []client.Schedule
	err := l.visit(ctx, con, l.clientFlags, func(ctx context.Context, h host) (err error) {
		list, err = h.Schedules(ctx)
		return err
	})
	if err != nil {
		return err
	}
	defer con.noteDormant(list...)
	err = table(con, l.jsonFlag, list, "There are no schedules. `pier schedule add` makes one.", "ID CRON NEXT ZONE LAST FOLDER NAME", func(s client.Schedule) []string {
		last := "-"
		if s.Last != nil {
			last = cmp.Or(follow.ShortID(s.Last.SessionID), "not started")
		}
		return []string{follow.ShortID(s.ID), s.Cron, inZone(s.Next, s.Zone), s.Zone, last, lastFolders(s.Session.Cwd), s.Name}
	})
	for _, s := range list { // a table would cut them short
		if last := orZero(s.Last); last.Problem != "" && !l.JSON {
			terminal.NewScreen(con.out).Printf(terminal.Plain, "%s did not start on %s: %s", follow.ShortID(s.ID), inZone(last.At, s.Zone), last.Problem)
		}
	}
	return err
}

// namedSchedule belongs to the commands that act on one.
type namedSchedule struct {
	Schedule string `arg:"" help:"Its name, or the start of its id."`
	scheduleFlags
}

func (f namedSchedule) onSchedule(ctx context.Context, con *console, use func(context.Context, host) error, found *client.Schedule) error {
	if f.Schedule == "" {
		return usagef("name a schedule: see `pier schedule list`")
	}
	return f.visit(ctx, con, f.clientFlags, func(ctx context.Context, h host) error {
		list, err := h.Schedules(ctx)
		if err != nil {
			return err
		}
		start := f.Schedule
		if named := slices.DeleteFunc(slices.Clone(list), func(s client.Schedule) bool { return !strings.EqualFold(s.Name, start) }); len(named) > 0 {
			list, start = named, ""
		}
		if *found, err = pick(list, start, "schedule", "pier schedule list", func(s client.Schedule) string { return s.ID }); err != nil {
			return err
		}
		return use(ctx, h)
	})
}

type scheduleRemove struct{ namedSchedule }

func (r *scheduleRemove) Run(ctx context.Context, con *console) error {
	var s client.Schedule
	if err := r.onSchedule(ctx, con, func(ctx context.Context, h host) error { return h.RemoveSchedule(ctx, s.ID) }, &s); err != nil {
		return err
	}
	return r.show(con, s, func(*terminal.Screen) { con.note("Removed %s (%s).", follow.ShortID(s.ID), s.Name) })
}

type scheduleNow struct {
	namedSchedule
	piFlag
}

func (*scheduleNow) Help() string {
	return "Prints the new session's id. With no server it hosts the session until it rests, as `pier run` does."
}

func (n *scheduleNow) Run(ctx context.Context, con *console) error {
	var s client.Schedule
	fire := func(ctx context.Context, c *client.Client) (string, error) {
		firing, err := c.FireSchedule(ctx, s.ID)
		if err == nil && firing.Problem != "" {
			err = fmt.Errorf("the schedule did not start: %s", firing.Problem)
		}
		return firing.SessionID, err
	}
	var id string
	err := n.onSchedule(ctx, con, func(ctx context.Context, h host) (err error) {
		if h.own == nil {
			id, err = fire(ctx, h.Client)
		}
		return err
	}, &s)
	if err != nil {
		return err
	} else if id != "" {
		return n.showCreated(con, id)
	}
	r := &runCommand{jsonFlag: n.jsonFlag, hostingFlags: n.hosting(n.clientFlags, n.piFlag)}
	j := &job{runCommand: r, con: con, key: rand.Text(), since: time.Now(), create: fire}
	j.begin = func(ctx context.Context, t target) ([]queue.Row, error) {
		staged, err := t.Queue(ctx, t.id)
		return staged.Rows, err
	}
	return j.run(ctx)
}
