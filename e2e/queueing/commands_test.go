package queueing

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/polltest"
	"github.com/pier/pier/internal/testkit/servertest"
	"github.com/pier/pier/queue"
)

// fabric claims requests as the Fabric extension does. Its selector says what
// becomes of an await, and it leaves a file for what it has done.
const fabric = `import { writeFileSync } from "node:fs";
export default (pi) => {
  const subscriptions = [
    pi.events.on("pi-fabric:prewalk:request:v1", ({ version, context, claim, respond }) => {
      if (version !== 1 || !claim()) return;
      setTimeout(() => {
        writeFileSync(context.cwd + "/prewalked", "");
        respond({ ok: true });
      }, 20);
    }),
    pi.events.on("pi-fabric:peer:await-settle:v1", ({ selector, signal, context, claim, respond }) => {
      if (selector === "unclaimed" || !claim()) return;
      if (selector !== "busy") return respond({ ok: !selector, error: "no peer is called " + selector });
      const { cwd } = context;
      writeFileSync(cwd + "/awaiting", "");
      signal.addEventListener("abort", () => {
        writeFileSync(cwd + "/cancelled", "");
        respond({ ok: true });
      });
    }),
  ];
  pi.on("session_shutdown", () => subscriptions.forEach((unsubscribe) => unsubscribe()));
};`

func (s *session) awaitFile(name string) (content string) {
	s.t.Helper()
	polltest.Until(s.t, name, func() bool {
		data, err := os.ReadFile(filepath.Join(s.Cwd, name))
		content = string(data)
		return err == nil
	})
	return content
}

// expectRejected runs a row that is to fail, and removes it.
func (s *session) expectRejected(row, reason string) {
	s.t.Helper()
	id := s.stage(row, "after")[0]
	s.expectParked(queue.CauseRejected, reason, row, "after")
	s.on(id, queue.OpRemove)
	s.expectParked(queue.CauseRejected, "That row has left the queue", "after")
	s.just(queue.OpResume)
	s.expectDone("after")
}

// expectCancellable cancels the row under way, which has "after" behind it.
func (s *session) expectCancellable(row string) {
	s.t.Helper()
	s.just(queue.OpCancelGate)
	if q := s.expectParked(queue.CauseUser, "was cancelled", row, "after"); !q.Rows[0].Paused || len(q.UncertainRowIDs) > 0 {
		s.t.Errorf("got %+v, want the row held and not uncertain", q)
	}
	s.just(queue.OpResume)
	s.awaitWait("person")
	s.expectTurns()
}

func TestCommandsInPi(t *testing.T) {
	scenarios{
		"a staged plan runs to its end": func(s *session) {
			s.stage("old", "/new", "/model beta", "task A\n!bash touch built", "/verify test -e built", "task B")
			s.expectDone("old", "task A", "(tools)", "task B")
			if r := s.lastRequest(); r.Model != "beta" || len(r.Texts("user")) != 2 {
				s.t.Errorf("%s was sent %q, want beta and the two tasks", r.Model, r.Texts("user"))
			}
		},
		"the model and the thinking level carry over a new conversation": func(s *session) {
			s.stage("/thinking high", "/new", "/new", "A")
			if s.expectDone("A"); s.lastRequest().Thinking != "high" {
				s.t.Errorf("the thinking level is %q", s.lastRequest().Thinking)
			}
			s.stage("/model scripted/beta", "/new", "B")
			if s.expectDone("B"); s.lastRequest().Model != "beta" {
				s.t.Errorf("the model is %q", s.lastRequest().Model)
			}
		},
		"a steering command acts within the run, unless it would abort it": func(s *session) {
			run := s.startHeld("!bash true", "!bash true")
			s.stage(">/model beta", ">/new", ">A")
			run.release()
			s.awaitRest(client.StatusDone)
			if model := s.requests()[1].Model; model != "beta" {
				s.t.Errorf("the second request went to %s", model)
			}
			s.expectTurns("work", "(tools)", "(tools)", "A")
		},
		"a steering wait lies between two requests, with the steers behind it": func(s *session) {
			run := s.startHeld("!bash true", "!bash true")
			s.stage(">/sleep 1ms", "A")
			run.release()
			s.expectDone("work", "(tools)", "(tools)", "A")

			run = s.startHeld("!bash true", "!bash true")
			s.stage(">/sleep 1ms", ">/model beta", ">B", "C")
			run.release()
			if s.expectDone("work", "B", "C"); s.lastRequest().Model != "beta" {
				s.t.Errorf("the model is %q", s.lastRequest().Model)
			}
			s.expectSaid("work", "A", "work", "B", "C")
		},
		"a command that pi lacks is rejected, not said": func(s *session) {
			s.expectRejected("/pi:compact now", "your pi has no command, template or skill /compact")
		},
		"a message sent to a failed session takes its run's place": func(s *session) {
			s.stage("work\n!fail 400", "A")
			s.expectParked(queue.CauseError, "Resume to try it again", "A")
			_, err := s.Send(s.ctx, s.id, client.Prompt{Message: "instead"})
			s.check(err)
			s.expectParked(queue.CauseError, "has taken its place", "A")
			s.just(queue.OpResume)
			s.expectDone("work", "work+instead", "A")
		},
		"a compaction with nothing to do is complete": func(s *session) {
			s.stage("/compact", "A", "/compact", "/compact", "B")
			s.expectDone("A", "(summary)", "B")
		},
		"a command sent to a failed session leaves its run to be finished": func(s *session) {
			s.stage("first", "work\n!fail 400 1\n!say ok")
			s.expectParked(queue.CauseError, "scripted failure")
			for _, command := range []string{"/model beta", "/compact"} {
				_, err := s.Send(s.ctx, s.id, client.Prompt{Message: command})
				s.check(err)
				s.expectParked(queue.CauseError, "Resume to try it again")
			}
			s.just(queue.OpResume)
			if s.expectDone("first", "work", "(summary)", "work"); s.lastRequest().Model != "beta" {
				s.t.Errorf("the run was finished by %s", s.lastRequest().Model)
			}
		},
		"a compaction that fails is rejected": func(s *session) {
			s.stage("first", "A", "/compact !fail 400", "B")
			s.expectParked(queue.CauseRejected, "scripted failure", "/compact !fail 400", "B")
		},
		"a bare or inexact choice is rejected with the choices": func(s *session) {
			s.expectRejected("/model", "scripted/alpha, scripted/beta")
			s.expectRejected("/model bet", "scripted/beta, scripted/alpha")
			s.expectRejected("/thinking", "low, medium, high")
			s.expectRejected("/thinking hi", "low, medium, high")
		},
		"templates and skills that a reload finds expand at delivery": func(s *session) {
			run := s.startHeld()
			s.stage("/reload", "/greet world", ">/skill:tidy", "/pi:greet again")
			pitest.WriteFile(s.t, filepath.Join(s.AgentDir, "prompts", "greet.md"), "Hello, $1")
			pitest.WriteFile(s.t, filepath.Join(s.AgentDir, "skills", "tidy", "SKILL.md"), "---\nname: tidy\ndescription: Tidies\n---\nSweep the floor.")
			run.release()
			s.awaitRest(client.StatusDone)
			if got := s.lastRequest().Texts("user"); len(got) != 4 || got[1] != "Hello, world" || !strings.Contains(got[2], "Sweep the floor.") || got[3] != "Hello, again" {
				s.t.Errorf("the model got %q", got)
			}
		},
		"a row with an image is a message": func(s *session) {
			s.do(queue.Operation{Type: queue.OpEnqueue, Lane: queue.FollowUp, Text: "/new", Images: []queue.Image{pixel}})
			s.expectDone("/new")
		},
	}.play(t)
}

func TestFabricRows(t *testing.T) {
	scenarios{
		"Fabric rows end with their claimant's answer": func(s *session) {
			s.stage("/fabric prewalk", "/verify test -e prewalked", "/fabric await", "A")
			s.expectDone("A")
			s.expectRejected("/fabric await nobody", "no peer is called nobody")
			s.expectRejected("/fabric await unclaimed", "no extension answers")
		},
		"a cancelled Fabric wait ignores a late answer": func(s *session) {
			s.stage("/fabric await busy", "after")
			s.awaitFile("awaiting")
			s.expectCancellable("/fabric await busy")
			s.awaitFile("cancelled")
		},
	}.play(t, fabric)
}

// rival gives pi a command with the name of one of pier's.
const rival = `import { writeFileSync } from "node:fs";
export default (pi) => pi.registerCommand("sleep", { handler: async (args, { cwd }) => writeFileSync(cwd + "/slept", args) });`

// informer leaves the id of the pi that runs a tool.
const informer = `import { writeFileSync } from "node:fs";
export default (pi) => pi.on("tool_result", (_, { cwd }) => writeFileSync(cwd + "/pi.pid", String(process.pid)));`

func TestPiersOwnCommands(t *testing.T) {
	scenarios{
		"a cancelled check is ended": func(s *session) {
			const check = "/verify echo $$ >pid.new; mv pid.new pid; exec sleep 600"
			s.stage(check, "after")
			pid := s.awaitFile("pid")
			s.expectCancellable(check)
			polltest.Until(s.t, "the check to end", func() bool { return !servertest.Alive(pid) })
		},
		"a check that Stop cut repeats only on resume": func(s *session) {
			const check = "/verify test -e ran || { touch ran; sleep 600; }"
			id := s.stage(check, "A")[0]
			s.awaitFile("ran")
			s.check(s.Abort(s.ctx, s.id))
			if q := s.expectParked(queue.CauseStop, "may already have run", check, "A"); !slices.Equal(q.UncertainRowIDs, []string{id}) {
				s.t.Errorf("the uncertain rows are %v", q.UncertainRowIDs)
			}
			s.just(queue.OpResume)
			s.expectDone("A")
		},
		"a wait holds no worker, and can be cancelled": func(s *session) {
			s.configure(`{"workers": {"max": 1}}`)
			s.stage("/pier:sleep 1h", "after")
			if s.awaitWait("row").Until.IsZero() {
				s.t.Error("the wait does not say until when")
			}
			other := another(s.t, s.Server)
			other.stage("A")
			other.expectDone("A")
			s.expectTurns("A")
			s.expectCancellable("/pier:sleep 1h")
		},
		"a graceful pause during a steering command cuts the run at that boundary": func(s *session) {
			run := s.startHeld("!bash true", "!bash true")
			const check = "/verify touch checking; exec sleep 600"
			s.stage(">" + check)
			run.release()
			s.awaitFile("checking")
			s.just(queue.OpGracefulPause)
			s.just(queue.OpCancelGate)
			s.expectParked(queue.CauseUser, "was cancelled", check)
			s.expectTurns("work")
		},
		"after a steering wait is cancelled, resume finishes the run": func(s *session) {
			run := s.startHeld("!bash true")
			id := s.stage(">/pier:sleep 1h", "after")[0]
			run.release()
			s.awaitWait("row")
			s.just(queue.OpCancelGate)
			s.expectParked(queue.CauseUser, "was cancelled", "/pier:sleep 1h", "after")
			s.on(id, queue.OpRemove)
			s.just(queue.OpResume)
			s.expectDone("work", "(tools)", "after")
		},
		"an await ends when its peers have nothing left": func(s *session) {
			peer := another(s.t, s.Server)
			for _, row := range []string{"/await", "/await " + peer.id} {
				run := peer.startHeld()
				peer.stage("peer's last")
				s.stage(row, "after")
				s.awaitWait("row")
				run.release()
				s.expectDone("work", "peer's last", "after")
			}
		},
		"an await is rejected if its peer parks": func(s *session) {
			peer := another(s.t, s.Server)
			run := peer.startHeld()
			peer.stage("/verify false")
			s.stage("/await", "after")
			s.awaitWait("row")
			run.release()
			s.expectParked(queue.CauseRejected, "is parked", "/await", "after")
		},
		"a cycle of awaits is rejected": func(s *session) {
			peer := another(s.t, s.Server)
			run := peer.startHeld()
			peer.stage("/await " + s.id)
			s.stage("/await " + peer.id)
			s.awaitWait("row")
			run.release()
			reasons := s.AwaitStatus(s.t, s.id, client.StatusParked).PauseReason + s.AwaitStatus(s.t, peer.id, client.StatusParked).PauseReason
			if !strings.Contains(reasons, "neither would ever go on") {
				s.t.Errorf("the reasons are %s", reasons)
			}
		},
		"checks and waits have deadlines": func(s *session) {
			s.configure(`{"deadlines": {"verifyMs": 50, "waitMs": 50}}`)
			s.expectRejected("/verify sleep 600", "no result within 50ms")
			s.expectRejected("/pier:sleep 1h", "longer than the limit")
			another(s.t, s.Server).startHeld()
			s.stage("/await")
			s.expectParked(queue.CauseRejected, "limit of 50ms", "/await")
		},
	}.play(t)
}

func TestPiersOwnCommandsBesideExtensions(t *testing.T) {
	scenarios{
		"a name that pi has too must say whose it is": func(s *session) {
			s.expectRejected("/sleep 1ms", "write /pier:sleep or /pi:sleep")
			s.stage("/pier:sleep 1ms", "/pi:sleep\nwell", "A")
			if s.expectDone("A"); s.awaitFile("slept") != "well" {
				s.t.Errorf("pi's command got %q", s.awaitFile("slept"))
			}
		},
		"a steering wait holds none either, so the session that it awaits can run": func(s *session) {
			s.configure(`{"workers": {"max": 1}}`)
			run := s.startHeld("!bash true", "!bash true")
			peer := another(s.t, s.Server)
			peer.stage("peer")
			peer.awaitWait("worker")
			s.stage(">/await", ">/pi:sleep taken", "A")
			run.release()
			s.expectDone("work", "peer", "(tools)", "(tools)", "A")
		},
		"a steering command ends with its pi": func(s *session) {
			run := s.startHeld("!bash true")
			const check = "/verify touch doomed; exec sleep 600"
			s.stage(">" + check)
			run.release()
			s.awaitFile("doomed")
			pid, err := strconv.Atoi(s.awaitFile("pi.pid"))
			s.check(err)
			s.check(syscall.Kill(pid, syscall.SIGKILL))
			s.expectParked(queue.CauseUncertain, "it was interrupted", check)
		},
	}.play(t, rival, informer)
}
