// Package stream shows one session to its readers. It keeps the sticky frames of
// a feed true, and does no work for them until somebody has asked for the feed.
package stream

import (
	"encoding/json"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/session/chunks"
	"github.com/pier/pier/internal/session/feed"
	"github.com/pier/pier/internal/util/throttle"
	"github.com/pier/pier/queue"
)

// A burst of changes is reported at most every frameEvery, and less often as
// the queue's frames grow, so that they take about queueBytesPerSecond.
const (
	frameDelay          = 2 * time.Millisecond
	frameEvery          = 40 * time.Millisecond
	queueBytesPerSecond = 300 << 10
)

// Source reads the session. Its functions must not call the Stream.
type Source struct {
	State func() client.State
	Mark  func() Mark
	Queue func() queue.Snapshot
}

// Mark changes whenever the queue's frames would.
type Mark struct {
	Revision int64
	// Unfinished means that a resume would first continue a run.
	Unfinished bool
}

// Stream is safe for concurrent use.
type Stream struct {
	source  Source
	feed    *feed.Feed
	watched atomic.Bool
	soon    *throttle.Throttle

	// mu keeps an older reading of the source from being published after a newer.
	mu    sync.Mutex
	state client.State
	mark  *Mark
}

// New returns the stream of a session that nobody watches yet.
func New(sessionID string, source Source) *Stream {
	s := &Stream{source: source, feed: feed.New(sessionID)}
	s.soon = throttle.New(frameDelay, s.refresh)
	return s
}

// Feed returns the feed, with its sticky frames up to date.
func (s *Stream) Feed() *feed.Feed {
	s.watched.Store(true)
	s.Refresh()
	return s.feed
}

// Watched reports whether Feed was ever called.
func (s *Stream) Watched() bool { return s.watched.Load() }

// Changed asks for a Refresh soon. It never blocks.
func (s *Stream) Changed() {
	if s.Watched() {
		s.soon.Trigger()
	}
}

// Refresh publishes what has changed.
func (s *Stream) Refresh() { s.refresh() }

func (s *Stream) refresh() (rest time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.Watched() {
		return 0
	}
	// The state is read first and sent last: whoever sees a session at rest
	// has already seen the queue that it left.
	state := s.source.State()
	size := s.stickQueue()
	s.stickState(state)
	return min(time.Second, max(frameEvery, time.Duration(size)*time.Second/queueBytesPerSecond))
}

// Reset has readers read the transcript anew, after it has changed outside a run.
func (s *Stream) Reset() {
	s.Refresh()
	s.feed.Reset()
}

// RefreshState is for a state that a reader must not miss, however short-lived.
func (s *Stream) RefreshState() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.Watched() {
		s.stickState(s.source.State())
	}
}

func (s *Stream) stickQueue() (size int) {
	mark := s.source.Mark()
	if s.mark != nil && mark == *s.mark {
		return 0
	}
	frames, size := chunks.QueueFrames(s.source.Queue(), mark.Unfinished)
	s.mark = &mark
	s.feed.Stick("queue", frames...)
	return size
}

func (s *Stream) stickState(state client.State) {
	if state.Lifecycle != s.state.Lifecycle || state.Error != s.state.Error {
		s.feed.Stick("status", control(client.Control{Control: client.ControlStatus, State: state.Lifecycle, Message: state.Error}))
	}
	if !reflect.DeepEqual(state, s.state) {
		s.state = state
		s.feed.Stick("state", control(client.Control{Control: client.ControlState, Snapshot: &state}))
	}
}

func control(c client.Control) client.Frame { return client.Frame{Payload: &c} }

// Publish passes on pieces of the run under way.
func (s *Stream) Publish(list ...client.Chunk) {
	for i := range list {
		s.feed.Publish(client.Frame{Chunk: &list[i]})
	}
}

// EndRun says that a new reader can find the run's pieces in the transcript.
func (s *Stream) EndRun() { s.feed.EndRun() }

// Error reports a failure.
func (s *Stream) Error(code, message string) {
	s.feed.Publish(control(client.Control{Control: client.ControlError, Code: code, Message: message}))
}

// Warn shows a notice, in the shape of an extension's.
func (s *Stream) Warn(message string) {
	request, _ := json.Marshal(map[string]string{"type": "extension_ui_request", "method": "notify", "notifyType": "warning", "message": message})
	s.Show(request)
}

// Show passes on what an extension displays. A status or a widget stands until
// it is replaced or cleared.
func (s *Stream) Show(request []byte) {
	frame := control(client.Control{Control: client.ControlUI, Request: request})
	field := gjson.ParseBytes(request).Get
	key := field("method").Str + " " + field("statusKey").Str + field("widgetKey").Str
	if field("statusText").Exists() || field("widgetLines").Exists() {
		s.feed.Stick(key, frame)
	} else {
		s.feed.Unstick(key, frame)
	}
}

// ShowDialog shows a question, to later readers too, until HideDialog.
func (s *Stream) ShowDialog(d client.Dialog) {
	d.Detail = ""
	request, _ := json.Marshal(struct { // plain data
		Type string `json:"type"`
		client.Dialog
	}{"extension_ui_request", d})
	s.feed.Stick("dialog "+d.ID, control(client.Control{Control: client.ControlUI, Request: request}))
}

// HideDialog takes a question away.
func (s *Stream) HideDialog(id string) {
	s.feed.Unstick("dialog "+id, control(client.Control{Control: client.ControlUIClosed, ID: id}))
}

// Close publishes the last changes and ends the feed.
func (s *Stream) Close() {
	s.Refresh()
	s.feed.Close()
}
