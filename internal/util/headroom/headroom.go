// Package headroom makes large jobs take turns, so that the memory which they
// use together is bounded however many arrive at once.
package headroom

import (
	"context"
	"runtime"

	"golang.org/x/sync/semaphore"
)

// Room is an amount of memory that jobs share. They are admitted in order.
type Room struct {
	size int64
	free *semaphore.Weighted
}

// New returns a room of so many bytes.
func New(size int64) *Room { return &Room{size, semaphore.NewWeighted(size)} }

// Take waits until so many bytes are free. A job larger than the room runs alone.
// A job must not take from one room twice, or it may wait for itself.
func (r *Room) Take(ctx context.Context, bytes int64) (release func(), err error) {
	bytes = min(bytes, r.size)
	if err := r.free.Acquire(ctx, bytes); err != nil {
		return nil, err
	}
	if bytes < r.size/8 {
		return func() { r.free.Release(bytes) }, nil
	}
	// Left to itself, the collector would let the next job's memory come on top of this one's.
	return func() {
		go func() {
			runtime.GC()
			r.free.Release(bytes)
		}()
	}, nil
}
