package schedule

import (
	"strings"
	"testing"
	"time"
)

func at(t testing.TB, text string) time.Time {
	t.Helper()
	parsed, err := time.Parse("2006-01-02T15:04Z07:00", text)
	check(t, err)
	return parsed.UTC()
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTimesOfALine(t *testing.T) {
	for _, c := range []struct{ name, line, zone, times string }{
		{"skipped", "30 2 * * *", "Europe/Paris", "2027-03-27T02:30+01:00 2027-03-28T03:00+02:00 2027-03-29T02:30+02:00"},
		{"several skipped", "0,30 2,3 * * *", "Europe/Paris", "2027-03-27T03:30+01:00 2027-03-28T03:00+02:00 2027-03-28T03:30+02:00"},
		{"repeated", "30 2 * * *", "Europe/Paris", "2027-10-30T02:30+02:00 2027-10-31T02:30+02:00 2027-11-01T02:30+01:00"},
		{"begun in the repeat", "30 2 * * *", "Europe/Paris", "2027-10-31T02:10+01:00 2027-11-01T02:30+01:00"},
		{"any hour, skipped", "30 * * * *", "Europe/Paris", "2027-03-28T01:30+01:00 2027-03-28T03:30+02:00"},
		{"any hour, repeated", "@hourly", "Europe/Paris", "2027-10-31T01:00+02:00 2027-10-31T02:00+02:00 2027-10-31T02:00+01:00 2027-10-31T03:00+01:00"},
		{"no midnight", "@daily", "America/Santiago", "2025-09-06T00:00-04:00 2025-09-07T01:00-03:00 2025-09-08T00:00-03:00"},
		{"half an hour", "15 2 * * *", "Australia/Lord_Howe", "2025-10-04T02:15+10:30 2025-10-05T02:30+11:00"},
		{"end of a leap year", "0 12 * * *", "America/New_York", "2040-12-30T12:00-05:00 2040-12-31T12:00-05:00 2041-01-01T12:00-05:00"},
		{"either day", "0 0 13 * fri", "UTC", "2027-01-02T00:00Z 2027-01-08T00:00Z 2027-01-13T00:00Z 2027-01-15T00:00Z"},
		{"both days", "0 0 */2 * mon", "UTC", "2027-01-02T00:00Z 2027-01-11T00:00Z 2027-01-25T00:00Z"},
		{"seven is Sunday", "0 9 * * 6-7", "Asia/Kolkata", "2027-01-01T00:00+05:30 2027-01-02T09:00+05:30 2027-01-03T09:00+05:30 2027-01-09T09:00+05:30"},
		{"leap day", "0 0 29 feb *", "UTC", "2096-02-29T00:00Z 2104-02-29T00:00Z"},
	} {
		l, err := parseLine(c.line)
		check(t, err)
		zone, err := loadZone(c.zone)
		check(t, err)
		times := strings.Fields(c.times)
		for i, want := range times[1:] {
			if got := l.after(at(t, times[i]), zone); !got.Equal(at(t, want)) {
				t.Errorf("%s: after %s comes %s, and not %s", c.name, times[i], got.In(zone), want)
			}
		}
	}
}

// The model watches a wall clock minute by minute, and fires for each reading that it has not reached before.
func TestAYearAgreesWithWatchingTheClock(t *testing.T) {
	l, err := parseLine("0,15,45 0-3,23 * * *")
	check(t, err)
	for _, name := range []string{"America/New_York", "America/Havana", "Australia/Lord_Howe", "Africa/Casablanca", "Antarctica/Troll"} {
		zone, err := loadZone(name)
		check(t, err)
		wall := func(t time.Time) time.Time {
			_, offset := t.In(zone).Zone()
			return t.Add(time.Duration(offset) * time.Second)
		}
		now := at(t, "2025-01-01T00:00Z")
		for reached, next := wall(now), l.after(now, zone); now.Year() == 2025; {
			now = now.Add(15 * time.Minute)
			fires := false
			for reached.Before(wall(now)) {
				reached = reached.Add(15 * time.Minute)
				fires = fires || reached.Minute() != 30 && (reached.Hour() <= 3 || reached.Hour() == 23)
			}
			if fires != next.Equal(now) {
				t.Fatalf("at %s the model fires: %t, but the next time is %s", now.In(zone), fires, next.In(zone))
			} else if fires {
				next = l.after(now, zone)
			}
		}
	}
}

func TestLinesThatAreRefused(t *testing.T) {
	for _, text := range []string{"", "* * * *", "0 * * * * *", "60 * * * *", "0 0 30 2 *", "0 0 31 4,6 *", "*/0 * * * *", "@reboot", "@every 1s", "TZ=UTC * * * *", ", * * * *", "0 0 L * *", "0 0 * * 5#3", "H * * * *"} {
		if _, err := parseLine(text); err == nil {
			t.Errorf("%q was taken", text)
		}
	}
}

func TestLocalZone(t *testing.T) {
	for value, want := range map[string]string{"": "UTC", ":Asia/Tokyo": "Asia/Tokyo", "/usr/share/zoneinfo/Europe/Oslo": "Europe/Oslo", "XYZ-3": "", "Local": ""} {
		t.Setenv("TZ", value)
		if got, err := LocalZone(); got != want || (err == nil) != (want != "") {
			t.Errorf("TZ=%s gave %q, %v", value, got, err)
		}
	}
}

func FuzzLine(f *testing.F) {
	for _, text := range []string{"30 2 * * mon-fri", "@daily", "0 0 29 2 */7", "*/15 22-2 1,15 jan-jun 6-7", "0 0 ? * 5#3"} {
		f.Add(text, uint32(1806195600))
	}
	zone, err := loadZone("Europe/Paris")
	check(f, err)
	f.Fuzz(func(t *testing.T, text string, seconds uint32) {
		l, err := parseLine(text)
		if err != nil {
			return
		}
		now := time.Unix(int64(seconds), 0)
		next := l.after(now, zone)
		if !next.After(now) || !l.after(next.Add(-time.Second), zone).Equal(next) || !l.after(next, zone).After(next) {
			t.Fatalf("after %s comes %s", now.In(zone), next.In(zone))
		}
	})
}
