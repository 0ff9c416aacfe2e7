// Package feed fans a session's frames out to any number of readers.
//
// Its guarantees:
//
//   - Publishing never waits for a reader.
//   - A frame is encoded once, however many read it.
//   - Readers share one bounded log and own only a position in it, so a
//     stalled reader costs no memory that grows.
//   - A reader sees frames in order, with no gap or repeat. One whose position
//     has left the log gets a reset, and then the present state.
//   - The present state is the sticky frames, the reply so far and the tools
//     that still run.
package feed

import (
	"crypto/rand"
	"slices"
	"strings"
	"sync"

	"github.com/pier/pier/client"
)

const (
	// The log keeps logBytes of frames, and minLog frames however large they are.
	logBytes = 4 << 20
	minLog   = 16
	// State this large leaves the log once it is replaced: a reader that is
	// behind needs only the latest.
	bulky = 8 << 10
)

// Feed is the stream of one session. It is safe for concurrent use.
type Feed struct {
	sessionID string
	epoch     string // tells this feed's positions from those of any other
	relay     bool   // the log starts with the state

	mu      sync.Mutex
	log     []*event // nil where bulky state was replaced
	first   uint64   // position of log[0]
	size    int      // bytes in log
	sticky  []state  // in order of first use
	tools   []state  // in order of starting
	reply   reply
	readers map[*reader]struct{}
	closed  bool
}

// state is a group of frames that stands until its key is used again.
type state struct {
	key    string
	at     uint64 // position of the first event
	events []*event
}

// New returns an empty feed. Frames that name no session get sessionID.
func New(sessionID string) *Feed {
	return &Feed{sessionID: sessionID, epoch: strings.ToLower(rand.Text()[:8]), readers: map[*reader]struct{}{}}
}

// Publish sends frames to every reader.
func (f *Feed) Publish(frames ...client.Frame) {
	f.change(frames, func([]*event) {})
}

// Stick publishes frames and keeps them for readers that join later, in place
// of the ones kept under key before.
func (f *Feed) Stick(key string, frames ...client.Frame) {
	f.change(frames, func(events []*event) {
		f.sticky = f.replace(f.sticky, state{key, f.end(), events})
	})
}

// Unstick forgets the frames kept under key, and publishes then.
func (f *Feed) Unstick(key string, then ...client.Frame) {
	f.change(then, func([]*event) { f.sticky = without(f.sticky, key) })
}

// EndRun forgets the reply and the tools under way: a run that was cut sends no end for them.
func (f *Feed) EndRun() {
	f.change(nil, func([]*event) { f.reply, f.tools = reply{}, nil })
}

// Reset tells every reader that what it has is out of date, and gives it the present state again.
func (f *Feed) Reset() {
	reset := encode(f.sessionID, client.Frame{Payload: &client.Control{Control: client.ControlReset}})
	f.change(nil, func([]*event) {
		for _, e := range append([]*event{reset}, f.present()...) {
			f.log, f.size = append(f.log, e), f.size+e.size()
		}
	})
}

// Close ends every stream once it has caught up. Later frames are dropped.
func (f *Feed) Close() {
	f.change(nil, func([]*event) { f.closed = true })
}

// change applies an edit of the state and logs frames as one step, so that a
// joining reader finds each frame in the state or in the log, and never in both.
func (f *Feed) change(frames []client.Frame, edit func([]*event)) {
	frames = divided(frames)
	events := make([]*event, len(frames))
	for i, frame := range frames {
		events[i] = encode(f.sessionID, frame)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return
	}
	edit(events)
	for i, e := range events {
		f.track(frames[i], e)
		f.log = append(f.log, e)
		f.size += e.size()
	}
	for f.size > logBytes && len(f.log) > minLog {
		f.drop(f.first)
		f.log = f.log[1:]
		f.first++
	}
	for r := range f.readers {
		r.signal()
	}
}

// track follows the work in progress. e is about to be logged.
func (f *Feed) track(frame client.Frame, e *event) {
	chunk := frame.Chunk
	if chunk == nil {
		return
	}
	input, output := "input "+chunk.ToolCallID, "output "+chunk.ToolCallID
	switch {
	case chunk.ToolCallID == "", chunk.Type == "tool-input-start", chunk.Type == "tool-input-delta":
		f.reply.add(chunk)
	case chunk.Type == "tool-input-available":
		f.tools = f.replace(f.tools, state{input, f.end(), []*event{e}})
	case chunk.Preliminary:
		f.tools = f.replace(f.tools, state{output, f.end(), []*event{e}})
	default:
		f.tools = without(without(f.tools, input), output)
	}
}

func (f *Feed) replace(states []state, next state) []state {
	i := slices.IndexFunc(states, func(s state) bool { return s.key == next.key })
	if i < 0 {
		return append(states, next)
	}
	old, size := states[i], 0
	for _, e := range old.events {
		size += e.size()
	}
	if size >= bulky {
		for n := range old.events {
			f.drop(old.at + uint64(n))
		}
	}
	states[i] = next
	return states
}

func without(states []state, key string) []state {
	return slices.DeleteFunc(states, func(s state) bool { return s.key == key })
}

// drop frees the event at a position, if the log still has it.
func (f *Feed) drop(at uint64) {
	if at >= f.first && f.log[at-f.first] != nil {
		f.size -= f.log[at-f.first].size()
		f.log[at-f.first] = nil
	}
}

// end is the position that the next event will have.
func (f *Feed) end() uint64 { return f.first + uint64(len(f.log)) }

// present returns the events that bring a new reader up to date.
func (f *Feed) present() (events []*event) {
	for _, s := range f.sticky {
		events = append(events, s.events...)
	}
	events = append(events, f.reply.events(f.sessionID)...)
	for _, s := range f.tools {
		events = append(events, s.events...)
	}
	return events
}
