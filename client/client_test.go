package client_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/queue"
)

// The calls are tested against the real server, in package api. Here a script
// of replies stands for a network that fails.
type script struct {
	mu       sync.Mutex
	requests []*http.Request
	bodies   []string
}

// play answers each request with the next step, and any further ones with the last.
func play(t *testing.T, steps ...http.HandlerFunc) (*client.Client, *script) {
	s := &script{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		step := steps[min(len(s.requests), len(steps)-1)]
		s.requests, s.bodies = append(s.requests, r), append(s.bodies, string(body))
		s.mu.Unlock()
		step(w, r)
	}))
	t.Cleanup(server.Close)
	c := client.New(server.URL+"/pi/", "secret")
	c.RetryFor = time.Minute
	return c, s
}

func (s *script) headers(name string) (values []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.requests {
		values = append(values, r.Header.Get(name))
	}
	return values
}

func reply(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

// cut sends text and then breaks the connection.
func cut(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
		_, _ = io.WriteString(w, text)
		_ = http.NewResponseController(w).Flush()
		hangUp(w, r)
	}
}

func TestACallIsRepeatedUnderOneKey(t *testing.T) {
	c, s := play(t, hangUp, reply(502, "<html>"), reply(503, `{"error":{"code":"UNAVAILABLE","message":"away"}}`), cut(`{"ok":tr`),
		reply(200, `{"ok":true,"rowId":"steer-1"}`))
	for range 2 {
		if id, err := c.Send(t.Context(), "s", client.Prompt{Message: "hi"}); id != "steer-1" || err != nil {
			t.Fatal(id, err)
		}
	}
	keys := s.headers("Idempotency-Key")
	if distinct := slices.Compact(slices.Clone(keys)); len(keys) != 6 || len(distinct) != 2 || keys[4] == keys[5] || keys[0] == "" {
		t.Errorf("keys: %q", keys)
	}
	if bodies := slices.Compact(s.bodies); len(bodies) != 1 {
		t.Errorf("bodies: %q", bodies)
	}
}

func TestAChosenKeyIsAlsoTheWireRequestsID(t *testing.T) {
	c, s := play(t, reply(200, `{"ok":true}`))
	if _, err := c.Operate(client.WithKey(t.Context(), "mine"), "s", queue.Operation{Type: queue.OpPause}); err != nil {
		t.Fatal(err)
	}
	if key := s.headers("Idempotency-Key")[0]; key != "mine" || !strings.Contains(s.bodies[0], `"requestId":"mine"`) {
		t.Errorf("sent %s under %s", s.bodies[0], key)
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{400, `{"error":{"code":"VALIDATION_FAILED","message":"no","fields":["cwd"]}}`, "400 VALIDATION_FAILED [cwd] no"},
		{409, `{"ok":false,"code":"conflict","error":"stale"}`, "409 CONFLICT [] stale"},
		{500, `<html>`, "500  [] 127.0.0.1"},
	} {
		pier, s := play(t, reply(c.status, c.body))
		_, err := pier.Do(t.Context(), "s", queue.Request{})
		e, ok := errors.AsType[*client.Error](err)
		if !ok || !strings.HasPrefix(fmt.Sprintf("%d %s %v %s", e.Status, e.Code, e.Fields, e), c.want) || len(s.bodies) != 1 {
			t.Errorf("%s gave %#v after %d attempts", c.body, err, len(s.bodies))
		}
	}
}

func TestRetriesEnd(t *testing.T) {
	c, s := play(t, reply(503, ""))
	c.RetryFor = 0
	if _, err := c.Info(t.Context()); err == nil || len(s.bodies) != 1 {
		t.Errorf("without retries: %v after %d attempts", err, len(s.bodies))
	}
	c.RetryFor = 100 * time.Millisecond
	if _, err := c.Info(t.Context()); err == nil || len(s.bodies) < 3 {
		t.Errorf("with retries: %v after %d attempts", err, len(s.bodies)-1)
	}
}

func TestAnIDCannotNameAnotherRoute(t *testing.T) {
	c, s := play(t, reply(200, "{}"))
	if _, err := c.Message(t.Context(), "..", "a/b?c"); err != nil {
		t.Fatal(err)
	}
	if got := s.requests[0].RequestURI; got != "/pi/api/sessions/%2E%2E/messages/a%2Fb%3Fc" {
		t.Errorf("asked for %s", got)
	}
}

func delta(id, text string) string {
	return fmt.Sprintf("id: %s\nevent: uiMessageChunk\ndata: {\"chunk\":{\"type\":\"text-delta\",\"delta\":%q}}\n\n", id, text)
}

func TestAStreamResumesAfterItsLastWholeEvent(t *testing.T) {
	large := strings.Repeat("c", 200<<10)
	c, s := play(t,
		cut(delta("1", "a")+strings.TrimSuffix(delta("2", "b"), "\n")),
		reply(503, ""),
		cut(": alive\n\n"),
		cut(delta("2", "b")+"id: 3\n\n"),
		cut(delta("4", large)+"data: {\"payload\":{\"snapshot\":{\"status\":\"archived\"}}}\n\n"))
	var text string
	for frame, err := range c.Stream(t.Context(), "s") {
		if err != nil {
			t.Fatal(err)
		} else if frame.Chunk != nil {
			text += frame.Chunk.Delta
		}
	}
	if ids := s.headers("Last-Event-ID"); text != "ab"+large || !slices.Equal(ids, []string{"", "1", "1", "1", "3"}) {
		t.Errorf("got %.20q, resuming from %q", text, ids)
	}
}

func TestAStreamDoesNotAskAgainForAFrameThatIsTooLarge(t *testing.T) {
	c, _ := play(t, cut(delta("1", strings.Repeat("a", 16<<20))), reply(404, ""))
	var last error
	for _, err := range c.Stream(t.Context(), "s") {
		last = err
	}
	if last == nil || last.Error() != "a frame is larger than 16 MiB" {
		t.Errorf("got %v", last)
	}
}

func TestAnExportThatIsCutShortFails(t *testing.T) {
	c, _ := play(t, reply(503, ""), cut("# Night"))
	export, err := c.Export(t.Context(), "s", "md")
	if err != nil {
		t.Fatal(err)
	}
	defer export.Close()
	if text, err := io.ReadAll(export); string(text) != "# Night" || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %q, %v", text, err)
	}
}

func TestAStreamEndsWithOneError(t *testing.T) {
	for want, step := range map[string]http.HandlerFunc{
		"gone":             reply(404, `{"error":{"code":"SESSION_NOT_FOUND","message":"gone"}}`),
		"an event stream":  reply(200, "<html>"),
		"context canceled": cut(delta("1", "a")),
	} {
		c, _ := play(t, step)
		ctx, cancel := context.WithCancel(t.Context())
		var errs []error
		for _, err := range c.Events(ctx) {
			if cancel(); err != nil {
				errs = append(errs, err)
			}
		}
		if cancel(); len(errs) != 1 || !strings.Contains(errs[0].Error(), want) {
			t.Errorf("got %v, want %s", errs, want)
		}
	}
}

func TestARefusalIsNotAFilesContent(t *testing.T) {
	c, _ := play(t, http.NotFound)
	if data, err := c.FileContent(t.Context(), "s", "a.txt"); err == nil || data != nil {
		t.Errorf("got %q, %v", data, err)
	}
}
