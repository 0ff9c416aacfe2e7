package runs

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/polltest"
	"github.com/pier/pier/internal/testkit/servertest"
	"github.com/pier/pier/queue"
)

// session is what a scenario acts on. Its methods fail the test on any error.
type session struct {
	host
	*pitest.World
	reporter
	// earlier counts the model's requests that are not, or no longer, of interest.
	earlier int
	// asked holds the dialogs that awaitDialog has returned.
	asked []string
}

// server is for the scenarios of serverOnly.
func (s *session) server() *serverHost { return s.host.(*serverHost) }

// configure replaces pier's settings. A running host takes them up.
func (s *session) configure(settings string) { servertest.Configure(s.t, s.World, settings) }

func (s *session) do(op queue.Operation) queue.Snapshot {
	s.t.Helper()
	reply := s.operate(op)
	s.check(reply.Err())
	return *reply.Snapshot
}

func (s *session) just(operation string) queue.Snapshot {
	s.t.Helper()
	return s.do(queue.Operation{Type: operation})
}

// stage adds follow-ups at once, and steers for the texts that begin with ">".
func (s *session) stage(texts ...string) (ids []string) {
	s.t.Helper()
	var rows []client.PlanRow
	for _, text := range texts {
		row := client.PlanRow{Lane: queue.FollowUp, Text: text}
		if rest, steer := strings.CutPrefix(text, ">"); steer {
			row = client.PlanRow{Lane: queue.Steer, Text: rest}
		}
		rows = append(rows, row)
	}
	return s.add(rows)
}

// gate stops the model at a line of a script.
type gate struct {
	s   *session
	key string
}

func (s *session) gate() gate { return gate{s, rand.Text()} }

func (g gate) String() string { return "!hold " + g.key }

func (g gate) reached() {
	g.s.t.Helper()
	g.s.check(g.s.Model.Held(g.s.ctx, g.key))
}

func (g gate) release() { g.s.Model.Release(g.key) }

// startHeld starts the run "work", and returns while the model holds its first
// reply. The rest of the script follows the release.
func (s *session) startHeld(script ...string) gate {
	s.t.Helper()
	g := s.gate()
	s.stage(strings.Join(append([]string{"work", g.String()}, script...), "\n"))
	g.reached()
	s.awaitQueue("the row to leave", func(q queue.Snapshot) bool { return len(q.Rows) == 0 })
	return g
}

func (s *session) awaitQueue(what string, met func(queue.Snapshot) bool) (q queue.Snapshot) {
	s.t.Helper()
	polltest.UntilNil(s.t, func() error {
		if q = s.snapshot(); !met(q) {
			return fmt.Errorf("waited for %s, after the turns %q: %+v", what, s.turns(), q)
		}
		return nil
	})
	return q
}

// awaitInFlight returns once a row, such as a wait, is under way.
func (s *session) awaitInFlight(id string) {
	s.t.Helper()
	s.awaitQueue(id+" to start", func(q queue.Snapshot) bool { return q.InFlight != nil && slices.Contains(q.InFlight.RowIDs, id) })
}

// awaitDialog returns the next question. Only the fields of pi's own request are on both hosts.
func (s *session) awaitDialog() (next client.Dialog) {
	s.t.Helper()
	polltest.Until(s.t, "a question", func() bool {
		return slices.ContainsFunc(s.dialogs(), func(d client.Dialog) bool {
			next = d
			return !slices.Contains(s.asked, d.ID)
		})
	})
	s.asked = append(s.asked, next.ID)
	return next
}

// confirm answers the next question.
func (s *session) confirm(yes bool) {
	s.t.Helper()
	s.answer(client.Answer{ID: s.awaitDialog().ID, Confirmed: &yes})
}

func (s *session) writeFile(name, content string) {
	s.t.Helper()
	pitest.WriteFile(s.t, filepath.Join(s.Cwd, name), content)
}

// informer leaves, in the home folder, the id of the pi that last ran a conversation.
const informer = `import { writeFileSync } from "node:fs";
import { basename } from "node:path";
export default (pi) => pi.on("agent_start", (_, { sessionManager }) =>
  writeFileSync(process.env.HOME + "/" + basename(sessionManager.getSessionFile()) + ".pid", String(process.pid)));`

// pid returns the id of the pi that began the latest run. The table must have the informer.
func (s *session) pid() int {
	s.t.Helper()
	text, err := os.ReadFile(filepath.Join(s.Home, filepath.Base(s.file())+".pid"))
	s.check(err)
	pid, err := strconv.Atoi(string(text))
	s.check(err)
	return pid
}
