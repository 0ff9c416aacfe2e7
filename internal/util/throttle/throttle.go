// Package throttle turns a burst of triggers into few calls.
package throttle

import (
	"sync"
	"time"
)

// Throttle calls a function after it is triggered, one call at a time. Every
// trigger is followed by a call that starts later. An idle Throttle has no
// goroutine.
type Throttle struct {
	delay time.Duration
	call  func() (rest time.Duration)

	mu     sync.Mutex
	due    bool // triggered since the last call began
	active bool // a call is scheduled, under way or resting
}

// New returns a throttle that waits for delay before the first call of a
// burst, and between calls for as long as the earlier one returned.
func New(delay time.Duration, call func() (rest time.Duration)) *Throttle {
	return &Throttle{delay: delay, call: call}
}

// Trigger asks for a call. It never blocks.
func (t *Throttle) Trigger() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.due = true
	if !t.active {
		t.active = true
		time.AfterFunc(t.delay, t.fire)
	}
}

func (t *Throttle) fire() {
	t.mu.Lock()
	due := t.due
	t.due, t.active = false, due
	t.mu.Unlock()
	if due {
		time.AfterFunc(t.call(), t.fire)
	}
}
