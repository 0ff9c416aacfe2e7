// Package trial chooses the pi that pier runs.
//
// The bridge wraps methods that pi does not document, and a later pi may keep
// their names and change what they do. So the user's pi is trusted only if it
// has the tested version, or a later one that has passed a trial. Any other
// gives way to pier's own copy. A host has three duties:
//
//  1. Choose before it starts pi, and again when the choice is Outdated.
//  2. Give pi no input before Confirm has accepted its handshake, or start it with Guard.
//  3. Replace the choice for as long as pi's start ends in an error that it Rejects.
package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/pi/install"
	"github.com/pier/pier/internal/util/clip"
)

// ErrChanged means that the pi that started is not the version that was chosen.
var ErrChanged = errors.New("pi is not the version that pier had checked")

// Options says where to find pi. Setup.Progress is told of a trial, and of a pi that is passed over.
type Options struct {
	Setup install.Setup
	// Patience is how long pi gets to start, and for each check.
	Patience time.Duration
}

// Choice is a pi that pier trusts.
type Choice struct {
	install.Runtime
	// Note says, in one line, why the user's pi was passed over, if it was.
	Note string

	options Options
	users   install.Runtime
	known   identity // of the user's pi
	// unproven is set from a change of pi until a handshake bears out the choice that followed.
	unproven *atomic.Bool
}

// Choose returns the user's pi if it can be trusted, and otherwise pier's own.
// A pi that does not start at all is an error: its owner will want to repair it.
func Choose(ctx context.Context, o Options) (Choice, error) {
	users, err := o.Setup.Find(ctx)
	c := Choice{Runtime: users, options: o, users: users, unproven: new(atomic.Bool)}
	if err != nil || users.Pinned {
		return c, err
	}
	objection, err := c.judge(ctx)
	if err = cmp.Or(context.Cause(ctx), err); err != nil || objection == "" {
		return c, err
	}
	return c.fallBack(ctx, objection)
}

// judge returns what speaks against the user's pi, if anything does.
func (c *Choice) judge(ctx context.Context) (objection string, err error) {
	memory := c.memory()
	recall := func() (settled bool) {
		c.known = memory.identify(c.users)
		objection, settled = memory.verdict(c.known.Version)
		return settled && (objection == "" || !c.known.isDoubtful())
	}
	if recall() {
		return objection, nil
	}
	defer memory.lock(ctx, c.users, c.options.Patience)()
	if recall() { // another pier has run the trial meanwhile
		return objection, nil
	}
	return c.try(ctx)
}

// try starts the user's pi, which is the only way to learn a wrapper's version,
// and runs the trial unless that version has a verdict.
func (c *Choice) try(ctx context.Context) (objection string, err error) {
	memory := c.memory()
	t, err := open(c.users, c.options)
	if err != nil {
		return "could not be tried: " + err.Error(), nil
	}
	defer t.close()
	err = t.start(ctx)
	if c.isWrapper() && t.self.Version != "" {
		c.known = memory.recordWrapper(c.users, t.self)
	}
	if objection, settled := memory.verdict(c.known.Version); settled && t.self.Version == c.known.Version {
		return objection, nil
	}
	switch {
	case errors.Is(err, pi.ErrUnsupported):
		err = failure(cannotRunBridge)
	case err != nil:
		return "", err
	case t.process.Info().Version != c.known.Version:
		err = ErrChanged
	default:
		c.say("Trying pi %s, which is newer than the tested %s. This happens once.", c.known.Version, install.PinnedVersion)
		err = t.run(ctx)
	}
	var failed failure
	if err != nil && !errors.As(err, &failed) {
		return "could not finish its trial: " + err.Error(), nil
	}
	// A full disk can look like any failure.
	if ctx.Err() == nil && t.self.Version == c.known.Version && t.hasRoom() {
		memory.recordVerdict(c.known.Version, string(failed))
	}
	return string(failed), nil
}

const cannotRunBridge = "cannot run pier's bridge"

func (c Choice) fallBack(ctx context.Context, objection string) (_ Choice, err error) {
	name := c.users.Pi
	if c.known.Version != "" {
		name += " (" + c.known.Version + ")"
	}
	c.Note = fmt.Sprintf("%s %s, so pier uses its own pi %s", name, clip.Line(objection, 400), install.PinnedVersion)
	c.say("pier: %s", c.Note)
	if c.Runtime, err = c.options.Setup.Pinned(ctx); err != nil {
		return c, fmt.Errorf("%s: %w", c.Note, err)
	}
	return c, nil
}

// Outdated reports whether the files of the user's pi have changed since the choice.
func (c Choice) Outdated() bool { return !c.users.Pinned && !c.known.isCurrent() }

// Confirm returns ErrChanged unless a handshake shows the version that was chosen.
func (c Choice) Confirm(info pi.Info) error {
	if c.Pinned || info.Version == c.known.Version {
		c.unproven.Store(false)
		return nil
	}
	return ErrChanged
}

// Rejects reports whether an error of pi's start calls for Replace.
func (c Choice) Rejects(err error) bool {
	return !c.Pinned && (errors.Is(err, ErrChanged) || errors.Is(err, pi.ErrUnsupported))
}

// Replace returns the next choice. After two changes in a row, that is pier's own copy.
func (c Choice) Replace(ctx context.Context, cause error) (Choice, error) {
	const unsteady = "does not always run the same version"
	switch {
	case !errors.Is(cause, ErrChanged):
		return c.fallBack(ctx, cannotRunBridge)
	case c.unproven.Load():
		return c.fallBack(ctx, unsteady)
	}
	c.memory().forgetWrapper(c.users)
	next, err := Choose(ctx, c.options)
	next.unproven.Store(true)
	return next, err
}

func (c Choice) isWrapper() bool { return c.users.Version() == "" }

func (c Choice) memory() memory { return memory(filepath.Join(c.options.Setup.CacheDir, "trials")) }

func (c Choice) say(format string, args ...any) {
	fmt.Fprintf(cmp.Or(c.options.Setup.Progress, io.Discard), format+"\n", args...)
}
