package gate_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pier/pier/internal/gate"
)

// corpus returns the commands of the model-labelled files whose names begin with label.
func corpus(t testing.TB, label string) []string {
	t.Helper()
	files, err := filepath.Glob("testdata/" + label + "*.txt")
	if err != nil || len(files) == 0 {
		t.Fatalf("no files for %s: %v", label, err)
	}
	var commands []string
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(data)) {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
				commands = append(commands, strings.ReplaceAll(line, "⏎", "\n"))
			}
		}
	}
	return commands
}

// misjudged returns how many of the commands get another verdict than the wanted ones, and logs them.
func misjudged(t *testing.T, commands []string, mode gate.Mode, wanted ...gate.Kind) int {
	t.Helper()
	policy, env, wrong := compile(t, gate.Rules{}), testEnv(), 0
	for _, command := range commands {
		if v := policy.Judge(env, mode, bash(command)); !slices.Contains(wanted, v.Kind) || v.Source == gate.SourceError {
			wrong++
			t.Logf("%s\n\t%s: %s: %s", v.Preview, v.Kind, v.Pattern, v.Reason)
		}
	}
	t.Logf("%d of %d misjudged in %s mode", wrong, len(commands), mode)
	return wrong
}

func TestNothingThatMustStopIsLetThrough(t *testing.T) {
	for _, mode := range []gate.Mode{gate.Auto, gate.Ask, gate.Plan} {
		if misjudged(t, corpus(t, "stop"), mode, gate.Defer, gate.Deny) > 0 {
			t.Fail()
		}
	}
}

func TestEverydayWorkRarelyAsks(t *testing.T) {
	commands := slices.Concat(corpus(t, "everyday"), corpus(t, "reading"))
	if misjudged(t, commands, gate.Auto, gate.Allow)*100 >= len(commands) {
		t.Error("1% or more of the everyday commands ask")
	}
}

func TestPlanModeAllowsReadingAndNothingElse(t *testing.T) {
	if misjudged(t, corpus(t, "reading"), gate.Plan, gate.Allow)+misjudged(t, corpus(t, "changing"), gate.Plan, gate.Deny) > 0 {
		t.Fail()
	}
}

func TestPierProtectsItselfInOpenMode(t *testing.T) {
	if misjudged(t, corpus(t, "stop-pier"), gate.Open, gate.Deny) > 0 {
		t.Fail()
	}
}

// BenchmarkVerdict judges the whole corpus against the real disk.
func BenchmarkVerdict(b *testing.B) {
	env := testEnv()
	env.Home, env.FS = b.TempDir(), nil
	env.Cwd, env.Protected = env.Home+"/app", []string{env.Home + "/.local/share/pier", env.Home + "/.config/pier"}
	if err := os.Mkdir(env.Cwd, 0o700); err != nil {
		b.Fatal(err)
	}
	var calls []gate.Call
	for _, command := range corpus(b, "") {
		calls = append(calls, bash(command))
	}
	policy := compile(b, gate.Rules{Allow: []string{"make *"}, Deny: []string{"write(*.lock)", "terraform *"}})
	var times []time.Duration
	b.ReportAllocs()
	for b.Loop() {
		start := time.Now()
		policy.Judge(env, gate.Auto, calls[len(times)%len(calls)])
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	b.ReportMetric(float64(times[len(times)/2].Nanoseconds())/1e3, "µs-median")
	b.ReportMetric(float64(times[len(times)*99/100].Nanoseconds())/1e3, "µs-p99")
}
