package session

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/config"
	"github.com/pier/pier/internal/notify"
	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/sandbox"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/polltest"
	"github.com/pier/pier/queue"
)

func TestASessionAtRestHasStoredAllThatItDid(t *testing.T) {
	f := newFixture(t, "")
	f.check(exec.Command("git", "init", "-q", f.world.Cwd).Run())
	s, _ := f.create()
	first := f.send(s, Message, "Write a note\n!bash echo hi > note.txt")
	f.send(s, FollowUp, "/verify cat note.txt")
	info := f.awaitStatus(s, client.StatusDone)

	if info.Title != "Write a note" || info.Model != "scripted/alpha" || info.Stats.Tokens == 0 || info.Busy {
		t.Errorf("session: %+v", info)
	}
	runs := must(f.Store.Runs(f.ctx, s.id, "", 10)).Runs
	if len(runs) != 2 || runs[0].Detail != "hi\n" || runs[0].Outcome != "done" {
		t.Fatalf("runs: %+v", runs)
	}
	if run := runs[1]; run.RowID != first || run.Outcome != "done" || run.Allowed != 1 || len(run.Files) != 1 || run.Files[0].Path != "note.txt" {
		t.Errorf("the first row's run: %+v", run)
	}
	if notice := <-f.notices; notice.Kind != notify.Done || notice.Title != "Write a note" {
		t.Errorf("notice: %+v", notice)
	}
	if busy := f.Pool.Stats().Busy; busy != 0 {
		t.Errorf("%d workers are still lent", busy)
	}
}

func TestAFailedWriteIsNotTakenForOneThatChangedNothing(t *testing.T) {
	f := newFixture(t, "")
	s, release := f.create()
	defer release()
	f.check(s.flush(f.ctx))
	s.update(func() { s.record.Budget.Cost = math.NaN() }) // cannot be encoded
	if s.flush(f.ctx) == nil {
		t.Fatal("the write succeeded")
	}
	landed := must(f.Store.Session(f.ctx, s.id))
	landed.Budget.Cost = 1
	f.check(f.Store.Commit(f.ctx, store.Write{SessionID: s.id, Session: &landed}))

	s.update(func() { s.record.Budget.Cost = 0 })
	f.check(s.flush(f.ctx))
	if cost := must(f.Store.Session(f.ctx, s.id)).Budget.Cost; cost != 0 {
		t.Errorf("the store kept a cost of %v", cost)
	}
}

func TestARunsFiguresAreStoredWhileItWorks(t *testing.T) {
	f := newFixture(t, "")
	s, _ := f.create()
	row := f.send(s, Message, "!bash true\n!hold long")
	f.check(f.world.Model.Held(f.ctx, "long"))
	polltest.Until(t, "a crash would keep the figures", func() bool {
		run, _ := f.Store.Run(f.ctx, s.id, row)
		return run.Allowed == 1 && run.Cost > 0 && run.Cost == s.Info().Stats.Cost && run.DurationMs > 0
	})
}

func TestUnloadingChangesNothing(t *testing.T) {
	f := newFixture(t, "")
	s, release := f.create()
	f.send(s, Message, "!hold a\n!bash true\n!fail 400")
	f.send(s, FollowUp, "later")
	f.world.Model.Release("a")
	f.awaitStatus(s, client.StatusParked)
	before := s.Queue()
	release()
	<-s.life.Done()

	again, _ := f.open(s.id)
	if after := again.Queue(); again == s || !before.ErrorHold || !reflect.DeepEqual(before, after) {
		t.Errorf("before %+v\nafter %+v", before, after)
	}
}

func TestAStreamKeepsItsPositionsForHalfAMinuteWithoutAReader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		f := &fixture{T: t, ctx: t.Context(), world: &pitest.World{Cwd: dir}}
		db := must(store.Open(f.ctx, store.Options{Path: filepath.Join(dir, "pier.db")}))
		f.Manager = NewManager(Options{Store: db, Keeper: sandbox.NewKeeper(), Config: must(config.Open(filepath.Join(dir, "pier.json"))), Environ: []string{"HOME=" + dir}, Log: slog.Default()})
		defer func() { f.check(errors.Join(f.Close(f.ctx), db.Close())) }()
		s, leave := f.create()
		feed := s.Feed()
		leave()

		time.Sleep(30 * time.Second) // on the test's own clock
		if again, _ := f.open(s.id); again.Feed() != feed {
			t.Error("the session was unloaded, so its reader would get a reset")
		}
	})
}

func TestAParkedSessionIsListedWithEveryStoredRow(t *testing.T) {
	f := newFixture(t, "")
	s, _ := f.create()
	f.operate(s, queue.Operation{Type: queue.OpPause})
	for n := 1; n <= 3; n++ {
		f.send(s, FollowUp, "row")
		// The store is all that a crash at this moment would leave.
		list, _, err := f.Store.Sessions(f.ctx, store.Query{Statuses: []client.Status{client.StatusParked}})
		f.check(err)
		if one := must(f.Store.Session(f.ctx, s.id)); one.Queued != n || list[0].Queued != n {
			t.Fatalf("%d rows, shown as %d and listed as %d", n, one.Queued, list[0].Queued)
		}
	}
}

func TestAnOrderlyStopLeavesARunToContinue(t *testing.T) {
	f := newFixture(t, "")
	s, _ := f.create()
	f.send(s, Message, "!hold a\n!say finished")
	f.send(s, FollowUp, "next")
	f.check(f.world.Model.Held(f.ctx, "a"))
	f.restart()

	if info := must(f.Get(f.ctx, s.id)); info.Status != client.StatusParked || info.Queued != 1 {
		t.Fatalf("after the restart: %+v", info)
	}
	f.world.Model.Release("a")
	s, _ = f.open(s.id)
	f.operate(s, queue.Operation{Type: queue.OpResume})
	f.awaitStatus(s, client.StatusDone)
	if said := f.said(s.id); !slices.Equal(said, []string{"!hold a\n!say finished", "next"}) {
		t.Errorf("said %q", said)
	}
	if run := must(f.Store.Run(f.ctx, s.id, "steer-1")); run.Outcome != "done" || !strings.Contains(run.Detail, "finished") {
		t.Errorf("the cut run: %+v", run)
	}
}

func TestAMessageAfterStopLiftsThePauseOnlyIfNothingIsParked(t *testing.T) {
	f := newFixture(t, "")
	s, _ := f.create()
	f.check(s.Abort(f.ctx))
	f.send(s, Message, "!hold a")
	if s.Queue().Paused {
		t.Error("an empty queue stayed paused")
	}
	f.check(f.world.Model.Held(f.ctx, "a"))

	f.send(s, FollowUp, "parked")
	f.check(s.Abort(f.ctx))
	f.send(s, Message, "!hold b\n!bash true")
	f.send(s, Steer, "joins")
	f.world.Model.Release("b")
	f.awaitStatus(s, client.StatusParked)
	if said := f.said(s.id); !slices.Equal(said, []string{"!hold a", "!hold b\n!bash true", "joins"}) {
		t.Errorf("said %q", said)
	}
}

func TestStopAtAnyMomentLosesAndRepeatsNothing(t *testing.T) {
	f := newFixture(t, "")
	s, _ := f.create()
	random := rand.New(rand.NewPCG(1, 2))
	var sent []string
	for round := range 40 {
		for range 2 {
			sent = append(sent, fmt.Sprint("row ", len(sent)))
			f.send(s, FollowUp, sent[len(sent)-1])
		}
		f.operate(s, queue.Operation{Type: queue.OpResume})
		if round == 0 {
			f.awaitStatus(s, client.StatusDone) // pi has started
		}
		f.awaitWrites(s, random.IntN(6))
		f.check(s.Abort(f.ctx))
		if q := s.Queue(); s.Info().Busy || q.InFlight != nil || len(q.UncertainRowIDs) > 0 {
			t.Fatalf("after Stop: %+v\n%+v", s.Info(), q)
		}
	}
	f.operate(s, queue.Operation{Type: queue.OpResume})
	f.awaitStatus(s, client.StatusDone)
	if said := f.said(s.id); !slices.Equal(said, sent) {
		t.Errorf("said %q", said)
	}
}

func TestAPauseAtAnyMomentOfASteeredRunLeavesNoWorkUndone(t *testing.T) {
	f := newFixture(t, "")
	s, _ := f.create()
	var sent []string
	for round := range 12 {
		// The first wait cuts a run that a steer then joins, the second one that must go on by itself.
		work, steer := fmt.Sprint("work ", round, "\n!bash true"), fmt.Sprint("steer ", round, "\n!bash true")
		sent = append(sent, work, steer)
		earlier := len(f.world.Model.Requests())
		must(s.Stage(f.ctx, "", []queue.Submission{
			{Lane: queue.FollowUp, Text: work}, {Lane: queue.Steer, Text: "/pier:sleep 1ms"},
			{Lane: queue.Steer, Text: steer}, {Lane: queue.Steer, Text: "/sleep 1ms"},
		}, false))
		f.awaitWrites(s, round)
		f.operate(s, queue.Operation{Type: []string{queue.OpPause, queue.OpGracefulPause}[round%2]})
		f.await(s, func(info client.Session) bool { return !info.Busy })
		polltest.Until(t, "the pause has taken effect", func() bool { return !s.Queue().GracefulPausePending })
		f.operate(s, queue.Operation{Type: queue.OpResume})
		f.awaitStatus(s, client.StatusDone)
		var endings []string
		for _, request := range f.world.Model.Requests()[earlier:] {
			endings = append(endings, request.Messages[len(request.Messages)-1].Role)
		}
		// A pause that only withholds the steers lets the first run finish.
		if got := strings.Join(endings, " "); got != "user user tool" && got != "user tool user tool" {
			t.Fatalf("round %d: the requests end in: %s", round, got)
		}
	}
	if said := f.said(s.id); !slices.Equal(said, sent) {
		t.Errorf("said %q", said)
	}
}

func TestNoRunStartsBehindAnArchive(t *testing.T) {
	f := newFixture(t, "")
	s, _ := f.create()
	f.send(s, Message, "!hold a")
	f.check(f.world.Model.Held(f.ctx, "a"))
	for range 10 {
		refused := make(chan error)
		go func() {
			var err error
			for err == nil {
				_, err = s.Send(f.ctx, Message, "", client.Prompt{Message: "!hold a"})
			}
			refused <- err
		}()
		must(s.Update(f.ctx, client.SessionPatch{Archived: new(true)}))
		err := <-refused
		working := s.loop.View().Working
		if info := s.Info(); !errors.Is(err, ErrArchived) || working || info.Busy || info.Status != client.StatusArchived {
			t.Fatalf("refused with %v, working: %v, %+v", err, working, info)
		}
		must(s.Update(f.ctx, client.SessionPatch{Archived: new(false)}))
	}
}

func TestAWaitForAWorkerIsVisibleAndCanBeGivenUp(t *testing.T) {
	f := newFixture(t, `"workers": {"max": 1},`)
	first, _ := f.create()
	f.send(first, Message, "!hold a")
	f.check(f.world.Model.Held(f.ctx, "a"))
	second, _ := f.create()
	f.send(second, Message, "waits")
	if wait := f.awaitStatus(second, client.StatusWaiting).Wait; wait.For != "worker" {
		t.Errorf("waits for %+v", wait)
	}
	if taken := must(second.Clear(f.ctx, "")); !slices.Equal(taken.Steering, []string{"waits"}) {
		t.Errorf("took back %+v", taken)
	}
	f.awaitStatus(second, client.StatusIdle)
}

func TestTheModelIsCheckedAndOutlastsANewConversation(t *testing.T) {
	f := newFixture(t, "")
	_, err := f.Create(f.ctx, IDFor(""), client.NewSession{Cwd: f.world.Cwd, Model: "gamma"})
	if refusal, ok := errors.AsType[*InvalidError](err); !ok || refusal.Field != "model" || !strings.Contains(refusal.Message, "scripted/beta") {
		t.Fatalf("an unknown model: %v", err)
	}
	s, _ := f.open(must(f.Create(f.ctx, IDFor(""), client.NewSession{Cwd: f.world.Cwd, Model: "beta"})).SessionID)
	if _, err := s.Update(f.ctx, client.SessionPatch{Model: new("gamma"), Title: new("changed")}); err == nil || s.Info().Title != "" {
		t.Errorf("a refused patch gave %v and left %+v", err, s.Info())
	}
	for _, text := range []string{"one", "/new", "two"} {
		f.send(s, FollowUp, text)
	}
	if request := f.world.Request(t, "two"); request.Model != "beta" || len(request.Texts("user")) != 1 {
		t.Errorf("after /new: %+v", request)
	}
	f.awaitStatus(s, client.StatusDone)
	if said := f.said(s.id); !slices.Equal(said, []string{"one", "two"}) {
		t.Errorf("said %q", said)
	}
}

func TestAFoldersCatalogHasTheLevelsOfTheModelAskedFor(t *testing.T) {
	f := newFixture(t, "")
	levels := func(model string) []string { return must(f.Catalog(f.ctx, f.world.Cwd, model)).ThinkingLevels }
	if beta, usual := levels("scripted/beta"), levels(""); slices.Contains(beta, "high") || !slices.Contains(usual, "high") {
		t.Errorf("the model that cannot think has %q, and the default after it %q", beta, usual)
	}
	_, err := f.Catalog(f.ctx, f.world.Cwd, "gamma")
	if refusal, ok := errors.AsType[*InvalidError](err); !ok || refusal.Field != "model" {
		t.Errorf("an unknown model: %v", err)
	}
}

func TestATerminalsSessionIsListedFoundContinuedAndForked(t *testing.T) {
	f := newFixture(t, "")
	terminal := f.world.Runtime.Command(f.world.Environ)
	terminal.Dir, terminal.Args = f.world.Cwd, append(terminal.Args, "-p", "Tides", "The moon pulls")
	f.check(terminal.Run())

	found := must(f.List(f.ctx, client.SessionQuery{Search: "MOON"})).Sessions
	if len(found) != 1 || !found[0].Terminal || !strings.Contains(found[0].Snippet, "moon") {
		t.Fatalf("found %+v", found)
	}
	// The same query of the store as a search makes, and so the same shared answer.
	if all := must(f.List(f.ctx, client.SessionQuery{Limit: 1000})).Sessions; all[0].Snippet != "" {
		t.Errorf("the search left %q in the list", all[0].Snippet)
	}
	if none := must(f.List(f.ctx, client.SessionQuery{Search: "sun"})).Sessions; len(none) != 0 {
		t.Errorf("found %+v", none)
	}
	fork := must(f.Fork(f.ctx, IDFor(""), found[0].SessionID, ""))
	s, _ := f.open(found[0].SessionID)
	f.send(s, Message, "and then")
	f.awaitStatus(s, client.StatusDone)
	if original, forked := f.said(s.id), f.said(fork.SessionID); len(original) != 3 || len(forked) != 2 {
		t.Errorf("the original has %q and the fork %q", original, forked)
	}
}

func TestAMissingFolderParksWithItsName(t *testing.T) {
	f := newFixture(t, "")
	dir := t.TempDir()
	s, _ := f.open(must(f.Create(f.ctx, IDFor(""), client.NewSession{Cwd: dir})).SessionID)
	f.check(os.Remove(dir))
	f.send(s, Message, "hello")
	if info := f.awaitStatus(s, client.StatusParked); info.Queued != 1 || !strings.Contains(info.Error, dir) {
		t.Errorf("%+v", info)
	}
}

func TestACompactionOfAPiThatHasEndedHoldsNothingUp(t *testing.T) {
	f := newFixture(t, "")
	s, _ := f.create()
	b := must(s.borrow(f.ctx))
	s.listen(b, pi.Event{Type: "compaction_start", Raw: []byte(`{"reason":"manual"}`)})
	s.giveBack(b)
	s.discard(false)
	if q := s.Queue(); q.Compaction != "" {
		t.Errorf("the queue waits for the end of a compaction that it will never hear: %+v", q)
	}
}
