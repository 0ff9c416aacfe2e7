package queueing

import (
	"reflect"
	"slices"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/servertest"
	"github.com/pier/pier/queue"
)

func TestWhatOutlastsARestart(t *testing.T) {
	t.Parallel()
	s := open(t, servertest.New(t))
	s.just(queue.OpPause)
	s.do(queue.Operation{Type: queue.OpModes, Steer: queue.All})
	add := queue.Request{RequestID: "add", Operation: queue.Operation{Type: queue.OpEnqueue, Lane: queue.Steer, Text: "A", Images: []queue.Image{pixel}}}
	added, err := s.Do(s.ctx, s.id, add)
	s.check(err)
	s.on(s.stage("B")[0], queue.OpRemove)
	if again, err := s.Do(s.ctx, s.id, add); err != nil || !reflect.DeepEqual(again, added) {
		t.Errorf("a recent repeat got %+v, %v; want %+v", again, err, added)
	}
	s.on(added.RowID, queue.OpEditBegin)
	s.patch(queue.Patch{Text: new("draft")})
	before := s.queue()

	s.Stop(t)
	s.Server = servertest.Start(t, s.World)
	again, err := s.Do(s.ctx, s.id, add)
	s.check(err)
	q := again.Snapshot
	if again.RowID != added.RowID || !reflect.DeepEqual(q.Rows, before.Rows) || !q.Paused || q.Editing != nil || q.Modes.Steer != queue.All {
		t.Errorf("after the restart the repeat got row %s and %+v", again.RowID, q)
	}
	stale := queue.Request{ExpectedRevision: &before.Revision, Operation: queue.Operation{Type: queue.OpRemove, ID: added.RowID}}
	other := queue.Request{RequestID: "add", Operation: stale.Operation}
	for name, r := range map[string]queue.Request{"the revision that had the draft": stale, "other content under a used id": other} {
		if reply, _ := s.Do(s.ctx, s.id, r); reply.Code != queue.Conflict {
			t.Errorf("%s: got %+v, want a conflict", name, reply)
		}
	}
	if id := s.stage("C")[0]; id != "follow-up-3" {
		t.Errorf("the third row is called %s", id)
	}
}

func TestASteerOutlastsAKillDuringALongCommand(t *testing.T) {
	t.Parallel()
	s := open(t, servertest.Spawn(t, pitest.New(t), "serve"))
	s.stage("work\n!bash echo $$ >pid.new; mv pid.new pid; exec sleep 60")
	pid := s.awaitFile("pid")
	_, err := s.Steer(s.ctx, s.id, client.Prompt{Message: "steer"})
	s.check(err)

	s.Kill(t)
	s.Server = servertest.Spawn(t, s.World, "serve")
	s.expectParked(queue.CauseRestore, "restarted", "steer")
	if servertest.Alive(pid) {
		t.Error("the command outlived pier")
	}
	s.just(queue.OpResume)
	s.expectDone("work", "(tools)", "steer")
	s.expectSaid("work", "steer")
}

func TestARunStaysBehindItsSteeringWaitAcrossARestart(t *testing.T) {
	t.Parallel()
	s := open(t, servertest.New(t))
	run := s.startHeld("!bash true")
	wait := s.stage(">/pier:sleep 1h", ">A")[0]
	run.release()
	s.awaitWait("row")

	s.Stop(t)
	s.Server = servertest.Start(t, s.World)
	s.just(queue.OpResume)
	s.awaitWait("row")
	s.expectTurns("work")
	s.just(queue.OpCancelGate)
	s.on(wait, queue.OpRemove)
	s.just(queue.OpResume)
	s.expectDone("A")
}

func TestResumeAfterRestartSparesWhatIsUncertain(t *testing.T) {
	t.Parallel()
	const check = "/pier:verify echo ran >>log.new; cp log.new copy; mv copy log; sleep 600"
	w := pitest.New(t)
	servertest.Configure(t, w, `{"queue": {"resumeAfterRestart": true}}`)
	s := open(t, servertest.Spawn(t, w, "serve"))
	run, checking := s.startHeld(), open(t, s.Server)
	s.stage("A")
	id := checking.stage(check, "B")[0]
	checking.awaitFile("log")

	s.Kill(t)
	run.release()
	s.Server = servertest.Spawn(t, w, "serve")
	s.Request(t, "A")
	s.expectDone("work", "work", "A")
	s.expectSaid("work", "A")
	checking.Server = s.Server
	q := checking.expectParked(queue.CauseUncertain, "may already have run", check, "B")
	if log := checking.awaitFile("log"); !slices.Equal(q.UncertainRowIDs, []string{id}) || log != "ran\n" {
		t.Errorf("the uncertain rows are %v, and the check's log is %q", q.UncertainRowIDs, log)
	}
}
