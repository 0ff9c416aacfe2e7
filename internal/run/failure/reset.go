package failure

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// longestWait is more than any monthly limit needs. A later time is a mistake, and counts as none.
const longestWait = 40 * 24 * time.Hour

const (
	number = `\d+(?:\.\d+)?`
	unit   = `(?:milliseconds?|ms|seconds?|secs?|s|minutes?|mins?|m|hours?|hrs?|h|days?|d|weeks?)`
	// span is "31.2s", "1h2m3s" or "5 days, 10 hours". It ends with a word, so "2 months" is not "2 m".
	span = `((?:` + number + ` ?` + unit + `(?:,? (?:and )?)?)+)\b`
	// cue tells the time to come back from any other in the text, such as the length of a limit's window.
	cue  = `(?:again|retry|retrying|resets?|refresh(?:es|ed)?|available|regain access)`
	date = `(\d{4}-\d\d-\d\d|[a-z]{3,9} \d\d?, \d{4})`
	// clock and zone may each be missing.
	clock = `(?:(?:t|,? |,? at )(\d\d?:\d\d(?::\d\d)?)(?:\.\d+)?(?: ?([ap]m)\b)?)?`
	zone  = `(?: ?\(?(?:utc|gmt)? ?([+-]\d\d?)(?::?(\d\d))?\b| ?\(?(z|utc|gmt)\b)?`
)

var (
	// delays come before moments, because they hold even if this machine's clock is wrong.
	delays = []*regexp.Regexp{
		regexp.MustCompile(cue + ` (?:in|after):? (?:~|about |approximately )?` + span),
		regexp.MustCompile(`(?:wait|wait for|server requested) ` + span),
		regexp.MustCompile(`(?:retry|reset)_?delay": ?"` + span),
	}
	seconds = regexp.MustCompile(`(?:resets?_(?:in|after)_seconds|retry.?after(?:.?seconds)?)"?[:=] ?"?(` + number + `)(?:[^-.\d]|\.\D|\.?$)`)
	// epoch is in seconds or milliseconds.
	epoch  = regexp.MustCompile(`(?:(?:resets?_?at|ratelimit-reset)"?: ?"?|limit reached\|)(\d{10})(\d{3})?\b`)
	moment = regexp.MustCompile(`(?:` + cue + `(?: at| on| after|_?at": ?")|将在) ?` + date + clock + zone)

	spanPart = regexp.MustCompile(`(` + number + `) ?(` + unit + `)`)
	// Z.ai writes Beijing's time without saying so, also to the rest of the world.
	zaiText = regexp.MustCompile(zaiCode + `13\d\d\b|将在`)
	zaiURL  = regexp.MustCompile(`^https://(?:[\w-]+\.)*(?:z\.ai|bigmodel\.cn)(?:[:/]|$)`)
)

// resetTime returns the time to try again that the text names, if that is in the future.
func resetTime(text, baseURL string, now time.Time) time.Time {
	var named []time.Time
	for _, delay := range delays {
		if match := delay.FindStringSubmatch(text); match != nil {
			named = append(named, now.Add(duration(match[1])))
		}
	}
	if match := seconds.FindStringSubmatch(text); match != nil {
		named = append(named, now.Add(duration(match[1]+"s")))
	}
	if match := epoch.FindStringSubmatch(text); match != nil {
		whole, _ := strconv.ParseInt(match[1], 10, 64)
		named = append(named, time.Unix(whole, int64(digits(match[2]))*1e6))
	}
	if match := moment.FindStringSubmatch(text); match != nil {
		named = append(named, readings(match, zaiText.MatchString(text) || zaiURL.MatchString(baseURL))...)
	}
	for _, at := range named {
		if at.After(now) && at.Sub(now) <= longestWait {
			return at.In(now.Location())
		}
	}
	return time.Time{}
}

// units go by their first letter. Milliseconds are told from minutes in duration.
var units = map[byte]time.Duration{
	's': time.Second, 'm': time.Minute, 'h': time.Hour, 'd': 24 * time.Hour, 'w': 7 * 24 * time.Hour,
}

// duration adds up a span. It stops beyond longestWait, so it cannot overflow.
func duration(text string) time.Duration {
	total := 0.0
	for _, part := range spanPart.FindAllStringSubmatch(text, -1) {
		size := units[part[2][0]]
		if part[2] == "ms" || strings.HasPrefix(part[2], "milli") {
			size = time.Millisecond
		}
		count, _ := strconv.ParseFloat(part[1], 64) // too many digits give infinity
		total += count * float64(size)
	}
	return time.Duration(min(total, float64(2*longestWait))).Round(time.Microsecond)
}

// readings returns what a match of moment may mean, earliest first. Without a zone that is one reading
// for each there may be: to come back early costs one request, and to come back late costs hours.
func readings(match []string, beijing bool) []time.Time {
	wall, ok := wallClock(match[1], match[2], match[3])
	offsetHours, offsetMinutes, utc := match[4], match[5], match[6]
	switch {
	case !ok:
		return nil
	case offsetHours != "":
		offset := time.Duration(digits(offsetHours[1:])*60+digits(offsetMinutes)) * time.Minute
		if offsetHours[0] == '-' {
			offset = -offset
		}
		return []time.Time{wall.Add(-offset)}
	case utc != "":
		return []time.Time{wall}
	case beijing:
		return []time.Time{wall.Add(-8 * time.Hour)}
	}
	var all []time.Time
	for offset := 14 * time.Hour; offset >= -12*time.Hour; offset -= 15 * time.Minute {
		all = append(all, wall.Add(-offset))
	}
	return all
}

// wallClock reads a day, and a time of day that may be empty, as if they were in UTC.
func wallClock(day, timeOfDay, half string) (time.Time, bool) {
	text := strings.TrimSpace(day + " " + timeOfDay + half)
	for _, dayLayout := range []string{time.DateOnly, "January 2, 2006", "Jan 2, 2006"} {
		for _, timeLayout := range []string{"", " 15:04", " 15:04:05", " 3:04pm", " 3:04:05pm"} {
			if wall, err := time.Parse(dayLayout+timeLayout, text); err == nil {
				return wall, true
			}
		}
	}
	return time.Time{}, false
}

// digits returns the number in text, or 0 if it is empty.
func digits(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}
