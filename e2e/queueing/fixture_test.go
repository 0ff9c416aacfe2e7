package queueing

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/scripted"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/servertest"
	"github.com/pier/pier/queue"
)

// scenarios maps a rule to what shows it.
type scenarios map[string]func(*session)

// play runs the scenarios one after another on one server, each in a new session.
// They share one pi, unless the user has extensions: then each session starts its own.
func (all scenarios) play(t *testing.T, extensions ...string) {
	t.Parallel()
	w := pitest.New(t)
	for _, source := range extensions {
		w.Extension(t, rand.Text(), source)
	}
	server := servertest.Start(t, w)
	for _, rule := range slices.Sorted(maps.Keys(all)) {
		t.Run(rule, func(t *testing.T) {
			servertest.Configure(t, w, "{}")
			all[rule](another(t, server))
		})
	}
}

// session is one session of a server. Its methods fail the test on any error.
type session struct {
	*servertest.Server
	t   *testing.T
	ctx context.Context
	id  string
	// earlier counts the model's requests that are not, or no longer, of interest.
	earlier int
}

func open(t *testing.T, server *servertest.Server) *session {
	return &session{Server: server, t: t, ctx: pitest.Context(t), id: server.NewSession(t), earlier: len(server.Model.Requests())}
}

// another opens a session that ends with the scenario, so that no later one meets it.
func another(t *testing.T, server *servertest.Server) *session {
	s := open(t, server)
	t.Cleanup(func() { s.check(s.Archive(context.Background(), s.id)) })
	return s
}

func (s *session) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *session) configure(settings string) { servertest.Configure(s.t, s.World, settings) }

func (s *session) do(op queue.Operation) queue.Snapshot {
	s.t.Helper()
	reply, err := s.Do(s.ctx, s.id, queue.Request{Operation: op})
	s.check(err)
	return *reply.Snapshot
}

func (s *session) just(operation string) queue.Snapshot {
	s.t.Helper()
	return s.do(queue.Operation{Type: operation})
}

func (s *session) expectRefused(op queue.Operation, why string) {
	s.t.Helper()
	if reply, _ := s.Do(s.ctx, s.id, queue.Request{Operation: op}); reply.Code != queue.Conflict || !strings.Contains(reply.Error, why) {
		s.t.Fatalf("%s: got %+v, want a conflict: %s", op.Type, reply, why)
	}
}

// stage adds follow-ups at once, and steers for the texts that begin with ">".
func (s *session) stage(texts ...string) (ids []string) {
	s.t.Helper()
	var plan client.Plan
	for _, text := range texts {
		row := client.PlanRow{Lane: queue.FollowUp, Text: text}
		if rest, steer := strings.CutPrefix(text, ">"); steer {
			row = client.PlanRow{Lane: queue.Steer, Text: rest}
		}
		plan.Rows = append(plan.Rows, row)
	}
	staged, err := s.Stage(s.ctx, s.id, plan)
	s.check(err)
	return staged.RowIDs
}

// gate stops the model at a line of a script.
type gate struct {
	*session
	key string
}

func (s *session) gate() gate { return gate{s, rand.Text()} }

func (g gate) String() string { return "!hold " + g.key }

func (g gate) reached() {
	g.t.Helper()
	g.check(g.Model.Held(g.ctx, g.key))
}

func (g gate) release() { g.Model.Release(g.key) }

// startHeld starts the run "work", and returns while the model holds its first
// reply. The rest of the script follows the release.
func (s *session) startHeld(script ...string) gate {
	s.t.Helper()
	g := s.gate()
	s.stage(strings.Join(append([]string{"work", g.String()}, script...), "\n"))
	g.reached()
	s.awaitQueue(func(q queue.Snapshot) bool { return len(q.Rows) == 0 })
	return g
}

func (s *session) awaitQueue(met func(queue.Snapshot) bool) (q queue.Snapshot) {
	s.t.Helper()
	for frame, err := range s.Stream(s.ctx, s.id) {
		if err == nil && (frame.Payload == nil || frame.Payload.Queue == nil) {
			continue
		}
		if err != nil {
			s.t.Fatalf("%v; the queue was last %+v", err, q)
		}
		if q = s.queue(); met(q) {
			break
		}
	}
	return q
}

func (s *session) queue() queue.Snapshot {
	s.t.Helper()
	q, err := s.Queue(s.ctx, s.id)
	s.check(err)
	return q
}

func (s *session) awaitWait(what string) client.Wait {
	s.t.Helper()
	now := s.Await(s.t, s.id, func(now client.Session) bool {
		return now.Wait != nil && now.Wait.For == what || now.Status == client.StatusParked || now.Status == client.StatusDone
	})
	if now.Wait == nil {
		s.t.Fatalf("the session is %s (%s), want it waiting for a %s", now.Status, now.PauseReason, what)
	}
	return *now.Wait
}

func (s *session) awaitRest(want client.Status) {
	s.t.Helper()
	now := s.Await(s.t, s.id, func(now client.Session) bool {
		return !now.Busy && (now.Status == client.StatusDone || now.Status == client.StatusParked)
	})
	if now.Status != want {
		s.t.Fatalf("the session is %s (%s) after the turns %q, want %s", now.Status, now.PauseReason, s.turns(), want)
	}
}

// expectDone waits until everything has run, and checks the model's turns.
func (s *session) expectDone(turns ...string) {
	s.t.Helper()
	s.awaitRest(client.StatusDone)
	s.expectTurns(turns...)
}

// expectParked waits until the session parks, and checks why and with which rows.
func (s *session) expectParked(cause queue.Cause, reason string, rows ...string) queue.Snapshot {
	s.t.Helper()
	s.awaitRest(client.StatusParked)
	q := s.queue()
	if q.PauseCause != cause || !strings.Contains(q.PauseReason, reason) || !slices.Equal(texts(q.Rows), rows) {
		s.t.Fatalf("parked with %q (%s): %s\nwant %q (%s): %s", texts(q.Rows), q.PauseCause, q.PauseReason, rows, cause, reason)
	}
	return q
}

func texts(rows []queue.Row) (texts []string) {
	for _, row := range rows {
		texts = append(texts, row.Text)
	}
	return texts
}

func (s *session) requests() []scripted.Request { return s.Model.Requests()[s.earlier:] }

func (s *session) lastRequest() scripted.Request {
	all := s.Model.Requests()
	return all[len(all)-1]
}

// turns names each request to the model by the first lines of the messages that
// it has yet to answer, such as "A+B".
func (s *session) turns() (turns []string) {
	for _, r := range s.requests() {
		var fresh []string
		for _, m := range r.Messages {
			line, _, _ := strings.Cut(m.Text, "\n")
			switch {
			case m.Role != "user":
				fresh = nil
			case !strings.Contains(m.Text, "A scripted summary"):
				fresh = append(fresh, line)
			}
		}
		if turn := cmp.Or(strings.Join(fresh, "+"), "(tools)"); !r.IsCompaction() {
			turns = append(turns, turn)
		} else if len(turns) == 0 || turns[len(turns)-1] != "(summary)" { // pi may summarise in two parts
			turns = append(turns, "(summary)")
		}
	}
	return turns
}

// expectTurns checks the turns since it was last called.
func (s *session) expectTurns(want ...string) {
	s.t.Helper()
	if got := s.turns(); !slices.Equal(got, want) {
		s.t.Fatalf("the model's turns were %q, want %q", got, want)
	}
	s.earlier = len(s.Model.Requests())
}

// expectSaid checks the first lines of the user's messages in the transcript.
func (s *session) expectSaid(want ...string) {
	s.t.Helper()
	page, err := s.Messages(s.ctx, s.id, client.Page{})
	s.check(err)
	var got []string
	for _, m := range page.Messages {
		if m.Role == "user" {
			line, _, _ := strings.Cut(m.Content[0].Text, "\n")
			got = append(got, line)
		}
	}
	if !slices.Equal(got, want) {
		s.t.Fatalf("the transcript holds %q, want %q", got, want)
	}
}
