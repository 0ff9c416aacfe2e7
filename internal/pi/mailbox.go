package pi

import "sync"

// backlogLimit is how far the listener may fall behind before pi is made to wait.
const backlogLimit = 32 << 20

// mailbox stands between the readers and the listener, so that a listener can
// wait for a response that comes after events it has not seen yet.
type mailbox struct {
	mu       sync.Mutex
	changed  sync.Cond
	listener func(Event)
	hearing  bool // a listener has the event that was taken last
	waiting  []Event
	taken    int // how many events have left waiting
	size     int
	shown    []Event // notices and widgets that no listener has seen
	begun    []Event // likewise, the start of a run and background work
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

func (m *mailbox) detach() {
	m.change(func() {
		for arrived := m.taken + len(m.waiting); m.taken < arrived; {
			m.changed.Wait()
		}
		for m.listener = nil; m.hearing; {
			m.changed.Wait()
		}
	})
}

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

// take waits for the next event and says who gets it, if anyone. The caller has
// finished with the one before.
func (m *mailbox) take() (e Event, listener func(Event), ok bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.hearing = false
	m.changed.Broadcast()
	defer func() { m.hearing = listener != nil }()
	for {
		switch {
		case m.listener != nil && len(m.begun) > 0:
			return shift(&m.begun), m.listener, true
		case m.listener != nil && len(m.shown) > 0:
			return shift(&m.shown), m.listener, true
		case len(m.waiting) > 0:
			e = shift(&m.waiting)
			m.size, m.taken = m.size-len(e.Raw), m.taken+1
			m.changed.Broadcast()
			switch {
			case m.listener == nil && e.Type == uiRequest && !IsDialog(e.Raw):
				m.shown = keepLast(append(m.shown, e))
			case m.listener == nil && (e.Type == EventBackground || e.Hook != nil && e.Hook.Kind == HookStart):
				m.begun = keepLast(append(m.begun, e))
			default:
				return e, m.listener, true
			}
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
