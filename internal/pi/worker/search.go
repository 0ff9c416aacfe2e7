package worker

import (
	"context"

	"github.com/pier/pier/internal/pi/trial"
)

// search is one attempt to choose a pi, which all who ask meanwhile share.
type search struct {
	done   bool
	choice *trial.Choice
	err    error
}

// Runtime returns the pi in use, and why the user's own was passed over, if it
// was. If ctx ends, an installation or a trial goes on. If that fails, the next
// call tries again.
func (p *Pool) Runtime(ctx context.Context) (trial.Choice, error) {
	choice, err := p.choose(ctx)
	if err != nil {
		return trial.Choice{}, err
	}
	return *choice, nil
}

// choose keeps its choice until the user's pi is upgraded.
func (p *Pool) choose(ctx context.Context) (*trial.Choice, error) {
	look := func(ctx context.Context) (trial.Choice, error) {
		return trial.Choose(ctx, trial.Options{Setup: p.setup, Patience: p.patience()})
	}
	choice, err := p.find(ctx, nil, look)
	if err == nil && choice.Outdated() {
		return p.find(ctx, choice, look)
	}
	return choice, err
}

// withPi calls use with the chosen pi, and with the next for as long as one is rejected.
func (p *Pool) withPi(ctx context.Context, choice *trial.Choice, use func(*trial.Choice) error) error {
	for {
		rejected, cause := choice, use(choice)
		if !rejected.Rejects(cause) {
			return cause
		}
		var err error
		choice, err = p.find(ctx, rejected, func(ctx context.Context) (trial.Choice, error) { return rejected.Replace(ctx, cause) })
		if err != nil {
			return err
		}
	}
}

// find returns the latest choice. It looks for another if there is none, or only the outdated one.
func (p *Pool) find(ctx context.Context, outdated *trial.Choice, look func(context.Context) (trial.Choice, error)) (*trial.Choice, error) {
	ctx, cancel := p.within(ctx)
	defer cancel()
	p.mu.Lock()
	s := p.search
	if s == nil || s.done && (s.err != nil || s.choice == outdated) {
		s = &search{}
		p.search = s
		p.spawn(func() {
			choice, err := look(p.life)
			if choice.Note != "" {
				p.log.Warn(choice.Note)
			}
			p.change(func() { *s = search{true, &choice, err} })
		})
	}
	p.mu.Unlock()
	if err := p.until(ctx, func() bool { return s.done }); err != nil {
		return nil, err
	}
	return s.choice, s.err
}
