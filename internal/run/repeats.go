package run

import (
	"hash/fnv"
	"regexp"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

const (
	longestCycle = 4
	// A cycle that has come round tellAfter times is pointed out, and after giveUpAfter it parks the queue.
	tellAfter, giveUpAfter = 5, 8
)

// repeats notices a model that goes round in circles. The zero value has seen no turn.
type repeats struct {
	recent [longestCycle]uint64 // digests, the latest first
	// streaks[n] counts the latest turns that each equal the one n+1 before it.
	streaks [longestCycle]int
	told    bool
}

type finding int

const (
	nothing finding = iota
	tell
	giveUp
)

// add takes a turn's digest. A zero one breaks every cycle.
func (r *repeats) add(digest uint64) finding {
	rounds := 0
	for n, earlier := range r.recent {
		r.streaks[n]++
		if digest == 0 || digest != earlier {
			r.streaks[n] = 0
		}
		rounds = max(rounds, 1+r.streaks[n]/(n+1))
	}
	copy(r.recent[1:], r.recent[:])
	r.recent[0] = digest
	switch {
	case rounds >= giveUpAfter:
		*r = repeats{}
		return giveUp
	case rounds >= tellAfter && !r.told:
		r.told = true
		return tell
	case rounds == 1:
		r.told = false
	}
	return nothing
}

// A poll is no loop, as it costs little and may yet see a change. A call that
// asks to wait counts as one after shortWait, and any that succeeds after longWait.
const (
	shortWait = 100 * time.Millisecond
	longWait  = 10 * time.Second
)

var (
	// A tool's name may have the word as a part. In its input, that would be a file's name.
	asksToWait = regexp.MustCompile(`(?i)^(\w+_)?(sleep|wait|watch|poll)[_ ]|([^\w/]|bin/)(sleep|wait|watch|poll)[^\w./-]`)
	// noise differs between two runs of the same command: durations, times of day and pi's own log files.
	noise = regexp.MustCompile(`\d+(\.\d+)? ?(ms|s|seconds)\b|\d\d:\d\d:\d\d(\.\d+)?|pi-bash-[0-9a-f]+`)
)

// digestOf returns the Turn.Digest of one of pi's turn_end events.
func digestOf(event []byte) uint64 {
	calls := gjson.GetBytes(event, `message.content.#(type=="toolCall")#`).Array()
	results := gjson.GetBytes(event, "toolResults").Array()
	if len(results) == 0 || len(results) != len(calls) {
		return 0
	}
	hash := fnv.New64a()
	for i, result := range results {
		call := calls[i].Get("name").Str + " " + calls[i].Get("arguments").Raw
		took := time.Duration(result.Get("durationMs").Int()) * time.Millisecond
		if took >= longWait && !result.Get("isError").Bool() || took >= shortWait && asksToWait.MatchString(strings.ReplaceAll(call, `\n`, " ")) {
			return 0
		}
		hash.Write([]byte(call))
		hash.Write([]byte(noise.ReplaceAllString(result.Get("content").Raw, "")))
	}
	return hash.Sum64() | 1
}
