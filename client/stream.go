package client

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"mime"
	"net/http"
	"net/url"
	"time"

	"github.com/tmaxmax/go-sse"
)

const (
	// The server sends a heartbeat well within this, so silence means a dead link.
	longestSilence = 45 * time.Second
	largestFrame   = 16 << 20
)

// errOver ends a stream without an error for its reader.
var errOver = errors.New("the stream is over")

// Stream yields a session's frames, starting with its present state. After a
// lost connection it resumes with no gap or repeat, or else with a ControlReset
// frame. It ends by itself when the session is archived, and with an error
// when ctx ends, the server refuses, or the server stays away for RetryFor.
func (c *Client) Stream(ctx context.Context, id string) iter.Seq2[Frame, error] {
	return c.follow(ctx, path("sessions", id, "stream"), true)
}

// Events is like Stream for several sessions at once. It also yields a
// ControlSessionEntry frame whenever any session's entry in the list changes.
func (c *Client) Events(ctx context.Context, ids ...string) iter.Seq2[Frame, error] {
	return c.follow(ctx, "events?"+url.Values{"session": ids}.Encode(), false)
}

func (c *Client) follow(ctx context.Context, path string, untilArchived bool) iter.Seq2[Frame, error] {
	return func(yield func(Frame, error) bool) {
		f := follower{client: c, path: path, untilArchived: untilArchived, yield: yield, wait: backoff{limit: c.RetryFor}}
		for {
			err := f.connect(ctx)
			if errors.Is(err, errOver) {
				return
			}
			if !passing(err) || !f.wait.sleep(ctx) {
				yield(Frame{}, cmp.Or(ctx.Err(), err))
				return
			}
		}
	}
}

// follower is one reading of a stream, over any number of connections.
type follower struct {
	client        *Client
	path          string
	untilArchived bool
	yield         func(Frame, error) bool

	lastEventID string
	wait        backoff
}

// connect reads one connection to its end, and says why it ended.
func (f *follower) connect(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(longestSilence, func() { cancel(io.ErrUnexpectedEOF) })
	defer watchdog.Stop()

	header := http.Header{"Accept": {"text/event-stream"}, "Last-Event-Id": {f.lastEventID}}
	response, _, err := f.client.send(ctx, request{method: http.MethodGet, path: f.path, header: header})
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type")); kind != "text/event-stream" {
		return errors.New(response.Request.URL.Host + " did not answer with an event stream")
	}
	f.wait = backoff{limit: f.client.RetryFor}

	for event, err := range sse.Read(watched{response.Body, watchdog}, &sse.ReadConfig{MaxEventSize: largestFrame}) {
		if errors.Is(err, bufio.ErrTooLong) { // another connection would meet the same frame
			return fmt.Errorf("a frame is larger than %d MiB", largestFrame>>20)
		} else if err != nil {
			break // however else it broke, the cure is the same
		}
		if err := f.deliver(event); err != nil {
			return err
		}
	}
	return io.ErrUnexpectedEOF
}

func (f *follower) deliver(event sse.Event) error {
	if event.Data != "" {
		frame, err := decode[Frame]([]byte(event.Data), nil)
		if err != nil {
			return err
		}
		p := frame.Payload
		archived := p != nil && p.Snapshot != nil && p.Snapshot.Status == StatusArchived
		if !f.yield(frame, nil) || (archived && f.untilArchived) {
			return errOver
		}
	}
	f.lastEventID = cmp.Or(event.LastEventID, f.lastEventID)
	return nil
}

// watched runs a watchdog only while it waits for bytes, so that a slow
// consumer is not taken for a dead link.
type watched struct {
	io.Reader
	watchdog *time.Timer
}

func (w watched) Read(p []byte) (int, error) {
	w.watchdog.Reset(longestSilence)
	defer w.watchdog.Stop()
	return w.Reader.Read(p)
}
