package standalone_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/internal/standalone/rpctest"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/polltest"
)

func request(id string, operation object) string {
	text, _ := json.Marshal(object{"version": 1, "requestId": id, "operation": operation})
	return string(text)
}

// control sends the text of a request, and returns the reply.
func control(c *rpctest.Client, text string) gjson.Result {
	c.Prompt("/queue-steer-control " + text)
	replies := c.Records("method=notify", `message~{"protocol":"queue-steer"`)
	return gjson.Parse(replies[len(replies)-1].Get("message").Str)
}

// do has an operation succeed, and returns the snapshot.
func do(t *testing.T, c *rpctest.Client, operation object) gjson.Result {
	t.Helper()
	reply := control(c, request(rand.Text(), operation))
	if !reply.Get("ok").Bool() {
		t.Fatalf("%v: %s", operation, reply.Raw)
	}
	return reply.Get("snapshot")
}

func op(kind string) object { return object{"type": kind} }

func enqueue(lane, text string) object { return object{"type": "enqueue", "lane": lane, "text": text} }

// until polls, because the protocol pushes no snapshots.
func until(t *testing.T, c *rpctest.Client, path, want string) (snapshot gjson.Result) {
	t.Helper()
	polltest.UntilNil(t, func() error {
		if snapshot = do(t, c, op("snapshot")); snapshot.Get(path).String() != want {
			return fmt.Errorf("%s never became %s: %s", path, want, snapshot.Raw)
		}
		return nil
	})
	return snapshot
}

func wantPrompts(t *testing.T, w *pitest.World, want ...string) {
	t.Helper()
	var got []string
	for _, r := range w.Model.Requests() {
		got = append(got, r.Prompt())
	}
	if !slices.Equal(got, want) {
		t.Errorf("the model was asked %q, want %q", got, want)
	}
}

func TestControlCommandSpeaksWireV1(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	c := rpctest.Start(t, w)
	do(t, c, op("pause"))
	add := request("once", enqueue("followUp", "two\nlines  \u2028 kept"))
	first := control(c, add)
	wantText(t, first.Raw, `"version":1,"requestId":"once","ok":true`, `"id":"follow-up-1"`)
	if again := control(c, add); again.Raw != first.Raw || first.Get("snapshot.rows.0.text").Str != "two\nlines  \u2028 kept" {
		t.Errorf("got %s, and then %s", first.Raw, again.Raw)
	}
	for _, bad := range []string{
		"", "{", `{"version": 2, "requestId": "v", "operation": {"type": "resume"}}`, request("once", op("resume")),
		`{"version": 1, "requestId": "r", "expectedRevision": 99, "operation": {"type": "resume"}}`,
	} {
		if reply := control(c, bad); reply.Get("ok").Bool() || reply.Get("error").Str == "" || reply.Get("snapshot").Raw != first.Get("snapshot").Raw {
			t.Errorf("%s: got %s", bad, reply.Raw)
		}
	}

	// Requests sent without waiting keep their order.
	for _, text := range strings.Fields("a b c d e f") {
		c.Send(object{"type": "prompt", "message": "/queue-steer-control " + request(text, enqueue("steer", text))})
	}
	snapshot := do(t, c, op("snapshot"))
	state := c.Call("get_state", nil).Get("data")
	wantText(t, snapshot.Get("rows.#.text").Raw, `"a","b","c","d","e","f"]`)
	if state.Get("messageCount").Int() != 0 || state.Get("pendingMessageCount").Int() != 0 || state.Get("sessionId").Str != snapshot.Get("sessionId").Str {
		t.Errorf("pi's state is %s", state.Raw)
	}

	// Rows belong to their conversation.
	wantPrompts(t, w)
	c.Prompt("native")
	c.Next(settled)
	c.Call("new_session", nil)
	wantText(t, do(t, c, op("snapshot")).Get("[paused,rows]").Raw, "[false,[]]")
	c.Call("switch_session", object{"sessionPath": state.Get("sessionFile").Str})
	wantText(t, do(t, c, op("snapshot")).Get("[paused,rows.#]").Raw, "[true,7]")
	wantPrompts(t, w, "native")
}

func TestUntilRepairsAndSkipPassesOver(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	c := rpctest.Start(t, w)
	for _, text := range []string{"work", "/until --tries 1 echo red; false", "after"} {
		do(t, c, enqueue("followUp", text))
	}
	wantText(t, until(t, c, "pause.advice", "repair-check").Get("rows.0.text").Str, "--tries 0")
	do(t, c, op("skip"))
	told := w.Request(t, "after").Texts("user")
	if len(told) != 3 || !strings.Contains(told[1], "\n| red\n") {
		t.Errorf("the model was told %q", told)
	}
}

func TestRowsRunInOrderBesideANativePrompt(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	c := rpctest.Start(t, w)
	const native = "!hold a\n!bash true"
	c.Prompt(native)
	do(t, c, enqueue("steer", "steer"))
	for _, text := range []string{"/model beta", "before", "/verify test -d .", "/new", "after", "/verify echo red; exit 3", "parked"} {
		do(t, c, enqueue("followUp", text))
	}
	w.Model.Release("a")
	snapshot := until(t, c, "pauseCause", "rejected")
	wantText(t, snapshot.Get("pauseReason").Str, "red")
	wantPrompts(t, w, native, "steer", "before", "after")
	if after := w.Request(t, "after"); after.Model != "beta" || len(after.Texts("user")) != 1 {
		t.Errorf("after /new, %s got %q", after.Model, after.Texts("user"))
	}
	c.Close()

	c = rpctest.Start(t, w, "--continue")
	if again := do(t, c, op("snapshot")); again.Get("rows").Raw != snapshot.Get("rows").Raw || !again.Get("paused").Bool() {
		t.Errorf("the queue came back as %s", again.Raw)
	}
}

func TestQueueOutlastsACrashAndFinishesWhatWasCut(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	c := rpctest.Start(t, w)
	do(t, c, enqueue("followUp", "!hold a"))
	must(t, w.Model.Held(pitest.Context(t), "a"))
	add := request("once", enqueue("followUp", "second"))
	control(c, add)

	rival := rpctest.Start(t, w, "--continue")
	wantText(t, control(rival, request("r", enqueue("steer", "lost"))).Raw, `"ok":false`, "another `pier pi`")
	rival.Close()

	must(t, c.Process.Kill())
	c.Wait()
	w.Model.Release("a")
	c = rpctest.Start(t, w, "--continue")
	wantText(t, control(c, add).Get("snapshot.[paused,rows.#.text,uncertainRowIds]").Raw, `[true,["second"],[]]`)
	do(t, c, op("resume"))
	w.Request(t, "second")
	wantPrompts(t, w, "!hold a", "!hold a", "second")
}

func TestARunDeletesTheFilesOfSessionsLongPast(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	rpctest.Configure(t, w, `"retention": {"standaloneDays": 2}`)
	journals := map[int]string{}
	for _, days := range []int{1, 3} {
		journals[days] = filepath.Join(w.DataDir, "pi", strconv.Itoa(days)+".jsonl")
		pitest.WriteFile(t, journals[days], `{"verdict":{}}`)
		must(t, os.Chtimes(journals[days], time.Time{}, time.Now().AddDate(0, 0, -days)))
	}
	rpctest.Start(t, w, "--no-session").Close()
	if left, _ := filepath.Glob(filepath.Join(w.DataDir, "pi", "*.jsonl")); !slices.Equal(left, []string{journals[1]}) {
		t.Errorf("%q are left", left)
	}
}

func TestPauseAndAbortLoseNoRow(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	c := rpctest.Start(t, w, "--no-session")
	const first, second = "!hold a\n!bash true", "!hold b"
	do(t, c, enqueue("followUp", first))
	must(t, w.Model.Held(pitest.Context(t), "a"))
	do(t, c, enqueue("followUp", second))
	do(t, c, enqueue("followUp", "third"))
	do(t, c, op("graceful-pause"))
	w.Model.Release("a")
	until(t, c, "gracefulPausePending", "false")
	wantPrompts(t, w, first)

	do(t, c, op("resume"))
	must(t, w.Model.Held(pitest.Context(t), "b"))
	c.Call("abort", nil)
	wantText(t, do(t, c, op("snapshot")).Get("[pauseCause,rows.#.text]").Raw, `["stop",["third"]]`)

	do(t, c, op("resume"))
	until(t, c, "rows.#", "0")
	w.Request(t, "third")
	wantPrompts(t, w, first, first, second, "third")
	if files, _ := os.ReadDir(w.DataDir + "/pi"); len(files) != 0 {
		t.Errorf("--no-session left %v", files)
	}
}

func TestSilenceParksTheQueueAndThenCutsTheRun(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	rpctest.Configure(t, w, asksAboutTouch+`, "unattended": {"gateTimeoutMs": 1}`)
	c := rpctest.Start(t, w)
	c.Prompt("!hold a\n!bash touch a")
	do(t, c, enqueue("followUp", "builds on it"))
	w.Model.Release("a")
	c.Next(settled)
	wantText(t, do(t, c, op("snapshot")).Get("[pauseCause,rows.#]").Raw, `["unattended",1]`)

	c.Prompt(strings.Repeat("!bash touch a\n", 10))
	c.Next(settled)
	if asked := c.Records("method=confirm"); len(asked) != 1+3 {
		t.Errorf("%d questions were asked", len(asked))
	}
}

const busClient = `export default (pi) => pi.registerCommand("bus", { handler: async (text, { ui, sessionManager }) => {
	const [sessionId, request] = [text === "stranger" ? text : sessionManager.getSessionId(), text === "stranger" ? {} : JSON.parse(text)];
	let claims = 0;
	const reply = await new Promise((respond) => {
		pi.events.emit("queue-steer:control:v1", { version: 1, sessionId, request, claim: () => ++claims === 1, respond });
		if (claims === 0) respond(null);
	});
	ui.notify(claims + " claims: " + JSON.stringify(reply));
}})`

func TestExtensionsReachTheQueueOverTheBus(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	w.Extension(t, "bus", busClient)
	c := rpctest.Start(t, w)
	c.Prompt("/bus stranger")
	c.Next("message=0 claims: null")
	do(t, c, enqueue("followUp", "/reload"))
	until(t, c, "rows.#", "0")
	c.Prompt("/bus " + request("b", enqueue("followUp", "from the bus")))
	c.Next(`message~1 claims: {"version":1,"requestId":"b","ok":true`)
	w.Request(t, "from the bus")
}
