package run

import (
	"flag"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// lines are what may happen in a random play. One that cannot happen just then is passed over.
var lines = [][]string{
	{"answer", "answer $1", "call a", "call a $1", "call poll", "tool a", "return", "empty", "stream"},
	{"answer", "call a", "empty", "tool a", "fail outage", "fail outage retries", "fail limit 30m", "fail lasting", "fail proxy"},
	{"queue a", "queue a", "steer b", "send c", "queue /verify", "steer /verify", "send /model", "steer /sleep", "queue /new", "steer /extension", "finish"},
	{"resume", "resume", "skip", "stop", "stop", "pause", "graceful-pause", "budget $2", "budget 10m", "send c", "client"},
	{"extension", "extension", "background", "spend $1", "subagent", "abort", "compact", "compacted", "ask 10m", "unanswered 1", "unanswered 3", "wait 2s", "wait 21m", "sleep 3h"},
	{"freeze", "deafen", "dawdle", "die", "archive", "crowd", "break", "folder-gone", "close", "drift 11m", "extension"},
}

// TestPromisesHoldInAnyOrder lets the referee watch random plays, and then lets only time pass.
// -rapid.seed and -rapid.checks play others.
func TestPromisesHoldInAnyOrder(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "3000", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			_ = f.Value.Set(value)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		limits := defaultLimits
		limits.Requests, limits.RetryFor = rapid.SampledFrom([]int{2, 12}).Draw(t, "cap"), time.Hour
		script := slices.Concat(rapid.SliceOfN(rapid.SliceOf(rapid.Uint64()), 12, 12).Draw(t, "script")...)
		rapid.SyncTest(t, func(t *rapid.T) { playAtRandom(t, limits, script) })
	})
}

func playAtRandom(t *rapid.T, limits Limits, script []uint64) {
	// The referee may speak on a port's goroutine, which must not be the one to fail.
	var broken func()
	r := newRig(func(format string, args ...any) {
		if broken == nil {
			broken = func() { t.Fatalf(format, args...) }
		}
	}, limits)
	defer r.shut()
	r.say = func(format string, args ...any) { t.Logf("    "+format, args...) }
	check := func() {
		if broken != nil {
			broken()
		}
	}
	r.play("queue a")
	r.quieten()
	for _, n := range script {
		pick := rand.New(rand.NewPCG(n, 0)).IntN // rapid favours small numbers, and every line is to be as likely
		group := lines[pick(len(lines))]
		if line := group[pick(len(group))]; r.play(line) {
			t.Logf("%s", line)
		}
		if movers := r.movers(); pick(2) == 0 {
			r.quieten()
		} else {
			for range pick(6) {
				_ = movers[pick(2)*4]() || movers[pick(len(movers))]()
			}
		}
		check()
	}

	t.Logf("only time passes")
	r.crowded = false
	for range 200 {
		next := r.nextAlarm()
		if check(); next.IsZero() {
			break
		}
		r.jump(next.Sub(r.now))
	}
	if !r.AtRest() || !r.nextAlarm().IsZero() || r.agent.phase != idle || r.referee.open {
		t.Fatalf("time alone does not bring it to rest: %+v", r.State)
	}
}
