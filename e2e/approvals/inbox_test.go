package approvals

import (
	"os"
	"strings"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/standalone/rpctest"
	"github.com/pier/pier/internal/testkit/polltest"
	"github.com/pier/pier/queue"
)

// leave queues rows of which the first goes unanswered, and returns the inbox.
func (d desk) leave(first string, later ...string) []client.Denial {
	d.t.Helper()
	d.queue(append([]string{"!hold first\n" + first}, later...)...)
	d.Model.Release("first")
	d.wantParked(queue.CauseUnattended, len(later))
	return d.denials()
}

func (d desk) retry(denial client.Denial) error { return d.Retry(d.t.Context(), d.id, denial.ID) }

func (d desk) setMode(mode string) {
	d.t.Helper()
	_, err := d.Update(d.t.Context(), d.id, client.SessionPatch{Mode: &mode})
	d.must(err)
}

func (d desk) wantError(err error, phrase string) {
	d.t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		d.t.Errorf("got %v, want a refusal that says %q", err, phrase)
	}
}

func (d desk) wantContent(name, want string) {
	d.t.Helper()
	if got, err := os.ReadFile(d.Cwd + "/" + name); string(got) != want {
		d.t.Errorf("%s holds %q (%v), want %q", name, got, err, want)
	}
}

// lastPrompts waits for rest, and returns what the model's latest conversation was sent.
func (d desk) lastPrompts() string {
	d.t.Helper()
	d.rest()
	requests := d.Model.Requests()
	return strings.Join(requests[len(requests)-1].Texts("user"), "\n")
}

func TestTheQueueStaysParkedUntilEachDenialIsSettled(t *testing.T) {
	d := open(t, hasty)
	denied := d.leave("!bash echo 1 >> a; echo $((6*7)); exit 3\n!bash touch b", "later")
	d.must(d.retry(denied[0]))
	d.must(d.retry(denied[0]))
	rpctest.WantText(t, d.lastPrompts(), "exit status 3", "42")
	d.wantParked(queue.CauseUnattended, 1)

	d.must(d.Dismiss(t.Context(), d.id, denied[1].ID))
	d.Request(t, "later")
	d.wantParked("", 0)
	d.wantError(d.retry(denied[1]), "left the inbox")
	d.send("/pier:retry " + denied[1].ID)
	d.wantParked(queue.CauseRejected, 1)
	d.wantTrace("deny/unattended deny/unattended allow/host")
	d.wantContent("a", "1\n")
	d.wantFile("b", false)
}

func TestACallThatRunsLaterTakesItsCardAway(t *testing.T) {
	d := open(t, hasty)
	denied := d.leave("!bash echo 1 >> a\n" + `!tool write {"path": "b", "content": "2"}`)
	d.wantError(d.retry(denied[1]), "only the agent can make this write call")
	d.configure(patient)
	d.send("!bash echo 1 >> a")
	d.answer(d.question(), yes)
	if s, left := d.rest(), d.denials(); len(left) != 1 || left[0].Tool != "write" || s.Denied != 1 {
		t.Errorf("the inbox holds %+v, counted as %d", left, s.Denied)
	}
	d.wantError(d.retry(denied[0]), "left the inbox")
	d.wantContent("a", "1\n")

	d.setMode("auto")
	d.send(`!tool write {"path": "b", "content": "2"}`)
	if d.rest(); len(d.denials()) != 0 {
		t.Errorf("the inbox holds %+v", d.denials())
	}
}

func TestRetryRunsALongCommandAfterNewButNotInPlanMode(t *testing.T) {
	d := open(t, hasty)
	long := strings.Repeat("word ", 1000) + "end"
	denied := d.leave("!bash echo "+long+" >> a", "/new", "unrelated")
	d.operate(queue.OpResume)
	d.Request(t, "unrelated")
	d.rest()

	d.setMode("plan")
	d.wantError(d.retry(denied[0]), "plan mode")
	d.wantFile("a", false)
	d.setMode("ask")
	d.must(d.retry(denied[0]))
	if told := d.lastPrompts(); told != "unrelated" {
		t.Errorf("the new conversation was sent %q", told)
	}
	d.wantContent("a", long+"\n")
	d.wantTrace("deny/unattended allow/host")
}

func TestARetryThatIsCutNeverStartsAgain(t *testing.T) {
	for name, cut := range map[string]func(desk) desk{
		"crash": desk.crash,
		"stop": func(d desk) desk {
			d.must(d.Abort(d.t.Context(), d.id))
			return d
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := spawn(t, hasty)
			d.must(d.retry(d.leave("!bash echo 1 >> a; sleep 20", "later")[0]))
			polltest.Until(t, "the command has begun", func() bool {
				text, _ := os.ReadFile(d.Cwd + "/a")
				return len(text) > 0
			})
			d = cut(d)
			d.operate(queue.OpResume)
			d.Request(t, "later")
			rpctest.WantText(t, d.lastPrompts(), "not run again")
			d.wantContent("a", "1\n")
		})
	}
}

func TestAnExpiredPlanHoldsTheQueueUntilItIsAnswered(t *testing.T) {
	d := open(t, `{"unattended": {"dialogTimeoutMs": 20, "continue": true}}`)
	plan := d.leave(enterPlan+exitPlan, "!bash touch built")[0]
	if plan.Question != "plan" || plan.Detail != "Rename the widget." || len(plan.Options) != 2 {
		t.Fatalf("the inbox holds %+v", plan)
	}
	_, err := d.Operate(t.Context(), d.id, queue.Operation{Type: queue.OpResume})
	d.wantError(err, "a plan is waiting")
	d.wantError(d.AnswerLate(t.Context(), d.id, plan.ID, "Approve, and work in open mode"), "must be one of")
	d.wantParked(queue.CauseUnattended, 1)
	d.wantMode("plan")

	d.must(d.AnswerLate(t.Context(), d.id, plan.ID, plan.Options[0]))
	rpctest.WantText(t, d.lastPrompts(), "I now approve the plan")
	d.wantMode("auto")
	d.wantFile("built", true)
}

func TestDismissingAnExpiredPlanSpendsNoRow(t *testing.T) {
	d := open(t, hasty)
	d.must(d.Dismiss(t.Context(), d.id, d.leave(enterPlan+exitPlan, "later")[0].ID))
	d.wantParked(queue.CauseUnattended, 1)
	d.wantMode("plan")
}

func TestAQuestionThatACrashExpiredCanBeAnswered(t *testing.T) {
	d := spawn(t, patient)
	d.queue(`!tool ask {"question": "Which port?", "options": ["80", "443"]}`, "later")
	d.question()
	d = d.crash()
	d.wantParked(queue.CauseUnattended, 1)
	asked := d.denials()[0]
	d.wantError(d.retry(asked), "takes an answer")
	d.must(d.AnswerLate(t.Context(), d.id, asked.ID, "8080"))
	rpctest.WantText(t, d.lastPrompts(), "Which port?\n\nMy answer is:\n8080\nlater")
}

func TestAPlansAnswerOutranksAModeChosenMeanwhile(t *testing.T) {
	d := open(t, "{}")
	d.send(enterPlan + exitPlan)
	q := d.question()
	d.setMode("open")
	d.answer(q, value("Approve, but ask before each change"))
	d.wantTold("you are in ask mode")
	d.wantMode("ask")
}

func TestAYesRunsConfinedIfItWasShownSoOrIsJudgedSoNow(t *testing.T) {
	const with, without = patient, `{"mode": "ask", "sandbox": false, "unattended": {"gateTimeoutMs": 500000}}`
	d := open(t, with)
	d.must(os.MkdirAll(d.Home+"/.ssh", 0o700))
	d.must(os.WriteFile(d.Home+"/.ssh/canary", []byte("sang"), 0o600))
	d.must(os.WriteFile(d.Cwd+"/peek.sh", []byte("cat "+d.Home+"/.ssh/canary > seen; echo ran >> seen"), 0o600))
	for _, c := range [][3]string{{with, without, "ran\n"}, {without, without, "sangran\n"}, {without, with, "ran\n"}} {
		d.configure(c[0])
		d.send("!bash sh peek.sh")
		q := d.question()
		d.configure(c[1])
		d.answer(q, yes)
		d.rest()
		d.wantContent("seen", c[2])
	}

	d.must(os.Remove(d.Cwd + "/seen"))
	d.configure(hasty)
	denied := d.leave("!bash sh peek.sh")
	d.setMode("open")
	d.must(d.retry(denied[0]))
	d.rest()
	d.wantContent("seen", "ran\n")
}
