package approval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/approval/dialog"
	"github.com/pier/pier/internal/config"
	"github.com/pier/pier/internal/gate"
	"github.com/pier/pier/internal/sandbox"
	"github.com/pier/pier/internal/util/clip"
)

// This file has what a person can still do about a question whose time ran out.

const questionPreview = 200

// unansweredDialog is the verdict that keeps a dialog in the inbox. It has the
// dialog's id, so that recovering twice records one.
func unansweredDialog(d client.Dialog, mode gate.Mode) Decision {
	kept := Decision{
		Entry:  client.TraceEntry{ID: d.ID, At: time.Now(), Tool: d.Tool, Preview: d.Preview, Mode: string(mode)},
		Detail: d.Detail, Call: d.Call, Where: d.Where,
	}
	switch d.Kind {
	case dialog.KindGate:
		kept.Why = strings.TrimSuffix(strings.TrimPrefix(d.Message, d.Preview+"\n\n"), runsOutside)
	case dialog.KindPlan:
		kept.Entry.Tool = "exit_plan_mode"
		kept.Options = slices.DeleteFunc(slices.Clone(d.Options), func(option string) bool { return option == keepPlanning })
	case dialog.KindAsk:
		kept.Entry.Tool, kept.Detail, kept.Options = "ask", d.Title, d.Options
	}
	if d.Kind != dialog.KindGate {
		kept.Question, kept.Entry.Preview = d.Kind, clip.Line(kept.Detail, questionPreview)
	}
	kept.settle(gate.Deny, sourceUnattended, "no answer from the host within "+spell(config.Millis(d.Timeout).Duration()))
	return kept
}

// Expired returns the verdict on a question of pier's that was still open when pier ended.
func Expired(d client.Dialog, mode gate.Mode) (Decision, bool) {
	kept := unansweredDialog(d, mode)
	kept.Entry.Reason += ": pier ended while it waited"
	return kept, slices.Contains([]string{dialog.KindGate, dialog.KindPlan, dialog.KindAsk}, d.Kind)
}

// WasUnanswered reports whether a verdict was put into the inbox.
func WasUnanswered(e client.TraceEntry) bool { return e.Source == sourceUnattended }

// Supersedes reports whether this call, which runs, leaves an entry of the inbox without a purpose.
func (d Decision) Supersedes(old client.Denial) bool {
	switch {
	case old.Tool != d.call.Tool:
		return false
	case old.Question == dialog.KindPlan:
		return true
	case old.Question == dialog.KindAsk:
		return fields(d.call.Input)["question"] == any(old.Detail)
	}
	return old.Detail == detail(d.call)
}

// rejudge judges a denied command as things stand, but no more loosely than it
// was shown. was is its fingerprint. An error says why pier cannot run it.
func (a *Approver) rejudge(d client.Denial, was string) (gate.Call, judgement, error) {
	call := gate.ShellCall(d.Detail)
	j := a.judge(a.State(), call)
	switch {
	case d.Tool != "bash" || d.Where == inExtension || j.Kind != gate.Deny && was != fingerprint(call, j.Pinned):
		return call, j, fmt.Errorf("only the agent can make this %s call: dismiss it, ask the agent for it again, and allow it then", d.Tool)
	case j.Kind == gate.Deny:
		return call, j, fmt.Errorf("it cannot run in %s mode: %s", j.mode, j.Reason)
	case d.Where == inSandbox:
		j = j.noLooserThan(judgement{sandboxed: true})
	}
	return call, j, nil
}

// CheckRetry says why Retry would refuse a denied call just now, if it would.
func (a *Approver) CheckRetry(d client.Denial, was string) error {
	_, _, err := a.rejudge(d, was)
	return err
}

// RetryID is the id of the verdict that lets a denied command run. It is stored
// before the command starts, so without it the command has not run.
func RetryID(traceID string) string { return traceID + "-retry" }

// Retry runs a denied command that a person has allowed since.
func (a *Approver) Retry(ctx context.Context, denied client.Denial, was string, c sandbox.Command) (status int, err error) {
	call, j, err := a.rejudge(denied, was)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return 0, err
	}
	d := newDecision(call, j)
	d.settle(gate.Allow, sourceHost, "allowed once, on retry, by the human at the host")
	a.recheck(&d)
	if d.Allowed() { // a denial under RetryID would pass for a command that has started
		d.Entry.ID = RetryID(denied.ID)
		a.conclude(&d)
	}
	if !d.Allowed() {
		return 0, errors.New(d.Entry.Reason)
	}
	return a.run(ctx, j.ticket(), c)
}

// LateAnswer checks the answer to an expired question. It returns what the model
// is to be told and, for a plan, the mode that the answer chooses.
func LateAnswer(d client.Denial, value string) (message string, mode gate.Mode, err error) {
	if d.Question == dialog.KindAsk {
		if strings.TrimSpace(value) == "" {
			return "", "", errors.New("this question takes an answer")
		}
		return fmt.Sprintf("You asked, and got no answer in time: %s\n\nMy answer is:\n%s", d.Detail, value), "", nil
	}
	if value == "" && len(d.Options) > 0 {
		value = d.Options[0]
	}
	for _, mode := range []gate.Mode{gate.Ask, gate.Auto, gate.Open} {
		chosen := value == fmt.Sprintf(approveInto, mode) || value == approveToAsk && mode == gate.Ask
		if chosen && slices.Contains(d.Options, value) {
			return fmt.Sprintf("I now approve the plan that you submitted, and you are in %s mode. Carry it out.", mode), mode, nil
		}
	}
	return "", "", fmt.Errorf("value must be one of %q", d.Options)
}
