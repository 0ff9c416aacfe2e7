package runs

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/pier/pier/internal/standalone/rpctest"
	"github.com/pier/pier/internal/testkit/polltest"
	"github.com/pier/pier/queue"
)

// sticky hangs wherever the project has a file of that name, after leaving the file "stuck".
const sticky = `import { existsSync, rmSync, writeFileSync } from "node:fs";
const hang = (name) => {
  if (!existsSync(name) && !existsSync(name + " always")) return undefined;
  rmSync(name, { force: true });
  writeFileSync("stuck", "");
  return new Promise(() => setInterval(() => {}, 1000));
};
export default (pi) => {
  for (const hook of ["input", "tool_call", "session_shutdown", "model_select", "session_before_compact"]) pi.on(hook, () => hang(hook));
  pi.registerCommand("stick", { handler: () => hang("command") });
  pi.registerTool({ name: "stick", label: "Stick", description: "Hangs", parameters: { type: "object" }, execute: () => hang("tool") });
}`

// stallNow shortens the deadline once pi is stuck, so that a slow machine is never taken for that.
func (s *session) stallNow() {
	s.awaitFile("stuck")
	s.configure(`{"deadlines": {"stallMs": 1500}}`)
}

// outlive lets the deadline end the stuck pi, and gives its successor all the time it needs.
func (s *session) outlive(stick func()) {
	const line = "because=stuck"
	before := strings.Count(s.server().Log(), line)
	stick()
	s.stallNow()
	polltest.Until(s.t, "pi to be ended", func() bool { return strings.Count(s.server().Log(), line) > before })
	s.configure("{}")
}

func TestEveryCallEnds(t *testing.T) {
	const limit = `{"modes": {"auto": {"allow": ["tool(stick)", "read(fifo)"]}}, "deadlines": {"toolMs": 300}}`
	table{extensions: []string{sticky}, both: scenarios{
		"a shell call ends at the limit, whatever timeout it names": func(s *session) {
			s.configure(limit)
			s.stage("work\n"+`!tool bash {"command": "sleep 600", "timeout": 1000000}`, "A")
			s.expectDone("work", "(tools)", "A")
			s.expectResults("no result after 0.3 s (deadlines.toolMs)")
		},
		"an extension's tool that never returns fails": func(s *session) {
			s.configure(limit)
			s.writeFile("tool", "")
			s.stage("work\n!tool stick {}", "A")
			s.expectDone("work", "(tools)", "A")
			s.expectResults("deadlines.toolMs")
		},
		"a read of a FIFO fails": func(s *session) {
			s.configure(limit)
			fifo := filepath.Join(s.Cwd, "fifo")
			s.check(syscall.Mkfifo(fifo, 0o600))
			s.stage("work\n"+`!tool read {"path": "fifo"}`, "A")
			s.expectDone("work", "(tools)", "A")
			s.expectResults("deadlines.toolMs")
			if writer, err := os.OpenFile(fifo, os.O_WRONLY|syscall.O_NONBLOCK, 0); err == nil { // lets a pi that is still there exit
				s.check(writer.Close())
			}
		},
		"no command waits for an editor": func(s *session) {
			s.writeFile("conflict.sh", `git init -qb main . && git config user.name A && git config user.email a@example.com
git config core.editor "sleep 600"
change() { echo $1 >f; git add f; git commit -qm $1; }
change base; git checkout -qb side; change side; git checkout -q main; change main
git rebase side; echo both >f; git add f`)
			s.stage("work\n!bash sh conflict.sh; git rebase --continue", "/verify git commit --amend && git log --oneline")
			s.expectDone("work", "(tools)")
			s.expectResults("Successfully rebased")
		},
		"a provider that sends only keep-alives is an outage": func(s *session) {
			s.stage("work\n!mute 1\n!say ok", "A")
			s.awaitTurns("work")
			s.configure(`{"deadlines": {"stallMs": 200, "retryFirstMs": 3600000}}`)
			s.awaitQueue("the stall", func(q queue.Snapshot) bool { return strings.Contains(q.PauseReason, "sent nothing for 200ms") })
			s.configure("{}")
			s.just(queue.OpResume)
			s.expectDone("work", "work", "A")
		},
		"a command row that sticks fails with the cause": func(s *session) {
			s.writeFile("model_select", "")
			s.stage("/model beta", "A")
			s.stallNow()
			s.expectParked(queue.CauseRejected, "made no progress for 1.5s", "/model beta", "A")
		},
	}}.play(t)
}

func TestAStuckPiIsReplaced(t *testing.T) {
	table{extensions: []string{sticky, informer}, serverOnly: scenarios{
		"after a stuck hook the run goes on, and the model is told": func(s *session) {
			s.writeFile("tool_call", "")
			s.outlive(func() { s.stage("work\n!bash touch never", "A") })
			s.expectDone("work", "(note)", "A")
			s.expectNote("was restarted")
			s.expectFile("never", false)
			s.server().expectOutcomes("done", "done")
		},
		"a row that stuck on its way in is delivered once": func(s *session) {
			s.writeFile("input", "")
			s.outlive(func() { s.stage("work", "A") })
			s.expectDone("work", "A")
			s.expectSaid("work", "A")
		},
		"a pi that is suspended in mid-run": func(s *session) {
			run := s.startHeld()
			s.outlive(func() {
				s.check(syscall.Kill(s.pid(), syscall.SIGSTOP))
				s.writeFile("stuck", "")
			})
			run.release()
			s.expectDone("work", "work+(note)")
		},
		"an extension's command may have acted, so it is not repeated": func(s *session) {
			s.writeFile("command", "")
			s.outlive(func() { s.stage("/stick", "A") })
			s.expectParked(queue.CauseUncertain, "made no progress", "/stick", "A")
		},
	}}.play(t)
}

func TestAPiThatSticksAgainParks(t *testing.T) {
	table{extensions: []string{sticky}, serverOnly: scenarios{
		"in a hook": func(s *session) {
			s.writeFile("input always", "")
			s.stage("work")
			s.stallNow()
			s.expectParked(queue.CauseError, "again made no progress", "work")
		},
		"in a reload, after which another pi takes over": func(s *session) {
			s.stage("first")
			s.expectDone("first")
			s.writeFile("session_shutdown", "")
			s.stage("/reload", "A")
			s.stallNow()
			s.expectParked(queue.CauseRejected, "made no progress", "/reload", "A")
			s.configure("{}")
			s.just(queue.OpResume)
			s.expectDone("A")
		},
	}}.play(t)
}

func TestPierPiEndsWithAStuckPiAndKeepsItsRows(t *testing.T) {
	t.Parallel()
	w := table{extensions: []string{sticky}}.world(t)
	scenarios{"in a hook": func(s *session) {
		h, file := s.host.(*rpcHost), s.file()
		s.writeFile("tool_call", "")
		s.stage("work\n!bash true", "A")
		s.stallNow()
		if status, said := h.Wait(); status != 1 || !strings.Contains(said, "was stuck past its deadline") {
			s.t.Fatalf("it exited with %d: %s", status, said)
		}
		s.configure("{}")
		h.Client = rpctest.Start(s.t, w, "--session", file)
		s.just(queue.OpResume)
		s.expectDone("work", "(tools)", "A")
	}}.play(t, w, func(t *testing.T) host { return openOverRPC(t, w) })
}
