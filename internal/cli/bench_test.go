package cli_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/servertest"
)

// timed runs a whole process in a world, which must print the wanted text.
func timed(b *testing.B, w *pitest.World, stdin, want string, args ...string) time.Duration {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdin = w.Cwd, w.Environ, strings.NewReader(stdin)
	start := time.Now()
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), want) {
		b.Fatalf("%s: %v\n%s", args[0], err, out)
	}
	return time.Since(start)
}

func BenchmarkClientCommand(b *testing.B) {
	s, binary := servertest.New(b), pitest.Binary(b)
	s.NewSession(b)
	for b.Loop() {
		timed(b, s.World, "", "idle", binary, "status")
	}
}

// BenchmarkRunFiftyRows reports the time of pier run, hosting its session, as a
// multiple of bare pi's for the same prompts.
func BenchmarkRunFiftyRows(b *testing.B) {
	w, binary := pitest.New(b), pitest.Binary(b)
	var prompts []string
	for i := range 50 {
		prompts = append(prompts, fmt.Sprint("!say reply ", i+1))
	}
	var pier, bare time.Duration
	for b.Loop() {
		pier += timed(b, w, strings.Join(prompts, "\n---\n"), "Done: 50 rows", binary, "run", "-")
		bare += timed(b, w, "", "reply 50", append([]string{w.Runtime.Pi, "--print"}, prompts...)...)
	}
	b.ReportMetric(float64(pier.Milliseconds())/float64(b.N), "pier-ms")
	b.ReportMetric(float64(pier)/float64(bare), "x-bare-pi")
}

// BenchmarkWithoutServer times commands that host their own, after a run of ten rows.
func BenchmarkWithoutServer(b *testing.B) {
	w, binary := pitest.New(b), pitest.Binary(b)
	timed(b, w, strings.Repeat("- !bash echo more >> log\n", 10), "Done: 10 rows", binary, "run", "-")
	for _, command := range []string{"ls", "review"} {
		b.Run(command, func(b *testing.B) {
			for b.Loop() {
				timed(b, w, "", "done", binary, command)
			}
		})
	}
}
