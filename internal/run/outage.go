package run

import (
	"time"

	"github.com/pier/pier/internal/run/failure"
	"github.com/pier/pier/queue"
)

const (
	longestRetryDelay = 15 * time.Minute
	// longestReset covers a weekly limit. For a later reset the queue parks.
	longestReset = 8 * 24 * time.Hour
	// resetMargin allows for a provider's clock, and for its rounding down.
	resetMargin = time.Second
)

// outage paces the retries of a run after pi's own have run out. The zero value is none.
type outage struct {
	// next is when to try again. It is zero while a retry is under way.
	next  time.Time
	since time.Time
	delay time.Duration
	// limit means that the provider works, and has only had enough for now.
	limit bool
}

// extended returns the outage after one more failure, or none once it has lasted too
// long. A time that the provider names is kept even if it lies beyond that.
func (o outage) extended(now time.Time, why failure.Verdict, limits Limits) outage {
	if !o.lasts() || o.limit && why.Kind != failure.Limit { // the wait for a limit is no part of what follows it
		o = outage{since: now}
	}
	o.limit = why.Kind == failure.Limit
	o.delay = max(limits.RetryFirst, min(2*o.delay, longestRetryDelay))
	o.next = now.Add(o.delay)
	over := o.next.Sub(o.since) > limits.RetryFor
	if why.ResetAt.After(now) {
		o.next = why.ResetAt.Add(resetMargin)
		over = now.Sub(o.since) >= limits.RetryFor || o.next.Sub(now) > longestReset
	}
	if over {
		return outage{}
	}
	return o
}

func (o outage) lasts() bool { return !o.since.IsZero() }

// pending reports whether a retry is to come. Any other pause, and anything
// that lifts the error hold, calls it off.
func (o outage) pending(q queue.Brief) bool {
	return !o.next.IsZero() && q.ErrorHold && q.PauseCause == queue.CauseError
}
