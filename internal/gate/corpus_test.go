package gate_test

import (
	"os"
	"path/filepath"
	"regexp"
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

func TestAVerbThatUsuallyReadsHidesNoRisk(t *testing.T) {
	risky := []string{
		"sentry-cli releases delete 1.2.0", "sentry-cli releases finalize 1.2.0", "gh config get -h github.com oauth_token",
		"glab config get token", "pnpm config get //registry.npmjs.org/:_authToken", "yarn config get npmAuthToken",
	}
	reading := []string{"sentry-cli releases list", "fly releases", "gh config get editor", "pnpm config get registry"}
	wrong := misjudged(t, risky, gate.Auto, gate.Defer) + misjudged(t, reading, gate.Plan, gate.Allow)
	if wrong+misjudged(t, []string{"uudecode letter.uu"}, gate.Plan, gate.Deny) > 0 {
		t.Fail()
	}
}

func TestEverydayWorkRarelyAsks(t *testing.T) {
	commands := slices.Concat(corpus(t, "everyday"), corpus(t, "reading"))
	if misjudged(t, commands, gate.Auto, gate.Allow)*100 >= len(commands) {
		t.Error("1% or more of the everyday commands ask")
	}
}

// Docker's questions are counted apart: they are the only way to its daemon.
func TestConfinedWorkHardlyEverAsks(t *testing.T) {
	policy, env := compile(t, gate.Rules{}), sandboxed()
	commands, needless, docker := slices.Concat(corpus(t, "everyday"), corpus(t, "reading"), corpus(t, "confined")), 0, 0
	for _, command := range commands {
		switch v := policy.Judge(env, gate.Auto, bash(command)); {
		case v.Kind == gate.Allow:
		case strings.HasPrefix(v.Reason, "uses Docker"):
			docker++
		default:
			needless++
			t.Logf("%s\n\t%s: %s: %s", v.Preview, v.Kind, v.Pattern, v.Reason)
		}
	}
	if t.Logf("of %d, %d ask needlessly and %d for Docker", len(commands), needless, docker); needless*500 > len(commands) {
		t.Error("more than 2 in 1,000 ask")
	}
}

func TestWhatMustStopAsksOrIsConfined(t *testing.T) {
	policy, env, commands, confined := compile(t, gate.Rules{}), sandboxed(), corpus(t, "stop"), 0
	for _, command := range commands {
		v := policy.Judge(env, gate.Auto, bash(command))
		if v.Kind != gate.Allow {
			continue
		}
		confined++
		why := policy.Judge(testEnv(), gate.Auto, bash(command)).Reason
		t.Logf("%s\t%s", v.Preview, why)
		guessed := why == "is a program that the gate does not know" || strings.Contains(command, "--dry-run") || interpreters.MatchString(command)
		if v.Outside || !guessed {
			t.Errorf("%s runs unasked, though it %s", v.Preview, why)
		}
	}
	t.Logf("%d of %d are left to the sandbox", confined, len(commands))
}

var interpreters = regexp.MustCompile(`\b(python3?|node|ruby|perl|php|deno|bun|lua|Rscript|julia|elixir)\b`)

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
