// Package confine applies pier's policy to a command: what it can reach, which
// variables it gets, and what the model is told when the sandbox refuses it something.
package confine

import (
	"context"
	"fmt"
	"io"
	"regexp"

	"github.com/pier/pier/internal/gate"
	"github.com/pier/pier/internal/sandbox"
)

// Shell runs the commands of one session.
type Shell struct {
	Keeper  *sandbox.Keeper
	Session string
}

// Scope is where a command runs, and what the user's rules add to that.
type Scope struct {
	gate.Env
	Grants gate.Grants
	// Confined is false for a command that runs outside the sandbox.
	Confined bool
	// ReadOnly keeps the folder from being written, as in plan mode.
	ReadOnly bool
}

// Run is Keeper.Run within a scope.
func (s Shell) Run(ctx context.Context, scope Scope, c sandbox.Command) (status int, err error) {
	if !scope.Confined {
		return s.Keeper.Run(ctx, s.Session, c)
	}
	var said ending
	output := c.Output
	c.Output = io.MultiWriter(&said, output)
	c.Walls, c.Environ = Prepare(scope, c.Environ)
	status, err = s.Keeper.Run(ctx, s.Session, c)
	if err == nil && (status != 0 && refused.Match(said) || refusedOnTheWay.Match(said)) {
		fmt.Fprint(output, noteRefused)
	}
	return status, err
}

// Prepare returns the walls and the environment of a confined command.
func Prepare(scope Scope, environ []string) (*sandbox.Walls, []string) {
	return wallsOf(scope, environ), withoutCredentials(environ, scope.Grants.Variables)
}

var (
	refused         = regexp.MustCompile(`(?i)permission denied|operation not permitted|\bE(ACCES|PERM)\b|could not read Username`)
	refusedOnTheWay = regexp.MustCompile(`(?m): (Permission denied|Operation not permitted)$`)
)

const noteRefused = "\n[pier] The sandbox may have refused this: it keeps writes in the project, and hides credentials. " +
	"If the command has to run outside, begin it with the line `" + gate.OutsideMark + "`, and the user is asked.\n"

// ending keeps the end of what is written to it.
type ending []byte

func (e *ending) Write(p []byte) (int, error) {
	*e = append(*e, p...)
	*e = (*e)[max(0, len(*e)-8<<10):]
	return len(p), nil
}
