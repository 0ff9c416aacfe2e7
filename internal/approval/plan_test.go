package approval

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/gate"
)

// submit enters plan mode and submits a plan. It returns what the model is told.
func (f *fixture) submit(plan string) string {
	f.t.Helper()
	_, err := f.enterPlan()
	must(f.t, err)
	asked := len(f.asked)
	return fmt.Sprint(f.exitPlan(f.t.Context(), plan, func(shown string) {
		if shown != plan || len(f.asked) != asked {
			f.t.Errorf("%q was shown after the question", shown)
		}
	}))
}

func TestOnlyAnApproveOptionLeavesPlanMode(t *testing.T) {
	for _, c := range []struct {
		answers []client.Answer
		told    string
		mode    gate.Mode
		asked   int
	}{
		{[]client.Answer{value("Approve, and work in open mode")}, "is approved", gate.Open, 1},
		{[]client.Answer{value("Approve, but ask before each change")}, "is approved", gate.Ask, 1},
		{[]client.Answer{value(keepPlanning), value("Use fewer files.")}, "Use fewer files.", gate.Plan, 2},
		{[]client.Answer{value(keepPlanning)}, "no feedback", gate.Plan, 2},
		{[]client.Answer{cancel}, "without approving", gate.Plan, 1},
		{[]client.Answer{yes}, "no approval from the host within 10 min", gate.Plan, 1},
		{[]client.Answer{value("Approve")}, "no approval from the host within 10 min", gate.Plan, 1},
		{nil, "no approval from the host within 10 min; staying in plan mode", gate.Plan, 1},
	} {
		inBubble(t, `{"mode": "open"}`, func(t *testing.T, f *fixture) {
			wantText(t, f.says(c.answers...).submit("1. Do it."), c.told)
			if f.State().Mode != c.mode || len(f.asked) != c.asked || f.asked[c.asked-1].Timeout != 600_000 {
				t.Errorf("%q: the mode is %s after %+v", c.told, f.State().Mode, f.asked)
			}
		})
	}
}

func TestApprovalRestoresTheModeFromBefore(t *testing.T) {
	inBubble(t, "{}", func(t *testing.T, f *fixture) {
		must(t, f.SetMode(gate.Ask))
		f.submit("first") // entering plan mode twice must not forget ask
		f.says(value("Approve, and work in ask mode")).submit("second")
		if got := f.State(); got.Mode != gate.Ask || got.BeforePlan != "" || len(f.asked[1].Options) != 2 {
			t.Errorf("got %+v from %q", got, f.asked[1].Options)
		}
	})
	inBubble(t, `{"mode": "plan"}`, func(t *testing.T, f *fixture) {
		wantText(t, f.says(value("Approve, and work in auto mode")).submit("plan"), "you are in auto mode")
	})
}

func TestPlanModeOutlastsStopAndAFailedSave(t *testing.T) {
	inBubble(t, "{}", func(t *testing.T, f *fixture) {
		time.AfterFunc(time.Second, f.options.Board.CancelAll)
		wantText(t, f.submit("plan"), "stopped", "staying in plan mode")
		wantText(t, f.says(value("Approve, and work in auto mode")).submit("plan"), "disk full", "staying in plan mode")
		f.expect(bash("touch a"), gate.Deny, gate.SourceMode, "plan mode")
	}, func(o *Options) {
		o.Save = func(s State) error {
			if s.Mode != gate.Plan {
				return errors.New("disk full")
			}
			return nil
		}
	})
}

func TestEnteringPlanModeDropsNoRestriction(t *testing.T) {
	inBubble(t, `{"modes": {"auto": {"deny": ["read(notes)"]}}}`, func(t *testing.T, f *fixture) {
		_, err := f.enterPlan()
		must(t, err)
		f.expect(bash("cat notes"), gate.Deny, gate.SourceDeny, "")
	})
}

func TestReviewLineComesWithTheQuestion(t *testing.T) {
	reviews := 0
	review := func(ctx context.Context, r Review) (string, error) {
		reviews++
		if r.Plan == "quick" {
			return "I read it.\n\n**VERDICT:** **revise** -\n no tests", nil
		}
		<-ctx.Done()
		return "", ctx.Err()
	}
	inBubble(t, `{"planReviewer": "some/model"}`, func(t *testing.T, f *fixture) {
		for i, c := range [][2]string{
			{"slow", "Review: none, no verdict within 2 min (reviewer some/model)"},
			{"quick", "Review: revise - no tests (reviewer some/model; not edited since)"},
			{"quick", "Review: revise - no tests (reviewer some/model; not edited since)"},
			{"slow", "Review: revise - no tests (reviewer some/model; the plan was edited since)"},
		} {
			if f.submit(c[0]); f.asked[i].Message != c[1] {
				t.Errorf("got %q, want %q", f.asked[i].Message, c[1])
			}
		}
		if reviews != 3 {
			t.Errorf("%d reviews ran", reviews)
		}
	}, func(o *Options) { o.Review = review })
}

func TestAskGivesTheAnswerOrSaysThereWasNone(t *testing.T) {
	inBubble(t, "{}", func(t *testing.T, f *fixture) {
		ask := func(options ...string) string { return fmt.Sprint(f.ask(t.Context(), "Which port?", options)) }
		f.says(value("8080"), value("neither"), cancel)
		wantText(t, ask(), "answered: 8080")
		wantText(t, ask("80", "443"), "answered: neither")
		wantText(t, ask(), "gave no answer")
		wantText(t, ask(), "no answer from the host within 10 min")
		wantText(t, f.asked[0].Method+" "+f.asked[1].Method, "input select")
	})
}
