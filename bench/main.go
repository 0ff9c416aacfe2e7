// Command bench measures pier beside agegr/pi-web and bare pi, all on the
// scripted model, with the gate on and every write synced. It reads /proc, so
// it needs Linux. Its sandbox is measured beside `codex sandbox` and srt, which
// need user namespaces, bubblewrap, socat and ripgrep, and `pier acp` beside pi-acp.
//
//	go run ./bench                  every comparison and timing
//	go run ./bench -only 'launch'   the scenarios whose name matches; -list names them
//	go run ./bench -load            large inputs, and a soak as long as -soak
//
// A missed target is reported. Only a scenario that fails makes the status 1.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

var (
	only     = flag.String("only", "", "run the scenarios whose name matches this `expression`")
	list     = flag.Bool("list", false, "name the scenarios and their rows")
	runs     = flag.Int("runs", 3, "how often to run each scenario, except under -load")
	alone    = flag.Bool("alone", false, "leave out agegr/pi-web, pi-acp, codex and srt")
	load     = flag.Bool("load", false, "run the load scenarios instead")
	soakTime = flag.Duration("soak", time.Minute, "the length of the soak")
	binary   = flag.String("pier", "", "measure this `binary` instead of building one")
)

// scenario takes the figures of its rows from each subject in turn.
type scenario struct {
	name     string
	subjects []subject
	rows     []*row
	run      func(*trial)
}

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	scenarios, err := chosen()
	switch {
	case err != nil:
		return err
	case *list:
		for _, s := range scenarios {
			for _, r := range s.rows {
				fmt.Printf("%-12s %s\n", s.name, r.name)
			}
		}
		return nil
	case runtime.GOOS != "linux":
		return errors.New("memory and CPU time are read from /proc, which needs Linux")
	}
	tools, err := installTools(ctx, scenarios)
	if err != nil {
		return err
	}
	var failures []error
	var rows []*row
	for _, s := range scenarios {
		began := time.Now()
		failures, rows = append(failures, s.measure(ctx, tools)), append(rows, s.rows...)
		fmt.Fprintf(os.Stderr, "%s took %s\n", s.name, time.Since(began).Round(time.Second))
	}
	report(os.Stdout, rows)
	return cmp.Or(ctx.Err(), errors.Join(failures...))
}

func chosen() ([]scenario, error) {
	scenarios := slices.Concat(comparisons(), timings(), paths())
	if *load {
		scenarios, *runs = loads(), 1
	}
	pattern, err := regexp.Compile(*only)
	if err != nil {
		return nil, fmt.Errorf("-only: %w", err)
	}
	scenarios = slices.DeleteFunc(scenarios, func(s scenario) bool { return !pattern.MatchString(s.name) })
	if len(scenarios) == 0 {
		return nil, fmt.Errorf("no scenario matches %q; -list names them", *only)
	}
	return scenarios, nil
}

// measure alternates between the subjects, so that a machine's drift reaches all alike.
func (s scenario) measure(ctx context.Context, tools tools) error {
	for range *runs {
		for _, who := range s.subjects {
			if who != pier && who != bare && *alone {
				continue
			}
			if err := s.try(ctx, tools, who); err != nil {
				return fmt.Errorf("%s, %s: %s", s.name, who, strings.TrimSpace(err.Error()))
			}
		}
	}
	return nil
}
