// Package tenancy keeps things in memory for as long as they are in use.
//
// An id has at most one tenant at a time. Whoever asks for one that is leaving
// waits until it has gone, and gets the next.
package tenancy

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"
)

// ErrClosed means that the house admits nobody any more.
var ErrClosed = errors.New("the house is closed")

// House holds tenants of one kind. It is safe for concurrent use.
type House[T any] struct {
	open func(id string) (T, error)
	keep func(*Stay[T]) error

	mu      sync.Mutex
	stays   map[string]*Stay[T]
	closing chan struct{}
}

// Stay is one tenant's time in memory.
type Stay[T any] struct {
	Tenant T

	house *House[T]
	// opened is closed once Tenant or openErr is set, and left once keepErr is.
	opened, left     chan struct{}
	openErr, keepErr error

	// These belong to House.mu.
	present, leaving bool
	users            int
	lastUsed         time.Time
}

// New returns an empty house. Each stay has a goroutine that calls open and
// then keep, and lasts until keep returns. keep ends the stay before it takes
// the tenant apart.
func New[T any](open func(id string) (T, error), keep func(*Stay[T]) error) *House[T] {
	return &House[T]{open: open, keep: keep, stays: map[string]*Stay[T]{}, closing: make(chan struct{})}
}

// Use returns a tenant, which counts as in use until release is called.
func (h *House[T]) Use(ctx context.Context, id string) (tenant T, release func(), err error) {
	s, admitted, err := h.enter(id)
	for err == nil && !admitted {
		if err = await(ctx, s.left); err == nil {
			s, admitted, err = h.enter(id)
		}
	}
	if err != nil {
		return tenant, nil, err
	}
	release = sync.OnceFunc(func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		s.users, s.lastUsed = s.users-1, time.Now()
	})
	if err = await(ctx, s.opened); err == nil {
		err = s.openErr
	}
	if err != nil {
		release()
		return tenant, nil, err
	}
	return s.Tenant, release, nil
}

func await(ctx context.Context, done <-chan struct{}) error {
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// enter counts one more user of a tenant, unless its stay is ending.
func (h *House[T]) enter(id string) (s *Stay[T], admitted bool, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed() {
		return nil, false, ErrClosed
	}
	if s = h.stays[id]; s == nil {
		s = &Stay[T]{house: h, opened: make(chan struct{}), left: make(chan struct{})}
		h.stays[id] = s
		go h.host(id, s)
	}
	if !s.leaving {
		s.users++
	}
	return s, !s.leaving, nil
}

func (h *House[T]) host(id string, s *Stay[T]) {
	defer close(s.left)
	tenant, err := h.open(id)
	h.mu.Lock()
	s.Tenant, s.openErr, s.present, s.leaving = tenant, err, err == nil, err != nil
	h.mu.Unlock()
	close(s.opened)
	if err == nil {
		s.keepErr = h.keep(s)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.stays, id)
}

// Present returns a tenant if it is in memory and not leaving, without using it.
func (h *House[T]) Present(id string) (tenant T, ok bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if s := h.stays[id]; s != nil && s.present && !s.leaving {
		return s.Tenant, true
	}
	return tenant, false
}

// All returns the tenants in memory, those that are leaving too.
func (h *House[T]) All() (tenants []T) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, s := range h.stays {
		if s.present {
			tenants = append(tenants, s.Tenant)
		}
	}
	return tenants
}

// Close waits for every stay to end, and returns what keep returned. It may be called again.
func (h *House[T]) Close(ctx context.Context) error {
	h.mu.Lock()
	if !h.closed() {
		close(h.closing)
	}
	stays := slices.Collect(maps.Values(h.stays))
	h.mu.Unlock()
	var failures []error
	for _, s := range stays {
		if err := await(ctx, s.left); err != nil {
			return err
		}
		failures = append(failures, s.keepErr)
	}
	return errors.Join(failures...)
}

func (h *House[T]) closed() bool {
	select {
	case <-h.closing:
		return true
	default:
		return false
	}
}

// Closing is closed once every stay is to end.
func (s *Stay[T]) Closing() <-chan struct{} { return s.house.closing }

// End admits no further user.
func (s *Stay[T]) End() {
	s.house.mu.Lock()
	defer s.house.mu.Unlock()
	s.leaving = true
}

// EndIfUnused ends the stay if nobody has used the tenant for so long, and it
// agrees. No user can arrive while it is asked.
func (s *Stay[T]) EndIfUnused(limit time.Duration, agrees func() bool) bool {
	s.house.mu.Lock()
	defer s.house.mu.Unlock()
	s.leaving = s.leaving || s.users == 0 && time.Since(s.lastUsed) >= limit && agrees()
	return s.leaving
}
