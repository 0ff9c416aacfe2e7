package run

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

var update = flag.Bool("update", false, "rewrite the scenario files with what the state does")

var defaultLimits = Limits{
	Tool: 2 * time.Hour, Stall: 20 * time.Minute, Patience: 10 * time.Second,
	RetryFirst: time.Minute, RetryFor: 8 * time.Hour, Requests: 500,
}

// TestScenarios plays the files in testdata; its README explains their notation.
func TestScenarios(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatalf("no scenario files: %v", err)
	}
	for _, file := range files {
		script, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		rules := strings.SplitAfter(string(script), "\n\n")
		for i, want := range rules {
			t.Run(fmt.Sprint(filepath.Base(file), "/", i+1), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) { rules[i] = playRule(t, want) })
				if rules[i] != want && !*update {
					t.Errorf("want:\n%s\ngot:\n%s", want, rules[i])
				}
			})
		}
		if *update {
			if err := os.WriteFile(file, []byte(strings.Join(rules, "")), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func playRule(t *testing.T, rule string) string {
	var played strings.Builder
	title, _, _ := strings.Cut(rule, "\n")
	r := newRig(func(format string, args ...any) { t.Errorf("%s: %s", title, fmt.Sprintf(format, args...)) }, defaultLimits)
	defer r.shut()
	began, shown := r.now, ""
	write := func(text string) {
		if r.now.After(began) {
			text = "+" + r.now.Sub(began).String() + " " + text
		}
		played.WriteString("  " + text + "\n")
	}
	showPause := func() {
		reason := r.queue.Brief().PauseReason
		switch reason {
		case shown:
		case "":
			write("unparked")
		default:
			write("parked: " + reason)
		}
		shown = reason
	}
	r.jumped = showPause
	r.say = func(format string, args ...any) {
		showPause()
		write(fmt.Sprintf(format, args...))
	}
	for line := range strings.Lines(rule) {
		if strings.HasPrefix(line, "  ") {
			continue
		}
		played.WriteString(line)
		if strings.HasPrefix(line, "#") || line == "\n" {
			continue
		}
		acts, times := strings.TrimSpace(line), 1
		if count, rest, found := strings.Cut(acts, " times: "); found {
			times, _ = strconv.Atoi(count)
			acts = rest
		}
		for act := range strings.SplitSeq(strings.TrimSuffix(strings.Repeat(acts+", ", times), ", "), ", ") {
			if began = r.now; !r.play(act) {
				t.Errorf("%s: %q cannot happen here", title, act)
			}
			r.quieten()
			showPause()
		}
	}
	return played.String()
}
