// Package wallclock waits for times of day. Go's timers and its differences of
// times leave out the hours in which a machine sleeps, and so would every deadline.
package wallclock

import (
	"context"
	"time"
)

// Glance is the longest that a wait goes without looking at the clock.
const Glance = time.Second

// Now returns the time without its monotonic reading, so that all arithmetic on it follows the wall.
func Now() time.Time { return time.Now().Round(0) }

// Until returns once the time has come, or with the cause of ctx's end.
func Until(ctx context.Context, t time.Time) error { return until(ctx, t, Now) }

func until(ctx context.Context, t time.Time, now func() time.Time) error {
	for left := t.Sub(now()); left > 0; left = t.Sub(now()) {
		select {
		case <-time.After(min(left, Glance)):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}
