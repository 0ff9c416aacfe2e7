package run

import (
	"fmt"
	"testing"
	"time"

	"github.com/pier/pier/internal/run/failure"
)

func TestOutagePace(t *testing.T) {
	const minute, day = time.Minute, 24 * time.Hour
	for name, c := range map[string]struct {
		first, total, reset time.Duration
		want                string
	}{
		"doubles up to its longest": {4 * minute, 45 * minute, 0, "[4m0s 8m0s 15m0s 15m0s]"},
		"may end on the limit":      {minute, 3 * minute, 0, "[1m0s 2m0s]"},
		"keeps a long first delay":  {20 * minute, 45 * minute, 0, "[20m0s 20m0s]"},
		"is off":                    {minute, 0, 0, "[]"},
		"is off for a named reset":  {minute, 0, minute, "[]"},
		"follows named resets":      {minute, 45 * minute, 30 * minute, "[30m1s 30m1s]"},
		"waits for a weekly limit":  {minute, 45 * minute, 7 * day, "[168h0m1s]"},
		"but for no monthly one":    {minute, 45 * minute, 30 * day, "[]"},
	} {
		var o outage
		var delays []time.Duration
		for now := time.Unix(1e9, 0); len(delays) < 10; now = o.next {
			o = o.extended(now, failure.Verdict{ResetAt: now.Add(c.reset)}, Limits{RetryFirst: c.first, RetryFor: c.total})
			if !o.lasts() {
				break
			}
			delays = append(delays, o.next.Sub(now))
		}
		if got := fmt.Sprint(delays); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
