package approvals

import (
	"encoding/json"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/standalone/rpctest"
	"github.com/pier/pier/queue"
)

const (
	enterPlan = "!tool enter_plan_mode {}\n"
	exitPlan  = `!tool exit_plan_mode {"plan": "Rename the widget."}` + "\n"
)

func TestOnlyAnApproveOptionEndsPlanMode(t *testing.T) {
	d := open(t, `{"mode": "open"}`)
	d.send(enterPlan + "!bash echo x > early\n" + exitPlan)
	q := d.question()
	page, err := d.Messages(t.Context(), d.id, client.Page{})
	d.must(err)
	transcript, err := json.Marshal(page)
	d.must(err)
	rpctest.WantText(t, string(transcript), "Rename the widget.")
	if q.Method != "select" || q.Timeout != 600_000 || q.Options[len(q.Options)-1] != "Keep planning" {
		t.Errorf("the question is %+v", q)
	}
	for _, unfit := range []client.Answer{yes, value("Approve"), value("")} {
		d.wantRefused(q, unfit, "400 VALIDATION_FAILED")
	}
	d.answer(q, value("Keep planning"))
	feedback := d.question()
	if feedback.Method != "input" || feedback.Timeout != q.Timeout {
		t.Errorf("the next question is %+v", feedback)
	}
	d.answer(feedback, value("Name the files."))
	d.wantTold("not approved", "Name the files.")

	d.send(exitPlan)
	d.answer(d.question(), client.Answer{Cancelled: true})
	d.wantTold("staying in plan mode")
	d.wantMode("plan")
	d.wantFile("early", false)

	d.send(exitPlan + "!bash touch approved")
	d.answer(d.question(), value(q.Options[0]))
	d.rest()
	d.wantMode("open")
	d.wantFile("approved", true)
}

func TestSilenceRefusesAPlanAndAsksNothingMore(t *testing.T) {
	d := open(t, hasty)
	d.send(enterPlan + exitPlan)
	d.wantTold("no approval from the host within 0.02 s; staying in plan mode")
	d.wantParked(queue.CauseUnattended, 0)
	d.wantMode("plan")
}

func TestPlanModeOutlastsStopACrashANewWorkerAndAFork(t *testing.T) {
	d := spawn(t, `{"workers": {"idleMs": 0}}`)
	wantPlanning := func(d desk) {
		t.Helper()
		d.send("!bash touch a")
		d.wantTold("plan mode")
		d.wantMode("plan")
	}
	d.send(enterPlan + exitPlan)
	q := d.question()
	d.must(d.Abort(t.Context(), d.id))
	d.wantRefused(q, value(q.Options[0]), tooLate)
	wantPlanning(d)

	d.send(exitPlan)
	q = d.question()
	d = d.crash()
	d.wantRefused(q, value(q.Options[0]), tooLate)
	d.send("/new")
	d.rest()
	wantPlanning(d)

	var err error
	d.id, err = d.Fork(t.Context(), d.id, "")
	d.must(err)
	wantPlanning(d)
	d.wantFile("a", false)
}

func TestReviewIsReadOnlyAndBoundedAndComesWithTheQuestion(t *testing.T) {
	d := open(t, `{"mode": "plan", "planReviewer": "scripted/beta"}`)
	// The scripted reviewer obeys the plan's own lines.
	d.send(`!tool exit_plan_mode {"plan": "!bash touch reviewer\n!bash echo read\n!say VERDICT: sound - small enough"}`)
	q := d.question()
	rpctest.WantText(t, q.Message, "sound - small enough", "scripted/beta", "not edited since")
	requests := d.Model.Requests()
	if last := requests[len(requests)-1]; last.Model != "beta" || last.Texts("tool")[1] != "read\n" {
		t.Errorf("the reviewer's last request is %+v", last)
	}
	d.wantFile("reviewer", false)
	// The session has made one request so far, and the reviewer three.
	if s, err := d.Session(t.Context(), d.id); err != nil || s.Stats.Tokens < 2*s.Stats.ContextTokens {
		t.Errorf("the review is missing from %+v (%v)", s.Stats, err)
	}
	d.answer(q, client.Answer{Cancelled: true})
	d.rest()

	d.configure(`{"planReviewer": "scripted/beta", "deadlines": {"reviewMs": 100}}`)
	d.send(`!tool exit_plan_mode {"plan": "!hold never"}`)
	rpctest.WantText(t, d.question().Message, "sound - small enough", "the plan was edited since")
	d.wantMode("plan")
}
