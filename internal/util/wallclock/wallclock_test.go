package wallclock

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestAWaitEndsSoonAfterTheMachineWakes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		// After a minute the lid closes for seven hours, of which no timer hears.
		wall := func() time.Time {
			if time.Since(began) < time.Minute {
				return time.Now()
			}
			return time.Now().Add(7 * time.Hour)
		}
		if err := until(t.Context(), began.Add(6*time.Hour), wall); err != nil || time.Since(began) > time.Minute+Glance {
			t.Errorf("it ended after %s awake, with %v", time.Since(began), err)
		}
	})
}
