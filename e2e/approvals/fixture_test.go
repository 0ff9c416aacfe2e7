package approvals

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/standalone/rpctest"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/polltest"
	"github.com/pier/pier/internal/testkit/servertest"
	"github.com/pier/pier/queue"
)

// Settings under which `touch` asks, with a wait that no test reaches or one that none can meet.
const (
	patient = `{"mode": "ask", "unattended": {"gateTimeoutMs": 500000}}`
	hasty   = `{"mode": "ask", "unattended": {"gateTimeoutMs": 20, "dialogTimeoutMs": 20}}`
)

var (
	yes = client.Answer{Confirmed: new(true)}
	no  = client.Answer{Confirmed: new(false)}
)

func value(text string) client.Answer { return client.Answer{Value: &text} }

// desk is a person's view of one session.
type desk struct {
	*servertest.Server
	t  *testing.T
	id string
}

// open starts a server in this process, with one session.
func open(t *testing.T, settings string) desk {
	t.Parallel()
	w := pitest.New(t)
	servertest.Configure(t, w, settings)
	return desk{Server: servertest.Start(t, w), t: t}.another()
}

// spawn is open with a server that can be killed.
func spawn(t *testing.T, settings string) desk {
	t.Parallel()
	w := pitest.New(t)
	servertest.Configure(t, w, settings)
	return desk{Server: servertest.Spawn(t, w, "serve"), t: t}.another()
}

func (d desk) another() desk {
	d.id = d.NewSession(d.t)
	return d
}

func (d desk) crash() desk {
	d.Kill(d.t)
	d.Server = servertest.Spawn(d.t, d.World, "serve")
	return d
}

func (d desk) must(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

func (d desk) configure(settings string) { servertest.Configure(d.t, d.World, settings) }

func (d desk) send(text string) {
	d.t.Helper()
	_, err := d.Send(d.t.Context(), d.id, client.Prompt{Message: text})
	d.must(err)
}

func (d desk) queue(texts ...string) {
	d.t.Helper()
	for _, text := range texts {
		_, err := d.FollowUp(d.t.Context(), d.id, client.Prompt{Message: text})
		d.must(err)
	}
}

func (d desk) operate(kind string) {
	d.t.Helper()
	_, err := d.Operate(d.t.Context(), d.id, queue.Operation{Type: kind})
	d.must(err)
}

// rest waits until nothing runs.
func (d desk) rest() client.Session {
	d.t.Helper()
	return d.Await(d.t, d.id, func(s client.Session) bool {
		return !s.Busy && s.Status != client.StatusRunning && s.Status != client.StatusWaiting
	})
}

// question waits for the session's open dialog, as GET /api/dialogs lists it.
func (d desk) question() (found client.Dialog) {
	d.t.Helper()
	polltest.Until(d.t, "a dialog", func() bool {
		for _, open := range d.dialogs() {
			if open.SessionID == d.id {
				found = open
			}
		}
		return found.ID != ""
	})
	return found
}

func (d desk) dialogs() []client.Dialog {
	d.t.Helper()
	all, err := d.Dialogs(d.t.Context())
	d.must(err)
	return all
}

func (d desk) answer(to client.Dialog, a client.Answer) {
	d.t.Helper()
	a.ID = to.ID
	d.must(d.Answer(d.t.Context(), to.SessionID, a))
}

// wantRefused checks that an answer gets an HTTP status and code, such as "409 UNKNOWN_EXTENSION_UI".
func (d desk) wantRefused(to client.Dialog, a client.Answer, want string) {
	d.t.Helper()
	a.ID = to.ID
	err := d.Answer(d.t.Context(), to.SessionID, a)
	if refusal, ok := errors.AsType[*client.Error](err); !ok || fmt.Sprint(refusal.Status, " ", refusal.Code) != want {
		d.t.Errorf("the answer got %v, want %s", err, want)
	}
}

// wantTold waits for the run's end, and checks the last tool result that the model got.
func (d desk) wantTold(phrases ...string) {
	d.t.Helper()
	d.rest()
	requests := d.Model.Requests()
	results := requests[len(requests)-1].Texts("tool")
	rpctest.WantText(d.t, strings.Join(results[max(0, len(results)-1):], ""), phrases...)
}

func (d desk) wantFile(name string, exists bool) {
	d.t.Helper()
	rpctest.WantFile(d.t, d.World, name, exists)
}

// wantTrace checks every verdict, each written as kind/source, and their counts.
func (d desk) wantTrace(want string) []client.TraceEntry {
	d.t.Helper()
	trace, err := d.Trace(d.t.Context(), d.id, client.Page{})
	d.must(err)
	var verdicts []string
	for _, e := range trace.Entries {
		verdicts = append(verdicts, e.Kind+"/"+e.Source)
	}
	got := strings.Join(verdicts, " ")
	if got != want || trace.Allowed != strings.Count(want, "allow/") || trace.Denied != strings.Count(want, "deny/") {
		d.t.Fatalf("the trace is %q, with %d allowed and %d denied; want %q", got, trace.Allowed, trace.Denied, want)
	}
	return trace.Entries
}

func (d desk) wantParked(cause queue.Cause, rows int) {
	d.t.Helper()
	d.rest()
	q, err := d.Queue(d.t.Context(), d.id)
	if d.must(err); q.PauseCause != cause || len(q.Rows) != rows {
		d.t.Errorf("the queue has %d rows and the pause %q (%s), want %d and %q", len(q.Rows), q.PauseCause, q.PauseReason, rows, cause)
	}
}

func (d desk) wantMode(mode string) {
	d.t.Helper()
	if s, err := d.Session(d.t.Context(), d.id); err != nil || s.Mode != mode {
		d.t.Errorf("the mode is %q (%v), want %s", s.Mode, err, mode)
	}
}

func (d desk) denials() []client.Denial {
	d.t.Helper()
	inbox, err := d.Inbox(d.t.Context())
	d.must(err)
	return inbox.Denials
}
