// Package command runs command rows to completion. A command succeeds only
// when its effect is real, and none of its text reaches the model.
package command

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/sandbox"
	"github.com/pier/pier/internal/util/wallclock"
	"github.com/pier/pier/queue"
)

// Host is the session that a command acts on.
type Host interface {
	// WithPi lends the session's idle pi to use, starting it if need be.
	WithPi(ctx context.Context, use func(*pi.Process) error) error
	// Changed says that a command may have changed the model of the lent pi.
	Changed(context.Context, *pi.Process) error
	// Shell says how the agent's commands are run.
	Shell(context.Context) (pi.Shell, error)
	// Peers returns the sessions that an await may concern, this one included,
	// and a channel that is ready once they may have changed.
	Peers(ctx context.Context, selector string) (peers []Peer, changed <-chan struct{}, err error)
	// Waiting reports what a wait row waits for.
	Waiting(client.Wait)
	// Sleeping stores the end of a /sleep, for Runner.Wakes if its row runs again.
	Sleeping(ctx context.Context, until time.Time) error
}

// Verifier runs the command of a /verify row, of which line is what the user wrote.
type Verifier func(ctx context.Context, line string, c sandbox.Command) (status int, err error)

// Runner runs the command rows of one session.
type Runner struct {
	Host      Host
	SessionID string
	Cwd       string
	// Environ is the environment of /verify.
	Environ []string
	Verify  Verifier
	Retry   Retrier
	Commit  Committer
	// KeepGoing is nil where no task can be set aside.
	KeepGoing func(on bool)
	// WaitLimit is the longest /sleep.
	WaitLimit time.Duration
	// Wakes is the end of the /sleep to be run, if it has begun before.
	Wakes time.Time
}

// catalog describes the command rows, for completion.
func catalog() (list []client.Command) {
	for _, c := range queue.Commands() {
		list = append(list, client.Command{Name: c.Name, Description: c.Description, Source: "pier"})
	}
	return list
}

// Run runs one command, until ctx ends at the latest, and returns what it
// printed. An error says, for a person, why the row is rejected.
func (r Runner) Run(ctx context.Context, c queue.Command) (output string, err error) {
	if c.Scope != "" && c.Name == retryName && r.Retry != nil {
		return r.retry(ctx, c.Args)
	}
	if err := checkForm(c); err != nil {
		return "", err
	}
	began := wallclock.Now() // the check below may have to wait for a pi
	if c.Scope == "" && c.Traits().Own {
		err = r.Host.WithPi(ctx, func(p *pi.Process) error { return checkUnambiguous(ctx, p, c.Name) })
	}
	switch {
	case err != nil:
	case c.Traits().Checks:
		return r.verify(ctx, c)
	case c.Name == "commit":
		output, err = r.commit(ctx, c.Args)
	case c.Name == "keep-going":
		return r.keepGoing(c.Args)
	case c.Name == "sleep":
		err = r.sleep(ctx, began, c.Args)
	case c.Name == "await":
		err = r.await(ctx, c.Args)
	default:
		err = r.Host.WithPi(ctx, func(p *pi.Process) (err error) {
			if output, err = r.runInPi(ctx, p, c); err != nil {
				return err
			}
			return r.Host.Changed(ctx, p)
		})
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return output, err
}

// CheckAhead refuses a row that is sure to be rejected, however things stand when it is reached.
func CheckAhead(c queue.Command) (err error) {
	switch {
	case c.Traits().Checks:
		_, _, err = readCheck(c)
	case c.Name == "sleep":
		_, err = wakeTime(wallclock.Now(), c.Args, math.MaxInt64)
	case c.Name == "keep-going":
		_, err = Runner{KeepGoing: func(bool) {}}.keepGoing(c.Args)
	}
	return err
}

// checkForm refuses a row of which any part would be ignored.
func checkForm(c queue.Command) error {
	switch {
	case c.Traits().Name == "":
		return fmt.Errorf("pier has no command /%.40s", c.Name)
	case c.Args != "" && c.Traits().Bare:
		return fmt.Errorf("/%s takes nothing after it; put the rest in a row of its own", c.Name)
	}
	return nil
}

func (r Runner) runInPi(ctx context.Context, p *pi.Process, c queue.Command) (output string, err error) {
	switch c.Name {
	case "compact":
		return compact(ctx, p, c.Args)
	case "new":
		return "", renew(ctx, p)
	case "reload":
		return "", p.Reload(ctx)
	case "model":
		return "", SetModel(ctx, p, c.Args)
	case "thinking":
		return "", SetThinking(ctx, p, c.Args)
	case "fabric prewalk":
		return "", p.Fabric(ctx, "prewalk", c.Args)
	case "fabric await":
		r.Host.Waiting(client.Wait{For: client.ForRow, Reason: "Waiting for Fabric peers to settle."})
		return "", p.Fabric(ctx, "await", c.Args)
	}
	return "", fmt.Errorf("/%s is not supported here", c.Name)
}

// renew begins an empty conversation, and gives it the model that pi would forget.
func renew(ctx context.Context, p *pi.Process) error {
	before, err := p.State(ctx)
	if err == nil {
		err = p.NewSession(ctx)
	}
	if err == nil && before.Model != "" {
		_, err = Choose(ctx, p, before.Model, before.Thinking)
	}
	return err
}

func compact(ctx context.Context, p *pi.Process, instructions string) (output string, err error) {
	fields := map[string]any{}
	if instructions != "" {
		fields["customInstructions"] = instructions
	}
	_, err = p.Call(ctx, "compact", fields)
	if ctx.Err() != nil {
		// pi would go on compacting, and refuse the next prompt meanwhile.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abortLimit)
		defer cancel()
		return "", errors.Join(err, p.Abort(ctx))
	}
	if err != nil && nothingToCompact.MatchString(err.Error()) {
		return err.Error(), nil
	}
	return "", err
}

// nothingToCompact matches pi's refusals of a conversation that is as short as
// it can be made. Whoever staged the row could not know, and has what they wanted.
var nothingToCompact = regexp.MustCompile(`^(Nothing to compact|Already compacted)`)

const abortLimit = 3 * time.Second
