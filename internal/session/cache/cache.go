// Package cache keeps things in memory for as long as they are in use.
//
// An id has at most one value at a time. Whoever asks for one that is leaving
// waits until it has gone, and gets the next.
package cache

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"
)

// ErrClosed means that the cache admits nobody any more.
var ErrClosed = errors.New("the cache is closed")

// Cache holds values of one kind. It is safe for concurrent use.
type Cache[T any] struct {
	open func(id string) (T, error)
	keep func(*Entry[T]) error

	mu      sync.Mutex
	entries map[string]*Entry[T]
	closing chan struct{}
}

// Entry is one value's time in memory.
type Entry[T any] struct {
	Value T

	cache *Cache[T]
	// opened is closed once Value or openErr is set, and left once keepErr is.
	opened, left     chan struct{}
	openErr, keepErr error

	// These belong to Cache.mu.
	present, leaving bool
	users            int
	lastUsed         time.Time
}

// New returns an empty cache. Each entry has a goroutine that calls open and
// then keep, and lasts until keep returns. keep ends the entry before it takes
// the value apart.
func New[T any](open func(id string) (T, error), keep func(*Entry[T]) error) *Cache[T] {
	return &Cache[T]{open: open, keep: keep, entries: map[string]*Entry[T]{}, closing: make(chan struct{})}
}

// Use returns a value, which counts as in use until release is called.
func (c *Cache[T]) Use(ctx context.Context, id string) (value T, release func(), err error) {
	e, admitted, err := c.enter(id)
	for err == nil && !admitted {
		if err = await(ctx, e.left); err == nil {
			e, admitted, err = c.enter(id)
		}
	}
	if err != nil {
		return value, nil, err
	}
	release = sync.OnceFunc(func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		e.users, e.lastUsed = e.users-1, time.Now()
	})
	if err = await(ctx, e.opened); err == nil {
		err = e.openErr
	}
	if err != nil {
		release()
		return value, nil, err
	}
	return e.Value, release, nil
}

func await(ctx context.Context, done <-chan struct{}) error {
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// enter counts one more user of a value, unless its entry is ending.
func (c *Cache[T]) enter(id string) (e *Entry[T], admitted bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed() {
		return nil, false, ErrClosed
	}
	if e = c.entries[id]; e == nil {
		e = &Entry[T]{cache: c, opened: make(chan struct{}), left: make(chan struct{})}
		c.entries[id] = e
		go c.hold(id, e)
	}
	if !e.leaving {
		e.users++
	}
	return e, !e.leaving, nil
}

func (c *Cache[T]) hold(id string, e *Entry[T]) {
	defer close(e.left)
	value, err := c.open(id)
	c.mu.Lock()
	e.Value, e.openErr, e.present, e.leaving = value, err, err == nil, err != nil
	c.mu.Unlock()
	close(e.opened)
	if err == nil {
		e.keepErr = c.keep(e)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.entries, id)
}

// Present returns a value if it is in memory and not leaving, without using it.
func (c *Cache[T]) Present(id string) (value T, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e := c.entries[id]; e != nil && e.present && !e.leaving {
		return e.Value, true
	}
	return value, false
}

// All returns the values in memory, those that are leaving too.
func (c *Cache[T]) All() (values []T) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range c.entries {
		if e.present {
			values = append(values, e.Value)
		}
	}
	return values
}

// Close waits for every entry to end, and returns what keep returned. It may be called again.
func (c *Cache[T]) Close(ctx context.Context) error {
	c.mu.Lock()
	if !c.closed() {
		close(c.closing)
	}
	entries := slices.Collect(maps.Values(c.entries))
	c.mu.Unlock()
	var failures []error
	for _, e := range entries {
		if err := await(ctx, e.left); err != nil {
			return err
		}
		failures = append(failures, e.keepErr)
	}
	return errors.Join(failures...)
}

func (c *Cache[T]) closed() bool {
	select {
	case <-c.closing:
		return true
	default:
		return false
	}
}

// Closing is closed once every entry is to end.
func (e *Entry[T]) Closing() <-chan struct{} { return e.cache.closing }

// End admits no further user.
func (e *Entry[T]) End() {
	e.cache.mu.Lock()
	defer e.cache.mu.Unlock()
	e.leaving = true
}

// EndIfUnused ends the entry if nobody has used the value for so long, and it
// agrees. No user can arrive while it is asked.
func (e *Entry[T]) EndIfUnused(limit time.Duration, agrees func() bool) bool {
	e.cache.mu.Lock()
	defer e.cache.mu.Unlock()
	e.leaving = e.leaving || e.users == 0 && time.Since(e.lastUsed) >= limit && agrees()
	return e.leaving
}
