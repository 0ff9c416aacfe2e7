package pi

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"path/filepath"
	"time"
)

// HookKind says where pi is waiting.
type HookKind string

// The hooks, each with the answers that suit it.
const (
	// HookStart precedes the first request of a run, or of a retry, that pier did not ask for: Release or Halt.
	HookStart HookKind = "start"
	// HookTurnEnd follows a reply and its tool results: Release or Halt.
	HookTurnEnd HookKind = "turn_end"
	// HookAgentEnd is where a run would end: Release.
	HookAgentEnd HookKind = "agent_end"
	// HookToolCall precedes a tool, once every extension has seen and perhaps changed its input: Allow or Block.
	HookToolCall HookKind = "tool_call"
	// HookOwnTool is enter_plan_mode, exit_plan_mode or ask being run: Update, then Result.
	HookOwnTool HookKind = "own_tool"
	// HookShell is an allowed call of pi's shell tool being run, if its Permit said so: Write, then Exit.
	HookShell HookKind = "shell"
	// HookControl is a request for the queue, whose text is Input: Result.
	HookControl HookKind = "control"
)

// Hook is a point at which pi waits for pier. Only the first answer counts, and
// none but Allow lets a tool run. pi waits at a boundary even when it is
// aborted, so nothing that needs an idle pi may be awaited there.
type Hook struct {
	Kind HookKind

	// StopReason, ErrorMessage and ToolResults describe the turn that ended.
	StopReason, ErrorMessage string
	ToolResults              int
	// Last means that the turn called no tool, and pi has no message waiting.
	Last bool
	// Spoke means that the reply has text.
	Spoke bool
	// Transient is pi's opinion of an error. RetryAfter is that header of the response.
	// BaseURL is where the request went, and Proxies has the variables that may have sent it elsewhere.
	Transient           bool
	RetryAfter, BaseURL string
	Proxies             map[string]string

	Tool, ToolCallID string
	Input            json.RawMessage
	// Own means that the tool is pier's, not another extension's of the same name.
	Own bool
	// Builtin means that the tool is pi's own shell, which pier can run for it.
	Builtin bool
	// Guarded means that the tool starts subagents whose calls all come here.
	Guarded bool
	// Dir is the folder of a subagent that makes the call, if it is not the session's.
	Dir string
	// Shell is the command of a HookShell. For another tool's call with a `command`, it is the shell without a line.
	Shell ShellCall
	// FromBus means that a control request came from another extension.
	FromBus bool

	process *Process
	id      int64
	ctx     context.Context
}

// ShellCall is a command as pi would start it.
type ShellCall struct {
	Args, Environ []string
	Dir           string
	// Ticket is that of the call's Permit.
	Ticket string
}

// Permit says how an allowed call is to run.
type Permit struct {
	// Pinned has the fields to lay over its input.
	Pinned json.RawMessage
	// It fails after Limit, if there is one, with the text Overdue.
	Limit   time.Duration
	Overdue string
	// Ticket comes back with a HookShell. For a Builtin call, that has pier run the command. For any other it has
	// no Args: the tool starts at its first Update, and its Context lasts as long as the tool.
	Ticket string
}

type answer struct {
	Type    string          `json:"type"`
	Hook    int64           `json:"hook"`
	Halt    bool            `json:"halt,omitempty"`
	Allow   bool            `json:"allow,omitempty"`
	Pinned  json.RawMessage `json:"pinned,omitempty"`
	LimitMs int64           `json:"limitMs,omitempty"`
	Ticket  string          `json:"ticket,omitempty"`
	Status  int             `json:"status,omitempty"`
	Text    string          `json:"text,omitempty"`
	IsError bool            `json:"isError,omitempty"`
}

// ConcernsTools reports whether the hook is about a tool call, and not about the run.
func (h *Hook) ConcernsTools() bool {
	return h.Kind == HookToolCall || h.Kind == HookOwnTool || h.Kind == HookShell
}

// BridgeDir returns the folder of the bridge's files.
func (h *Hook) BridgeDir() string { return filepath.Dir(h.process.bridge) }

// Context ends once pi no longer waits: it was answered, aborted the call, or exited.
func (h *Hook) Context() context.Context { return h.ctx }

// Release lets pi go on from a boundary.
func (h *Hook) Release() { h.answer(answer{}) }

// Halt ends the run at this boundary, before any further request.
func (h *Hook) Halt() { h.answer(answer{Halt: true}) }

// Allow lets the tool run.
func (h *Hook) Allow(p Permit) {
	h.answer(answer{Allow: true, Pinned: p.Pinned, LimitMs: p.Limit.Milliseconds(), Text: p.Overdue, Ticket: p.Ticket})
}

// Write passes on the output of a HookShell.
func (h *Hook) Write(output []byte) (int, error) {
	h.Update(base64.StdEncoding.EncodeToString(output))
	return len(output), nil
}

// Exit ends a HookShell.
func (h *Hook) Exit(status int, err error) {
	if err != nil {
		h.Result(err.Error(), true)
	} else {
		h.answer(answer{Status: status})
	}
}

// Block refuses the call. The model is told the reason.
func (h *Hook) Block(reason string) { h.Result(reason, true) }

// Result ends one of pier's own tools, or answers a control request.
func (h *Hook) Result(text string, isError bool) { h.answer(answer{Text: text, IsError: isError}) }

// Update shows the progress of one of pier's own tools.
func (h *Hook) Update(text string) {
	h.process.tellBridge(answer{Type: "update", Hook: h.id, Text: text})
}

func (h *Hook) answer(a answer) {
	if h.process.closeHook(h.id) {
		a.Type, a.Hook = "answer", h.id
		h.process.tellBridge(a)
	}
}

func (p *Process) receiveHook(line []byte) {
	hook := &Hook{process: p}
	record := struct {
		*Hook
		ID      int64 `json:"hook"`
		Request string
	}{Hook: hook}
	if !p.decode(line, &record) {
		return
	}
	if hook.Kind == HookControl {
		hook.Input = []byte(record.Request)
	}
	if hook.Kind == HookStart {
		p.running.Store(true)
	}
	hook.id = record.ID
	p.mu.Lock()
	hook.ctx, p.hooks[hook.id] = context.WithCancel(p.life)
	if hook.Kind == hookDialog {
		p.nextDialog = hook
	}
	p.mu.Unlock()
	if hook.Kind != hookDialog {
		p.events.put(Event{Type: EventHook, Hook: hook})
	}
}

// closeHook reports whether the hook was still open.
func (p *Process) closeHook(id int64) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	cancel, open := p.hooks[id]
	if open {
		delete(p.hooks, id)
		cancel()
	}
	return open
}
