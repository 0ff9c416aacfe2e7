package cli_test

import (
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/polltest"
	"github.com/pier/pier/internal/testkit/servertest"
	"github.com/pier/pier/internal/util/environ"
)

// TestScripts runs each script against the real binary, in a world of its own
// with real pi. Beside testscript's commands there are:
//
//	pier ARGS…         run pier
//	exits N ARGS…      run pier, which must exit with that status
//	until REGEXP ARGS… run pier until its output matches
//	keep NAME REGEXP   set a variable to the first group of the last output
//	paste N REGEXP     run in a shell the command that the last output offers after REGEXP
//	serve, crash       start a server, and kill it
//	configure JSON     write the settings
//	held KEY           wait until the model reaches "!hold KEY"
//	release KEY        let it go on
//	visit URL          open a link, as a browser would
//	prompts            print the latest user message of each model request
func TestScripts(t *testing.T) {
	binary := pitest.Binary(t)
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "script"),
		Setup: func(env *testscript.Env) error {
			t := env.T().(testing.TB)
			w := pitest.New(t)
			servertest.Configure(t, w, `{}`)
			env.Vars = append(env.Vars, w.Environ...)
			env.Setenv("PATH", filepath.Dir(binary)+":"+environ.Get(w.Environ, "PATH"))
			env.Values[stage{}] = &stage{t: t, world: w}
			return nil
		},
		Cmds: map[string]command{
			"pier": pier, "exits": exits, "until": until, "keep": keep, "visit": visit, "paste": paste,
			"serve":     onStage(func(s *stage, _ string) error { s.server = servertest.Spawn(s.t, s.world, "serve"); return nil }),
			"crash":     onStage(func(s *stage, _ string) error { s.server.Kill(s.t); return nil }),
			"configure": onStage(func(s *stage, settings string) error { servertest.Configure(s.t, s.world, settings); return nil }),
			"held":      onStage(func(s *stage, key string) error { return s.world.Model.Held(pitest.Context(s.t), key) }),
			"release":   onStage(func(s *stage, key string) error { s.world.Model.Release(key); return nil }),
			"prompts":   prompts,
		},
	})
}

type command = func(ts *testscript.TestScript, negated bool, args []string)

// stage is what a script acts on.
type stage struct {
	t      testing.TB
	world  *pitest.World
	server *servertest.Server
}

func onStage(act func(*stage, string) error) command {
	return func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Check(act(ts.Value(stage{}).(*stage), strings.Join(args, " ")))
	}
}

func pier(ts *testscript.TestScript, _ bool, args []string) {
	exits(ts, false, append([]string{"0"}, args...))
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	expectStatus(ts, args[0], ts.Exec("pier", args[1:]...))
}

func paste(ts *testscript.TestScript, _ bool, args []string) {
	offer := regexp.MustCompile(args[1] + ".*: (pier .*)").FindStringSubmatch(ts.ReadFile("stdout") + ts.ReadFile("stderr"))
	if offer == nil {
		ts.Fatalf("no command is offered after %s", args[1])
	}
	expectStatus(ts, args[0], ts.Exec("bash", "-c", "cd / && "+offer[1]))
}

func expectStatus(ts *testscript.TestScript, want string, err error) {
	status := 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	if ts.Check(err); strconv.Itoa(status) != want {
		ts.Fatalf("pier exited with %d, not %s", status, want)
	}
}

func until(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile("(?m)" + args[0])
	polltest.UntilNil(ts.Value(stage{}).(*stage).t, func() error {
		err := ts.Exec("pier", args[1:]...)
		if output := ts.ReadFile("stdout"); err == nil && !pattern.MatchString(output) {
			return fmt.Errorf("%s matches nothing in:\n%s", args[0], output)
		}
		return err
	})
}

func keep(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("the output does not match %s", args[1])
	}
	ts.Setenv(args[0], match[1])
}

func visit(ts *testscript.TestScript, _ bool, args []string) {
	response, err := http.Get(args[0])
	ts.Check(err)
	ts.Check(response.Body.Close())
}

func prompts(ts *testscript.TestScript, _ bool, _ []string) {
	for _, request := range ts.Value(stage{}).(*stage).world.Model.Requests() {
		fmt.Fprintln(ts.Stdout(), request.Prompt())
	}
}
