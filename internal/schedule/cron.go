package schedule

import (
	"errors"
	"fmt"
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"
)

const (
	day = 24 * time.Hour
	// horizon takes in the rarest line that fires at all: 29 February on one day of the week.
	horizon = 41 * 366 * day
)

var words = map[string]string{
	"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@weekly": "0 0 * * 0",
	"@monthly": "0 0 1 * *", "@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *",
}

// line is a cron line, read as Vixie cron reads it. The library only parses:
// it has other rules for the two fields of days, and for summer time.
type line struct {
	fields *cron.SpecSchedule
	// fixedHours names times of day, each of which fires once whatever the clock does.
	fixedHours bool
	// eitherDay is set if both fields of days are restricted.
	eitherDay bool
}

func parseLine(text string) (line, error) {
	if long, ok := words[strings.ToLower(strings.TrimSpace(text))]; ok {
		text = long
	}
	parts := strings.Fields(text)
	if len(parts) != 5 || strings.ContainsAny(text, "@=") {
		return line{}, errors.New(`expected five fields (minute, hour, day, month, weekday) such as "30 2 * * mon-fri", or a word such as @daily`)
	}
	parsed, err := cron.ParseStandard(strings.Join(parts, " "))
	fields, ok := parsed.(*cron.SpecSchedule)
	if err != nil || !ok {
		return line{}, fmt.Errorf("%q is not a cron line: %w", text, err)
	}
	fixed := func(i int) bool { return !strings.ContainsAny(parts[i][:1], "*?") }
	l := line{fields: fields, fixedHours: fixed(1), eitherDay: fixed(2) && fixed(4)}
	if l.onWall(time.Unix(0, 0).UTC()).IsZero() {
		return line{}, fmt.Errorf("%q never fires", text)
	}
	return l, nil
}

func has(bits uint64, n int) bool { return bits&(1<<n) != 0 }

func (l line) onDay(t time.Time) bool {
	date, weekday := has(l.fields.Dom, t.Day()), has(l.fields.Dow, int(t.Weekday()))
	return has(l.fields.Month, int(t.Month())) && (date && weekday || l.eitherDay && (date || weekday))
}

// onWall returns the first match at or after a reading of a wall clock, which is given as UTC.
func (l line) onWall(t time.Time) time.Time {
	for limit := t.Add(horizon); t.Before(limit); {
		switch {
		case !l.onDay(t):
			t = t.Truncate(day).Add(day)
		case !has(l.fields.Hour, t.Hour()):
			t = t.Truncate(time.Hour).Add(time.Hour)
		case !has(l.fields.Minute, t.Minute()):
			t = t.Add(time.Minute)
		default:
			return t
		}
	}
	return time.Time{}
}

// after returns the first firing later than t. It searches one stretch of constant offset at a time.
func (l line) after(t time.Time, zone *time.Location) time.Time {
	offset := func(t time.Time) time.Duration {
		_, seconds := t.In(zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	for t = t.UTC().Truncate(time.Minute).Add(time.Minute); ; {
		start, end := t.In(zone).ZoneBounds()
		if !end.IsZero() && !end.After(t) { // Go ends a leap year's last stretch a day early
			end = t.Add(time.Hour)
		}
		from := t.Add(offset(t))
		if l.fixedHours && !start.IsZero() {
			// left is what the wall clock showed at the moment of the change, before it was set.
			left := start.UTC().Add(offset(start.Add(-time.Second)))
			if t.Equal(start) && l.onWall(left).Before(from) { // a match was skipped
				return t
			} else if left.After(from) { // what is before it has fired already
				from = left
			}
		}
		if at := l.onWall(from).Add(-offset(t)); end.IsZero() || at.Before(end) {
			return at
		}
		t = end.UTC()
	}
}
