package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/pier/pier/internal/approval/gateenv"
	"github.com/pier/pier/internal/sandbox"
	"github.com/pier/pier/internal/sandbox/confine"
	"github.com/pier/pier/internal/util/shquote"
)

// nothing is the call whose start is measured.
var nothing = []string{"/bin/sh", "-c", "true"}

// buildScript compiles and links twenty small files.
const buildScript = `for n in $(seq 20); do printf '#include <stdio.h>\nint f%s(void) { return puts(""); }\n' $n > $n.c; gcc -O2 -fPIC -c $n.c; done; gcc -shared *.o`

// confining measures what each sandbox adds to a plain start of a command. The
// others are programs that set theirs up for each call, so their first is like any other.
func confining() scenario {
	each := newRow("Confinement adds to a shell call", "ms", under(1))
	first := newRow("Confinement adds to a session's first shell call", "ms", under(15))
	build := newRow("A build with gcc, confined ÷ not", "×", under(1.03))
	unpack := newRow("Unpacking the C headers, confined ÷ not", "×", target{})
	return scenario{"confine", []subject{pier, codex, srt}, []*row{each, first, build, unpack}, func(t *trial) {
		added := func(calls int, confined func(i int)) float64 {
			return typical(calls, func(i int) float64 {
				return timed(func() { confined(i) }) - timed(func() { t.execute(nothing[0], nothing[1:]...) })
			})
		}
		if t.who == pier {
			run := t.confinedByPier()
			t.record(first, added(21, func(i int) { run(fmt.Sprint("session ", i), nothing) }))
			t.record(each, added(201, func(int) { run("session 0", nothing) }))
			ratio := func(script string) float64 {
				args := []string{"/bin/sh", "-ec", "cd " + shquote.Word(t.Cwd) + "; " + script}
				return typical(9, func(int) float64 {
					return timed(func() { run("session 0", args) }) / timed(func() { t.execute(args[0], args[1:]...) })
				})
			}
			t.record(build, ratio(buildScript))
			t.execute("/bin/tar", "cf", filepath.Join(t.Cwd, "headers.tar"), "-C", "/usr/include", "linux")
			t.record(unpack, ratio("tar xf headers.tar; rm -r linux"))
			return
		}
		args := append(t.peerSandbox(), nothing...)
		t.record(each, added(11, func(int) { t.execute(t.tools.sandboxProgram(t.who), args...) }))
	}}
}

// confinedByPier runs calls as a server does, but in this process: between two requests of the model, a millisecond is noise.
func (t *trial) confinedByPier() (run func(session string, args []string)) {
	expect(sandbox.Probe().Holds(), "the sandbox does not work here: %s", sandbox.Probe().Problem)
	keeper := sandbox.NewKeeper()
	t.undo = append(t.undo, func() { _ = keeper.Close() }) // no call leaves a job
	scope := confine.Scope{Env: gateenv.Pier{DataDir: t.DataDir, CacheDir: t.CacheDir}.Env(t.Environ), Confined: true}
	scope.Cwd = t.Cwd
	return func(session string, args []string) {
		call := sandbox.Command{Args: args, Environ: t.Environ, Dir: t.Cwd, Output: io.Discard}
		status := must(confine.Shell{Keeper: keeper, Session: session}.Run(t.ctx, scope, call))
		expect(status == 0, "the call ended with status %d", status)
	}
}

// peerSandbox returns the arguments that leave the project and the temporary folder writable.
func (t *trial) peerSandbox() []string {
	if t.who == codex {
		return []string{"sandbox", "-c", `sandbox_mode="workspace-write"`, "--"}
	}
	settings := filepath.Join(t.Home, "srt.json")
	check(os.WriteFile(settings, []byte(`{"network": {"allowedDomains": [], "deniedDomains": []},
		"filesystem": {"denyRead": [], "allowWrite": [".", "/tmp"], "denyWrite": []}}`), 0o600))
	return []string{"--settings", settings, "--"}
}
