package approval

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/approval/dialog"
	"github.com/pier/pier/internal/config"
	"github.com/pier/pier/internal/gate"
	"github.com/pier/pier/internal/sandbox/confine"
)

// What can settle a deferred call, beside the gate's own sources.
const (
	sourceHost       = "host"       // a person said yes or no
	sourceUnattended = "unattended" // nobody answered
	sourceStopped    = "stopped"    // the run ended first
)

// Decision is the final verdict on a tool call.
type Decision struct {
	Entry client.TraceEntry
	// Detail is the whole command or diff of a call that was deferred.
	Detail string
	// Call is the fingerprint of a deferred call.
	Call string
	// Why, Where, Question and Options are as in client.Denial.
	Why, Where, Question string
	Options              []string
	// Unattended means that it was denied because nobody answered.
	Unattended bool
	// ReadOnly means that the call changes nothing.
	ReadOnly bool
	// Unstashes is as in gate.Verdict.
	Unstashes bool

	call gate.Call
}

// Allowed reports whether the call runs.
func (d Decision) Allowed() bool { return d.Entry.Kind == string(gate.Allow) }

func (d *Decision) settle(kind gate.Kind, source, reason string) {
	d.Entry.Kind, d.Entry.Source, d.Entry.Reason = string(kind), source, reason
	d.Unattended = source == sourceUnattended
}

// judgement is the gate's verdict, with what it was reached under.
type judgement struct {
	gate.Verdict
	settings  *config.Config
	mode      gate.Mode
	sandboxed bool
}

func (a *Approver) judge(state State, call gate.Call) judgement {
	env := a.options.Env()
	c, err := a.options.Config.For(env.Cwd)
	var policy *gate.Policy
	if err == nil {
		policy, err = state.policy(c)
	}
	if err != nil {
		return unjudged(call, state.Mode, "no tool runs until a person repairs the settings: "+err.Error())
	}
	mode := c.Limit(state.Mode)
	if env = WithSandbox(env, c, mode); env.Sandboxed {
		// The gate would take the place that a link leads to for the folder, and pi's file tools are not confined.
		if err := confine.Pin(env); err != nil {
			return unjudged(call, mode, err.Error())
		}
	}
	env.Made = a.made.has
	return judgement{policy.Judge(env, mode, call), c, mode, env.Sandboxed}
}

// unjudged denies a call that the gate cannot be asked about.
func unjudged(call gate.Call, mode gate.Mode, reason string) judgement {
	return judgement{Verdict: gate.Verdict{Kind: gate.Deny, Source: gate.SourceError, Reason: reason, Preview: call.Tool}, mode: mode}
}

func newDecision(call gate.Call, j judgement) Decision {
	return Decision{
		Entry:    client.TraceEntry{ID: rand.Text(), Tool: call.Tool, Preview: j.Preview, Mode: string(j.mode), Pattern: j.Pattern},
		ReadOnly: j.ReadOnly, Unstashes: j.Unstashes, call: call,
	}
}

// decide takes a call to its recorded verdict, asking a person if the gate
// defers. builtin says that it is a command for pi's own shell, in the session's folder.
func (a *Approver) decide(ctx context.Context, call gate.Call, builtin bool) (Decision, judgement) {
	j := a.judge(a.State(), call)
	d := newDecision(call, j)
	switch j.Kind {
	case gate.Allow:
		d.settle(gate.Allow, j.Source, j.Reason)
	case gate.Defer:
		d.Detail, d.Call, d.Why, d.Where = detail(call), fingerprint(call, j.Pinned), j.why(), j.where(call, builtin)
		j = a.confirm(ctx, call, j, &d)
	default:
		d.settle(gate.Deny, j.Source, j.Reason)
	}
	a.conclude(&d)
	if d.Allowed() {
		a.made.note(j.Writes, time.Now())
	}
	return d, j
}

// conclude stores a verdict, which may turn it into a denial.
func (a *Approver) conclude(d *Decision) {
	a.recheck(d)
	d.Entry.At = time.Now()
	if a.options.Record != nil {
		if err := a.options.Record(*d); err != nil && d.Allowed() {
			d.settle(gate.Deny, gate.SourceError, "its verdict could not be stored: "+err.Error())
		}
	}
	a.recheck(d) // storing took time
}

func (a *Approver) recheck(d *Decision) {
	if a.options.Check == nil || !d.Allowed() {
		return
	}
	if err := a.options.Check(); err != nil {
		d.settle(gate.Deny, gate.SourceError, err.Error())
	}
}

// confirm settles a deferred call, and returns the judgement that it runs under if it does.
func (a *Approver) confirm(ctx context.Context, call gate.Call, j judgement, d *Decision) judgement {
	limit := j.settings.Unattended.GateTimeoutMs.Duration()
	switch {
	case a.options.Host == Nobody:
		d.settle(gate.Deny, sourceUnattended, nobodyToAsk+howToAllow(j.Verdict))
		return j
	case a.options.Host == Headless && limit == 0:
		a.noteSilence()
		d.settle(gate.Deny, sourceUnattended, nobodyAsked+howToAllow(j.Verdict))
		return j
	}
	// The mode or the rules may tighten while the person thinks. The rule that
	// this very yes adds is no such change, so the call is judged before that.
	var now judgement
	outcome := a.await(ctx, a.post(gateDialog(j, *d), limit), func(answer client.Answer) error {
		now = a.judge(a.State(), call)
		return a.remember(answer.Remember, j)
	})
	switch {
	case outcome.Confirmed() && now.Kind == gate.Deny:
		d.Entry.Mode, d.Entry.Pattern = string(now.mode), now.Pattern
		d.settle(gate.Deny, now.Source, now.Reason)
	case outcome.Confirmed():
		j = j.noLooserThan(now)
		d.settle(gate.Allow, sourceHost, "allowed by the human at the host"+remembered(outcome.Answer.Remember, j.Suggest))
	case outcome.Ending == dialog.Answered:
		d.settle(gate.Deny, sourceHost, "denied by the human at the host")
	case outcome.Ending == dialog.Silent:
		d.settle(gate.Deny, sourceUnattended, unanswered(limit, j.Verdict))
	default:
		d.settle(gate.Deny, sourceStopped, stopped)
	}
	return j
}

// noLooserThan confines a call at least as much as another judgement of it does.
func (j judgement) noLooserThan(other judgement) judgement {
	if other.confined() {
		j.sandboxed, j.Outside = true, false
	}
	if other.mode == gate.Plan {
		j.mode = gate.Plan
	}
	return j
}

// The values of client.Dialog.Where.
const (
	inSandbox   = "sandbox"
	outside     = "outside"
	inExtension = "extension"
)

func (j judgement) where(call gate.Call, builtin bool) string {
	switch {
	case call.Tool != "bash":
		return ""
	case !builtin:
		return inExtension
	case !j.confined():
		return outside
	}
	return inSandbox
}

func (j judgement) why() string {
	source := j.Source
	if j.Pattern != "" {
		source += ": " + j.Pattern
	}
	return fmt.Sprintf("Mode: %s\nWhy: %s (%s)", j.mode, j.Reason, source)
}

const runsOutside = "\nThe whole line runs outside the sandbox, with your logins."

func gateDialog(j judgement, d Decision) client.Dialog {
	where := ""
	if _, runs := d.call.Line(); j.Outside && runs {
		where = runsOutside
	}
	return client.Dialog{
		Method: dialog.Confirm, Kind: dialog.KindGate,
		Title:   "Allow " + d.Entry.Tool + "?",
		Message: j.Preview + "\n\n" + d.Why + where,
		Tool:    d.Entry.Tool, Preview: j.Preview, Remember: j.Suggest, Detail: d.Detail, Call: d.Call, Where: d.Where,
	}
}

const (
	nobodyAsked = "nobody was asked (unattended.gateTimeoutMs is 0), so there is no answer from the host within the time allowed"
	nobodyToAsk = "there is no human to ask in print or json mode"
	stopped     = "the run was stopped before anybody answered"
)

func unanswered(limit time.Duration, v gate.Verdict) string {
	return "no answer from the host within " + spell(limit) + howToAllow(v)
}

func howToAllow(v gate.Verdict) string {
	const byHand, byRule = "; run the session interactively to approve", ", or allow the pattern in the mode's rules"
	switch {
	case v.Source == gate.SourceHighConsequence:
		return byHand + byRule + " and take it out of highConsequence"
	case len(v.Suggest) == 0:
		return byHand
	}
	return byHand + byRule
}

// refusal is what the model is told of a denied call.
func refusal(e client.TraceEntry, v gate.Verdict) string {
	text := "pier did not run this call: " + e.Reason
	switch {
	case e.Source == gate.SourceDeny:
		text += " (" + e.Pattern + ")"
	case v.Joined:
		return text + "."
	case e.Source == gate.SourceError:
		return text + ". That is no verdict on the call: make it again once the cause is gone."
	case e.Mode == string(gate.Plan) && (e.Source == gate.SourceMode || e.Source == gate.SourceBuiltIn):
		// When a person chose the mode, this is how the model learns of it.
		return text + ". Go on reading, then call exit_plan_mode with your plan."
	}
	return text + ". Do not try to reach the same effect another way; go on with what does not depend on it, and say what is left."
}
