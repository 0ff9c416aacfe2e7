// Package memlimit makes large jobs take turns, so that the memory which they
// use together is bounded however many arrive at once.
package memlimit

import (
	"context"
	"runtime"

	"golang.org/x/sync/semaphore"
)

// Limit is an amount of memory that jobs share. They are admitted in order.
type Limit struct {
	size int64
	free *semaphore.Weighted
}

// New returns a limit of so many bytes.
func New(size int64) *Limit { return &Limit{size, semaphore.NewWeighted(size)} }

// Take waits until so many bytes are free. A job larger than the limit runs alone.
// A job must not take from one limit twice, or it may wait for itself.
func (l *Limit) Take(ctx context.Context, bytes int64) (release func(), err error) {
	bytes = min(bytes, l.size)
	if err := l.free.Acquire(ctx, bytes); err != nil {
		return nil, err
	}
	if bytes < l.size/8 {
		return func() { l.free.Release(bytes) }, nil
	}
	// Left to itself, the collector would let the next job's memory come on top of this one's.
	return func() {
		go func() {
			runtime.GC()
			l.free.Release(bytes)
		}()
	}, nil
}
