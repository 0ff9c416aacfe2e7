package cluster

import (
	"strconv"
	"testing"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/store/storetest"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/polltest"
	"github.com/pier/pier/internal/testkit/servertest"
)

func TestASessionStaysWithItsJobs(t *testing.T) {
	t.Parallel()
	f := newFleet(t, storetest.PostgresURL(t), 2, time.Hour).start()
	ctx, owner, other := pitest.Context(t), f.nodes[0], f.nodes[1]
	run := func(text string) string {
		id := must(owner.Create(ctx, client.NewSession{Cwd: f.cwd}))
		must(owner.Send(ctx, id, say(text)))
		owner.awaitStatus(id, client.StatusDone)
		return id
	}
	id := run("!bash sleep 600 &")
	later := run("hello")
	polltest.Until(t, "a later session to be given up", func() bool { return f.owner(later) == nil })

	jobs := must(other.Jobs(ctx, id))
	if len(jobs) != 1 || jobs[0].Command != "sleep 600" {
		t.Fatalf("the other node lists %+v", jobs)
	}
	if check(t, other.EndJob(ctx, id, jobs[0].PID)); servertest.Alive(strconv.Itoa(jobs[0].PID)) {
		t.Error("the job runs on")
	}
	polltest.Until(t, "the session to be given up", func() bool { return f.owner(id) == nil })
}
