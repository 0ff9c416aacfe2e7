package pi

import (
	"encoding/json"
	"sync"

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
)

const uiRequest = "extension_ui_request"

// Listen sets the one listener; nil detaches it. The listener may call the
// process, Listen included, but holds up later events while it runs.
//
// Without a listener, tools are blocked, boundaries released and dialogs
// cancelled. What extensions show meanwhile is kept for the next listener.
func (p *Process) Listen(listener func(Event)) { p.events.listen(listener) }

// Running reports whether pi has begun a run that it has not settled.
func (p *Process) Running() bool { return p.running.Load() }

// receive routes one line. It runs on a reader, so it never waits for the listener.
func (p *Process) receive(line []byte) {
	kind := gjson.GetBytes(line, "type").Str
	if kind == uiRequest && gjson.GetBytes(line, "statusKey").Str == "pier-bridge" {
		line = []byte(gjson.GetBytes(line, "statusText").Str)
		kind = gjson.GetBytes(line, "type").Str
	}
	if kind == "agent_start" || kind == "agent_settled" {
		p.running.Store(kind == "agent_start")
	}
	switch kind {
	case "handshake":
		p.receiveHandshake(line)
	case "tools":
		p.receiveTools(line)
	case "hook":
		p.receiveHook(line)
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

// backlogLimit is how far the listener may fall behind before pi is made to wait.
const backlogLimit = 32 << 20

// mailbox stands between the readers and the listener, so that a listener can
// wait for a response that comes after events it has not seen yet.
type mailbox struct {
	mu       sync.Mutex
	changed  sync.Cond
	listener func(Event)
	waiting  []Event
	size     int
	shown    []Event // notices and widgets that no listener has seen
	urgent   int     // reasons to read on past the limit
	closed   bool
}

func newMailbox(listener func(Event)) *mailbox {
	m := &mailbox{listener: listener}
	m.changed.L = &m.mu
	return m
}

func (m *mailbox) change(apply func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	apply()
	m.changed.Broadcast()
}

func (m *mailbox) listen(listener func(Event)) { m.change(func() { m.listener = listener }) }
func (m *mailbox) forgetShown()                { m.change(func() { m.shown = nil }) }
func (m *mailbox) close()                      { m.change(func() { m.closed = true }) }

// unlimit lifts the backlog's limit until restore is called.
func (m *mailbox) unlimit() (restore func()) {
	m.change(func() { m.urgent++ })
	return func() { m.change(func() { m.urgent-- }) }
}

func (m *mailbox) put(e Event) {
	m.change(func() {
		for m.size > backlogLimit && m.urgent == 0 {
			m.changed.Wait()
		}
		m.waiting, m.size = append(m.waiting, e), m.size+len(e.Raw)
	})
}

// take waits for the next event and says who gets it, if anyone.
func (m *mailbox) take() (e Event, listener func(Event), ok bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for {
		switch {
		case m.listener != nil && len(m.shown) > 0:
			return shift(&m.shown), m.listener, true
		case len(m.waiting) > 0:
			e = shift(&m.waiting)
			m.size -= len(e.Raw)
			m.changed.Broadcast()
			if m.listener != nil || e.Type != uiRequest || isDialog(e.Raw) {
				return e, m.listener, true
			}
			m.shown = keepLast(append(m.shown, e))
		case m.closed:
			return Event{}, nil, false
		default:
			m.changed.Wait()
		}
	}
}

func shift(events *[]Event) Event {
	first := (*events)[0]
	(*events)[0] = Event{} // lets go of its bytes
	*events = (*events)[1:]
	return first
}
