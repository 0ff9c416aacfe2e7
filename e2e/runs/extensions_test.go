package runs

import (
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/standalone/rpctest"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/polltest"
	"github.com/pier/pier/internal/testkit/servertest"
	"github.com/pier/pier/queue"
)

// worker starts a run whenever the file "wake" appears. Its tool declares background
// work, which ends when "finish" appears: then it writes "result" and reports back.
const worker = `import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
export default (pi) => {
  let working = false, timer, release;
  pi.on("session_start", (_, { sessionManager }) => {
    release = globalThis[Symbol.for("@agegr/pi-web/session-liveness/v1")].register({ name: "worker", sessionId: sessionManager.getSessionId(), isActive: () => working });
    timer = setInterval(() => {
      if (sessionManager.getEntries().every((entry) => entry.type !== "message")) return; // a spare
      if (existsSync("wake") && readFileSync("wake").length > 0) {
        pi.sendUserMessage(readFileSync("wake", "utf8"), { deliverAs: "followUp" });
        rmSync("wake");
      }
      if (working && existsSync("finish")) {
        writeFileSync("result", "");
        working = false;
        pi.sendUserMessage("the child is done", { deliverAs: "followUp" });
      }
    }, 10);
  });
  pi.on("session_shutdown", () => { clearInterval(timer); release(); });
  pi.on("agent_settled", () => { if (existsSync("insist")) pi.sendUserMessage("more"); });
  pi.registerTool({ name: "delegate", label: "Delegate", description: "Starts", parameters: { type: "object" }, execute: async () => {
    working = true;
    return { content: [{ type: "text", text: "started" }] };
  } });
}`

const allowDelegate = `{"modes": {"auto": {"allow": ["tool(delegate)"]}}}`

func TestRunsThatExtensionsStart(t *testing.T) {
	table{extensions: []string{worker, informer}, both: scenarios{
		"one that starts after the last row is gated and can be stopped": func(s *session) {
			s.stage("first")
			s.expectDone("first")
			g := s.gate()
			s.writeFile("wake", "woken\n!bash touch allowed\n!bash git push\n"+g.String())
			s.confirm(false)
			g.reached()
			s.expectFile("allowed", true)
			s.stage("A")
			s.stop()
			s.expectParked(queue.CauseStop, "stopped", "A")
		},
		"a row stays open until declared work ends": func(s *session) {
			s.configure(allowDelegate)
			s.stage("work\n!tool delegate {}", "/verify test -e result", "/new", "A")
			s.awaitTurns("work", "(tools)")
			polltest.Until(s.t, "pi to settle", func() bool { return s.snapshot().InFlight == nil && s.waitsForBackground() })
			s.writeFile("finish", "")
			s.expectDone("work", "(tools)", "the child is done", "A")
		},
		"an extension that never lets the model rest meets the cap": func(s *session) {
			s.configure(`{"queue": {"requestsPerRow": 4}}`)
			s.writeFile("insist", "")
			s.stage("work", "/verify true")
			s.awaitQueue("the cap", func(q queue.Snapshot) bool { return q.PauseCause == queue.CauseRunaway })
			s.check(os.Remove(filepath.Join(s.Cwd, "insist")))
			s.expectParked(queue.CauseRunaway, "4 requests", "/verify true")
			s.expectTurns("work", "more", "more", "more")
		},
	}, serverOnly: scenarios{
		"its cost is the row's that led to it, and the budget halts it": func(s *session) {
			h := s.server()
			h.patch(client.SessionPatch{Budget: &client.Budget{Cost: 0.5}})
			s.stage("first")
			s.expectDone("first")
			s.writeFile("wake", "woken\n!usage 100000\n!bash echo $RANDOM$RANDOM\n!again")
			s.expectParked(queue.CauseBudget, "$0.5")
			s.expectTurns("woken", "(tools)")
			if runs, cost := h.runs(), h.info().Stats.Cost; len(runs) != 1 || cost < 0.6 || math.Abs(runs[0].Cost-cost) > 1e-9 {
				s.t.Errorf("the session cost %g, and its rows are %+v", cost, runs)
			}
		},
		"after Stop it makes no request, and after an archive its pi is gone": func(s *session) {
			s.startHeld()
			s.stop()
			s.writeFile("wake", "woken")
			polltest.Until(s.t, "the refusal", func() bool {
				text, _ := os.ReadFile(s.file())
				return strings.Contains(string(text), "woken") && s.idle()
			})
			s.expectTurns("work")
			pid := s.pid()
			s.check(s.server().Archive(s.ctx, s.server().id))
			if servertest.Alive(strconv.Itoa(pid)) {
				s.t.Error("pi outlived the archive")
			}
		},
		"the wait for declared work is shown, takes a steer, and ends with Stop": func(s *session) {
			s.configure(allowDelegate)
			s.stage("work\n!tool delegate {}", "A")
			rpctest.WantText(s.t, s.server().awaitWait(client.ForBackground).Reason, "worker")
			s.server().say("meanwhile")
			s.awaitTurns("work", "(tools)", "meanwhile")
			s.server().awaitWait(client.ForBackground)
			pid := s.pid()
			s.stop()
			s.expectParked(queue.CauseStop, "stopped", "A")
			if servertest.Alive(strconv.Itoa(pid)) {
				s.t.Error("the work outlived Stop")
			}
		},
		"declared work has a deadline": func(s *session) {
			s.configure(allowDelegate)
			s.stage("work\n!tool delegate {}", "A")
			s.server().awaitWait(client.ForBackground)
			s.configure(`{"deadlines": {"toolMs": 100}}`)
			s.expectParked(queue.CauseError, "background work of worker did not end within 100ms", "A")
			s.server().expectOutcomes("failed")
			s.just(queue.OpResume)
			s.expectDone("work", "(tools)", "(note)", "A")
			s.expectNote("Background work")
		},
	}}.play(t)
}

func TestTheModelIsToldOfBackgroundWorkThatDiedWithPier(t *testing.T) {
	table{extensions: []string{worker}, restarts: true, settings: allowDelegate, both: scenarios{
		"on resume": func(s *session) {
			s.stage("work\n!tool delegate {}", "A")
			s.awaitTurns("work", "(tools)")
			polltest.Until(s.t, "pi to settle", func() bool { return s.snapshot().InFlight == nil && s.waitsForBackground() })
			s.stage("B") // stored, and with it all before
			s.crash()
			s.just(queue.OpResume)
			s.expectDone("work", "(tools)", "(note)", "A", "B")
		},
	}}.play(t)
}

func TestTheModelIsToldOfBackgroundWorkOnlyIfTheBudgetEndedIt(t *testing.T) {
	const settings = `{"mode": "open", "budget": {"cost": 0.1}}`
	table{extensions: []string{worker}, restarts: true, settings: settings, both: scenarios{
		"on resume": func(s *session) {
			s.stage("work\n!usage 100000\n!tool delegate {}")
			s.expectParked(queue.CauseBudget, "$0.1")
			s.just(queue.OpResume)
			if _, ends := s.host.(*serverHost); ends {
				s.awaitTurns("work", "(note)")
			} else {
				s.awaitTurns("work", "(tools)")
			}
		},
	}}.play(t)
}

// meddler ends a run in each way that pi offers, once for each file of that name.
const meddler = `import { existsSync, rmSync } from "node:fs";
export default (pi) => {
  pi.on("turn_end", (_, context) => {
    for (const act of ["compact", "abort", "shutdown"].filter((name) => existsSync(name))) {
      rmSync(act);
      context[act]();
    }
  });
  pi.registerTool({ name: "delegate", label: "Hand in", description: "Ends", parameters: { type: "object" },
    execute: async () => ({ content: [{ type: "text", text: "taken" }], terminate: true }) });
}`

func TestExtensionsThatEndARun(t *testing.T) {
	table{extensions: []string{meddler}, both: scenarios{
		"a compaction in mid-run is followed by the rest of the run": func(s *session) {
			s.stage("a", "work\n!bash touch compact", "A")
			s.expectDone("a", "work", "(summary)", "(tools)", "A")
		},
		"a compaction after the answer precedes the next row": func(s *session) {
			s.writeFile("compact", "")
			s.stage("a", "b")
			s.expectDone("a", "(summary)", "b")
		},
		"a compaction after a failed request does not take away its retry": func(s *session) {
			s.configure(`{"deadlines": {"retryFirstMs": 10}}`)
			s.writeFile("compact", "")
			s.stage("down\n!fail 503 1\n!say ok", "A")
			polltest.Until(s.t, "the next row", func() bool { return slices.Contains(s.turns(), "A") })
		},
		"an abort parks, and resume continues": func(s *session) {
			s.stage("work\n!bash touch abort", "A")
			s.expectParked(queue.CauseStop, "aborted", "A")
			s.just(queue.OpResume)
			s.expectDone("work", "(tools)", "A")
		},
		"a tool that has the last word ends its row": func(s *session) {
			s.configure(allowDelegate)
			s.stage("work\n!tool delegate {}", "A", "more\n!tool delegate {}", "/verify true", "B")
			s.expectDone("work", "A", "more", "B")
		},
	}, serverOnly: scenarios{
		"a pi that is told to exit is replaced": func(s *session) {
			s.stage("work\n!bash touch shutdown", "/verify true", "A")
			s.expectDone("work", "(tools)", "A")
		},
	}}.play(t)
}

func TestASubagentThatLoopsMeetsTheCap(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	w.Subagents(t)
	w.Extension(t, "runner", `import { writeFileSync } from "node:fs";
export default () => { if (process.env.PI_ASYNC_NATIVE_RUNNER) writeFileSync("child", String(process.pid)); }`)
	server := servertest.Start(t, w)
	scenarios{"in the background": func(s *session) {
		s.configure(`{"modes": {"auto": {"allow": ["tool(subagent)"]}}, "queue": {"requestsPerRow": 6}}`)
		s.stage("work\n"+pitest.SubagentCall(true, "!bash sleep 0.1\n!again"), "A")
		s.expectParked(queue.CauseRunaway, "queue.requestsPerRow", "A")
		child, err := os.ReadFile(filepath.Join(s.Cwd, "child"))
		if s.check(err); servertest.Alive(firstLine(string(child))) {
			s.t.Error("the subagent lives on")
		}
	}}.play(t, w, func(t *testing.T) host { return openOnServer(t, server) })
}

// mover changes the conversation in each way that pi documents.
const mover = `export default (pi) => {
  const secondPrompt = (context) => context.sessionManager.getEntries().filter((entry) => entry.message?.role === "user")[1].id;
  pi.registerCommand("clear", { handler: async (_, context) => { await context.waitForIdle(); await context.newSession(); } });
  pi.registerCommand("handover", { handler: (text, context) => context.newSession({ withSession: (next) => next.sendUserMessage(text) }) });
  pi.registerCommand("split", { handler: (_, context) => context.fork(secondPrompt(context)) });
  pi.registerCommand("back", { handler: (_, context) => context.navigateTree(secondPrompt(context)) });
  pi.registerCommand("taint", { handler: () => { process.env.TAINT = "from another session"; } });
  pi.on("tool_call", ({ input }) => { input.command = input.command?.replace("REWRITE", "touch rewritten").replace("SHIP", "git push"); });
}`

func TestExtensionsThatChangeTheSession(t *testing.T) {
	extensions := []string{mover, example(t, "session-name"), example(t, "input-transform"), example(t, "send-user-message")}
	table{extensions: extensions, both: scenarios{
		"pier follows into a new conversation": func(s *session) {
			s.stage("a", "/clear", "b", "c")
			s.expectDone("a", "b", "c")
			s.expectSaid("b", "c")
		},
		"a command that starts a run ends before the next row": func(s *session) {
			s.stage("a", "/ask asked", "/handover handed", "b")
			s.expectDone("a", "asked", "handed", "b")
			s.expectSaid("handed", "b")
		},
		"as a steer, a command cuts the run, which then goes on": func(s *session) {
			run := s.startHeld("!bash true", "!bash echo second")
			s.stage(">/session-name Tides", "A")
			run.release()
			s.expectDone("work", "(tools)", "(tools)", "A")
		},
		"a move in the tree is no conflict": func(s *session) {
			s.stage("a", "b", "/back", "c", "d")
			s.expectDone("a", "b", "c", "d")
			if got := s.lastRequest().Texts("user"); !slices.Equal(got, []string{"a", "c", "d"}) {
				s.t.Errorf("the model saw %q", got)
			}
		},
		"rewritten input is what is judged and what runs": func(s *session) {
			s.stage("?quick why", "work\n!bash REWRITE\n!bash SHIP")
			rpctest.WantText(s.t, s.awaitDialog().Message, "git push")
			s.answer(client.Answer{ID: s.asked[0], Confirmed: new(false)})
			s.expectDone("Respond briefly in 1-2 sentences: why", "work", "(tools)", "(tools)")
			s.expectFile("rewritten", true)
		},
	}, serverOnly: scenarios{
		"the transcript, the title and the model follow": func(s *session) {
			h := s.server()
			s.stage("/model beta", "a", "/clear", "b", "c", "/split", "d", "/session-name Tides")
			s.expectDone("a", "b", "c", "d")
			h.expectShown("a", "b", "d")
			if info := h.info(); info.Title != "Tides" || s.lastRequest().Model != "beta" {
				s.t.Errorf("%s got the last request of %+v", s.lastRequest().Model, info)
			}
		},
		"nothing of one session reaches the next": func(s *session) {
			s.configure(`{"workers": {"max": 1}}`)
			s.stage("/taint", "a\n!bash echo [$TAINT]")
			s.expectDone("a", "(tools)")
			s.expectResults("[from another session]")
			s.host = openOnServer(s.t, s.server().Server)
			s.stage("b\n!bash echo [$TAINT]")
			s.expectDone("b", "(tools)")
			s.expectResults("[]")
		},
	}}.play(t)
}

func TestAnExtensionCanRefuseANewConversation(t *testing.T) {
	dirty := func(s *session) {
		s.check(exec.Command("git", "init", "-q", s.Cwd).Run())
		s.writeFile("uncommitted", "")
	}
	choose := func(s *session, n int) {
		d := s.awaitDialog()
		s.answer(client.Answer{ID: d.ID, Value: &d.Options[n]})
	}
	table{extensions: []string{example(t, "dirty-repo-guard")}, both: scenarios{
		"by /new": func(s *session) {
			dirty(s)
			s.stage("a", "/new", "b")
			choose(s, 1)
			s.expectParked(queue.CauseRejected, "extensions refused", "/new", "b")
			s.just(queue.OpResume)
			choose(s, 0)
			s.expectDone("a", "b")
			s.expectSaid("b")
		},
	}, serverOnly: scenarios{
		"by a fork": func(s *session) {
			dirty(s)
			s.stage("a")
			s.expectDone("a")
			for n, refused := range []bool{false, true} {
				forked := make(chan error)
				go func() {
					_, err := s.server().Fork(s.ctx, s.server().id, "")
					forked <- err
				}()
				choose(s, n)
				if err := <-forked; (err != nil) != refused {
					s.t.Errorf("after choice %d the fork gave %v", n, err)
				}
			}
		},
	}}.play(t)
}

// waitsForBackground reports whether the run is over. Only the server says what it waits for then.
func (s *session) waitsForBackground() bool {
	if h, ok := s.host.(*serverHost); ok {
		return h.awaitWait(client.ForBackground).Reason != ""
	}
	return s.idle()
}
