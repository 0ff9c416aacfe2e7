package runs

import (
	"context"
	"slices"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/servertest"
	"github.com/pier/pier/queue"
)

// serverHost is a session of the server, over HTTP.
type serverHost struct {
	*servertest.Server
	reporter
	id string
}

// openOnServer opens a session that ends with the scenario, so that no later one meets it.
func openOnServer(t *testing.T, server *servertest.Server) *serverHost {
	h := &serverHost{Server: server, reporter: newReporter(t), id: server.NewSession(t)}
	if server.Process == nil { // a spawned server ends with the scenario too
		t.Cleanup(func() { h.check(h.Archive(context.Background(), h.id)) })
	}
	return h
}

func (h *serverHost) operate(op queue.Operation) queue.Reply {
	reply, err := h.Do(h.ctx, h.id, queue.Request{Operation: op})
	if reply.Code == "" {
		h.check(err)
	}
	return reply
}

func (h *serverHost) add(rows []client.PlanRow) []string {
	staged, err := h.Stage(h.ctx, h.id, client.Plan{Rows: rows})
	h.check(err)
	return staged.RowIDs
}

func (h *serverHost) snapshot() queue.Snapshot {
	q, err := h.Queue(h.ctx, h.id)
	h.check(err)
	return q
}

func (h *serverHost) info() client.Session {
	info, err := h.Session(h.ctx, h.id)
	h.check(err)
	return info
}

func (h *serverHost) stop() { h.check(h.Abort(h.ctx, h.id)) }

func (h *serverHost) idle() bool {
	info := h.info()
	return !info.Busy && info.Status != client.StatusRunning && info.Status != client.StatusWaiting
}

func (h *serverHost) dialogs() []client.Dialog {
	all, err := h.Dialogs(h.ctx)
	h.check(err)
	return slices.DeleteFunc(all, func(d client.Dialog) bool { return d.SessionID != h.id })
}

func (h *serverHost) answer(a client.Answer) { h.check(h.Answer(h.ctx, h.id, a)) }

func (h *serverHost) file() string { return h.info().SessionFile }

func (h *serverHost) restart() { h.respawn(h.Stop) }

func (h *serverHost) crash() { h.respawn(h.Kill) }

func (h *serverHost) respawn(end func(testing.TB)) {
	if h.Process == nil {
		h.t.Fatal("this server is shared: put the scenario in a table with restarts")
	}
	end(h.t)
	h.Server = servertest.Spawn(h.t, h.World, "serve")
}

// rests waits for the session to have a status, with nothing under way.
func (h *serverHost) rests(status client.Status) client.Session {
	return h.AwaitStatus(h.t, h.id, status)
}

func (h *serverHost) awaitWait(what string) client.Wait {
	return *h.Await(h.t, h.id, func(now client.Session) bool { return now.Wait != nil && now.Wait.For == what }).Wait
}

func (h *serverHost) patch(p client.SessionPatch) {
	_, err := h.Update(h.ctx, h.id, p)
	h.check(err)
}

func (h *serverHost) say(text string) {
	_, err := h.Send(h.ctx, h.id, client.Prompt{Message: text})
	h.check(err)
}

// runs returns the session's records, oldest first.
func (h *serverHost) runs() []client.Run {
	page, err := h.Runs(h.ctx, h.id, client.Page{})
	h.check(err)
	slices.Reverse(page.Runs)
	return page.Runs
}

func (h *serverHost) expectOutcomes(want ...string) {
	h.t.Helper()
	var got []string
	for _, run := range h.runs() {
		got = append(got, run.Outcome)
	}
	if !slices.Equal(got, want) {
		h.t.Fatalf("the outcomes are %q, want %q", got, want)
	}
}

// expectShown checks the first lines of the user's messages as pier shows them, over all conversations.
func (h *serverHost) expectShown(want ...string) {
	h.t.Helper()
	page, err := h.Messages(h.ctx, h.id, client.Page{})
	h.check(err)
	var got []string
	for _, m := range page.Messages {
		if m.Role == "user" {
			got = append(got, firstLine(m.Content[0].Text))
		}
	}
	if !slices.Equal(got, want) {
		h.t.Fatalf("pier shows %q, want %q", got, want)
	}
}
