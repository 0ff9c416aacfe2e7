// Package command runs command rows to completion. A command succeeds only
// when its effect is real, and none of its text reaches the model.
package command

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/queue"
)

// Host is the session that a command acts on.
type Host interface {
	// WithPi lends the session's idle pi to use, starting it if need be.
	WithPi(ctx context.Context, use func(*pi.Process) error) error
	// Changed says that a command may have changed the model of the lent pi.
	Changed(context.Context, *pi.Process) error
	// NewConversation gives the session an empty conversation with the same
	// model and thinking level.
	NewConversation(ctx context.Context) error
	// Peers returns the sessions that an await may concern, this one included,
	// and a channel that is ready once they may have changed.
	Peers(ctx context.Context) (peers []Peer, changed <-chan struct{}, err error)
	// Waiting reports what a wait row waits for.
	Waiting(client.Wait)
}

// Runner runs the command rows of one session.
type Runner struct {
	Host      Host
	SessionID string
	Cwd       string
	// Environ is the environment of /verify.
	Environ []string

	VerifyLimit, WaitLimit time.Duration
}

// own lists the commands that pier adds. The user's pi may have the same names.
var own = []string{"await", "verify", "sleep"}

// bare lists the commands that take no argument.
var bare = []string{"new", "reload", "fabric prewalk"}

// WaitsWithoutPi reports whether a command only waits, and needs no pi to do so.
func WaitsWithoutPi(c queue.Command) bool { return c.Waits() && slices.Contains(own, c.Name) }

// catalog describes the command rows, for completion.
func catalog() []client.Command {
	describe := func(name, description string) client.Command {
		return client.Command{Name: name, Description: description, Source: "pier"}
	}
	return []client.Command{
		describe("verify", "Run a shell command, and park the queue unless it succeeds"),
		describe("compact", "Summarise the conversation to free context"),
		describe("new", "Start a fresh conversation and keep the queue"),
		describe("model", "Switch to another model"),
		describe("thinking", "Set the thinking level"),
		describe("sleep", "Wait for a time, such as 30m"),
		describe("await", "Wait for another session, or all others in this folder"),
		describe("reload", "Reload pi's extensions, skills and templates"),
		describe("fabric await", "Wait for Fabric peers to settle"),
		describe("fabric prewalk", "Ask Fabric for a prewalk"),
	}
}

// Run runs one command and returns what it printed. An error says, for a
// person, why the row is rejected.
func (r Runner) Run(ctx context.Context, c queue.Command) (output string, err error) {
	if err := checkForm(c); err != nil {
		return "", err
	}
	began := time.Now() // the check below may have to wait for a pi
	if c.Scope == "" && slices.Contains(own, c.Name) {
		if err := r.Host.WithPi(ctx, func(p *pi.Process) error { return checkUnambiguous(ctx, p, c.Name) }); err != nil {
			return "", err
		}
	}
	if c.Waits() && c.Name != "sleep" { // a sleep checks its length first, and may last the whole limit
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, r.WaitLimit, fmt.Errorf("the wait reached its limit of %s", r.WaitLimit))
		defer cancel()
	}
	switch c.Name {
	case "verify":
		return r.verify(ctx, c.Args)
	case "sleep":
		err = r.sleep(ctx, began, c.Args)
	case "await":
		err = r.await(ctx, c.Args)
	case "new":
		err = r.Host.NewConversation(ctx)
	case "compact":
		err = r.Host.WithPi(ctx, func(p *pi.Process) (err error) {
			output, err = r.compact(ctx, p, c.Args)
			return err
		})
	default:
		err = r.Host.WithPi(ctx, func(p *pi.Process) error {
			if err := r.runInPi(ctx, p, c); err != nil {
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

// checkForm refuses a row of which any part would be ignored.
func checkForm(c queue.Command) error {
	switch {
	case !slices.ContainsFunc(catalog(), func(known client.Command) bool { return known.Name == c.Name }):
		return fmt.Errorf("pier has no command /%.40s", c.Name)
	case c.Args != "" && slices.Contains(bare, c.Name):
		return fmt.Errorf("/%s takes nothing after it; put the rest in a row of its own", c.Name)
	}
	return nil
}

func (r Runner) runInPi(ctx context.Context, p *pi.Process, c queue.Command) error {
	switch c.Name {
	case "reload":
		return p.Reload(ctx)
	case "model":
		return SetModel(ctx, p, c.Args)
	case "thinking":
		return SetThinking(ctx, p, c.Args)
	case "fabric prewalk":
		return p.Fabric(ctx, "prewalk", c.Args)
	case "fabric await":
		r.Host.Waiting(client.Wait{For: client.ForRow, Reason: "Waiting for Fabric peers to settle."})
		return p.Fabric(ctx, "await", c.Args)
	}
	return fmt.Errorf("/%s is not supported here", c.Name)
}

func (r Runner) compact(ctx context.Context, p *pi.Process, instructions string) (output string, err error) {
	fields := map[string]any{}
	if instructions != "" {
		fields["customInstructions"] = instructions
	}
	ctx, cancel := r.bounded(ctx)
	defer cancel()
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

// bounded limits a command that works rather than waits.
func (r Runner) bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, r.VerifyLimit, fmt.Errorf("no result within %s", r.VerifyLimit))
}

const abortLimit = 10 * time.Second
