package session

import (
	"encoding/json"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/chunks"
	"github.com/pier/pier/internal/feed"
	"github.com/pier/pier/internal/throttle"
)

// A burst of changes is reported at most every frameEvery, and less often as
// the queue's frames grow, so that they take about queueBytesPerSecond.
const (
	frameDelay          = 2 * time.Millisecond
	frameEvery          = 40 * time.Millisecond
	queueBytesPerSecond = 300 << 10
)

// stream keeps the feed's sticky frames true, once somebody has asked for it.
type stream struct {
	feed    *feed.Feed
	watched atomic.Bool
	soon    *throttle.Throttle

	publishing sync.Mutex
	state      client.State
	queue      queueMark
}

// queueMark changes whenever the queue's frames would.
type queueMark struct {
	revision              int64
	unfinished, published bool
}

func (s *stream) changed() {
	if s.watched.Load() {
		s.soon.Trigger()
	}
}

// Feed returns the session's stream, with its sticky frames up to date.
func (s *Session) Feed() *feed.Feed {
	s.stream.watched.Store(true)
	s.publish()
	return s.stream.feed
}

// publish reports what has changed, and returns how long to rest after that.
func (s *Session) publish() time.Duration {
	s.stream.publishing.Lock()
	defer s.stream.publishing.Unlock()
	if !s.stream.watched.Load() {
		return 0
	}
	// The state is read first and sent last: whoever sees a session at rest
	// has already seen the queue that it left.
	state := s.state()
	size := s.stickQueue()
	s.stickState(state)
	return min(time.Second, max(frameEvery, time.Duration(size)*time.Second/queueBytesPerSecond))
}

// publishState is for changes that a reader must not miss, however short-lived.
func (s *Session) publishState() {
	s.stream.publishing.Lock()
	defer s.stream.publishing.Unlock()
	if s.stream.watched.Load() {
		s.stickState(s.state())
	}
}

func (s *Session) stickQueue() (size int) {
	s.mu.Lock()
	mark := queueMark{s.queue.Brief().Revision, s.record.Unfinished && s.work == nil, true}
	s.mu.Unlock()
	if mark == s.stream.queue {
		return 0
	}
	frames, size := chunks.QueueFrames(s.queue.Snapshot(), mark.unfinished)
	s.stream.queue = mark
	s.stream.feed.Stick("queue", frames...)
	return size
}

// state adds the lifecycle. Only a session's first pi, and the one after a
// failure, count as initializing: the others come and go with every run.
func (s *Session) state() client.State {
	s.mu.Lock()
	defer s.mu.Unlock()
	state := client.State{Lifecycle: "ready", Session: s.info()}
	gettingPi := s.work != nil && s.work.kind != runCommand && s.work.started.IsZero()
	switch {
	case state.Status == client.StatusArchived:
		state.Lifecycle = "ended"
	case gettingPi && (state.SessionFile == "" || state.Error != ""):
		state.Lifecycle = "initializing"
	case state.Error != "":
		state.Lifecycle = "error"
	}
	return state
}

func (s *Session) stickState(state client.State) {
	if last := s.stream.state; state.Lifecycle != last.Lifecycle || state.Error != last.Error {
		s.stream.feed.Stick("status", control(client.Control{Control: client.ControlStatus, State: state.Lifecycle, Message: state.Error}))
	}
	if !reflect.DeepEqual(state, s.stream.state) {
		s.stream.state = state
		s.stream.feed.Stick("state", control(client.Control{Control: client.ControlState, Snapshot: &state}))
	}
}

func control(c client.Control) client.Frame { return client.Frame{Payload: &c} }

func (s *Session) publishChunks(list ...client.Chunk) {
	for i := range list {
		s.stream.feed.Publish(client.Frame{Chunk: &list[i]})
	}
}

func (s *Session) publishError(code, message string) {
	s.stream.feed.Publish(control(client.Control{Control: client.ControlError, Code: code, Message: message}))
}

// warn shows a notice, in the shape of an extension's.
func (s *Session) warn(message string) {
	request, _ := json.Marshal(map[string]string{"type": "extension_ui_request", "method": "notify", "notifyType": "warning", "message": message})
	s.show(request)
}

// show passes on what an extension displays. A status or a widget stands until
// it is replaced or cleared.
func (s *Session) show(request []byte) {
	frame := control(client.Control{Control: client.ControlUI, Request: request})
	field := gjson.ParseBytes(request).Get
	key := field("method").Str + " " + field("statusKey").Str + field("widgetKey").Str
	switch {
	case field("statusText").Exists() || field("widgetLines").Exists():
		s.stream.feed.Stick(key, frame)
	default:
		s.stream.feed.Unstick(key, frame)
	}
}

func (s *Session) showDialog(d client.Dialog) {
	d.Detail = ""
	request, _ := json.Marshal(struct { // plain data
		Type string `json:"type"`
		client.Dialog
	}{"extension_ui_request", d})
	s.stream.feed.Stick("dialog "+d.ID, control(client.Control{Control: client.ControlUI, Request: request}))
}

func (s *Session) hideDialog(id string) {
	s.stream.feed.Unstick("dialog "+id, control(client.Control{Control: client.ControlUIClosed, ID: id}))
}
