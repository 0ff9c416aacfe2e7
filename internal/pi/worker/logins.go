package worker

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/pier/pier/internal/pi"
)

// Apart starts a pi that serves no session. It takes no turn, so it neither waits
// for the sessions nor keeps one waiting. end returns once it and all that it started are gone.
func (p *Pool) Apart(ctx context.Context, cwd string) (_ *pi.Process, end func(), err error) {
	ctx, cancel := p.within(ctx)
	defer cancel()
	if err := CheckFolder(cwd); err != nil {
		return nil, nil, err
	}
	if err := p.until(ctx, p.mayStart); err != nil {
		return nil, nil, err
	}
	proc, err := p.start(ctx, Want{Cwd: cwd})
	if err != nil {
		return nil, nil, err
	}
	end = func() {
		p.dismiss(proc)
		p.endFamilies(proc.mark.Is)
	}
	if err := proc.hide(); err != nil {
		end()
		return nil, nil, err
	}
	return proc.Process, end, nil
}

// FollowLogins returns once every process has read pi's credentials again. None
// is ended for it, so runs and extensions go on.
func (p *Pool) FollowLogins() {
	p.logins.Add(1)
	var all []*process
	p.change(func() {
		all = slices.Collect(maps.Keys(p.all))
		p.prepareSpareSoon()
	})
	var following sync.WaitGroup
	for _, proc := range all {
		following.Go(func() {
			ctx, cancel := p.patiently(p.life, "start")
			defer cancel()
			if proc.Ready(ctx) == nil {
				_, _ = proc.RefreshModels(ctx, "") // one that is between sessions reads them for the next
			}
		})
	}
	following.Wait()
}
