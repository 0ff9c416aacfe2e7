package gate_test

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"

	"github.com/pier/pier/internal/gate"
)

func strictness(v gate.Verdict) int {
	return slices.Index([]gate.Kind{gate.Allow, gate.Defer, gate.Deny}, v.Kind)
}

func FuzzShell(f *testing.F) {
	for i, line := range corpus(f, "") {
		if i%4 == 0 {
			f.Add(line)
		}
	}
	f.Add("<<'EOF't `r`;\nF")
	policy, env := compile(f, gate.Rules{}), testEnv()
	f.Fuzz(func(t *testing.T, line string) { checkLine(t, policy, env, line) })
}

// Lines spliced from the corpus's words reach the programs' handlers far more often than random bytes do.
func TestSplicedLines(t *testing.T) {
	policy, env, lines := compile(t, gate.Rules{}), testEnv(), corpus(t, "")
	odd := []string{"''", "-", "--", "$x", "$(ls)", "*", "/", "=", `"$@"`, `\\`, "{}", "|", ";", "-c", "-m", "é"}
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(list []string) string { return list[random.IntN(len(list))] }
	for range 2000 {
		words := strings.Split(pick(lines), " ")
		for range 1 + random.IntN(3) {
			at, added := random.IntN(len(words)), pick(strings.Split(pick(lines), " "))
			switch random.IntN(4) {
			case 0:
				words = words[:at+1]
			case 1:
				words[at] = added
			case 2:
				words = slices.Insert(words, at+1, added)
			default:
				words = slices.Insert(words, at+1, pick(odd))
			}
		}
		checkLine(t, policy, env, strings.Join(words, " "))
	}
}

// checkLine checks what must hold of any line at all.
func checkLine(t *testing.T, policy *gate.Policy, env gate.Env, line string) {
	var verdicts []gate.Verdict
	for _, mode := range []gate.Mode{gate.Open, gate.Auto, gate.Ask, gate.Plan} {
		v := policy.Judge(env, mode, bash(line))
		if v.Source == gate.SourceError {
			t.Errorf("%q: %s", line, v.Reason)
		}
		if len(verdicts) > 0 && verdicts[len(verdicts)-1].Kind != gate.Allow && v.Kind == gate.Allow {
			t.Errorf("%q: %s allows what a looser mode does not", line, mode)
		}
		verdicts = append(verdicts, v)
	}
	if plan := verdicts[3]; plan.Kind == gate.Allow && (!plan.ReadOnly || len(plan.Writes) > 0) {
		t.Errorf("%q: plan mode allows a change", line)
	}
	if policy.Judge(env, gate.Auto, bash("git push\n"+line)).Kind == gate.Allow {
		t.Errorf("%q hides a push on the line before", line)
	}
	if quoted, err := syntax.Quote(line, syntax.LangBash); err == nil && verdicts[1].Kind != gate.Allow {
		if policy.Judge(env, gate.Auto, bash("env bash -c -- "+quoted)).Kind == gate.Allow {
			t.Errorf("%q passes in a nested shell", line)
		}
	}
}

func FuzzExtensionCall(f *testing.F) {
	f.Add("process", `{"action": "start", "command": "git push", "cwd": "a'b"}`, "/tmp")
	f.Add("subagent", `{"agent": "a", "output": [1], "options": {"options": {"share": true}}}`, "")
	f.Add("mcp", `{"tool": "a-b", "server": "a"}`, "")
	f.Add("fetch_content", `{"urls": ["file:///a", {}]}`, "")
	policy, env := compile(f, gate.Rules{}), testEnv()
	f.Fuzz(func(t *testing.T, tool, input, dir string) {
		c := gate.Call{Tool: tool, Input: []byte(input), Origin: gate.Origin{Guarded: true}}.From(dir)
		plan, auto := policy.Judge(env, gate.Plan, c), policy.Judge(env, gate.Auto, c)
		if plan.Kind == gate.Allow && (auto.Kind != gate.Allow || len(plan.Writes) > 0) {
			t.Errorf("plan mode allows it with the writes %q, and auto says %s", plan.Writes, auto.Kind)
		}
	})
}

func FuzzRule(f *testing.F) {
	for _, rule := range []string{"git push*", "rm -r? *", `a\*`, "write(~/{a,b}/**)", "read(../*.[ch])", "tool(b*)", "write(/)", "read(.)"} {
		f.Add(rule, "git push > ~/a/x; rm -rf $x < ../a.c")
	}
	none, env := compile(f, gate.Rules{}), testEnv()
	f.Fuzz(func(t *testing.T, rule, line string) {
		if gate.CheckRestriction(rule) != nil {
			return
		}
		list := []string{rule}
		without := none.Judge(env, gate.Auto, bash(line))
		for _, rules := range []gate.Rules{{Deny: list}, {HighConsequence: list}} {
			if v := compile(t, rules).Judge(env, gate.Auto, bash(line)); v.Source == gate.SourceError || strictness(v) < strictness(without) {
				t.Fatalf("%+v turns %s into %s: %s", rules, without.Kind, v.Kind, v.Reason)
			}
		}
		allowing := compile(t, gate.Rules{Allow: list})
		if v := allowing.Judge(env, gate.Auto, bash(line)); strictness(v) > strictness(without) || without.Source == gate.SourceSelfProtection && v.Kind != without.Kind {
			t.Fatalf("allowing it turns %s into %s: %s", without.Kind, v.Kind, v.Reason)
		}
		if v := allowing.Judge(env, gate.Plan, bash(line)); v.Kind == gate.Allow && !v.ReadOnly {
			t.Fatal("it opens a change in plan mode")
		}
	})
}

// Allocation stands in for time, which a loaded machine would make unreliable.
func TestHugeLinesStopAtBoundedCost(t *testing.T) {
	repeat := strings.Repeat
	policy, env := compile(t, gate.Rules{}), testEnv()
	for name, line := range map[string]string{
		"long":          "echo " + repeat("a", 1<<20),
		"subshells":     repeat("( ", 30_000) + "ls" + repeat(" )", 30_000),
		"substitutions": repeat("$(", 30_000) + "ls" + repeat(")", 30_000),
		"statements":    repeat("a=1;", 30_000),
		"operands":      "ls " + repeat("a/b ", 30_000),
		"deep path":     "touch " + repeat("a/", 60_000),
		"wrappers":      repeat("env ", 30_000) + "ls",
		"guessed":       repeat("frob xargs ", 10_000) + "ls",
		"doubling":      "a=aaaaaaaa;" + repeat("a=$a$a;", 60),
		"array":         "a=(1 2);" + repeat(`a=("${a[@]}" "${a[@]}");`, 60),
		"braces":        "echo " + repeat("{a,b}", 60),
		"branches":      repeat("if x; then a=$a.; else b=$b.; fi;", 3000),
		"loops":         repeat("for i in 1 2 3 4 5 6 7 8; do ", 30) + "ls" + repeat("; done", 30),
		"recursion":     "f() { f; f; }; f",
		"evaluation":    `a='eval "$a"; eval "$a"'; eval "$a"`,
		"finds":         "find " + repeat("a ", 30) + repeat("-exec find a b c d e f ", 3000),
		"trims":         "a=" + repeat("a", 250) + ";" + repeat(": ${a##*"+repeat("a", 100)+"b};", 1000),
		"printf":        "printf '" + repeat("%999s", 20_000) + "' | sh",
		"options":       "npm " + repeat("--a b ", 20_000),
		"code":          "python -c '" + repeat(`"/a/b";unlink;`, 9000) + "'",
	} {
		t.Run(name, func(t *testing.T) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			v := policy.Judge(env, gate.Auto, bash(line+"\ngit push"))
			runtime.ReadMemStats(&after)
			if used := (after.TotalAlloc - before.TotalAlloc) >> 20; v.Kind != gate.Defer || used > 256 {
				t.Errorf("%s after allocating %d MiB: %s", v.Kind, used, v.Reason)
			}
		})
	}
}
