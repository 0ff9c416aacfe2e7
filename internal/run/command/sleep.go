package command

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/util/wallclock"
)

const day = 24 * time.Hour

func (r Runner) sleep(ctx context.Context, began time.Time, args string) (err error) {
	until := r.Wakes
	if until.IsZero() {
		if until, err = wakeTime(began, args, r.WaitLimit); err != nil {
			return err
		}
		if err := r.Host.Sleeping(ctx, until); err != nil {
			return err
		}
	}
	reason := "Sleeping for " + args + "."
	if _, byClock := clockIn(args); byClock {
		reason = "Sleeping."
	}
	r.Host.Waiting(client.Wait{For: client.ForRow, Reason: reason, Until: until})
	return wallclock.Until(ctx, until)
}

func squeezed(args string) string { return strings.ToLower(strings.Join(strings.Fields(args), "")) }

func clockIn(args string) (clock string, found bool) {
	return strings.CutPrefix(squeezed(args), "until")
}

// wakeTime returns the end of a sleep that begins now, by the clock of now's zone.
func wakeTime(now time.Time, args string, limit time.Duration) (time.Time, error) {
	clock, byClock := clockIn(args)
	if !byClock {
		d, err := time.ParseDuration(squeezed(args))
		switch {
		case err != nil || d < 0:
			return now, fmt.Errorf("%q is not a length of time; write 90s, 30m, 1h30m or until 02:00", args)
		case d > limit:
			return now, fmt.Errorf("%s is longer than the limit of %s (deadlines.waitMs)", d, limit)
		}
		return now.Add(d), nil
	}
	sinceMidnight, ok := readClock(clock)
	if !ok {
		return now, fmt.Errorf("%q names no time of day; write until 02:00, until 2am or until midnight", args)
	}
	until := nextTime(now, sinceMidnight)
	if d := until.Sub(now); d > limit {
		return now, fmt.Errorf("the next %s is %s away, which is longer than the limit of %s (deadlines.waitMs)", until.Format("15:04 MST"), d.Round(time.Second), limit)
	}
	return until, nil
}

var clockWords = strings.NewReplacer("midnight", "0:00", "noon", "12:00", "a.m.", "am", "p.m.", "pm", ".", ":")

// readClock refuses a bare hour such as "2", which may be in either half of the day.
func readClock(clock string) (sinceMidnight time.Duration, ok bool) {
	if clock = clockWords.Replace(clock); clock == "24:00" {
		return 0, true
	}
	for _, layout := range []string{"15:04", "15:04:05", "3pm", "3:04pm", "3:04:05pm"} {
		if t, err := time.Parse(layout, clock); err == nil {
			return onTheClock(t), true
		}
	}
	return 0, false
}

func onTheClock(t time.Time) time.Duration {
	h, m, s := t.Clock()
	return time.Duration(h)*time.Hour + time.Duration(m)*time.Minute + time.Duration(s)*time.Second + time.Duration(t.Nanosecond())
}

// nextTime returns when the clock next shows a time, or skips it for daylight saving.
func nextTime(from time.Time, clock time.Duration) time.Time {
	for {
		at := from.Add((clock - onTheClock(from) + day) % day)
		_, change := from.ZoneBounds()
		if !change.After(from) || at.Before(change) {
			return at
		}
		_, before := from.Zone()
		_, after := change.Zone()
		if at.Sub(change) < time.Duration(after-before)*time.Second {
			return change
		}
		from = change
	}
}
