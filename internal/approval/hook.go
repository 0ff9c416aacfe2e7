package approval

import (
	"fmt"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/approval/dialog"
	"github.com/pier/pier/internal/gate"
	"github.com/pier/pier/internal/pi"
)

// Handle answers a hook that ConcernsTools. It may wait for a person, so
// it needs a goroutine of its own.
func (a *Approver) Handle(h *pi.Hook) {
	switch h.Kind {
	case pi.HookToolCall:
		call := callOf(h)
		if d, j := a.decide(h.Context(), call, h.Builtin && h.Dir == ""); d.Allowed() {
			a.allow(h, j)
		} else {
			h.Block(refusal(d.Entry, j.Verdict))
		}
	case pi.HookShell:
		a.runShell(h)
	case pi.HookOwnTool:
		if text, err := a.runTool(h); err != nil {
			h.Result(err.Error(), true)
		} else {
			h.Result(text, false)
		}
	}
}

// allow limits every call but those that may be a question: pier's own tools have
// their own deadlines, and at a terminal a person takes as long as they like.
func (a *Approver) allow(h *pi.Hook, j judgement) {
	call := gate.Call{Tool: h.Tool, Input: h.Input}
	permit := pi.Permit{Pinned: pin(call, j.Pinned, j.settings.Deadlines.ShellMs)}
	switch line, runs := call.Line(); {
	case h.Builtin:
		permit.Ticket = j.ticket()
	case runs && j.confined():
		wrapped, err := a.wrap(h, j.ticket(), line)
		if err != nil {
			h.Block("pier did not run this call: it could not be confined: " + err.Error())
			return
		}
		permit.Pinned, permit.Ticket = with(permit.Pinned, "command", wrapped), j.ticket()
	case j.sandboxed && (runs || len(j.Writes) > 0 && j.Source != gate.SourceMode): // it may change what the sandbox would put back
		permit.Ticket = ticketOutside
	}
	if !h.Own && (a.options.Host != Terminal || h.Tool == "bash") {
		permit.Limit = j.settings.Deadlines.ToolMs.Duration()
		permit.Overdue = "pier ended this call: it had no result after " + spell(permit.Limit) + " (deadlines.toolMs). " +
			"It may have done part of its work. Run long jobs in the background."
	}
	h.Allow(permit)
}

func callOf(h *pi.Hook) gate.Call {
	origin := gate.Origin{Replaced: h.Tool == "bash" && !h.Builtin, Guarded: h.Guarded}
	return gate.Call{Tool: h.Tool, Input: h.Input, Own: h.Own, Origin: origin}.From(h.Dir)
}

func (a *Approver) runTool(h *pi.Hook) (string, error) {
	input := gjson.ParseBytes(h.Input)
	switch h.Tool {
	case "enter_plan_mode":
		return a.enterPlan()
	case "exit_plan_mode":
		return a.exitPlan(h.Context(), input.Get("plan").Str, h.Update)
	case "ask":
		return a.ask(h.Context(), input.Get("question").Str, texts(input.Get("options")))
	}
	return "", fmt.Errorf("pier has no tool %q", h.Tool)
}

func texts(list gjson.Result) (all []string) {
	for _, item := range list.Array() {
		all = append(all, item.String())
	}
	return all
}

// Relay takes one of pi's extension_ui_request records and reports whether it
// waits for an answer. If so it goes on the board, with the extension's own
// time limit or the configured one, whichever is shorter. Relay does not block.
func (a *Approver) Relay(p *pi.Process, request []byte) bool {
	field := func(name string) gjson.Result { return gjson.GetBytes(request, name) }
	if !pi.IsDialog(request) {
		return false
	}
	d := client.Dialog{
		ID: field("id").Str, Method: field("method").Str, Kind: dialog.KindExtension,
		Title: field("title").String(), Message: field("message").String(), Options: texts(field("options")),
		Placeholder: field("placeholder").String(), Prefill: field("prefill").String(),
	}
	limit := float64(a.settings().Unattended.DialogTimeoutMs)
	if own := field("timeout").Float(); own > 0 {
		limit = min(limit, own)
	}
	// Posted before Relay returns, so that a Stop that comes later finds it.
	q := a.post(d, time.Duration(limit)*time.Millisecond)
	go func() {
		_ = p.Respond(d.ID, response(a.await(p.DialogContext(d.ID), q, nil))) // fails only if pi is gone
	}()
	return true
}

// response is an outcome in the fields of pi's extension_ui_response.
func response(o dialog.Outcome) map[string]any {
	if value, given := o.Value(); given {
		return map[string]any{"value": value}
	}
	if o.Answer.Confirmed != nil {
		return map[string]any{"confirmed": o.Confirmed()}
	}
	return map[string]any{"cancelled": true}
}
