package pi

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/queue"
)

// How says when pi is to read a message.
type How int

// Each starts a run if there is none.
const (
	// Prompt is for an idle pi. If an extension has just started a run, it steers that.
	Prompt How = iota
	// Steer joins the run's next request.
	Steer
	// FollowUp waits until the run would end.
	FollowUp
)

// Message is a user message. Its Stamp is stored with it, as the field "pierRow".
type Message struct {
	Stamp  string        `json:"stamp"`
	Text   string        `json:"text"`
	Images []queue.Image `json:"images,omitempty"`
}

// Disposition is what pi did with a message. The zero value means that it took
// the message, which is not to say that it has stored it.
type Disposition struct {
	// Err means that pi refused it.
	Err error
	// Handled means that an extension consumed it, or ran it as a command.
	Handled bool
}

// Deliver hands pi messages that all reach the same request.
func (p *Process) Deliver(ctx context.Context, how How, messages []Message) ([]Disposition, error) {
	return p.deliver(ctx, how, messages, 0)
}

// Deliver is Process.Deliver at a boundary. If pi takes every message it goes
// on at once, as after Release, which saves a round trip.
func (h *Hook) Deliver(ctx context.Context, how How, messages []Message) ([]Disposition, error) {
	return h.process.deliver(ctx, how, messages, h.id)
}

func (p *Process) deliver(ctx context.Context, how How, messages []Message, hook int64) ([]Disposition, error) {
	lane := "steer"
	if how == FollowUp {
		lane = "followUp"
	}
	data, err := p.callBridge(ctx, "deliver", object{"lane": lane, "messages": messages, "hook": hook})
	if err != nil {
		return nil, err
	}
	if gjson.GetBytes(data, "released").Bool() {
		p.closeHook(hook)
	}
	var dispositions []Disposition
	for _, result := range gjson.GetBytes(data, "dispositions").Array() {
		d := Disposition{Handled: result.Get("handled").Bool()}
		if refusal := result.Get("error"); refusal.Exists() {
			d.Err = errors.New(refusal.Str)
		}
		dispositions = append(dispositions, d)
	}
	return dispositions, nil
}

// Continue starts a run on an unfinished conversation. The model is told the note, if there is one.
func (p *Process) Continue(ctx context.Context, note string) error {
	_, err := p.callBridge(ctx, "continue", object{"note": note})
	return err
}

// Tell puts a note into the next request of a run that is held at a boundary.
func (p *Process) Tell(ctx context.Context, note string) error {
	_, err := p.callBridge(ctx, "tell", object{"note": note})
	return err
}

// Leaf returns the id of the entry that pi's next one will continue.
func (p *Process) Leaf(ctx context.Context) (string, error) {
	data, err := p.callBridge(ctx, "leaf", nil)
	return gjson.ParseBytes(data).Str, err
}

// MayFork asks pi's extensions about a fork at an entry, or at the end.
func (p *Process) MayFork(ctx context.Context, entryID string) (bool, error) {
	data, err := p.callBridge(ctx, "mayFork", object{"entryId": entryID})
	return gjson.ParseBytes(data).Bool(), err
}

// Preload has pi load the code of its model's provider, which it otherwise does
// during its first request. It sends nothing.
func (p *Process) Preload(ctx context.Context) error {
	_, err := p.callBridge(ctx, "preload", nil)
	return err
}

// Abort stops the run or the compaction, and returns once pi is idle.
func (p *Process) Abort(ctx context.Context) error {
	if p.input == nil { // it is attached
		_, err := p.callBridge(ctx, "abort", nil)
		return err
	}
	_, err := p.Call(ctx, "abort", nil)
	return err
}

// ClearQueue drops the messages that pi has taken and not yet stored.
func (p *Process) ClearQueue(ctx context.Context) error {
	_, err := p.Call(ctx, "clear_queue", nil)
	return err
}

// Fabric makes a request, "prewalk" or "await", of the Fabric extension and waits for its outcome.
func (p *Process) Fabric(ctx context.Context, request, selector string) error {
	_, err := p.callBridge(ctx, "fabric", object{"request": request, "selector": selector})
	return err
}

// State is what pi is doing, and with what.
type State struct {
	IsStreaming, IsCompacting bool
	// Model is provider/id, or empty if pi has none.
	Model                 string
	Thinking, SessionFile string
	ContextWindow         int64
}

// State asks pi for its state.
func (p *Process) State(ctx context.Context) (State, error) {
	data, err := p.Call(ctx, "get_state", nil)
	field := gjson.ParseBytes(data).Get
	state := State{
		IsStreaming: field("isStreaming").Bool(), IsCompacting: field("isCompacting").Bool(),
		Thinking: field("thinkingLevel").Str, SessionFile: field("sessionFile").Str,
		ContextWindow: field("model.contextWindow").Int(),
	}
	// Without credentials pi reports a placeholder.
	if provider := field("model.provider").Str; provider != "" && provider != "unknown" {
		state.Model = provider + "/" + field("model.id").Str
	}
	return state, err
}

// Dialog shows one of pi's own dialogs: "select", "input" or "confirm", whose
// value is "true" or "false". It has no timeout, and is dismissed when ctx ends.
func (p *Process) Dialog(ctx context.Context, method, title, message string, options []string) (value string, answered bool, err error) {
	if method != "confirm" { // the others have only a title
		title = strings.TrimSpace(title + "\n\n" + message)
	}
	var data json.RawMessage
	data, err = p.callBridge(ctx, method, object{"title": title, "message": message, "options": options})
	result := gjson.ParseBytes(data)
	return result.String(), result.Type != gjson.Null, err
}

// Notify shows a notice in pi. The level is info, warning or error.
func (p *Process) Notify(text, level string) {
	p.tellBridge(record("notify", callPrefix+"unheeded", object{"text": text, "level": level}))
}
