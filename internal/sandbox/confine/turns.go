package confine

import (
	"context"
	"sync"
)

// turns keeps a session's confined calls apart from its lines of git that run outside, whose settings they could rewrite.
// Calls of one kind run together.
type turns struct {
	mu       sync.Mutex
	confined bool
	running  int
	// over is closed when the last of those has ended.
	over chan struct{}
}

func (t *turns) take(ctx context.Context, confined bool) (done func(), err error) {
	t.mu.Lock()
	for t.running > 0 && t.confined != confined {
		over := t.over
		t.mu.Unlock()
		select {
		case <-over:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
		t.mu.Lock()
	}
	defer t.mu.Unlock()
	if t.running++; t.running == 1 {
		t.confined, t.over = confined, make(chan struct{})
	}
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.running--; t.running == 0 {
			close(t.over)
		}
	}, nil
}
