package cli_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/store/storetest"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/polltest"
	"github.com/pier/pier/internal/testkit/servertest"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func pierIn(t testing.TB, w *pitest.World, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(pitest.Context(t), pitest.Binary(t), args...)
	cmd.Dir, cmd.Env = w.Cwd, w.Environ
	return cmd
}

// A command that opens an orphan must leave it for a node that can resume it.
func TestACommandAloneOnPostgreSQLLeavesACutRunToTheNextNode(t *testing.T) {
	t.Parallel()
	var notices atomic.Int32
	hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { notices.Add(1) }))
	defer hook.Close()
	w, ctx := pitest.New(t), pitest.Context(t)
	w.Environ = append(w.Environ, "PIER_DB="+storetest.PostgresURL(t))
	servertest.Configure(t, w, `{"queue": {"resumeAfterRestart": true}, "notify": {"webhook": "`+hook.URL+`"}}`)
	s := servertest.Spawn(t, w, "serve")
	id := s.NewSession(t)
	_, err := s.Send(ctx, id, client.Prompt{Message: "!hold cut"})
	check(t, err)
	check(t, w.Model.Held(ctx, "cut"))
	s.Stop(t)
	w.Model.Release("cut")

	before := notices.Load()
	for _, step := range [][2]string{{"ls", "parked"}, {"undo 1", "Nothing to undo"}, {"status", "parked"}} {
		if out, err := pierIn(t, w, strings.Fields(step[0])...).CombinedOutput(); err != nil || !strings.Contains(string(out), step[1]) {
			t.Fatalf("pier %s: %v\n%s", step[0], err, out)
		}
	}
	if asked, told := len(w.Model.Requests()), notices.Load()-before; asked != 1 || told != 0 {
		t.Errorf("the model had %d requests, and the webhook %d more", asked, told)
	}
	servertest.Spawn(t, w, "serve").AwaitStatus(t, id, client.StatusDone)
	polltest.Until(t, "the node's own notice", func() bool { return notices.Load() > before })
}

func TestAPagerHoldsNoOtherCommandUp(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	run := pierIn(t, w, "run", "-")
	run.Stdin = strings.NewReader("!bash seq 20000 > numbers") // more than a pipe holds
	check(t, run.Run())

	review := pierIn(t, w, "review", "1")
	page, err := review.StdoutPipe()
	check(t, err)
	check(t, review.Start())
	_, err = page.Read(make([]byte, 1))
	check(t, err)
	check(t, pierIn(t, w, "undo", "1").Run())
	rest, err := io.ReadAll(page)
	check(t, err)
	if check(t, review.Wait()); len(rest) < 100<<10 {
		t.Errorf("the review has only %d bytes, so it may not have waited", len(rest))
	}
}
