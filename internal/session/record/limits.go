package record

import (
	"fmt"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/config"
	"github.com/pier/pier/queue"
)

// Spent is what a session has used of its budget.
type Spent struct {
	Cost float64       `json:"cost,omitempty"`
	Time time.Duration `json:"time,omitempty"`
	// Parked means that it has parked the queue. The resume starts a new count.
	Parked bool `json:"parked,omitempty"`
}

// Exhausted names the limit that is reached, if one is.
func (s Spent) Exhausted(b client.Budget) (limit string, ok bool) {
	switch allowed := time.Duration(b.TimeMs) * time.Millisecond; {
	case b.Cost > 0 && s.Cost >= b.Cost:
		return fmt.Sprintf("$%g", b.Cost), true
	case allowed > 0 && s.Time >= allowed:
		return allowed.String(), true
	}
	return "", false
}

const longestRetryDelay = 15 * time.Minute

// Outage paces the retries of a run after pi's own have run out. The zero value is none.
type Outage struct {
	// Next is when to try again. It is zero while a retry is under way.
	Next  time.Time
	since time.Time
	delay time.Duration
}

// Extended returns the outage after one more failure, or none once it has lasted too long.
func (o Outage) Extended(now time.Time, limits config.Deadlines) Outage {
	if o.since.IsZero() {
		o.since = now
	}
	o.delay = max(limits.RetryFirstMs.Duration(), min(2*o.delay, longestRetryDelay))
	if o.Next = now.Add(o.delay); o.Next.Sub(o.since) > limits.RetryForMs.Duration() {
		return Outage{}
	}
	return o
}

// Pending reports whether a retry is to come. Any other pause, and anything
// that lifts the error hold, calls it off.
func (o Outage) Pending(q queue.Brief) bool {
	return !o.Next.IsZero() && q.ErrorHold && q.PauseCause == queue.CauseError
}
