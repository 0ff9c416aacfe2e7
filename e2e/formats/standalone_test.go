package formats

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/internal/standalone/rpctest"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/polltest"
)

// operate has an operation on the queue succeed, and returns the snapshot.
func operate(t *testing.T, c *rpctest.Client, operation string) gjson.Result {
	t.Helper()
	id := rand.Text()
	c.Prompt(fmt.Sprintf(`/queue-steer-control {"version": 1, "requestId": %q, "operation": %s}`, id, operation))
	reply := gjson.Parse(c.Records("method=notify", "message~"+id)[0].Get("message").Str)
	if !reply.Get("ok").Bool() {
		t.Fatalf("%s: %s", operation, reply.Raw)
	}
	return reply.Get("snapshot")
}

func TestPierPiOpensFormat1(t *testing.T) {
	t.Parallel()
	s := unpack(t, pitest.New(t), "standalone.tar.gz")
	answers := gjson.Parse(fixture(t, "standalone.json"))

	trace := exec.CommandContext(pitest.Context(t), pitest.Binary(t), "trace", "--standalone", "--json")
	trace.Dir, trace.Env = s.Cwd, s.Environ
	printed, err := trace.Output()
	check(t, err)
	expectKept(t, "trace", answers.Get("trace"), gjson.ParseBytes(printed))

	c := rpctest.Start(t, s.World, "--continue")
	expectKept(t, "snapshot", answers.Get("snapshot"), operate(t, c, `{"type": "snapshot"}`))

	pitest.WriteFile(t, filepath.Join(s.Cwd, "fixed"), "")
	operate(t, c, `{"type": "resume"}`)
	expectImage(t, s.World, "a queued image")
	if said := s.Request(t, "a queued image").Texts("user"); said[0] != "in the new conversation" {
		t.Errorf("the model was sent %q, want the conversation since /new", said)
	}

	// The remembered rule lets one call pass, and the session's ask mode stops another.
	c.Result()
	_, err = os.Stat(filepath.Join(s.Cwd, "remembered"))
	check(t, err)
	operate(t, c, `{"type": "hold", "id": "follow-up-6", "paused": false}`)
	operate(t, c, `{"type": "enqueue", "lane": "followUp", "text": "!bash touch other"}`)
	s.Request(t, "a held row")
	c.Answer(c.Next("method=confirm", "message~touch other"), rpctest.Object{"confirmed": true})
	polltest.Until(t, "the queue is empty", func() bool { return operate(t, c, `{"type": "snapshot"}`).Get("rows.#").Int() == 0 })
}
