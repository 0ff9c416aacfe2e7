package pi_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/pi/worker"
	"github.com/pier/pier/internal/scripted"
	"github.com/pier/pier/internal/testkit/pitest"
)

// scenario runs in a new session, with one more extension if it names one.
type scenario struct {
	name, extension string
	run             func(*session)
}

// play runs the scenarios on as few processes as it can.
func play(t *testing.T, scenarios []scenario) {
	t.Parallel()
	world := pitest.New(t)
	pool := world.Pool(t)
	for _, c := range scenarios {
		t.Run(c.name, func(t *testing.T) {
			if c.extension != "" {
				world.Extension(t, strings.ReplaceAll(c.name, " ", "-"), c.extension)
				defer os.RemoveAll(filepath.Join(world.AgentDir, "extensions"))
			}
			w, err := pool.Acquire(pitest.Context(t), worker.Want{Cwd: world.Cwd})
			if err != nil {
				t.Fatal(err)
			}
			defer w.Discard() // after a failure
			s := newSession(t, world)
			s.Process, s.file = w.Process, w.File
			w.Listen(s.listen)
			c.run(s)
			w.Release()
		})
	}
}

// session drives pi one event at a time.
type session struct {
	*pi.Process
	t       *testing.T
	ctx     context.Context
	world   *pitest.World
	file    string
	events  chan pi.Event
	earlier int // requests that other sessions made
}

func newSession(t *testing.T, world *pitest.World) *session {
	return &session{
		t: t, ctx: pitest.Context(t), world: world,
		events: make(chan pi.Event, 4096), earlier: len(world.Model.Requests()),
	}
}

func (s *session) listen(e pi.Event) { s.events <- e }

func (s *session) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// stamped makes each text its own stamp.
func stamped(texts []string) (messages []pi.Message) {
	for _, text := range texts {
		messages = append(messages, pi.Message{Stamp: text, Text: text})
	}
	return messages
}

// send delivers the texts as one batch.
func (s *session) send(how pi.How, texts ...string) []pi.Disposition {
	s.t.Helper()
	dispositions, err := s.Deliver(s.ctx, how, stamped(texts))
	s.must(err)
	return dispositions
}

// until returns the first event that matches, and lets pi pass the hooks before it.
func (s *session) until(what string, match func(pi.Event) bool) pi.Event {
	s.t.Helper()
	for {
		select {
		case e := <-s.events:
			if match(e) {
				return e
			}
			if e.Hook != nil {
				e.Hook.Allow(pi.Permit{})
			}
		case <-s.ctx.Done():
			s.t.Fatalf("no %s came; pi's error is %v", what, s.Err())
		}
	}
}

func (s *session) event(kind string) gjson.Result {
	s.t.Helper()
	return gjson.ParseBytes(s.until(kind, func(e pi.Event) bool { return e.Type == kind }).Raw)
}

func (s *session) hook(kind pi.HookKind) *pi.Hook {
	s.t.Helper()
	return s.until(string(kind), func(e pi.Event) bool { return e.Hook != nil && e.Hook.Kind == kind }).Hook
}

func (s *session) settle() {
	s.t.Helper()
	s.event("agent_settled")
}

func (s *session) requests() []scripted.Request { return s.world.Model.Requests()[s.earlier:] }

// wantRequests compares the user messages of each request so far, joined by "|".
func (s *session) wantRequests(want ...string) {
	s.t.Helper()
	var got []string
	for _, request := range s.requests() {
		got = append(got, strings.Join(request.Texts("user"), "|"))
	}
	if !slices.Equal(got, want) {
		s.t.Errorf("requests = %q, want %q", got, want)
	}
}

// wantStored compares the user messages in the file, each as "stamp=text".
func (s *session) wantStored(want ...string) {
	s.t.Helper()
	data, err := os.ReadFile(s.file)
	s.must(err)
	var got []string
	for line := range strings.Lines(string(data)) {
		if m := gjson.Get(line, "message"); m.Get("role").Str == "user" {
			got = append(got, m.Get("pierRow").Str+"="+m.Get("content.0.text").Str)
		}
	}
	if !slices.Equal(got, want) {
		s.t.Errorf("stored = %q, want %q", got, want)
	}
}

// wantResult checks the last tool result that the model saw.
func (s *session) wantResult(want string) {
	s.t.Helper()
	requests := s.requests()
	results := requests[len(requests)-1].Texts("tool")
	if len(results) == 0 || !strings.Contains(results[len(results)-1], want) {
		s.t.Errorf("tool results = %q, want %q in the last", results, want)
	}
}

func (s *session) wantNoFile(name string) {
	s.t.Helper()
	if _, err := os.Stat(filepath.Join(s.world.Cwd, name)); err == nil {
		s.t.Errorf("the command that makes %q ran", name)
	}
}
