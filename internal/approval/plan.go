package approval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/approval/dialog"
	"github.com/pier/pier/internal/config"
	"github.com/pier/pier/internal/gate"
)

const (
	keepPlanning = "Keep planning"
	approveInto  = "Approve, and work in %s mode"
	approveToAsk = "Approve, but ask before each change"
)

func (a *Approver) enterPlan() (string, error) {
	if err := a.change(func(s *State) { s.enter(gate.Plan) }); err != nil {
		return "", fmt.Errorf("could not enter plan mode: %w", err)
	}
	return "You are in plan mode: only reading is allowed. Explore, then call exit_plan_mode with your plan.", nil
}

// exitPlan asks a person to approve a plan. Every outcome but an approving
// choice leaves the mode as it is.
func (a *Approver) exitPlan(ctx context.Context, plan string, show func(string)) (string, error) {
	state, c := a.State(), a.settings()
	switch {
	case c.Limit(gate.Ask) == gate.Plan:
		return "", staying("this folder's " + config.FolderFile + " permits no other mode")
	case state.Mode != gate.Plan:
		return "", fmt.Errorf("there is nothing to approve: the session is in %s mode, not plan mode", c.Limit(state.Mode))
	case strings.TrimSpace(plan) == "":
		return "", staying("the plan is empty")
	}
	show(plan)
	if a.options.Host == Nobody {
		return "", staying(nobodyToAsk)
	}

	modes, options := approvals(state, c)
	limit := c.Unattended.DialogTimeoutMs.Duration()
	question := client.Dialog{
		Method: dialog.Select, Kind: dialog.KindPlan, Title: "Approve this plan?",
		Message: a.reviewLine(ctx, c, plan), Options: append(options, keepPlanning), Detail: plan,
	}
	if ctx.Err() != nil {
		return "", staying(stopped)
	}
	outcome := a.await(ctx, a.post(question, limit), nil)
	choice, _ := outcome.Value()
	switch i := slices.Index(options, choice); {
	case i >= 0:
		return a.approve(modes[i], c)
	case choice == keepPlanning:
		return a.askFeedback(ctx, c), nil
	case outcome.Ending == dialog.Answered:
		return "", staying("the human at the host dismissed the question without approving")
	case outcome.Ending == dialog.Silent:
		return "", staying("no approval from the host within " + spell(limit))
	}
	return "", staying(stopped)
}

func staying(why string) error { return errors.New(why + "; staying in plan mode") }

// approvals returns the modes that a person may approve a plan into, and the
// option for each. The first is the mode from before the plan.
func approvals(state State, c *config.Config) (modes []gate.Mode, options []string) {
	restored := cmp.Or(state.BeforePlan, c.Mode)
	if restored == gate.Plan {
		restored = gate.Auto
	}
	modes = []gate.Mode{restored}
	options = []string{fmt.Sprintf(approveInto, c.Limit(restored))}
	if gate.Ask.Stricter(c.Limit(restored)) {
		modes, options = append(modes, gate.Ask), append(options, approveToAsk)
	}
	return modes, options
}

func (a *Approver) approve(mode gate.Mode, c *config.Config) (string, error) {
	// The option names its mode, so it outranks one that was picked while the question was open.
	if err := a.SetMode(mode); err != nil {
		return "", staying("the approval could not be stored: " + err.Error())
	}
	return fmt.Sprintf("The plan is approved, and you are in %s mode. Carry it out.", c.Limit(a.State().Mode)), nil
}

func (a *Approver) askFeedback(ctx context.Context, c *config.Config) string {
	question := client.Dialog{Method: dialog.Input, Kind: dialog.KindFeedback, Title: "What should change in the plan?"}
	feedback, _ := a.await(ctx, a.post(question, c.Unattended.DialogTimeoutMs.Duration()), nil).Value()
	const refused = "The plan is not approved: the human chose to keep planning. You are still in plan mode."
	if strings.TrimSpace(feedback) == "" {
		return refused + " They gave no feedback."
	}
	return refused + " Their feedback:\n\n" + feedback
}
