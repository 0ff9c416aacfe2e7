package api_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/servertest"
	"github.com/pier/pier/queue"
)

func TestASteerJoinsTheRunAndFollowUpsWaitForItsEnd(t *testing.T) {
	f := start(t)
	f.hold("a", "\n!bash true")
	f.followUp("one")
	must(f.Send(f.ctx, f.id, client.Prompt{Message: "two", StreamingBehavior: "followUp"}))(t)
	f.send("steer") // while busy
	same(t, "queued", f.queued(), "steer", "one", "two")
	if !must(f.Session(f.ctx, f.id))(t).Busy {
		t.Error("the session is not busy")
	}

	f.HTTP.CloseIdleConnections() // the queue runs with every client gone
	f.Model.Release("a")
	f.Request(t, "two")
	f.until(client.StatusDone)
	var prompts []string
	for _, r := range f.Model.Requests() {
		prompts = append(prompts, r.Prompt())
	}
	same(t, "model requests", prompts, "!hold a\n!bash true", "steer", "one", "two")
	same(t, "transcript", f.said(), prompts...)
}

func TestStopParksAndTalkingLeavesTheRowsParked(t *testing.T) {
	f := start(t)
	f.hold("a", "")
	f.steer("steer")
	f.followUp("later")
	check(t, f.Abort(f.ctx, f.id))
	if s := must(f.Session(f.ctx, f.id))(t); s.Busy || s.Status != client.StatusParked || s.PauseReason == "" {
		t.Errorf("after abort: %+v", s)
	}
	f.send("aside")
	f.until(client.StatusParked)
	same(t, "queued", f.queued(), "steer", "later")

	f.operate(queue.OpResume)
	f.until(client.StatusDone)
	same(t, "transcript", f.said(), "!hold a", "aside", "steer", "later")
}

func TestAFailedRunParksTheQueue(t *testing.T) {
	f := start(t)
	must(f.Stage(f.ctx, f.id, client.Plan{Plan: "- !fail 400\n- next"}))(t)
	f.until(client.StatusParked)
	if q := must(f.Queue(f.ctx, f.id))(t); !q.ErrorHold || !strings.Contains(q.PauseReason, "400") || len(q.Rows) != 1 {
		t.Errorf("got %+v", q)
	}
	f.operate(queue.OpSkip)
	f.until(client.StatusDone)
	same(t, "transcript", f.said(), "!fail 400", "next")
}

func TestACommandRowRunsInItsTurnAndNeverReachesTheModel(t *testing.T) {
	f := start(t)
	staged := must(f.Stage(f.ctx, f.id, client.Plan{Plan: "\uFEFF- [ ] A\r\n- [x] old\r\n- [ ] /compact\r\n- [ ] B\r\n", Paused: true}))(t)
	same(t, "skipped", staged.Skipped, "old")
	same(t, "queued", f.queued(), "A", "/compact", "B")
	f.operate(queue.OpResume)
	f.until(client.StatusDone)
	var order []string
	for _, r := range f.Model.Requests() {
		if r.IsCompaction() {
			order = append(order, "compaction")
		} else {
			order = append(order, r.Prompt())
		}
	}
	same(t, "model requests", slices.Compact(order), "A", "compaction", "B")
}

func TestOneOfManyCallersClearsTheQueue(t *testing.T) {
	f := start(t)
	f.hold("a", "")
	f.followUp("later")
	picture := pngImage(4, 4)
	must(f.Steer(f.ctx, f.id, client.Prompt{Message: "look", Images: []queue.Image{picture}}))(t)

	replies := make([]client.Retrieved, 8)
	var callers sync.WaitGroup
	for i := range replies {
		callers.Go(func() {
			var err error
			if replies[i], err = f.ClearQueue(f.ctx, f.id); err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	full := slices.DeleteFunc(replies, func(r client.Retrieved) bool { return len(r.Steering)+len(r.FollowUp) == 0 })
	if len(full) != 1 {
		t.Fatalf("got %+v", full)
	}
	same(t, "texts", append(full[0].Steering, full[0].FollowUp...), "look", "later")
	same(t, "images", full[0].Images, picture)
	for _, body := range []string{"", "{}"} {
		if reply := f.Raw(t, "POST "+f.path+"/clear_queue", body); reply.String() != `200 {"steering":[],"followUp":[]}` {
			t.Errorf("with the body %q: %s", body, reply)
		}
	}

	past := must(f.History(f.ctx, f.id, client.Page{}))(t).Rows
	i := slices.IndexFunc(past, func(r client.PastRow) bool { return r.Text == "look" && r.Fate == queue.FateRetrieved })
	if i < 0 {
		t.Fatalf("history: %+v", past)
	}
	same(t, "the image in the history", must(f.Image(f.ctx, past[i].Images[0]))(t), pngBytes(4, 4)...)
	again := must(f.Requeue(f.ctx, f.id, full[0].RowIDs...))(t)
	same(t, "queued again", f.queued(), "look", "later")
	same(t, "its image", must(f.Row(f.ctx, f.id, again[0]))(t).Images, picture)
}

func TestACancelledEditLeavesNothingLocked(t *testing.T) {
	f := start(t)
	f.operate(queue.OpPause)
	row := f.followUp("first")
	must(f.Operate(f.ctx, f.id, queue.Operation{Type: queue.OpEditBegin, ID: row}))(t)
	must(f.Operate(f.ctx, f.id, queue.Operation{Type: queue.OpEditPatch, Patch: &queue.Patch{Text: new("draft")}}))(t)
	f.operate(queue.OpEditCancel)
	f.followUp("second")
	f.operate(queue.OpResume)
	f.until(client.StatusDone)
	same(t, "transcript", f.said(), "first", "second")
}

func TestARepeatGetsTheFirstReplyAcrossARestart(t *testing.T) {
	f := start(t)
	f.operate(queue.OpPause)
	wire := `{"version":1,"requestId":"%s","operation":{"type":"enqueue","lane":"steer","text":"wire"}}`
	posts := []struct{ route, body, other string }{
		{"/api/sessions", fmt.Sprintf(`{"cwd":%q}`, f.Cwd), fmt.Sprintf(`{"cwd":%q}`, f.Home)},
		{f.path + "/follow_up", `{"message":"taken back"}`, `{"message":"other"}`},
		{f.path + "/clear_queue", ``, ``},
		{f.path + "/steer", `{"message":"steer"}`, `{"message":"other"}`},
		{f.path + "/stage", `{"plan":"- staged"}`, `{"plan":"- other"}`},
		{f.path + "/requeue", `{"rowIds":["follow-up-1"]}`, ``},
		{f.path + "/queue", fmt.Sprintf(wire, "a"), fmt.Sprintf(wire, "b")},
		{"/api/attachments", `data`, `other`},
		{"/api/pair", ``, ``},
	}
	first := map[string]string{}
	for round := range 4 {
		switch round {
		case 2:
			f.Stop(t)
			f.Server = servertest.Start(t, f.World)
		case 3:
			check(t, f.Archive(f.ctx, f.id))
		}
		for _, p := range posts {
			reply := f.Raw(t, "POST "+p.route, p.body, "Idempotency-Key", "k")
			if round == 0 {
				first[p.route] = reply.String()
			}
			if reply.Status > 201 || reply.String() != first[p.route] {
				t.Errorf("round %d of %s:\n got %s\nwant %s", round, p.route, reply, first[p.route])
			}
			if p.other != "" && summary(f.Raw(t, "POST "+p.route, p.other, "Idempotency-Key", "k")) != "409 CONFLICT" {
				t.Errorf("round %d of %s: other content was not refused", round, p.route)
			}
		}
		same(t, "queued", f.queued(), "steer", "staged", "taken back", "wire")
		if sessions := must(f.Sessions(f.ctx, client.SessionQuery{}))(t).Sessions; round < 3 && len(sessions) != 2 {
			t.Errorf("round %d: %d sessions", round, len(sessions))
		}
	}
}

func TestARepeatedMessageIsDeliveredOnce(t *testing.T) {
	f := start(t)
	repeat := func() {
		if id, err := f.Send(client.WithKey(f.ctx, "k"), f.id, client.Prompt{Message: "once"}); err != nil || !strings.HasSuffix(id, "-1") {
			t.Error(id, err)
		}
	}
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(repeat)
	}
	callers.Wait()
	f.until(client.StatusDone)
	repeat()
	f.until(client.StatusDone)
	same(t, "transcript", f.said(), "once")
}

func TestRowsGoBackToTheirPlacesOnceAndACommandAbsorbsNone(t *testing.T) {
	f := start(t)
	f.operate(queue.OpPause)
	order := []string{f.followUp("/verify false"), f.followUp("old.txt -> new.txt"), f.followUp("last")}
	taken := must(f.ClearQueue(f.ctx, f.id))(t)
	_, err := f.Send(f.ctx, f.id, client.Prompt{Message: strings.Join(taken.FollowUp, "\n")})
	refused(t, err, 400, client.CodeValidationFailed)

	keyed := client.WithKey(f.ctx, "a key")
	order[2] = must(f.PutBack(f.ctx, f.id, order, order[2]))(t)[0]
	for range 2 {
		must(f.PutBack(keyed, f.id, order, order[1], order[0]))(t)
	}
	same(t, "put back", f.queued(), "/verify false", "old.txt -> new.txt", "last")
	_, err = f.PutBack(f.ctx, f.id, order[1:], order[0])
	refused(t, err, 400, client.CodeValidationFailed)

	before := must(f.Arrived(f.ctx, f.id, "a key"))(t)
	must(f.Steer(keyed, f.id, client.Prompt{Message: "hello"}))(t)
	same(t, "arrived", []bool{before, must(f.Arrived(f.ctx, f.id, "a key"))(t)}, false, true)
}

func TestASteerJoinsARunBesideWhichAPlanWasStaged(t *testing.T) {
	f := start(t)
	f.hold("run", "")
	must(f.Stage(f.ctx, f.id, client.Plan{Plan: "- later", Paused: true}))(t)
	f.steer("now")
	f.Model.Release("run")
	f.until(client.StatusParked)
	same(t, "transcript", f.said(), "!hold run", "now")
	same(t, "queue", f.queued(), "later")
}
