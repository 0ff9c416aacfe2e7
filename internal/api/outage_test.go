package api_test

import (
	"context"
	"strings"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/server"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/store/storetest"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/polltest"
	"github.com/pier/pier/internal/testkit/servertest"
	"github.com/pier/pier/queue"
)

func TestWithoutStorageNothingIsAcknowledgedAndARepeatAddsOnce(t *testing.T) {
	t.Parallel()
	w, link := pitest.New(t), storetest.NewLink(t, storetest.PostgresURL(t))
	servertest.Configure(t, w, `{"cluster":{"leaseMs":600000}}`)
	f := open(t, servertest.Start(t, w, func(o *server.Options) { o.DB = link.URL }))
	f.operate(queue.OpPause)
	follow(t, f.Stream(f.ctx, f.id)).control(client.ControlState, nil) // keeps the session open
	keyed, prompt := client.WithKey(f.ctx, "k"), client.Prompt{Message: "once"}

	link.Cut()
	_, err := f.FollowUp(keyed, f.id, prompt)
	refused(t, err, 503, client.CodeUnavailable)
	_, err = f.Create(f.ctx, client.NewSession{Cwd: f.Cwd})
	refused(t, err, 503, client.CodeUnavailable)
	for _, request := range []string{
		"GET /api/sessions", "GET /api/sessions/other", "GET /api/inbox", "GET /api/devices", "GET /api/folders",
		"GET ID/history", "GET ID/trace", "GET ID/runs/x", "POST /api/pair", "POST /api/attachments", "POST ID/abort",
	} {
		if got := summary(f.Raw(t, strings.Replace(request, "ID", f.path, 1), "{}")); got != "503 UNAVAILABLE" {
			t.Errorf("%s: got %s", request, got)
		}
	}

	link.Mend()
	f.RetryFor = pitest.Patience
	must(f.FollowUp(keyed, f.id, prompt))(t)
	same(t, "queued", f.queued(), "once")
	open(t, f.Server).operate(queue.OpPause) // new sessions work again too
}

func TestASessionThatAFailedWriteParkedIsStoredAndLetGo(t *testing.T) {
	t.Parallel()
	w, database := pitest.New(t), storetest.PostgresURL(t)
	link := storetest.NewLink(t, database)
	servertest.Configure(t, w, `{"cluster":{"leaseMs":600000}}`)
	f := open(t, servertest.Start(t, w, func(o *server.Options) { o.DB = link.URL }))
	f.operate(queue.OpPause)
	watching, leave := context.WithCancel(f.ctx)
	follow(t, f.Stream(watching, f.id)).control(client.ControlState, nil)
	keyed, prompt := client.WithKey(f.ctx, "k"), client.Prompt{Message: "once"}

	link.Cut()
	_, err := f.FollowUp(keyed, f.id, prompt)
	refused(t, err, 503, client.CodeUnavailable)
	link.Mend()
	leave()
	leases := storetest.Open(t, store.Options{URL: database}).Leases()
	polltest.Until(t, "the lease is released", func() bool { return must(leases.Locate(f.ctx, f.id))(t).Owner.ID == "" })

	f.RetryFor = pitest.Patience
	same(t, "queued", f.queued(), "once")
	f.until(client.StatusParked)
	must(f.FollowUp(keyed, f.id, prompt))(t)
	same(t, "queued after a repeat", f.queued(), "once")
}
