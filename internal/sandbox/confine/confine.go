// Package confine applies pier's policy to a command: what it can reach, which variables it gets,
// what it cannot leave behind, and what the model is told when the sandbox refuses it something.
package confine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/pier/pier/internal/gate"
	"github.com/pier/pier/internal/sandbox"
	"github.com/pier/pier/internal/util/clip"
)

// Shell runs the commands of one session.
type Shell struct {
	Keeper  *sandbox.Keeper
	Session string
	// Warn, if set, tells the user of files that were put back.
	Warn func(string)
}

// Scope is where a command runs, and what the user's rules add to that.
type Scope struct {
	// Env.Sandboxed keeps git's hooks from running in a command that is not confined.
	gate.Env
	Grants gate.Grants
	// Confined is false for a command that runs outside the sandbox.
	Confined bool
	// Unasked means that it does so without a person having seen it.
	Unasked bool
	// ReadOnly keeps the folder from being written, as in plan mode.
	ReadOnly bool
}

func (s Scope) dataDir() string { return append(slices.Clip(s.Protected), "")[0] }

// Run is Keeper.Run within a scope.
func (s Shell) Run(ctx context.Context, scope Scope, c sandbox.Command) (status int, err error) {
	Recover(scope.dataDir())
	if scope.Confined || scope.Sandboxed {
		if err := Pin(scope.Env); err != nil {
			return 0, err
		}
	}
	state := s.state()
	at, scratch := state.siteOf(scope), state.scratchIn(scope)
	c.Environ = withOwnTmux(c.Environ, scratch)
	if !scope.Confined && !scope.Sandboxed {
		defer at.vouch()()
		return s.Keeper.Run(ctx, s.Session, c)
	}

	line := c.Args[len(c.Args)-1]
	if scope.Confined || namesGit.MatchString(line) {
		done, err := state.turns.take(ctx, scope.Confined)
		if err != nil {
			return 0, err
		}
		defer done()
	}
	output, l := c.Output, state.layoutOf(scope, c.Environ, at)
	undo := undoer{layout: l, warn: s.warn}
	defer undo.tell(output)
	defer state.tellUntold(output)
	if !scope.Confined {
		defer at.holdFor(line, scope.Unasked)()
		if at.settle(&undo); len(undo.stuck) > 0 {
			return 0, errors.New("pier did not run this command outside the sandbox, as files that it would act on could not be put back")
		}
		if scope.Unasked { // nobody has vouched for what a job or another call changes meanwhile
			defer at.settle(&undo)
		} else {
			defer at.vouch()()
		}
		c.Environ = l.outside(c.Environ, scope.Unasked)
		if hooks := l.skippedHooks(c); len(hooks) > 0 {
			defer fmt.Fprintf(output, noteHooks, strings.Join(hooks, ", "))
		}
		return s.Keeper.Run(ctx, s.Session, c)
	}

	var said clip.Tail
	c.Walls, c.Output = &l.Walls, io.MultiWriter(&said, output)
	c.Environ = state.signing(l, scratch, l.inside(c.Environ, scratch))
	if err = at.enter(&undo); err == nil {
		status, err = s.Keeper.Run(ctx, s.Session, c)
	}
	s.leave(&undo, func() bool { return s.Keeper.HasJobs(s.Session) })
	if err == nil && (status != 0 && refused.Match(said) || refusedOnTheWay.Match(said)) {
		fmt.Fprint(output, noteRefused, l.caveat())
	}
	return status, err
}

// Watch is for a call that a tool carries out by itself, from now until done is called.
// What it changes of the files that run later stays only if it is not confined.
func (s Shell) Watch(scope Scope, environ []string) (done func()) {
	Recover(scope.dataDir())
	state := s.state()
	at := state.siteOf(scope)
	undo := undoer{layout: state.layoutOf(scope, environ, at), warn: s.warn}
	if !scope.Confined {
		at.settle(&undo)
		undo.tell(io.Discard)
		return at.vouch()
	}
	if err := at.enter(&undo); err != nil {
		s.warn(err.Error())
	}
	return func() {
		s.leave(&undo, func() bool { return len(s.Keeper.Jobs(s.Session)) > 0 })
		undo.tell(io.Discard)
	}
}

func (s Shell) warn(text string) {
	if s.Warn != nil {
		s.Warn(text)
	}
}

// Prepare returns the walls and the environment of a confined command that belongs to no session.
func Prepare(scope Scope, environ []string) (*sandbox.Walls, []string) {
	state := Shell{}.state()
	l, scratch := state.layoutOf(scope, environ, state.siteOf(scope)), state.scratchIn(scope)
	return &l.Walls, l.inside(withOwnTmux(environ, scratch), scratch)
}

// withOwnTmux keeps the user's tmux from ever finding a server that ends with the session.
func withOwnTmux(pairs []string, scratch string) []string {
	return with(pairs, "TMUX", "TMUX_PANE", "TMUX_TMPDIR="+scratch)
}

var (
	refused = regexp.MustCompile(`(?i)permission denied|operation not permitted|read-only file system|\bE(ACCES|PERM|ROFS)\b|` +
		`could not read Username|host key verification failed|unable to create temporary object directory|cannot connect to the Docker daemon`)
	refusedOnTheWay = regexp.MustCompile(`(?m): (Permission denied|Operation not permitted|Read-only file system)$`)
)

const (
	howToAsk    = "If the command has to run outside, begin it with the line `" + gate.OutsideMark + "`, and the user is asked.\n"
	noteRefused = "\n[pier] The sandbox may have refused this: it keeps writes in the project, and hides credentials. " + howToAsk
	noteUndone  = "\n[pier] The sandbox put back %s, which would run later with the user's rights. " + howToAsk
	noteStuck   = "\n[pier] The sandbox could not put back %s, which would run later with the user's rights. Tell the user.\n"
	noteHooks   = "\n[pier] git's hooks (%s) do not run outside the sandbox. Run their checks as a command of their own.\n"
	noteCrowded = "[pier] This folder holds the user's or pier's private files, so a command can add nothing directly to it. Its subfolders are open.\n"
)

func (l *layout) caveat() string {
	if !l.scope.ReadOnly && l.Throughout(l.site.folder) != sandbox.Write {
		return noteCrowded
	}
	return ""
}
