package runs

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pier/pier/internal/standalone/rpctest"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/servertest"
	"github.com/pier/pier/queue"
)

// inTerminal takes one turn in the session with a pi of the user's own.
func (s *session) inTerminal(prompt string) {
	s.t.Helper()
	terminal := s.Runtime.Command(s.Environ)
	terminal.Dir, terminal.Args = s.Cwd, append(terminal.Args, "--session", s.file(), "--print", prompt)
	if output, err := terminal.CombinedOutput(); err != nil {
		s.t.Fatalf("%v: %s", err, output)
	}
}

func (s *session) expectContext(want ...string) {
	s.t.Helper()
	if got := s.lastRequest().Texts("user"); !slices.Equal(got, want) {
		s.t.Fatalf("the model saw %q, want %q", got, want)
	}
}

var filesUnderARun = scenarios{
	"a turn in a terminal is in the next request": func(s *session) {
		s.stage("a")
		s.expectDone("a")
		s.inTerminal("aside")
		s.stage("b")
		s.expectDone("aside", "b")
		s.expectContext("a", "aside", "b")
	},
	"a terminal that was open all along leaves pier's turn out, which is a conflict": func(s *session) {
		s.stage("a")
		s.expectDone("a")
		cmd := s.Runtime.Command(s.Environ)
		cmd.Dir, cmd.Args = s.Cwd, append(cmd.Args, "--mode", "rpc", "--session", s.file())
		terminal := rpctest.Connect(s.t, cmd)
		terminal.Call("get_state", nil)
		s.stage("b")
		s.expectDone("b")
		terminal.Prompt("theirs")
		terminal.Next("type=agent_settled")
		s.stage("c")
		s.expectParked(queue.CauseConflict, "from an earlier point", "c")
		s.just(queue.OpResume)
		s.expectDone("theirs", "c")
		s.expectContext("a", "theirs", "c")
	},
	"a file that is deleted during a run parks, and a new conversation follows": func(s *session) {
		run := s.startHeld("!bash true")
		s.stage("A")
		s.check(os.Remove(s.file()))
		run.release()
		s.expectParked(queue.CauseConflict, "deleted or replaced", "A")
		s.just(queue.OpResume)
		s.expectDone("work", "A")
		s.expectSaid("A")
	},
	"a file that is replaced during a run parks, and no row enters twice": func(s *session) {
		run, file := s.startHeld(), s.file()
		s.stage("A", "B")
		text, err := os.ReadFile(file)
		s.check(errors.Join(err, os.WriteFile(file+".copy", text, 0o600), os.Rename(file+".copy", file)))
		run.release()
		s.expectParked(queue.CauseConflict, "deleted or replaced", "A", "B")
		s.just(queue.OpResume)
		s.expectDone("work", "A", "B")
		s.expectSaid("work", "A", "B")
	},
}

// A pi with extensions stays with its session between runs, and any other goes back to the pool.
func TestPisFileChangesUnderASession(t *testing.T) {
	t.Parallel()
	for name, extended := range map[string]bool{"plain": false, "extended": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := pitest.New(t)
			if extended {
				w.Extension(t, "any", `export default () => {}`)
			}
			server := servertest.Start(t, w)
			filesUnderARun.play(t, w, func(t *testing.T) host { return openOnServer(t, server) })
		})
	}
}

func TestWhatASessionStandsOn(t *testing.T) {
	table{restarts: true, both: scenarios{
		"/verify runs in the agent's own shell": func(s *session) {
			file := filepath.Join(s.AgentDir, "settings.json")
			usual, err := os.ReadFile(file)
			s.check(err)
			defer pitest.WriteFile(s.t, file, string(usual))
			s.writeFile("shell", "#!/bin/sh\nSHELL_USED=yes exec bash \"$@\"")
			pitest.WriteFile(s.t, file, fmt.Sprintf(`{"shellPath": %q, "shellCommandPrefix": "mytool() { touch $SHELL_USED; }",`, filepath.Join(s.Cwd, "shell"))+string(usual[1:]))
			s.stage("/reload", "/pier:verify mytool", "A")
			s.expectDone("A")
			s.expectFile("yes", true)
		},
	}, serverOnly: scenarios{
		"a damaged line is named, and what precedes it stays readable": func(s *session) {
			s.stage("a", "b", "c")
			s.expectDone("a", "b", "c")
			text, err := os.ReadFile(s.file())
			s.check(err)
			lines := strings.Split(string(text), "\n")
			n := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "echo: b") })
			lines[n] = lines[n][:40]
			pitest.WriteFile(s.t, s.file(), strings.Join(lines, "\n"))
			s.stage("d")
			s.expectDone("d")
			s.server().expectShown("a", "b", "c", "d")
			rpctest.WantText(s.t, strings.Join(s.server().info().Warnings, ""), fmt.Sprint("Line ", n+1, " of ", s.file()))
		},
	}}.play(t)
}
