package throttle

import (
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestABurstIsCalledForOncePerRestAndAfterItsLastTrigger(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		var calls []time.Duration
		start := time.Now()
		throttle := New(time.Second, func() time.Duration {
			mu.Lock()
			defer mu.Unlock()
			calls = append(calls, time.Since(start))
			return 10 * time.Second
		})
		for range 6 { // at 0, 3, … 15 s
			throttle.Trigger()
			time.Sleep(3 * time.Second)
		}
		time.Sleep(42 * time.Second)
		throttle.Trigger()
		time.Sleep(time.Hour)

		mu.Lock()
		defer mu.Unlock()
		if want := []time.Duration{time.Second, 11 * time.Second, 21 * time.Second, 61 * time.Second}; !slices.Equal(calls, want) {
			t.Errorf("calls at %v, want %v", calls, want)
		}
	})
}
