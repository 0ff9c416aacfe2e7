package pi

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

// Event is a record from pi's standard output, a hook or a handshake.
type Event struct {
	// Type is the record's own, EventHook or EventHandshake.
	Type string
	// Raw is the record as pi wrote it, without the line end. It must not be changed.
	Raw  []byte
	Hook *Hook
}

// The events that are not pi's own records.
const (
	// EventHook carries a Hook, which the listener must answer.
	EventHook = "pier_hook"
	// EventHandshake follows each start, reload, change of session or change of tools. Info has the details.
	EventHandshake = "pier_handshake"
	// EventHanded ends each Deliver and Continue outside a boundary. Its field
	// "running" says that a run is under way, and so that agent_settled will follow.
	EventHanded = "pier_handed"
	// EventCalls has, as "running", the number of tool calls that are being executed.
	EventCalls = "pier_calls"
	// EventAbandoned means that a tool ignored its time limit, and may still be at work inside pi.
	EventAbandoned = "pier_abandoned"
	// EventQuitting means that an extension has asked pi to exit, which it does once it is idle.
	EventQuitting = "pier_quitting"
	// EventPreempted precedes a compaction that somebody asked for, and the abort with which pi begins it.
	EventPreempted = "pier_preempted"
	// EventPrompted precedes each prompt of the command line, under Relay.
	EventPrompted = "pier_prompted"
	// EventBackground has, as "names", the extensions with work under way outside a run.
	EventBackground = "pier_background"
)

// FromPi reports whether the event is one of pi's own records.
func (e Event) FromPi() bool { return !strings.HasPrefix(e.Type, "pier_") }

const uiRequest = "extension_ui_request"

// Listen sets the one listener. It may call the process, except for Detach, but
// holds up later events while it runs.
func (p *Process) Listen(listener func(Event)) { p.events.listen(listener) }

// Detach removes the listener, once that has dealt with every event that has arrived. A response
// overtakes the events before it, so the listener might otherwise hear work begin and never end.
//
// Without a listener, tools are blocked, boundaries released and dialogs
// cancelled. What extensions show, start or declare meanwhile waits for the next listener.
func (p *Process) Detach() { p.events.detach() }

// Busy reports whether pi has a run that it has not settled, or background work.
func (p *Process) Busy() bool { return p.running.Load() || p.background.Load() }

// receive routes one line. It runs on a reader, so it never waits for the listener.
func (p *Process) receive(line []byte) {
	kind := gjson.GetBytes(line, "type").Str
	if kind == uiRequest && gjson.GetBytes(line, "statusKey").Str == "pier-bridge" {
		line = []byte(gjson.GetBytes(line, "statusText").Str)
		kind = gjson.GetBytes(line, "type").Str
	}
	switch kind { // the pool needs these even while nobody listens
	case "agent_start", "agent_settled":
		p.running.Store(kind == "agent_start")
	case "background":
		p.background.Store(gjson.GetBytes(line, "names.#").Int() > 0)
	}
	switch kind {
	case "handshake":
		p.receiveHandshake(line)
	case "tools":
		p.receiveTools(line)
	case "hook":
		p.receiveHook(line)
	case "background", "calls", "handed", "abandoned", "quitting", "preempted", "prompted":
		p.events.put(Event{Type: "pier_" + kind, Raw: line})
	case "withdraw":
		p.closeHook(gjson.GetBytes(line, "hook").Int())
	case uiRequest:
		p.pairDialog(line)
		p.events.put(Event{Type: kind, Raw: line})
	case "response":
		if p.receiveResponse(line) {
			return
		}
		fallthrough
	default:
		p.events.put(Event{Type: kind, Raw: line})
	}
}

// decode reads a record of the bridge's. One that makes no sense ends pi.
func (p *Process) decode(line []byte, record any) bool {
	err := json.Unmarshal(line, record)
	if err != nil {
		p.end(err)
	}
	return err == nil
}

func (p *Process) dispatch() {
	defer close(p.done)
	for {
		e, listener, ok := p.events.take()
		switch {
		case !ok:
			return
		case listener != nil:
			listener(e)
		case e.Hook != nil:
			e.Hook.Block("No session is attached to this pi, so no tool may run.")
		case e.Type == uiRequest:
			p.cancelDialog(e.Raw)
		}
	}
}

// keepLast bounds what an extension can pile up while nobody listens.
func keepLast[T any](list []T) []T { return list[max(0, len(list)-64):] }
