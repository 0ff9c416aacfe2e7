package queueing

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/queue"
)

// pauseAtTools pauses gracefully while a run with two turns of tools is in its first.
func (s *session) pauseAtTools() {
	s.t.Helper()
	run := s.startHeld("!bash echo one", "!and bash sleep 0.05; echo two", "!bash true")
	s.stage(">A", "B")
	if !s.just(queue.OpGracefulPause).GracefulPausePending {
		s.t.Error("the pause is not pending")
	}
	s.expectRefused(queue.Operation{Type: queue.OpResume}, "still finishing its tools")
	run.release()
	s.awaitQueue(func(q queue.Snapshot) bool { return !q.GracefulPausePending })
	s.expectParked(queue.CauseUser, "Resume to continue it", "A", "B")
	s.expectTurns("work")
}

func (s *session) setBudget(b client.Budget) {
	_, err := s.Update(s.ctx, s.id, client.SessionPatch{Budget: &b})
	s.check(err)
}

// hang blocks an abort for ever.
const hang = `export default (pi) => pi.on("tool_result", ({ input }) => input.command === "touch hung" ? new Promise(() => {}) : undefined);`

func TestPauses(t *testing.T) {
	scenarios{
		"a graceful pause keeps every tool's result, and resume finishes the run": func(s *session) {
			s.pauseAtTools()
			s.just(queue.OpResume)
			s.awaitRest(client.StatusDone)
			if results := strings.Fields(strings.Join(s.requests()[0].Texts("tool"), " ")); strings.Join(results, " ") != "one two" {
				s.t.Errorf("the tools' results are %q", results)
			}
			s.expectTurns("(tools)", "A", "B")
			s.expectSaid("work", "A", "B")
		},
		"a graceful pause that cuts no run offers none": func(s *session) {
			run := s.startHeld()
			s.stage("A")
			s.just(queue.OpGracefulPause)
			run.release()
			s.awaitQueue(func(q queue.Snapshot) bool { return !q.GracefulPausePending })
			s.expectParked(queue.CauseUser, "The queue is paused. Resume to go on.", "A")
		},
		"skip leaves a paused run": func(s *session) {
			s.pauseAtTools()
			s.just(queue.OpSkip)
			s.expectDone("A", "B")
		},
		"a second writer parks the queue": func(s *session) {
			run := s.startHeld("!bash true")
			s.stage("A")
			file, err := os.OpenFile(s.AwaitStatus(s.t, s.id, client.StatusRunning).SessionFile, os.O_APPEND|os.O_WRONLY, 0)
			s.check(err)
			_, err = file.WriteString(`{"type":"session_info","id":"0ddba11","parentId":null,"name":"From a terminal"}` + "\n")
			s.check(errors.Join(err, file.Close()))
			run.release()
			s.expectParked(queue.CauseConflict, "Another program", "A")
			s.just(queue.OpResume)
			s.expectDone("work", "(tools)", "A")
		},
		"an outage is retried until it is over": func(s *session) {
			s.configure(`{"deadlines": {"retryFirstMs": 10}}`)
			s.stage("down\n!fail 429 7\n!say ok", "A") // pi tries three times each time
			s.expectDone("down", "down", "down", "down", "down", "down", "down", "down", "A")
			s.expectSaid("down", "A")
		},
		"an outage shows its next try, and resume tries at once": func(s *session) {
			s.configure(`{"deadlines": {"retryFirstMs": 3600000}}`)
			s.stage("busy\n!fail 503 3\n!say ok", "A")
			if left := time.Until(s.awaitWait("retry").Until); left < time.Hour-pitest.Patience || left > time.Hour {
				s.t.Errorf("the next try is in %s", left)
			}
			s.just(queue.OpResume)
			s.expectDone("busy", "busy", "busy", "busy", "A")
		},
		"an outage that lasts too long parks": func(s *session) {
			s.configure(`{"deadlines": {"retryFirstMs": 10, "retryForMs": 50}}`)
			s.stage("gone\n!fail 529", "A")
			s.expectParked(queue.CauseError, "529", "A")
		},
		"a cost budget cuts the run, and resume grants it again": func(s *session) {
			s.setBudget(client.Budget{Cost: 0.2})
			s.stage("work\n!usage 100000\n!bash true", "A\n!usage 100000", "B") // $0.30 each
			s.expectParked(queue.CauseBudget, "$0.2", "A\n!usage 100000", "B")
			s.expectTurns("work")
			s.just(queue.OpResume)
			s.expectParked(queue.CauseBudget, "$0.2", "B")
			s.expectTurns("(tools)", "A")
		},
	}.play(t)
}

func TestStopWithAStuckExtension(t *testing.T) {
	scenarios{
		"when pi does not stop in time, it is ended": func(s *session) {
			s.stage("work\n!bash touch hung", "A")
			s.awaitFile("hung")
			s.configure(`{"deadlines": {"patienceMs": 100}}`)
			s.check(s.Abort(s.ctx, s.id))
			s.expectParked(queue.CauseStop, "stopped", "A")
		},
	}.play(t, hang)
}
