package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/cli/follow"
	"github.com/pier/pier/internal/cli/terminal"
	"github.com/pier/pier/internal/planfile"
	"github.com/pier/pier/internal/session/record"
	"github.com/pier/pier/queue"
)

type runCommand struct {
	File    string `arg:"" optional:"" help:"The plan file, or - for standard input."`
	DryRun  bool   `help:"Only show the rows."`
	Session string `short:"s" placeholder:"SESSION" help:"Resume this session, adding the plan if there is one."`
	Skip    bool   `help:"With --session, go on with the next row instead of the run that was cut or the check that failed."`
	planFlags
	choiceFlags
	jsonFlag
	hostingFlags
}

func (*runCommand) Help() string {
	return `It uses the running server, or hosts the session itself. Ctrl-C pauses, a second one stops, and no row is lost. It exits with 0 when all has run, 1 on an error, 2 on wrong usage and 3 when parked.

    pier run plan.md
    pier run --dry-run plan.md
    pier run --max-cost 5 --max-time 8h plan.md
    pier run --worktree --base main plan.md
    pier run --verify 'make test' --commit --fresh --keep-going plan.md
    pier run --session 3f9c2a1b
    pier run --session 3f9c2a1b --cwd ~/renamed`
}

func (r *runCommand) Run(ctx context.Context, con *console) (err error) {
	if r.File == "" && (r.Session == "" || r.DryRun) {
		return usagef("name a plan file, or - for standard input (see `pier run --help`)")
	}
	if r.File == "" && r.planFlags != (planFlags{}) {
		return usagef("--verify, --commit, --fresh and --keep-going need a plan file")
	}
	if r.Skip && r.Session == "" {
		return usagef("--skip needs --session, which names the plan that parked")
	}
	if r.Worktree && r.Session != "" {
		return usagef("--worktree is for a new session, and --session names one that has its folder")
	}
	j := &job{runCommand: r, con: con, key: rand.Text(), since: time.Now()}
	if j.choices, err = r.session(); err != nil {
		return err
	}
	j.choices.Env = r.environ()
	if r.File != "" {
		if j.plan, err = con.plan(r.File, r.options()); err != nil {
			return err
		}
	}
	if r.DryRun {
		return r.showPlan(con, j.plan)
	}
	if len(j.plan.Rows) == 0 && r.Session == "" {
		return j.summarize(client.Session{Status: client.StatusDone}, []client.Run{})
	}
	return j.run(ctx)
}

// job is one run of a plan. Its calls carry keys, so that it can take up the
// same session again when its server goes away.
type job struct {
	*runCommand
	con     *console
	plan    client.PlanPreview
	choices client.NewSession
	key     string
	since   time.Time
	// create, if set, makes the session, which has its work already.
	create func(context.Context, *client.Client) (string, error)
	// begin, if set, gives the session its work in place of a plan, and resumes nothing.
	begin func(context.Context, target) ([]queue.Row, error)

	follower *follow.Follower
	signals  chan os.Signal
	id       string
	started  bool
	cutRow   string  // the row that was left unfinished before this job
	spent    float64 // what the session had cost before this job

	asideBefore []client.Aside
}

func (j *job) run(ctx context.Context) error {
	// A reader of the output that leaves must not end the work.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	j.signals = make(chan os.Signal, 3)
	j.follower = follow.New(j.following(j.con, j.signals))
	for again := false; ; again = true {
		h, err := j.host(ctx, j.con, j.begin != nil)
		if err != nil {
			return err
		}
		if j.id == "" {
			j.noteIdleFlags(j.con, h)
		}
		err = j.runOn(ctx, h.Client, again)
		if errors.Is(err, follow.ErrLeft) {
			j.con.note("Continue with: %s", j.continuation())
			err, j.signals = exitParked, nil
		} else if j.client().lost(h, err) {
			continue
		}
		return cmp.Or(h.close(ctx, j.con, j.signals, j.id), err)
	}
}

// continuation is the command that takes the session up again.
func (j *job) continuation() string { return j.client().offerNeed(j.id, []string{"run"}) }

func (j *job) runOn(ctx context.Context, c *client.Client, again bool) (err error) {
	if j.id == "" {
		if j.id, err = j.open(client.WithKey(ctx, j.key+"-create"), c); err != nil {
			return err
		}
		if err := j.checkNames(ctx, target{c, j.id}); err != nil {
			return err
		}
		signal.Notify(j.signals, endingSignals()...) // until now there was nothing to park
		if j.JSON {
			_ = terminal.NewScreen(j.con.out).JSON(map[string]string{"type": "session", "sessionId": j.id})
		}
	}
	if again && j.choices.Env != nil { // it is never stored, so the new server lacks it
		if _, err := c.Update(ctx, j.id, client.SessionPatch{Env: &j.choices.Env}); err != nil {
			return err
		}
	}
	t := target{c, j.id}
	s, err := j.follower.Follow(ctx, c, j.id, func() ([]queue.Row, error) { return j.start(ctx, t) })
	if err != nil {
		return err
	}
	runs, err := j.runs(ctx, t)
	if err != nil {
		return err
	}
	return cmp.Or(j.summarize(s, runs), j.exitForAside(s))
}

// checkNames refuses a plan with an unknown command. It then archives a session made for it, which removes its worktree.
func (j *job) checkNames(ctx context.Context, t target) error {
	err := t.checkNames(ctx, j.plan.Rows)
	if _, refused := errors.AsType[*planfile.NameError](err); refused && j.Session == "" {
		return errors.Join(err, t.Archive(ctx, t.id))
	}
	return err
}

// runs returns this job's runs. In a session of its own making that is all of them, even one that no row started.
func (j *job) runs(ctx context.Context, t target) ([]client.Run, error) {
	if j.Session == "" {
		return t.runs(ctx, 0)
	}
	begun := j.follower.Begun()
	runs, err := t.runs(ctx, len(begun)+1)
	return slices.DeleteFunc(runs, func(r client.Run) bool { return !begun[r.RowID] && r.RowID != j.cutRow }), err
}

// open creates the session, or finds it and applies the flags that were given.
func (j *job) open(ctx context.Context, c *client.Client) (string, error) {
	if j.create != nil {
		return j.create(ctx, c)
	}
	if j.Session == "" {
		j.choices.Title = cmp.Or(j.Title, terminal.Line(j.plan.Title, 100))
		if j.Worktree && j.choices.Title == "" {
			j.choices.Title = record.TitleOf(j.plan.Rows...) // it names the branch
		}
		return j.con.create(ctx, c, j.choices)
	}
	id, err := findSession(ctx, c, j.Session)
	if err != nil {
		return "", err
	}
	s, err := c.Session(ctx, id)
	if err != nil {
		return "", err
	}
	j.spent, j.asideBefore = s.Stats.Cost, s.Aside
	if patch := j.patch(s); patch != (client.SessionPatch{}) {
		if _, err := c.Update(ctx, id, patch); err != nil {
			return "", err
		}
	}
	last, err := target{c, id}.runs(ctx, 1)
	if len(last) > 0 && last[0].Outcome != "done" && !j.Skip && j.begin == nil {
		j.cutRow = last[0].RowID
	}
	return id, err
}

// patch changes only what the flags name. A limit of the budget that they do not name stays as it is.
func (j *job) patch(s client.Session) client.SessionPatch {
	p := j.widen(s)
	p.Title, p.Mode, p.Model, p.Thinking = unlessZero(j.Title), j.Mode, unlessZero(j.Model), unlessZero(j.Thinking)
	if given := j.choices.Budget; given != (client.Budget{}) {
		p.Budget = &client.Budget{Cost: cmp.Or(given.Cost, s.Budget.Cost), TimeMs: cmp.Or(given.TimeMs, s.Budget.TimeMs)}
	}
	if j.Cwd != "" {
		p.Cwd = &j.choices.Cwd
	}
	if j.choices.Env != nil {
		p.Env = &j.choices.Env
	}
	return p
}

// start never resumes twice: a queue that parked meanwhile stays parked.
func (j *job) start(ctx context.Context, t target) (rows []queue.Row, err error) {
	if j.started {
		return nil, nil
	}
	if j.begin != nil {
		rows, err = j.begin(client.WithKey(ctx, j.key+"-begin"), t)
	} else if rows, err = t.stage(client.WithKey(ctx, j.key+"-stage"), j.plan.Rows, j.planFlags); err == nil && j.Session != "" {
		op := queue.Operation{Type: queue.OpResume}
		if j.Skip {
			op.Type = queue.OpSkip
		}
		err = t.operate(client.WithKey(ctx, j.key+"-resume"), op)
	}
	j.started = err == nil
	return rows, err
}
