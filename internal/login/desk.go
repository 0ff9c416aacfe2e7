// Package login lets a person who is far from pier log its pi in to a provider, and out.
//
// pi's own code runs each flow, in a process that lives only as long. This
// package shows the flow's notices and prompts, and passes answers on. An answer
// is in memory until the flow ends, and is taken out of whatever pi says
// meanwhile. Nothing here is stored or logged.
package login

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/config"
	"github.com/pier/pier/internal/pi"
)

// What a request can be refused for.
var (
	ErrUnknown  = errors.New("there is no such login: another has begun, or pier was restarted")
	ErrNotAsked = errors.New("the login does not wait for this answer any more")
	ErrValue    = errors.New("the answer is refused")
	ErrPi       = errors.New("pi cannot reach its logins")
	ErrClosed   = errors.New("pier is shutting down")
)

// Options configure a Desk.
type Options struct {
	// Start returns a pi with the user's extensions, and what ends it.
	Start func(context.Context) (_ *pi.Process, end func(), _ error)
	// Changed is told, before the person is, that the credentials may have changed, and whether any model can be used.
	Changed  func(hasModel bool)
	Settings func() *config.Config
	// Node names this machine in a cluster.
	Node string
}

// Desk runs one login at a time, as flows listen on fixed ports. It is safe for concurrent use.
type Desk struct {
	Options

	mu     sync.Mutex
	latest *flow
	closed bool
}

// Providers lists the providers by name.
func (d *Desk) Providers(ctx context.Context) (list client.ProviderList, err error) {
	err = d.ask(ctx, func(ctx context.Context, p *pi.Process) error { return p.Providers(ctx, &list) })
	slices.SortFunc(list.Providers, func(a, b client.Provider) int {
		return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name))
	})
	list.Problem = secrets(nil).hideInError(list.Problem)
	return list, err
}

// LogOut removes a provider's stored credential.
func (d *Desk) LogOut(ctx context.Context, provider string) error {
	// If the client leaves halfway, the other processes must still be told.
	return d.ask(context.WithoutCancel(ctx), func(ctx context.Context, p *pi.Process) error {
		defer d.announce(p)
		return p.LogOut(ctx, provider)
	})
}

// ask lends a pi for something that needs no person.
func (d *Desk) ask(ctx context.Context, use func(context.Context, *pi.Process) error) error {
	p, end, err := d.Start(ctx)
	if err == nil {
		defer end()
		ctx, cancel := d.patiently(ctx)
		defer cancel()
		err = use(ctx, p)
	}
	if err != nil {
		return fmt.Errorf("%w: %s", ErrPi, secrets(nil).hideInError(err.Error()))
	}
	return nil
}

func (d *Desk) patiently(ctx context.Context) (context.Context, context.CancelFunc) {
	limit := d.Settings().Deadlines.PatienceMs.Duration()
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("pi did not answer within %s (deadlines.patienceMs)", limit))
}

func (d *Desk) announce(p *pi.Process) {
	ctx, cancel := d.patiently(context.Background())
	defer cancel()
	if hasModel, err := p.RefreshModels(ctx, ""); err == nil {
		d.Changed(hasModel)
	}
}

// Begin starts a login in place of the one under way. A request's id, if it has one, makes its repeat harmless.
func (d *Desk) Begin(requestID string, login client.NewLogin) (client.Login, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	earlier := d.latest
	switch {
	case d.closed:
		return client.Login{}, ErrClosed
	case earlier != nil && requestID != "" && earlier.requestID == requestID:
		return earlier.view(), nil
	}
	f := newFlow(requestID, d.Node, login.Provider, d.Settings().Deadlines.LoginMs.Duration())
	d.latest = f
	go func() {
		earlier.stop()
		f.finish(d.run(f, login))
	}()
	return f.view(), nil
}

// run returns once the flow's pi is gone.
func (d *Desk) run(f *flow, login client.NewLogin) error {
	p, end, err := d.Start(f.ctx)
	if err != nil {
		return err
	}
	defer end()
	defer d.announce(p) // a flow that is cancelled at its very end has stored its credential all the same
	p.Listen(f.hear)
	if err := p.LogIn(f.ctx, login.Provider, login.Method); err != nil {
		return err
	}
	ctx, cancel := d.patiently(f.ctx)
	defer cancel()
	_, _ = p.RefreshModels(ctx, login.Provider) // without it, pi offers the models that it ships with
	return nil
}

func (d *Desk) find(id string) (*flow, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.latest == nil || d.latest.id != id {
		return nil, ErrUnknown
	}
	return d.latest, nil
}

// Running returns the login that is under way, if one is.
func (d *Desk) Running() []client.Login {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.latest != nil {
		if login := d.latest.view(); login.State == client.LoginRunning {
			return []client.Login{login}
		}
	}
	return []client.Login{}
}

// Await returns a login once it is past a revision or over, or as it is when ctx ends.
func (d *Desk) Await(ctx context.Context, id string, after int) (client.Login, error) {
	f, err := d.find(id)
	if err != nil {
		return client.Login{}, err
	}
	return f.await(ctx, after), nil
}

// Answer answers a prompt. A repeat of the request that did so is harmless.
func (d *Desk) Answer(id, requestID string, answer client.LoginAnswer) (client.Login, error) {
	f, err := d.find(id)
	if err != nil {
		return client.Login{}, err
	}
	err = f.answer(requestID, answer)
	return f.view(), err
}

// Cancel returns once the login is over.
func (d *Desk) Cancel(id string) error {
	f, err := d.find(id)
	f.stop()
	return err
}

// Close cancels the login under way, and refuses later ones.
func (d *Desk) Close() {
	d.mu.Lock()
	d.closed = true
	last := d.latest
	d.mu.Unlock()
	last.stop()
}
