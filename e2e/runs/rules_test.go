package runs

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/polltest"
	"github.com/pier/pier/internal/testkit/servertest"
	"github.com/pier/pier/queue"
)

const consumer = `export default (pi) => pi.on("input", ({ text }) => ({ action: text === "consumed" ? "handled" : "continue" }));`

func TestDelivery(t *testing.T) {
	table{extensions: []string{consumer}, both: scenarios{
		"rows run in order": func(s *session) {
			s.stage("A", "B\n!bash true", "C")
			s.expectDone("A", "B", "(tools)", "C")
			s.expectSaid("A", "B", "C")
		},
		"a steer reaches the very next request, and a follow-up waits for the end": func(s *session) {
			run := s.startHeld("!bash true", "!bash true")
			s.stage(">A\n!bash true", "B", ">C")
			run.release()
			s.expectDone("work", "A", "(tools)", "B", "C")
		},
		"in mode all, one request takes a lane's rows together": func(s *session) {
			s.do(queue.Operation{Type: queue.OpModes, Steer: queue.All, FollowUp: queue.All})
			run := s.startHeld("!bash true")
			s.stage(">A", ">B", "C", "D")
			run.release()
			s.expectDone("work", "A+B", "C+D")
		},
		"a row that an extension consumes is delivered": func(s *session) {
			s.stage("consumed", "A", "consumed", "B")
			s.expectDone("A", "B")
			s.expectSaid("A", "B")
		},
	}}.play(t)
}

// pauseAtTools pauses gracefully while a run with two turns of tools is in its first.
func (s *session) pauseAtTools() {
	s.t.Helper()
	run := s.startHeld("!bash echo one", "!and bash echo two", "!bash echo three")
	s.stage("A")
	s.just(queue.OpGracefulPause)
	run.release()
	s.expectParked(queue.CauseUser, "paused", "A")
	s.expectTurns("work")
}

func TestPauses(t *testing.T) {
	table{both: scenarios{
		"a pause lets the run end": func(s *session) {
			run := s.startHeld("!bash true")
			s.stage(">A")
			s.just(queue.OpPause)
			run.release()
			s.expectParked(queue.CauseUser, "paused", "A")
			s.expectTurns("work", "(tools)")
			s.just(queue.OpResume)
			s.expectDone("A")
		},
		"a graceful pause keeps the tools' results, and resume continues the run": func(s *session) {
			s.pauseAtTools()
			s.just(queue.OpResume)
			s.expectDone("(tools)", "(tools)", "A")
			s.expectResults("one", "two", "three")
			s.expectSaid("work", "A")
		},
		"skip leaves the cut run": func(s *session) {
			s.pauseAtTools()
			s.just(queue.OpSkip)
			s.expectDone("A")
			s.expectResults("one", "two")
		},
		"resume after Stop goes on with the next row": func(s *session) {
			s.startHeld()
			s.stage(">A", "B")
			s.stop()
			s.expectParked(queue.CauseStop, "next row", "A", "B")
			s.just(queue.OpResume)
			s.expectDone("work", "work+A", "B")
		},
	}}.play(t)
}

// tick ends a compaction in a millisecond of its own: pi takes a reply begun in the same one for an older one.
const tick = `import { setTimeout } from "node:timers/promises";
export default (pi) => pi.on("session_compact", () => setTimeout(2));`

func TestFailures(t *testing.T) {
	table{extensions: []string{tick}, keepRecent: true, both: scenarios{
		"a refused request parks, and resume tries it again": func(s *session) {
			s.stage("refused\n!fail 400 1\n!say ok", ">A")
			if !s.expectParked(queue.CauseError, "scripted failure", "A").ErrorHold {
				s.t.Error("there is no error hold")
			}
			s.expectTurns("refused")
			s.just(queue.OpResume)
			s.expectDone("refused", "A")
			s.expectSaid("refused", "A")
		},
		"pi's own retry recovers, and no steer goes before it": func(s *session) {
			s.stage("flaky\n!fail 500 2\n!say ok", ">A")
			s.expectDone("flaky", "flaky", "flaky", "A")
		},
		"an overflow is compacted, and the run goes on": func(s *session) {
			s.stage("first\n"+strings.Repeat("padding ", 100), "long\n!overflow 1\n!say ok", ">A")
			s.expectDone("first", "long", "(summary)", "long", "A")
		},
		"a shell call has a deadline": func(s *session) {
			s.configure(`{"deadlines": {"shellMs": 100}}`)
			s.stage("work\n!bash sleep 600", "A")
			s.expectDone("work", "(tools)", "A")
			s.expectResults("timed out")
		},
	}, serverOnly: scenarios{
		"an outage that outlasts pi's retries shows its next try, and resume tries at once": func(s *session) {
			s.configure(`{"deadlines": {"retryFirstMs": 3600000}}`)
			s.stage("down\n!fail 503 3\n!say ok", "A")
			server := s.server()
			server.Await(s.t, server.id, func(now client.Session) bool { return now.Wait != nil && now.Wait.For == "retry" })
			s.expectTurns("down", "down", "down")
			s.just(queue.OpResume)
			s.expectDone("down", "A")
		},
	}}.play(t)
}

func TestCommands(t *testing.T) {
	table{both: scenarios{
		"a check that passes lets the next row go": func(s *session) {
			s.stage("build\n!bash touch built", "/verify test -e built", "A")
			s.expectDone("build", "(tools)", "A")
		},
		"a check that fails parks with its output, and resume repeats it": func(s *session) {
			s.stage("/verify ls fixed", "A")
			s.expectParked(queue.CauseRejected, "No such file", "/verify ls fixed", "A")
			s.expectTurns()
			s.writeFile("fixed", "")
			s.just(queue.OpResume)
			s.expectDone("A")
		},
		"a steering check runs between two requests of the run": func(s *session) {
			run := s.startHeld("!bash echo early >log; cat log", "!bash cat log")
			s.stage(">/verify echo checked >>log", "A")
			run.release()
			s.expectDone("work", "(tools)", "(tools)", "A")
			s.expectResults("early", "early\nchecked")
		},
		"a model applies from its row on": func(s *session) {
			s.stage("before", "/model beta", "after")
			s.expectDone("before", "after")
			if before, after := s.Request(s.t, "before").Model, s.lastRequest().Model; before != "alpha" || after != "beta" {
				s.t.Errorf("the models were %s and %s", before, after)
			}
		},
		"a new conversation keeps the thinking level, and none of the messages": func(s *session) {
			s.stage("old", "/thinking high", "/new", "fresh")
			s.expectDone("old", "fresh")
			if old, fresh := s.Request(s.t, "old"), s.lastRequest(); old.Thinking == "high" || fresh.Thinking != "high" || len(fresh.Texts("user")) != 1 {
				s.t.Errorf("the levels were %q and %q, and the model last got %q", old.Thinking, fresh.Thinking, fresh.Texts("user"))
			}
			s.expectSaid("fresh")
		},
		"a compaction runs in its turn, unseen": func(s *session) {
			s.stage("A", "/compact", "B")
			s.expectDone("A", "(summary)", "B")
			s.expectSaid("A", "B")
		},
		"a template that a reload finds expands at delivery": func(s *session) {
			run := s.startHeld()
			s.stage("/reload", "/greet world")
			pitest.WriteFile(s.t, filepath.Join(s.AgentDir, "prompts", "greet.md"), "Hello, $1")
			run.release()
			s.expectDone("work", "Hello, world")
		},
		"a sleep ends by itself, or is cancelled and then held": func(s *session) {
			long := s.stage("/sleep 1ms", "A", "/sleep 1h", "B")[2]
			s.awaitInFlight(long)
			s.just(queue.OpCancelGate)
			if q := s.expectParked(queue.CauseUser, "cancelled", "/sleep 1h", "B"); !q.Rows[0].Paused || len(q.UncertainRowIDs) > 0 {
				s.t.Errorf("got %+v, want the row held and not uncertain", q)
			}
			s.expectTurns("A")
			s.do(queue.Operation{Type: queue.OpRemove, ID: long})
			s.just(queue.OpResume)
			s.expectDone("B")
		},
	}}.play(t)
}

func TestQuestions(t *testing.T) {
	const nobodyAnswers = `{"highConsequence": ["touch *"], "unattended": {"gateTimeoutMs": 1}}`
	table{both: scenarios{
		"a yes runs the call, a no does not, and neither parks": func(s *session) {
			s.configure(`{"highConsequence": ["touch *"]}`)
			s.stage("work\n!bash touch yes\n!bash touch no", "A")
			s.confirm(true)
			s.confirm(false)
			s.expectDone("work", "(tools)", "(tools)", "A")
			s.expectFile("yes", true)
			s.expectFile("no", false)
		},
		"one unanswered question parks after the run": func(s *session) {
			s.configure(nobodyAnswers)
			s.stage("work\n!bash touch asked\n!bash true", "A")
			s.expectParked(queue.CauseUnattended, "unanswered", "A")
			s.expectTurns("work", "(tools)", "(tools)")
			s.just(queue.OpResume)
			s.expectDone("A")
			s.expectFile("asked", false)
		},
		"three in a row cut the run, and resume continues it": func(s *session) {
			s.configure(nobodyAnswers)
			s.stage("work\n"+strings.Repeat("!bash touch asked\n", 3)+"!bash true", "A")
			s.expectParked(queue.CauseUnattended, "3 questions", "A")
			s.expectTurns("work", "(tools)", "(tools)")
			s.just(queue.OpResume)
			s.expectDone("(tools)", "(tools)", "A")
			s.expectFile("asked", false)
		},
	}}.play(t)
}

// expectContinued ends pier in the middle of a run.
func (s *session) expectContinued(end func()) {
	s.t.Helper()
	run := s.startHeld()
	s.stage(">A", "B")
	pi := strconv.Itoa(s.pid())
	if !servertest.Alive(pi) {
		s.t.Fatalf("pi %s does not run", pi)
	}
	end()
	polltest.Until(s.t, "pi to end with pier", func() bool { return !servertest.Alive(pi) })
	run.release()
	s.expectParked(queue.CauseRestore, "", "A", "B")
	s.expectTurns("work")
	s.just(queue.OpResume)
	s.expectDone("work", "A", "B")
	s.expectSaid("work", "A", "B")
}

func TestRestarts(t *testing.T) {
	table{extensions: []string{informer}, restarts: true, both: scenarios{
		"after a kill in mid-run, resume continues the run once": func(s *session) { s.expectContinued(s.crash) },
		"after an orderly restart in mid-run, it does too":       func(s *session) { s.expectContinued(s.restart) },
		"paused rows outlast an orderly restart": func(s *session) {
			s.stage("first")
			s.expectDone("first")
			s.just(queue.OpPause)
			s.stage("A", ">B")
			s.restart()
			s.awaitRest("the rows, paused", func(q queue.Snapshot) bool { return q.Paused && len(q.Rows) == 2 })
			s.expectTurns()
			s.just(queue.OpResume)
			s.expectDone("A", "B")
			s.expectSaid("first", "A", "B")
		},
	}}.play(t)
}
