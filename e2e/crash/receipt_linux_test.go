package crash

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/polltest"
)

// doorman keeps a message from pi while the file "shut" exists, and says so in "waiting".
const doorman = `import { existsSync, writeFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
export default (pi) => pi.on("input", async (_event, { cwd }) => {
  writeFileSync(cwd + "/waiting", "");
  while (existsSync(cwd + "/shut")) await setTimeout(5);
});`

// Random kills seldom fall between a row's reservation and its retirement, so
// these are aimed there. Each row has the same text, which must not matter.
func TestTheStampDecidesAfterAKill(t *testing.T) {
	t.Parallel()
	const text = "go on"
	w := pitest.New(t)
	w.Extension(t, "doorman", doorman)
	h, ctx := newHost(t, w), pitest.Context(t)
	id, shut, waiting := h.NewSession(t), filepath.Join(w.Cwd, "shut"), filepath.Join(w.Cwd, "waiting")

	for i, test := range []struct {
		name      string
		kill      func()
		uncertain int
	}{
		{"pier, once pi has the message and before the store knows", func() {
			fillDisk(t, 0, h.Process.Pid)
			check(t, os.Remove(shut))
			w.Request(t, text)
			h.AwaitStatus(t, id, client.StatusParked)
			h.killPier()
		}, 0},
		{"pier, before pi has the message", h.killPier, 1},
		{"pi, before it has the message", func() { h.killPi() }, 1},
	} {
		check(t, os.RemoveAll(waiting))
		pitest.WriteFile(t, shut, "")
		_, err := h.FollowUp(ctx, id, client.Prompt{Message: text})
		check(t, err)
		polltest.Until(t, "pi to be handed the row", func() bool { _, err := os.Stat(waiting); return err == nil })

		test.kill()
		h.Await(t, id, func(s client.Session) bool { return !s.Busy })
		q, err := h.Queue(ctx, id)
		if check(t, err); len(q.Rows) != test.uncertain || len(q.UncertainRowIDs) != test.uncertain || q.Paused != (test.uncertain > 0) {
			t.Fatalf("killed %s: got %+v, want %d uncertain rows", test.name, q, test.uncertain)
		}
		check(t, os.RemoveAll(shut))
		check(t, h.resume(id))
		h.AwaitStatus(t, id, client.StatusDone)
		h.expectSaid(slices.Repeat([]string{text}, i+1)...)
	}
}
