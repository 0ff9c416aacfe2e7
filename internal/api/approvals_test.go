package api_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/polltest"
	"github.com/pier/pier/internal/testkit/servertest"
)

func (f *fixture) exists(name string) bool {
	_, err := os.Stat(filepath.Join(f.Cwd, name))
	return err == nil
}

func TestALateClientSeesAndAnswersEachOpenApproval(t *testing.T) {
	f := start(t)
	servertest.Configure(t, f.World, `{"mode":"ask","unattended":{"gateTimeoutMs":600000}}`)
	sessions := []*fixture{open(t, f.Server), open(t, f.Server), open(t, f.Server)}
	for _, s := range sessions {
		s.send("!bash touch " + s.id)
	}
	polltest.Until(t, "three dialogs", func() bool { return len(must(f.Dialogs(f.ctx))(t)) == 3 })

	for i, s := range sessions {
		var asked client.Dialog
		check(t, json.Unmarshal(follow(t, f.Stream(f.ctx, s.id)).control(client.ControlUI, nil).Request, &asked))
		if d := must(f.Dialog(f.ctx, s.id, asked.ID))(t); d.Method != "confirm" || d.Timeout != 600000 || d.Detail != "touch "+s.id {
			t.Errorf("dialog: %+v", d)
		}
		yes := i != 1
		refused(t, f.Answer(f.ctx, s.id, client.Answer{ID: asked.ID}), 400, client.CodeValidationFailed)
		refused(t, f.Answer(f.ctx, f.id, client.Answer{ID: asked.ID, Confirmed: &yes}), 409, client.CodeUnknownDialog)
		for range 2 {
			check(t, f.Answer(client.WithKey(f.ctx, "k"), s.id, client.Answer{ID: asked.ID, Confirmed: &yes}))
		}
		refused(t, f.Answer(f.ctx, s.id, client.Answer{ID: asked.ID, Confirmed: new(true)}), 409, client.CodeUnknownDialog)
		if s.until(client.StatusDone); f.exists(s.id) != yes {
			t.Errorf("after the answer %v, the command ran: %v", yes, !yes)
		}
	}
	if reply := f.Raw(t, "GET /api/dialogs", ""); reply.String() != `200 {"dialogs":[]}` {
		t.Errorf("afterwards: %s", reply)
	}
}

func TestWithNobodyThereACallIsDeniedAndWaitsInTheInbox(t *testing.T) {
	f := start(t)
	servertest.Configure(t, f.World, `{"mode":"ask","unattended":{"gateTimeoutMs":50}}`)
	f = open(t, f.Server)
	f.send("!bash touch a\n!bash touch b")
	polltest.Until(t, "two denials", func() bool { return len(must(f.Inbox(f.ctx))(t).Denials) == 2 })
	f.Await(t, f.id, func(s client.Session) bool { return !s.Busy })

	trace := must(f.Trace(f.ctx, f.id, client.Page{}))(t)
	if e := trace.Entries[0]; trace.Denied != 2 || e.Source != "unattended" || !strings.Contains(e.Reason, "no answer from the host within") || f.exists("a") {
		t.Fatalf("trace: %+v", trace)
	}
	check(t, f.Dismiss(f.ctx, f.id, trace.Entries[1].ID))
	check(t, f.Retry(f.ctx, f.id, trace.Entries[0].ID))
	f.Await(t, f.id, func(s client.Session) bool { return !s.Busy })
	requests := f.Model.Requests()
	if inbox := must(f.Inbox(f.ctx))(t); len(inbox.Denials) != 0 || !strings.Contains(requests[len(requests)-1].Prompt(), "touch a") {
		t.Errorf("inbox: %+v; the model was last told %q", inbox, requests[len(requests)-1].Prompt())
	}
}
