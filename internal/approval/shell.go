package approval

import (
	"context"
	"time"

	"github.com/pier/pier/internal/config"
	"github.com/pier/pier/internal/gate"
	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/sandbox"
	"github.com/pier/pier/internal/sandbox/confine"
)

// This file runs what was allowed, inside the sandbox or out of it.

// A ticket goes with an allowed shell call to pi, and comes back with its command.
const (
	ticketFree     = "free" // there is no sandbox
	ticketOutside  = "outside"
	ticketUnasked  = "outside-unasked"
	ticketConfined = "confined"
	ticketReading  = "reading"
)

// Sandboxed reports whether a mode's commands are confined on this machine.
func Sandboxed(c *config.Config, mode gate.Mode) bool {
	return c.Sandbox && mode != gate.Open && sandbox.Probe().Holds()
}

// WithSandbox completes the gate's view with what the sandbox does for a mode.
func WithSandbox(env gate.Env, c *config.Config, mode gate.Mode) gate.Env {
	if env.Sandboxed = Sandboxed(c, mode); env.Sandboxed {
		env.Private = confine.Private(env)
	}
	return env
}

func (j judgement) confined() bool { return j.sandboxed && !j.Outside }

func (j judgement) ticket() string {
	switch {
	case !j.sandboxed:
		return ticketFree
	case j.Outside && j.Kind == gate.Allow:
		return ticketUnasked
	case j.Outside:
		return ticketOutside
	case j.mode == gate.Plan:
		return ticketReading
	}
	return ticketConfined
}

func (a *Approver) scope(ticket string) (confine.Scope, error) {
	scope := confine.Scope{Env: a.options.Env(), Unasked: ticket == ticketUnasked, ReadOnly: ticket == ticketReading}
	scope.Sandboxed = ticket != ticketFree
	scope.Confined = scope.Sandboxed && ticket != ticketOutside && !scope.Unasked
	policy, err := a.State().policy(a.settings())
	if err == nil {
		scope.Grants = policy.Grants(scope.Env)
	}
	return scope, err
}

func (a *Approver) run(ctx context.Context, ticket string, c sandbox.Command) (status int, err error) {
	scope, err := a.scope(ticket)
	if err != nil {
		return 0, err
	}
	c.Check = a.options.Check // pier may have been frozen since the verdict, and lost the session
	defer a.made.catchUp(time.Now())
	return a.options.Shell.Run(ctx, scope, c)
}

// runShell answers a HookShell.
func (a *Approver) runShell(h *pi.Hook) {
	if len(h.Shell.Args) == 0 {
		a.watch(h)
		return
	}
	c := sandbox.Command{Args: h.Shell.Args, Environ: h.Shell.Environ, Dir: h.Shell.Dir, Output: h}
	h.Exit(a.run(h.Context(), h.Shell.Ticket, c))
}

// watch lasts for as long as a tool carries out a call by itself.
func (a *Approver) watch(h *pi.Hook) {
	scope, err := a.scope(h.Shell.Ticket)
	if err != nil {
		h.Exit(0, err)
		return
	}
	defer a.options.Shell.Watch(scope, h.Shell.Environ)()
	h.Update("")
	<-h.Context().Done()
}

// Vouch makes what changes in the folder the user's doing, until done is called, so that the sandbox does not put it back.
func (a *Approver) Vouch(environ []string) (done func()) {
	scope, _ := a.scope(ticketOutside) // the rules have no part in this
	return a.options.Shell.Watch(scope, environ)
}

// Confined runs a command from the user's settings. Wherever the session has a sandbox it is inside, whatever it names.
func (a *Approver) Confined(ctx context.Context, c sandbox.Command) (status int, err error) {
	if _, sandboxed := a.forUsersOwn(); sandboxed {
		return a.run(ctx, ticketConfined, c)
	}
	return a.run(ctx, ticketFree, c)
}

// forUsersOwn returns the state in which a command runs that the user wrote, and whether that has
// a sandbox. The plan and ask modes restrain only the agent, so they count as auto.
func (a *Approver) forUsersOwn() (state State, sandboxed bool) {
	state, settings := a.State(), a.settings()
	if state.Mode != gate.Open {
		state.Mode = gate.Auto
	}
	return state, Sandboxed(settings, settings.Limit(state.Mode))
}

// Verify runs the line of a /verify row. The user wrote it, so nothing is asked. It runs
// the agent's code, so it is confined unless its own words name something that needs more.
func (a *Approver) Verify(ctx context.Context, line string, c sandbox.Command) (status int, err error) {
	state, sandboxed := a.forUsersOwn()
	j, ticket := a.judge(state, gate.ShellCall(line)), ticketConfined
	switch {
	case !sandboxed:
		ticket = ticketFree
	case j.Outside, j.Joined: // Joined: the user wrote the part that needs more on the same line as the rest
		ticket = ticketOutside
	}
	return a.run(ctx, ticket, c)
}
