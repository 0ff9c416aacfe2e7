package formats

import (
	"context"
	"encoding/base64"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/polltest"
	"github.com/pier/pier/internal/testkit/servertest"
	"github.com/pier/pier/queue"
)

func TestAServerOpensFormat1(t *testing.T) {
	t.Parallel()
	for name, restore := range map[string]func(*testing.T, *pitest.World) (*site, string){"sqlite": onSQLite, "postgres": onPostgres} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site, db := restore(t, pitest.New(t))
			site.Model.Release("graceful")
			site.Model.Release("killed")
			server := servertest.Spawn(t, site.World, "serve", "--db="+db)
			answers := gjson.Parse(site.relocate(fixture(t, name+".json"))).Map()

			ids := map[string]string{}
			for _, answer := range answers {
				if title := answer.Get("title"); title.Exists() {
					ids[title.Str] = answer.Get("sessionId").Str
				}
			}
			// A node adopts the sessions of a dead one only after it has begun to answer.
			// Until then it would pass a request for their streams on to that node.
			for _, title := range []string{"asking", "killed"} {
				polltest.Until(t, title+" is parked", func() bool {
					now, err := server.Session(t.Context(), ids[title])
					return err == nil && now.Status == client.StatusParked
				})
			}

			t.Run("all is there", func(t *testing.T) {
				// Asking for a queue loads its session, and must lose nothing either.
				// Only an archived session sheds its pause by that, as it did in the release.
				expectAnswers(t, server, answers, func(path string) bool { return !strings.Contains(path, "/queue") })
				expectAnswers(t, server, answers, func(path string) bool { return strings.Contains(path, "/queue") })
				expectAnswers(t, server, answers, func(path string) bool { return !strings.Contains(answers[path].Raw, `"status": "archived"`) })
			})
			for title, goOn := range sequels {
				t.Run(title, func(t *testing.T) { goOn(session{server, t, ids[title]}) })
			}
		})
	}
}

func expectAnswers(t *testing.T, server *servertest.Server, answers map[string]gjson.Result, chosen func(path string) bool) {
	for path, was := range answers {
		if !chosen(path) {
			continue
		}
		reply := server.Raw(t, "GET /api/"+path, "")
		if reply.Status != http.StatusOK {
			t.Errorf("%s: %s", path, reply)
			continue
		}
		if strings.HasPrefix(reply.Header.Get("Content-Type"), "image/") {
			reply.Body = strconv.Quote(base64.StdEncoding.EncodeToString([]byte(reply.Body)))
		}
		expectKept(t, path, gjson.Parse(reworded.Replace(was.Raw)), gjson.Parse(reworded.Replace(reply.Body)))
	}
}

// reworded evens out a sentence that is shown as it was stored, but reads differently in a session that parks as it is opened.
var reworded = strings.NewReplacer("part of the work may be undone", "part of the work may not be done")

// sequels carry on each session, by its title.
var sequels = map[string]func(session){
	"graceful": func(s session) {
		s.resume(client.StatusDone)
		s.expectFile("graceful.txt", "one\ntwo\n")
		s.expectReply("echo: after the pause")
		s.expectOnlyReview("+one\n")
	},
	"killed": func(s session) {
		s.resume(client.StatusDone)
		s.expectFile("killed.txt", "one\ntwo\n")
		s.expectReply("echo: after the kill")
	},
	"verify": func(s session) {
		s.resume(client.StatusParked)
		s.expectQueue(queue.CauseRejected, 2)
		pitest.WriteFile(s.t, filepath.Join(s.Cwd, "fixed"), "")
		s.resume(client.StatusDone)
		s.expectReply("echo: after the check")
	},
	"error": func(s session) {
		s.resume(client.StatusParked) // this model has yet to fail its one time
		s.expectQueue(queue.CauseError, 1)
		s.resume(client.StatusDone)
		s.expectReply("recovered")
		s.expectReply("echo: after the error")
	},
	"spent": func(s session) {
		s.resume(client.StatusParked)
		s.expectQueue(queue.CauseBudget, 1)
		s.expectReply("second")
	},
	"half spent": func(s session) {
		s.stage(client.StatusParked, "!usage 10000\n!say second", "too much")
		s.expectQueue(queue.CauseBudget, 1)
	},
	"unattended": func(s session) {
		s.settleDenial("touch dismissed", s.Dismiss)
		s.settleDenial("touch retried", s.Retry)
		s.settle(client.StatusDone)
		s.expectFile("retried", "")
		s.expectReply("echo: after the denial")
		if _, err := os.Stat(filepath.Join(s.Cwd, "dismissed")); err == nil {
			s.t.Error("the other denied call ran too")
		}
	},
	"asking": func(s session) {
		s.settleDenial("touch unapproved", s.Retry)
		s.settle(client.StatusDone)
		s.expectFile("unapproved", "")
	},
	"stopped": func(s session) {
		s.operate(queue.Operation{Type: queue.OpResume})
		s.Await(s.t, s.id, func(now client.Session) bool { return now.Queued == 2 && !now.Busy })
		expectImage(s.t, s.World, "a queued image")
		s.operate(queue.Operation{Type: queue.OpHold, ID: "steer-4", Paused: new(false)})
		s.settle(client.StatusDone)
		s.expectReply("echo: a held steer")
		s.expectReply("echo: behind the held row")
	},
	"remembered": func(s session) {
		check(s.t, os.Remove(filepath.Join(s.Cwd, "remembered")))
		s.stage(client.StatusDone, "!bash touch remembered")
		s.expectFile("remembered", "")
	},
	"reviewed": func(s session) {
		s.expectOnlyReview("+new\n")
		s.stage(client.StatusDone, "once more")
		if said := s.Request(s.t, "once more").Texts("user"); len(said) != 3 || !strings.HasPrefix(said[0], "The harbour") {
			s.t.Errorf("the model was sent %q, want the conversation since /new", said)
		}
	},
	"archived": func(s session) {
		_, err := s.Update(pitest.Context(s.t), s.id, client.SessionPatch{Archived: new(false)})
		check(s.t, err)
		_, err = s.Send(pitest.Context(s.t), s.id, client.Prompt{Message: "taken out"})
		check(s.t, err)
		if request := s.Request(s.t, "taken out"); request.Model != "beta" || request.Texts("user")[0] != "put away" {
			s.t.Errorf("%s was sent %q", request.Model, request.Texts("user"))
		}
	},
}

// session is one of a fixture's, on today's server.
type session struct {
	*servertest.Server
	t  *testing.T
	id string
}

func (s session) operate(op queue.Operation) {
	s.t.Helper()
	_, err := s.Operate(pitest.Context(s.t), s.id, op)
	check(s.t, err)
}

// settle asks the queue first, as the session's status may still be the one from before a change.
func (s session) settle(status client.Status) {
	s.t.Helper()
	polltest.Until(s.t, "the queue pauses or empties", func() bool {
		snapshot, err := s.Queue(s.t.Context(), s.id)
		check(s.t, err)
		return snapshot.Paused || len(snapshot.Rows) == 0
	})
	now := s.Await(s.t, s.id, func(now client.Session) bool {
		return !now.Busy && (now.Status == client.StatusParked || now.Status == client.StatusDone)
	})
	if now.Status != status {
		s.t.Fatalf("want the status %s, got %+v", status, now)
	}
}

func (s session) resume(until client.Status) {
	s.t.Helper()
	s.operate(queue.Operation{Type: queue.OpResume})
	s.settle(until)
}

func (s session) stage(until client.Status, rows ...string) {
	s.t.Helper()
	var plan client.Plan
	for _, text := range rows {
		plan.Rows = append(plan.Rows, client.PlanRow{Text: text})
	}
	_, err := s.Stage(pitest.Context(s.t), s.id, plan)
	check(s.t, err)
	s.settle(until)
}

// settleDenial retries or dismisses a denied command.
func (s session) settleDenial(command string, how func(ctx context.Context, id, traceID string) error) {
	s.t.Helper()
	ctx := pitest.Context(s.t)
	inbox, err := s.Inbox(ctx)
	check(s.t, err)
	i := slices.IndexFunc(inbox.Denials, func(d client.Denial) bool { return d.Detail == command })
	if i < 0 {
		s.t.Fatalf("the inbox lacks %q: %+v", command, inbox.Denials)
	}
	check(s.t, how(ctx, s.id, inbox.Denials[i].ID))
}

func (s session) expectQueue(cause queue.Cause, rows int) {
	s.t.Helper()
	snapshot, err := s.Queue(pitest.Context(s.t), s.id)
	if check(s.t, err); snapshot.PauseCause != cause || len(snapshot.Rows) != rows {
		s.t.Fatalf("the queue is %+v, want %d rows paused by %s", snapshot, rows, cause)
	}
}

// expectOnlyReview wants the first row to show its stored diff, and to be neither undone nor rewound.
func (s session) expectOnlyReview(line string) {
	s.t.Helper()
	ctx := pitest.Context(s.t)
	run, err := s.Run(ctx, s.id, "follow-up-1")
	if check(s.t, err); len(run.Files) == 0 || !strings.Contains(run.Files[0].Diff, line) {
		s.t.Errorf("the review is %+v", run)
	}
	_, undo := s.Undo(ctx, s.id, run.RowID, client.Undo{})
	_, rewind := s.Rewind(ctx, s.id, run.RowID)
	for _, err := range []error{undo, rewind} {
		if err == nil || !strings.Contains(err.Error(), "before pier took") {
			s.t.Errorf("got %v, want a refusal", err)
		}
	}
}

// expectReply wants the model to have said a text once.
func (s session) expectReply(text string) {
	s.t.Helper()
	page := s.Raw(s.t, "GET /api/sessions/"+s.id+"/messages", "").Body
	replies := gjson.Get(page, `messages.#(role="assistant")#.content.0.text`)
	if count := strings.Count(replies.Raw, strconv.Quote(text)); count != 1 {
		s.t.Errorf("%q is %d times in %s", text, count, replies.Raw)
	}
}

func (s session) expectFile(name, want string) {
	s.t.Helper()
	now, err := s.Session(pitest.Context(s.t), s.id)
	check(s.t, err)
	if got, err := os.ReadFile(filepath.Join(now.Cwd, name)); err != nil || string(got) != want {
		s.t.Errorf("%s holds %q (%v), want %q", name, got, err, want)
	}
}

func expectImage(t *testing.T, w *pitest.World, prompt string) {
	t.Helper()
	messages := w.Request(t, prompt).Messages
	if images := messages[len(messages)-1].Images; len(images) != 1 || !strings.HasPrefix(images[0], "data:image/png;base64,iVBOR") {
		t.Errorf("%q reached the model without its image", prompt)
	}
}
