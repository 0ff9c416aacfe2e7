package pi

import (
	"context"
	"slices"

	"github.com/tidwall/gjson"
)

// hookDialog is sent just before the request of a dialog that its extension may
// withdraw, which pi's protocol has no record for. No listener sees it.
const hookDialog HookKind = "dialog"

// DialogContext ends once the dialog needs no answer: its extension withdrew it, or pi exited.
func (p *Process) DialogContext(id string) context.Context {
	p.mu.Lock()
	defer p.mu.Unlock()
	if hook := p.dialogs[id]; hook != nil {
		return hook.ctx
	}
	return p.life
}

// Respond answers an extension's dialog with "value", "confirmed" or "cancelled".
func (p *Process) Respond(id string, fields map[string]any) error {
	p.mu.Lock()
	hook := p.dialogs[id]
	delete(p.dialogs, id)
	p.mu.Unlock()
	if hook != nil {
		hook.Release()
	}
	return p.send(p.input, record("extension_ui_response", id, fields))
}

// IsDialog reports whether one of pi's extension_ui_request records waits for an answer.
func IsDialog(request []byte) bool {
	return slices.Contains([]string{"select", "confirm", "input", "editor"}, gjson.GetBytes(request, "method").Str)
}

// pairDialog gives a request the hook that came just before it, if one did.
func (p *Process) pairDialog(request []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.nextDialog != nil && IsDialog(request) {
		p.dialogs[gjson.GetBytes(request, "id").Str], p.nextDialog = p.nextDialog, nil
	}
}

func (p *Process) cancelDialog(request []byte) {
	p.mu.Lock()
	p.unanswered = keepLast(append(p.unanswered, gjson.GetBytes(request, "title").Str))
	p.mu.Unlock()
	_ = p.Respond(gjson.GetBytes(request, "id").Str, map[string]any{"cancelled": true}) // fails only if pi is gone
}
