package cluster

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/http/cookiejar"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/scripted"
	"github.com/pier/pier/internal/store/storetest"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/polltest"
	"github.com/pier/pier/queue"
)

func say(text string) client.Prompt { return client.Prompt{Message: text} }

func (n *node) awaitStatus(id string, want client.Status) {
	n.t.Helper()
	polltest.Until(n.t, fmt.Sprint("the session was ", want), func() bool {
		session, err := n.Session(n.t.Context(), id)
		return err == nil && session.Status == want
	})
}

func (n *node) expectPrompts(id string, want ...string) {
	n.t.Helper()
	got := must(n.prompts(n.t.Context(), id))
	if !slices.EqualFunc(got, want, strings.HasPrefix) {
		n.t.Fatalf("the transcript has %q, want %q", got, want)
	}
}

// awaitFrame reads a stream up to a frame that matches.
func awaitFrame(t *testing.T, next func() (client.Frame, error, bool), match func(client.Frame) bool) {
	t.Helper()
	for {
		frame, err, more := next()
		if err != nil || !more {
			t.Fatalf("the stream ended: %v", err)
		} else if match(frame) {
			return
		}
	}
}

// The lease outlasts the test, so only an orderly hand-over can move the session.
func TestSessionIsServedEverywhereAndHandedOver(t *testing.T) {
	t.Parallel()
	f := newFleet(t, storetest.PostgresURL(t), 2, time.Hour).start()
	ctx, owner, other := pitest.Context(t), f.nodes[0], f.nodes[1]
	other.RetryFor = pitest.Patience
	id := must(owner.Create(ctx, client.NewSession{Cwd: f.cwd, Mode: "ask"}))
	must(owner.Send(ctx, id, say("!hold start\n!bash touch approved\n!hold end")))
	check(t, owner.world.Model.Held(ctx, "start"))

	stream, stop := iter.Pull2(other.Stream(ctx, id))
	defer stop()
	events, stop := iter.Pull2(other.Events(ctx, id))
	defer stop()
	control := func(name string) func(client.Frame) bool {
		return func(f client.Frame) bool { return f.Payload != nil && f.Payload.Control == name }
	}
	awaitFrame(t, stream, control(client.ControlQueue))
	awaitFrame(t, events, control(client.ControlQueue))
	owner.world.Model.Release("start")
	awaitFrame(t, stream, control(client.ControlUI))
	awaitFrame(t, events, control(client.ControlUI))

	var dialogs []client.Dialog
	polltest.Until(t, "the other node listed the dialog", func() bool { dialogs = must(other.Dialogs(ctx)); return len(dialogs) == 1 })
	check(t, other.Answer(ctx, id, client.Answer{ID: dialogs[0].ID, Confirmed: new(true)}))
	check(t, owner.world.Model.Held(ctx, "end"))
	must(os.Stat(filepath.Join(f.cwd, "approved")))
	notes := must(owner.Attach(ctx, "notes.txt", []byte("attached words")))
	must(other.FollowUp(ctx, id, client.Prompt{Message: "queued", AttachmentIDs: []string{notes.AttachmentID}}))
	other.expectPrompts(id, "!hold start")

	ended := make(chan error)
	go func() { ended <- owner.end(syscall.SIGTERM) }()
	for err := error(nil); err == nil; { // without a pause, as the owner is soon gone
		_, err = owner.Queue(ctx, id)
	}
	impatient := client.New(other.url, token)
	impatient.RetryFor = 0
	_, meanwhile := impatient.Queue(ctx, id)
	check(t, errors.Join(meanwhile, <-ended))
	awaitFrame(t, events, func(f client.Frame) bool { return control(client.ControlQueue)(f) && f.Payload.Queue.Paused })
	if session := must(other.Session(ctx, id)); session.Mode != "ask" || must(other.Trace(ctx, id, client.Page{})).Allowed != 1 {
		t.Fatalf("the session lost its mode or its trace: %+v", session)
	}
	must(other.Operate(ctx, id, queue.Operation{Type: "skip"}))
	request := must(other.world.Model.Await(ctx, func(r scripted.Request) bool { return strings.HasPrefix(r.Prompt(), "queued") }))
	if len(request.Texts("tool")) != 1 {
		t.Errorf("the new owner's pi lacks the earlier conversation: %+v", request.Messages)
	}
	other.awaitStatus(id, client.StatusDone)
	other.expectPrompts(id, "!hold start", "queued")
}

func TestHeirResumesIfTheUserChoseThat(t *testing.T) {
	t.Parallel()
	f := newFleet(t, storetest.PostgresURL(t), 2, time.Hour)
	ctx, owner, heir := pitest.Context(t), f.nodes[0], f.nodes[1]
	heir.configure(time.Hour, true)
	f.start()
	id := must(owner.Create(ctx, client.NewSession{Cwd: f.cwd}))
	must(owner.Send(ctx, id, say("/sleep 1h")))
	owner.awaitStatus(id, client.StatusWaiting)
	check(t, owner.end(syscall.SIGTERM))
	must(heir.Queue(ctx, id)) // as a rule, before the heir has looked for orphans
	heir.awaitStatus(id, client.StatusWaiting)
}

func TestSignInWorksOnEveryNode(t *testing.T) {
	t.Parallel()
	f := newFleet(t, storetest.PostgresURL(t), 2, time.Hour).start()
	browser := &http.Client{Jar: must(cookiejar.New(nil))}
	code := must(f.nodes[0].Pair(t.Context())).Code
	signIn, err := browser.Post(f.nodes[1].url+"/api/signin", "application/json", strings.NewReader(`{"token":"`+code+`"}`))
	check(t, err)
	signIn.Body.Close()
	reply, err := browser.Get(f.nodes[0].url + "/api/sessions")
	check(t, err)
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		t.Fatalf("the first node answered %s", reply.Status)
	}
}

func TestOutageIsRefusedAndOutlived(t *testing.T) {
	t.Parallel()
	server := storetest.NewServer(t)
	f := newFleet(t, server.Database(t), 2, 3*time.Second).start()
	ctx, owner := pitest.Context(t), f.nodes[0]
	id := must(owner.Create(ctx, client.NewSession{Cwd: f.cwd, Mode: "open"}))
	must(owner.Send(ctx, id, say("!hold outage")))
	check(t, owner.world.Model.Held(ctx, "outage"))
	must(owner.FollowUp(ctx, id, say("queued before")))

	restart := server.Crash(t)
	for _, n := range f.nodes { // after a long outage, either may continue the run
		n.world.Model.Release("outage")
	}
	during := client.WithKey(ctx, "one key")
	for _, n := range f.nodes {
		_, sending := n.FollowUp(during, id, say("sent during"))
		_, creating := n.Create(ctx, client.NewSession{Cwd: f.cwd})
		_, listing := n.Sessions(ctx, client.SessionQuery{})
		for _, err := range []error{sending, creating, listing} {
			if status(err) != http.StatusServiceUnavailable {
				t.Errorf("without a database, the answer was %d %v", status(err), err)
			}
		}
	}
	restart()
	if requests := owner.world.Model.Requests(); len(requests) != 1 {
		t.Errorf("a row was dispatched without a database: %q", requests[len(requests)-1].Prompt())
	}

	must(insist(f, func(_ context.Context, n *node, _ string) (string, error) {
		return n.FollowUp(during, id, say("sent during"))
	}))
	polltest.Until(t, "the queue ran to its end", func() bool {
		q, err := owner.Queue(ctx, id)
		if err == nil && q.Paused {
			check(t, f.resume(id))
		}
		return err == nil && len(q.Rows) == 0
	})
	f.nodes[1].awaitStatus(id, client.StatusDone) // by then all is stored, for any node to read
	f.nodes[1].expectPrompts(id, "!hold outage", "queued before", "sent during")
	polltest.Until(t, "the idle session held no lease", func() bool { return f.count("leases") == 0 })
}

func TestMigrateMovesAFolderWhole(t *testing.T) {
	t.Parallel()
	f := newFleet(t, storetest.PostgresURL(t), 2, time.Hour)
	ctx, lone, heir := pitest.Context(t), f.nodes[0], f.nodes[1]
	migrate := func(want string) {
		t.Helper()
		if out, _ := lone.command("migrate", "--db", f.database).CombinedOutput(); !strings.Contains(string(out), want) {
			t.Fatalf("pier migrate said %q, want %q", out, want)
		}
	}
	migrate("nothing to move")
	lone.db = ""
	check(t, lone.start())
	id := must(lone.Create(ctx, client.NewSession{Cwd: f.cwd}))
	must(lone.Send(ctx, id, say("first")))
	must(lone.FollowUp(ctx, id, say("!hold killed")))
	must(lone.FollowUp(ctx, id, say("last")))
	check(t, lone.world.Model.Held(ctx, "killed"))
	migrate("stop it first")
	_ = lone.end(syscall.SIGKILL) // it reports the signal
	migrate("Sessions: 1. Transcripts: 1.")
	migrate("nothing to move")
	check(t, lone.start()) // without --db, by mistake
	check(t, lone.end(syscall.SIGTERM))
	migrate("left from an earlier move")
	check(t, os.RemoveAll(lone.world.AgentDir))

	check(t, heir.start())
	heir.awaitStatus(id, client.StatusParked)
	must(heir.Operate(ctx, id, queue.Operation{Type: "skip"}))
	heir.awaitStatus(id, client.StatusDone)
	heir.expectPrompts(id, "first", "!hold killed", "last")
}

// stallExtension holds pi between taking a row and storing its message.
const stallExtension = `import fs from "node:fs";
export default (pi) => pi.on("before_agent_start", async (event) => {
	if (!event.prompt.includes("once")) return;
	fs.writeFileSync("taken", "");
	while (!fs.existsSync("go")) await new Promise((resolve) => setTimeout(resolve, 10));
});`

func TestMessageThatOnlyALostNodeStoredDoesNotComeBack(t *testing.T) {
	t.Parallel()
	f := newFleet(t, storetest.PostgresURL(t), 2, time.Hour)
	ctx, first, second := pitest.Context(t), f.nodes[0], f.nodes[1]
	first.world.Extension(t, "stall", stallExtension)
	f.start()
	id := must(first.Create(ctx, client.NewSession{Cwd: f.cwd}))
	must(first.Send(ctx, id, say("before")))
	first.awaitStatus(id, client.StatusDone)
	row := must(first.Send(ctx, id, say("once")))
	polltest.Until(t, "pi took the row", func() bool {
		_, err := os.Stat(filepath.Join(f.cwd, "taken"))
		return err == nil
	})
	first.link.Stall()
	pitest.WriteFile(t, filepath.Join(f.cwd, "go"), "")
	first.world.Request(t, "once")
	_ = first.end(syscall.SIGKILL) // it reports the signal
	first.link.Mend()
	ask(f, pgx.RowToMap, `UPDATE nodes SET expires_at = now() WHERE url = $1`, first.url)

	// The second node clears the row's doubt, and goes before it has run it.
	second.awaitStatus(id, client.StatusParked)
	if reason := must(second.Queue(ctx, id)).PauseReason; !strings.Contains(reason, "node was lost") {
		t.Errorf("it is parked because %q", reason)
	}
	must(second.Operate(ctx, id, queue.Operation{Type: "hold", ID: row, Paused: new(true)}))
	must(second.Operate(ctx, id, queue.Operation{Type: "resume"}))
	check(t, second.end(syscall.SIGTERM))

	check(t, first.start())
	must(first.Operate(ctx, id, queue.Operation{Type: "hold", ID: row, Paused: new(false)}))
	must(first.Operate(ctx, id, queue.Operation{Type: "resume"}))
	first.awaitStatus(id, client.StatusDone)
	first.expectPrompts(id, "before", "once")
}

// freezeExtension freezes pier as it hands a steer over, while it holds pi's turn.
const freezeExtension = `export default (pi) => pi.on("input", (event) => {
	if (event.text === "freeze") process.kill(process.ppid, "SIGSTOP");
});`

func TestThawedNodeLetsItsPiGoNoFurther(t *testing.T) {
	t.Parallel()
	f := newFleet(t, storetest.PostgresURL(t), 2, 3*time.Second)
	ctx, frozen, heir := pitest.Context(t), f.nodes[0], f.nodes[1]
	frozen.world.Extension(t, "freeze", freezeExtension)
	f.start()
	id := must(frozen.Create(ctx, client.NewSession{Cwd: f.cwd, Mode: "open"}))
	must(frozen.Send(ctx, id, say("!hold turn\n!bash true")))
	check(t, frozen.world.Model.Held(ctx, "turn"))
	must(frozen.Steer(ctx, id, say("freeze")))
	frozen.world.Model.Release("turn")
	heir.awaitStatus(id, client.StatusParked)

	thawed := time.Now()
	frozen.signal(syscall.SIGCONT)
	polltest.Until(t, "the thawed node rejoined", func() bool { return f.count("nodes") == 2 })
	check(t, frozen.end(syscall.SIGTERM)) // its pi has ended by then
	for _, request := range frozen.world.Model.Requests() {
		if request.At.After(thawed) {
			t.Errorf("the old owner's pi went on to %q", request.Prompt())
		}
	}
}

func TestAFileThatIsPutBackDoesNotSpoilTheDatabasesCopy(t *testing.T) {
	t.Parallel()
	f := newFleet(t, storetest.PostgresURL(t), 2, time.Hour).start()
	ctx, first, second := pitest.Context(t), f.nodes[0], f.nodes[1]
	id := must(first.Create(ctx, client.NewSession{Cwd: f.cwd}))
	run := func(text string) {
		must(first.Send(ctx, id, say(text)))
		first.awaitStatus(id, client.StatusDone)
	}
	run("a")
	file := must(first.Session(ctx, id)).SessionFile
	older := must(os.ReadFile(file))
	run("b")
	check(t, os.WriteFile(file, older, 0o600))
	run("c")
	run("d")
	check(t, os.Remove(file))
	run("e")
	first.expectPrompts(id, "a", "b", "c", "d", "e")
	check(t, first.end(syscall.SIGTERM))
	second.expectPrompts(id, "a", "b", "c", "d", "e")
}
