package api_test

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/queue"
)

func TestALateReaderGetsTheStateAndTheReplySoFar(t *testing.T) {
	f := start(t)
	early := follow(t, f.Stream(f.ctx, f.id))
	early.control(client.ControlState, nil)
	f.send("!say before\n!hold a\n!bash true\n!say after")
	early.control(client.ControlStatus, func(c client.Control) bool { return c.State == "initializing" })
	whole := early.upTo(chunk("text-delta"))
	f.followUp("later")
	f.steer("sooner")
	whole = append(whole, early.upTo(func(f client.Frame) bool {
		return f.Payload != nil && slices.Equal(f.Payload.Steering, []string{"sooner"}) && slices.Equal(f.Payload.FollowUp, []string{"later"})
	})...)

	late := follow(t, f.Stream(f.ctx, f.id))
	joined := late.upTo(chunk("text-delta"))
	sticky := map[string]client.Control{}
	var lists client.QueueLists
	for i, frame := range joined {
		if frame.ProtocolVersion != "0.1.0" || (frame.Kind == "control") != (frame.Payload != nil) {
			t.Errorf("frame %+v", frame)
		}
		if frame.Payload != nil {
			sticky[frame.Payload.Control] = *frame.Payload
		} else if chunk("data-pi-queue")(frame) && joined[i+1].Payload.Control == client.ControlQueue {
			check(t, json.Unmarshal(frame.Chunk.Data, &lists))
		}
	}
	if state := sticky[client.ControlState].Snapshot; state == nil || !state.Busy || sticky[client.ControlStatus].State != "ready" {
		t.Errorf("sticky frames: %+v", sticky)
	}
	same(t, "the chunk's lists", append(lists.Steering, lists.FollowUp...), "sooner", "later")
	same(t, "the control's lists", append(sticky["queue"].Steering, sticky["queue"].FollowUp...), "sooner", "later")

	must(f.ClearQueue(f.ctx, f.id))(t)
	f.Model.Release("a")
	want := text(append(whole, early.upTo(chunk("finish"))...))
	if got := text(append(joined, late.upTo(chunk("finish"))...)); got != want || !strings.HasPrefix(got, "before") || !strings.HasSuffix(got, "after") {
		t.Errorf("the late reader got %q, and the early one %q", got, want)
	}
}

// flaky breaks every stream after a few thousand bytes, in the middle of an event.
type flaky struct {
	http.RoundTripper
	connections int
}

func (f *flaky) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := f.RoundTripper.RoundTrip(r)
	if f.connections++; err == nil {
		response.Body = struct {
			io.Reader
			io.Closer
		}{io.LimitReader(response.Body, 9000), response.Body}
	}
	return response, err
}

func TestADroppedStreamResumesWithNoGapOrRepeat(t *testing.T) {
	f := start(t)
	link, c := &flaky{RoundTripper: f.HTTP.Transport}, *f.Client
	c.HTTP, c.RetryFor = &http.Client{Transport: link}, pitest.Patience
	stream := follow(t, c.Stream(f.ctx, f.id))
	stream.control(client.ControlState, nil)
	f.send("!stream 300")
	frames := stream.upTo(chunk("finish"))
	f.until(client.StatusDone)

	messages := must(f.Messages(f.ctx, f.id, client.Page{}))(t).Messages
	if got, want := text(frames), messages[1].Content[0].Text; got != want || link.connections < 3 {
		t.Errorf("over %d connections:\n got %q\nwant %q", link.connections, got, want)
	}
}

func TestOneStreamCarriesTheListAndOnlyTheNamedSessions(t *testing.T) {
	f := start(t)
	other := open(t, f.Server)
	events := follow(t, f.Events(f.ctx, f.id, "unknown", f.id))
	if e := events.control(client.ControlError, nil); e.Code != client.CodeSessionNotFound {
		t.Errorf("for the unknown session: %+v", e)
	}
	for _, s := range []*fixture{other, f} {
		s.operate(queue.OpPause)
		s.followUp("for " + s.id)
	}
	var listed, queued bool
	events.upTo(func(frame client.Frame) bool {
		if p := frame.Payload; p != nil && p.Session != nil {
			listed = listed || (p.Session.SessionID == other.id && p.Session.Queued == 1)
		} else if frame.SessionID == other.id {
			t.Errorf("a frame of the other session: %+v", frame)
		} else if p != nil {
			queued = queued || slices.Equal(p.FollowUp, []string{"for " + f.id})
		}
		return listed && queued
	})

	check(t, f.Archive(f.ctx, f.id))
	check(t, other.Archive(f.ctx, other.id)) // the stream outlives the session that it follows
	events.control(client.ControlSessionEntry, func(c client.Control) bool {
		return c.Session.SessionID == other.id && c.Session.Status == client.StatusArchived
	})
}
