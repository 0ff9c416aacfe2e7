package queueing

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tmaxmax/go-sse"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/polltest"
	"github.com/pier/pier/internal/testkit/servertest"
)

// readReply reads one connection to the stream, from a position up to a type of
// chunk. It returns the text that came, and the position reached.
func (s *session) readReply(from, upTo string, connected func()) (text, position string) {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.ctx, http.MethodGet, s.URL+"/api/sessions/"+s.id+"/stream", nil)
	s.check(err)
	request.Header = http.Header{"Authorization": {"Bearer " + servertest.Token}, "Last-Event-Id": {from}}
	response, err := s.HTTP.Do(request)
	s.check(err)
	defer response.Body.Close()
	connected()
	var deltas strings.Builder
	for event, err := range sse.Read(response.Body, nil) {
		s.check(err)
		var frame client.Frame
		s.check(json.Unmarshal([]byte(event.Data), &frame))
		if frame.Chunk != nil {
			deltas.WriteString(frame.Chunk.Delta)
			if frame.Chunk.Type == upTo {
				return deltas.String(), event.LastEventID
			}
		} else if frame.Payload.Control == client.ControlReset {
			break
		}
	}
	s.t.Fatalf("the stream was reset or ended before a %s", upTo)
	return "", ""
}

func TestWhileNobodyIsThere(t *testing.T) {
	scenarios{
		"rows run in order after every client has left": func(s *session) {
			run := s.startHeld()
			s.stage("A", "B", "C")
			s.HTTP.CloseIdleConnections()
			run.release()
			s.Request(s.t, "C") // asks the model, not pier
			s.expectDone("work", "A", "B", "C")
		},
		// 3,000 deltas are 30 seconds of a fast model.
		"a reader who misses half a minute of a reply, and its end, gets the rest once": func(s *session) {
			g := s.gate()
			before, position := s.readReply("", "text-delta", func() { s.stage("work\n" + g.String() + "\n!stream 3000") })
			g.release()
			s.expectDone("work")
			after, _ := s.readReply(position, "finish", func() {})
			page, err := s.Messages(s.ctx, s.id, client.Page{Limit: 1})
			s.check(err)
			whole, err := s.Message(s.ctx, s.id, page.Messages[0].ID)
			s.check(err)
			if want := whole.Content[0].Text; before+after != want || len(strings.Fields(after)) < 3000 {
				s.t.Errorf("got %d and then %d bytes of the reply's %d", len(before), len(after), len(want))
			}
		},
		"twenty sessions finish, and their processes go away": func(s *session) {
			// All are in line before the first ends, so that two processes serve them.
			s.configure(`{"workers": {"max": 2, "idleMs": 200}}`)
			g := s.gate()
			var sessions []*session
			for range 20 {
				next := another(s.t, s.Server)
				next.stage(g.String() + "\n!bash echo ran >>ran")
				sessions = append(sessions, next)
			}
			g.release()
			for _, each := range sessions {
				each.awaitRest(client.StatusDone)
			}
			ran, pids := strings.Fields(s.awaitFile("ran")), s.Pis()
			if len(ran) != len(sessions) || len(pids) == 0 {
				s.t.Fatalf("%d sessions ran their command, on the processes %v", len(ran), pids)
			}
			polltest.Until(s.t, "every pi to end", func() bool { return !slices.ContainsFunc(pids, servertest.Alive) })
		},
	}.play(t)
}
