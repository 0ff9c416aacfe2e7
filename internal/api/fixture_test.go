package api_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"image"
	"image/png"
	"iter"
	"slices"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/server"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/polltest"
	"github.com/pier/pier/internal/testkit/servertest"
	"github.com/pier/pier/queue"
)

// fixture is a server and one session on it.
type fixture struct {
	*servertest.Server
	t    testing.TB
	ctx  context.Context
	id   string
	path string // of the session
}

func start(t *testing.T, changes ...func(*server.Options)) *fixture {
	t.Parallel()
	return open(t, servertest.New(t, changes...))
}

func open(t testing.TB, s *servertest.Server) *fixture {
	id := s.NewSession(t)
	return &fixture{Server: s, t: t, ctx: pitest.Context(t), id: id, path: "/api/sessions/" + id}
}

// must(call())(t) is the call's result, or fails the test with its error.
func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T comparable](t testing.TB, what string, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}

func refused(t testing.TB, err error, status int, code string) {
	t.Helper()
	if e, ok := errors.AsType[*client.Error](err); !ok || e.Status != status || e.Code != code {
		t.Errorf("got %#v, want %d %s", err, status, code)
	}
}

func (f *fixture) send(text string) string {
	f.t.Helper()
	return must(f.Send(f.ctx, f.id, client.Prompt{Message: text}))(f.t)
}

func (f *fixture) steer(text string) string {
	f.t.Helper()
	return must(f.Steer(f.ctx, f.id, client.Prompt{Message: text}))(f.t)
}

func (f *fixture) followUp(text string) string {
	f.t.Helper()
	return must(f.FollowUp(f.ctx, f.id, client.Prompt{Message: text}))(f.t)
}

func (f *fixture) operate(kind string) {
	f.t.Helper()
	must(f.Operate(f.ctx, f.id, queue.Operation{Type: kind}))(f.t)
}

// hold sends a script that starts with "!hold key", and returns once the model holds it.
func (f *fixture) hold(key, rest string) {
	f.t.Helper()
	f.send("!hold " + key + rest)
	check(f.t, f.Model.Held(f.ctx, key))
	polltest.Until(f.t, "the row to be retired", func() bool { return len(f.queued()) == 0 })
}

func (f *fixture) until(status client.Status) client.Session {
	f.t.Helper()
	return f.AwaitStatus(f.t, f.id, status)
}

func (f *fixture) queued() (texts []string) {
	f.t.Helper()
	for _, row := range must(f.Queue(f.ctx, f.id))(f.t).Rows {
		texts = append(texts, row.Text)
	}
	return texts
}

// said returns the texts of the user's messages in the transcript.
func (f *fixture) said() (texts []string) {
	f.t.Helper()
	for _, m := range must(f.Messages(f.ctx, f.id, client.Page{}))(f.t).Messages {
		if m.Role == "user" {
			texts = append(texts, m.Content[0].Text)
		}
	}
	return texts
}

// reader reads a stream as the test asks for it.
type reader struct {
	t    testing.TB
	next func() (client.Frame, error, bool)
}

// follow connects at the first read.
func follow(t testing.TB, stream iter.Seq2[client.Frame, error]) *reader {
	next, stop := iter.Pull2(stream)
	t.Cleanup(stop)
	return &reader{t, next}
}

// upTo returns the frames up to the first that matches, which is the last of them.
func (r *reader) upTo(match func(client.Frame) bool) (frames []client.Frame) {
	r.t.Helper()
	for {
		frame, err, more := r.next()
		if err != nil || !more {
			r.t.Fatalf("the stream ended after %d frames: %v", len(frames), err)
		}
		if frames = append(frames, frame); match(frame) {
			return frames
		}
	}
}

func (r *reader) control(kind string, match func(client.Control) bool) client.Control {
	r.t.Helper()
	frames := r.upTo(func(f client.Frame) bool {
		return f.Payload != nil && f.Payload.Control == kind && (match == nil || match(*f.Payload))
	})
	return *frames[len(frames)-1].Payload
}

func chunk(kind string) func(client.Frame) bool {
	return func(f client.Frame) bool { return f.Chunk != nil && f.Chunk.Type == kind }
}

func text(frames []client.Frame) (reply string) {
	for _, f := range frames {
		if chunk("text-delta")(f) {
			reply += f.Chunk.Delta
		}
	}
	return reply
}

func pngBytes(width, height int) []byte {
	var data bytes.Buffer
	_ = png.Encode(&data, image.NewGray(image.Rect(0, 0, width, height))) // a Buffer takes every write
	return data.Bytes()
}

func pngImage(width, height int) queue.Image {
	return queue.Image{Type: "image", MimeType: "image/png", Data: base64.StdEncoding.EncodeToString(pngBytes(width, height))}
}
