package worker

import (
	"context"
	"fmt"

	"github.com/pier/pier/internal/install"
)

// search is one attempt to find or install pi, which all who ask meanwhile share.
type search struct {
	done    bool
	runtime install.Runtime
	err     error
}

// Runtime returns the pi in use. If ctx ends, an installation goes on. If that
// fails, the next call tries again.
func (p *Pool) Runtime(ctx context.Context) (install.Runtime, error) {
	return p.find(ctx, func(s *search) bool { return s.err != nil }, p.setup.Find)
}

// fallBack replaces a pi that cannot run the bridge with the pinned one.
func (p *Pool) fallBack(ctx context.Context, unsupported install.Runtime) (install.Runtime, error) {
	outdated := func(s *search) bool { return s.err != nil || s.runtime == unsupported }
	return p.find(ctx, outdated, func(ctx context.Context) (install.Runtime, error) {
		note := fmt.Sprintf("%s cannot run pier's bridge, so pier uses its own pi %s", unsupported.Pi, install.PinnedVersion)
		p.log.Warn(note)
		r, err := p.setup.Pinned(ctx)
		if err != nil {
			return r, fmt.Errorf("%s: %w", note, err)
		}
		r.Note = note
		return r, nil
	})
}

func (p *Pool) find(ctx context.Context, outdated func(*search) bool, look func(context.Context) (install.Runtime, error)) (install.Runtime, error) {
	ctx, cancel := p.within(ctx)
	defer cancel()
	p.mu.Lock()
	s := p.search
	if s == nil || s.done && outdated(s) {
		s = &search{}
		p.search = s
		p.spawn(func() {
			r, err := look(p.life)
			p.change(func() { *s = search{true, r, err} })
		})
	}
	p.mu.Unlock()
	if err := p.until(ctx, func() bool { return s.done }); err != nil {
		return install.Runtime{}, err
	}
	return s.runtime, s.err
}
