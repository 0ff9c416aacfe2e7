package stream

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/session/feed"
	"github.com/pier/pier/queue"
)

// session is a Source that counts how often it is read.
type session struct {
	mark           Mark
	states, queues int
}

func (s *session) stream() *Stream {
	return New("s", Source{
		State: func() client.State { s.states++; return client.State{Lifecycle: "ready"} },
		Mark:  func() Mark { return s.mark },
		Queue: func() queue.Snapshot { s.queues++; return queue.Snapshot{} },
	})
}

type connection struct{ *httptest.ResponseRecorder }

func (connection) SetWriteDeadline(time.Time) error { return nil }

// onJoining returns what a new reader is sent at once.
func onJoining(t *testing.T, s *Stream) string {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	w := connection{httptest.NewRecorder()}
	feed.Serve(ctx, w, httptest.NewRequest(http.MethodGet, "/", nil), s.Feed())
	return w.Body.String()
}

func TestTheSourceIsReadOnlyForAReader(t *testing.T) {
	var source session
	s := source.stream()
	s.Changed()
	s.Refresh()
	s.RefreshState()
	if source.states+source.queues > 0 {
		t.Errorf("without a reader: %+v", source)
	}
	s.Feed()
	s.Refresh()
	if source.states != 2 || source.queues != 1 {
		t.Errorf("with an unchanged queue: %+v", source)
	}
	source.mark.Revision++
	s.Refresh()
	if source.queues != 2 {
		t.Errorf("after a change: %+v", source)
	}
}

func TestALateReaderGetsWhatStillStands(t *testing.T) {
	s := new(session).stream()
	s.ShowDialog(client.Dialog{ID: "a", Title: "still open", Detail: "the whole diff"})
	s.ShowDialog(client.Dialog{ID: "b", Title: "long answered"})
	s.HideDialog("b")
	s.Show([]byte(`{"method":"setStatus","statusKey":"a","statusText":"first status"}`))
	s.Show([]byte(`{"method":"setStatus","statusKey":"a","statusText":"second status"}`))
	s.Show([]byte(`{"method":"setWidget","widgetKey":"a","widgetLines":["a cleared widget"]}`))
	s.Show([]byte(`{"method":"setWidget","widgetKey":"a"}`))
	s.Warn("a passing notice")
	sent := onJoining(t, s)
	for text, want := range map[string]bool{
		client.ControlState: true, "still open": true, "second status": true,
		"the whole diff": false, "long answered": false, "first status": false, "a cleared widget": false, "a passing notice": false,
	} {
		if strings.Contains(sent, text) != want {
			t.Errorf("want %q sent: %v, but got:\n%s", text, want, sent)
		}
	}
}
