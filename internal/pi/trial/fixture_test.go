package trial_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pier/pier/internal/pi/install"
	"github.com/pier/pier/internal/pi/trial"
	"github.com/pier/pier/internal/standalone/rpctest"
	"github.com/pier/pier/internal/testkit/pitest"
)

const (
	newer     = "1.99.0"
	trying    = "Trying pi"
	fallsBack = "so pier uses its own pi " + install.PinnedVersion
)

// Faults are statements that leave every method of pi's in place. They run in
// each session, as "this", once pi has installed its tool hooks.
const (
	bypassesGate = `this.agent.beforeToolCall = async () => undefined;`
	dropsStamps  = `const m = this.sessionManager, append = m.appendMessage.bind(m); m.appendMessage = ({ pierRow, ...rest }) => append(rest);`
)

// machine is a world with a cache of its own, which has pier's copy of pi and no verdict.
type machine struct {
	*pitest.World
	t *testing.T
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newMachine(t *testing.T) machine {
	m := machine{pitest.New(t), t}
	m.CacheDir = t.TempDir()
	m.Environ = slices.Clip(append(m.Environ, "PIER_CACHE_DIR="+m.CacheDir))
	own := filepath.Join(m.Runtime.Pi, "..", "..", "..")
	must(t, os.Symlink(own, filepath.Join(m.CacheDir, filepath.Base(own))))
	return m
}

// release puts a copy of the pinned package in a folder of the home, with another version and perhaps a fault.
func (m machine) release(folder, version, fault string) (program string) {
	from, to := m.Runtime.Package(), filepath.Join(m.Home, folder)
	must(m.t, os.RemoveAll(to))
	must(m.t, os.CopyFS(to+"/dist/bundle", os.DirFS(from+"/dist/bundle")))
	must(m.t, os.Symlink(filepath.Join(from, "..", ".."), to+"/node_modules"))
	must(m.t, os.Symlink(from+"/dist/modes", to+"/dist/modes"))
	manifest, err := os.ReadFile(from + "/package.json")
	must(m.t, err)
	pitest.WriteFile(m.t, to+"/package.json", strings.Replace(string(manifest), `"version": "`+install.PinnedVersion, `"version": "`+version, 1))
	const anchor = "_installAgentToolHooks(){"
	chunks, _ := filepath.Glob(to + "/dist/bundle/chunks/chunk-*.js")
	for _, chunk := range chunks {
		if code, _ := os.ReadFile(chunk); bytes.Contains(code, []byte(anchor)) {
			pitest.WriteFile(m.t, chunk, strings.Replace(string(code), anchor, anchor+"queueMicrotask(()=>{"+fault+"});", 1))
			return to + "/dist/bundle/cli.js"
		}
	}
	m.t.Fatalf("pi's bundle has no %s", anchor)
	return ""
}

// wrapper returns a script that finds pi as a version manager would: by a file in the user's home.
func (m machine) wrapper() (program string, point func(pi string)) {
	program = filepath.Join(m.Home, "wrapper")
	pitest.WriteFile(m.t, program, fmt.Sprintf("#!/bin/sh\npi=$(cat ~/current) || exit\nprintf x >>~/starts\nexec %q \"$pi\" \"$@\"\n", m.Runtime.Node))
	return program, func(pi string) { pitest.WriteFile(m.t, m.Home+"/current", pi) }
}

func (m machine) wantStarts(want int) {
	m.t.Helper()
	if starts, _ := os.ReadFile(m.Home + "/starts"); len(starts) != want {
		m.t.Errorf("the wrapper has started pi %d times, want %d", len(starts), want)
	}
}

// choose returns the choice, and what the person was told.
func (m machine) choose(program string) (trial.Choice, string) {
	var said strings.Builder
	choice, err := trial.Choose(pitest.Context(m.t), trial.Options{
		Setup: install.Setup{Pi: program, CacheDir: m.CacheDir, Environ: m.Environ, Progress: &said}, Patience: pitest.Patience,
	})
	if err != nil {
		m.t.Error(err)
	}
	return choice, said.String()
}

// print pipes a prompt to `pier pi`, wants it answered, and returns standard error.
func (m machine) print(program string) string {
	m.t.Helper()
	var stderr strings.Builder
	before := len(m.Model.Requests())
	cmd := rpctest.Command(m.t, m.World, "--print")
	cmd.Env, cmd.Stdin, cmd.Stderr = append(cmd.Env, "PIER_PI="+program), strings.NewReader("piped"), &stderr
	if output, err := cmd.Output(); err != nil || string(output) != "echo: piped\n" || len(m.Model.Requests()) != before+1 {
		m.t.Fatalf("pier pi printed %q and %q: %v", output, &stderr, err)
	}
	return stderr.String()
}
