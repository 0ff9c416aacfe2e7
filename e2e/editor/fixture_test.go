package editor

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/acp"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/polltest"
	"github.com/pier/pier/internal/testkit/servertest"
)

type object = map[string]any

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// editor steers editor.mjs.
type editor struct {
	t      *testing.T
	cwd    string
	orders *os.File
	// leave closes the editor, and returns once the agent has ended.
	leave func()

	mu     sync.Mutex
	events []gjson.Result
	calls  int
	taken  int // of the questions
}

// connect returns an editor whose agent runs in this process, under the race detector.
func connect(t *testing.T, s *servertest.Server, choices client.NewSession) *editor {
	return launch(t, s.World, func(in, out *os.File) (wait func()) {
		var served sync.WaitGroup
		served.Go(func() {
			defer in.Close()
			defer out.Close()
			acp.Serve(context.Background(), in, out, acp.Options{
				Server:  func(_ context.Context, use func(*client.Client) error) error { return use(s.Client) },
				Choices: choices, Version: "test", Log: slog.New(slog.DiscardHandler),
			})
		})
		return served.Wait
	})
}

// spawn returns an editor that has started `pier acp`.
func spawn(t *testing.T, w *pitest.World, args ...string) *editor {
	return launch(t, w, func(in, out *os.File) (wait func()) {
		var said bytes.Buffer
		agent := exec.Command(pitest.Binary(t), append([]string{"acp"}, args...)...)
		agent.Dir, agent.Env, agent.Stdin, agent.Stdout, agent.Stderr = w.Home, w.Environ, in, out, &said
		must(t, agent.Start())
		in.Close()
		out.Close()
		return func() {
			if err := agent.Wait(); err != nil {
				t.Errorf("pier acp: %v\n%s", err, &said)
			}
		}
	})
}

func launch(t *testing.T, w *pitest.World, startAgent func(in, out *os.File) (wait func())) *editor {
	pipe := func() (r, w *os.File) {
		r, w, err := os.Pipe()
		must(t, err)
		return r, w
	}
	agentIn, stdout := pipe()
	stdin, agentOut := pipe()
	ordered, orders := pipe()
	reports, reporting := pipe()
	var refused bytes.Buffer
	node := exec.Command(w.Runtime.Node, "editor.mjs", w.Modules(t, "editors"))
	node.Stdin, node.Stdout, node.Stderr, node.ExtraFiles = stdin, stdout, &refused, []*os.File{ordered, reporting}
	must(t, node.Start())
	for _, its := range []*os.File{stdin, stdout, ordered, reporting} {
		its.Close()
	}
	e, awaitAgent := &editor{t: t, cwd: w.Cwd, orders: orders}, startAgent(agentIn, agentOut)
	go e.read(reports)
	e.leave = sync.OnceFunc(func() {
		orders.Close()
		if err := node.Wait(); err != nil || refused.Len() > 0 {
			t.Errorf("the editor: %v\n%.4000s", err, &refused)
		}
		awaitAgent()
	})
	t.Cleanup(func() {
		if e.leave(); t.Failed() {
			for _, event := range e.all("") {
				t.Logf("%.400s", event.Raw)
			}
		}
	})
	return e
}

func (e *editor) read(reports io.ReadCloser) {
	defer reports.Close()
	for lines := bufio.NewReader(reports); ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			return
		}
		e.mu.Lock()
		e.events = append(e.events, gjson.Parse(strings.TrimSpace(line)))
		e.mu.Unlock()
	}
}

func (e *editor) order(order object) {
	e.t.Helper()
	must(e.t, json.NewEncoder(e.orders).Encode(order))
}

// all returns the events that meet a condition of gjson's, such as done==3, or with none, every event.
func (e *editor) all(condition string) []gjson.Result {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(e.events), func(event gjson.Result) bool {
		return condition != "" && !gjson.Get("["+event.Raw+"]", "#("+condition+")").Exists()
	})
}

// nth waits for an event that meets a condition, counting from 0.
func (e *editor) nth(n int, condition string) gjson.Result {
	e.t.Helper()
	polltest.Until(e.t, condition, func() bool { return len(e.all(condition)) > n })
	return e.all(condition)[n]
}

// start sends a request. What it returns waits for the outcome, which has a result or an error.
func (e *editor) start(method string, params object) (outcome func() gjson.Result) {
	e.calls++
	number := e.calls
	e.order(object{"request": method, "params": params, "number": number})
	return func() gjson.Result {
		e.t.Helper()
		return e.nth(0, fmt.Sprint("done==", number))
	}
}

func (e *editor) call(method string, params object) gjson.Result {
	e.t.Helper()
	outcome := e.start(method, params)()
	if outcome.Get("error").Exists() {
		e.t.Fatalf("%s: %s", method, outcome.Raw)
	}
	return outcome.Get("result")
}

func (e *editor) initialize(capabilities object) *editor {
	e.t.Helper()
	e.call("initialize", object{"protocolVersion": 1, "clientCapabilities": capabilities})
	return e
}

func (e *editor) create() (id string) {
	e.t.Helper()
	return e.call("session/new", object{"cwd": e.cwd, "mcpServers": []any{}}).Get("sessionId").Str
}

func (e *editor) load(id string) gjson.Result {
	e.t.Helper()
	return e.call("session/load", object{"sessionId": id, "cwd": e.cwd, "mcpServers": []any{}})
}

// turn is a prompt that awaits its reply.
type turn struct {
	t       *testing.T
	outcome func() gjson.Result
}

func (e *editor) prompt(id, text string, more ...object) turn {
	return turn{e.t, e.start("session/prompt", object{"sessionId": id, "prompt": append([]object{{"type": "text", "text": text}}, more...)})}
}

func (p turn) ends(reason string) {
	p.t.Helper()
	if outcome := p.outcome(); outcome.Get("result.stopReason").Str != reason {
		p.t.Fatalf("the turn ended with %s, want %s", outcome.Raw, reason)
	}
}

func (p turn) fails(cause string) {
	p.t.Helper()
	if outcome := p.outcome(); !strings.Contains(outcome.Get("error.message").Str, cause) {
		p.t.Fatalf("the turn ended with %s, want an error about %q", outcome.Raw, cause)
	}
}

// question waits for the agent's next request.
func (e *editor) question() gjson.Result {
	e.t.Helper()
	id := e.nth(e.taken, "asked>0").Get("asked").Raw
	e.taken++
	requests := slices.DeleteFunc(e.all("message.id=="+id), func(m gjson.Result) bool { return !m.Get("message.method").Exists() })
	return requests[0].Get("message")
}

func (e *editor) answer(question gjson.Result, result object) {
	e.order(object{"answer": question.Get("id").Int(), "result": result})
}

func (e *editor) choose(question gjson.Result, option string) {
	e.answer(question, object{"outcome": object{"outcome": "selected", "optionId": option}})
}

func isUpdate(kind string) string {
	return fmt.Sprintf("message.params.update.sessionUpdate==%q", kind)
}

// latest returns the last update of a kind, once there is one.
func (e *editor) latest(kind string) gjson.Result {
	e.t.Helper()
	e.nth(0, isUpdate(kind))
	all := e.all(isUpdate(kind))
	return all[len(all)-1].Get("message.params.update")
}

// entry is a message or a call, as an editor puts it together.
type entry struct {
	id, kind, text string
	fields         map[string]gjson.Result
}

// thread applies the updates so far.
func (e *editor) thread() (entries []entry) {
	e.t.Helper()
	for _, event := range e.all(`message.method=="session/update"`) {
		update := event.Get("message.params.update")
		id := update.Get("messageId").Str + update.Get("toolCallId").Str
		at := slices.IndexFunc(entries, func(known entry) bool { return known.id == id })
		switch kind, isChunk := strings.CutSuffix(update.Get("sessionUpdate").Str, "_chunk"); {
		case isChunk && at >= 0:
			entries[at].text += update.Get("content.text").Str + update.Get("content.mimeType").Str
		case isChunk:
			entries = append(entries, entry{id: id, kind: kind, text: update.Get("content.text").Str})
		case kind == "tool_call" && at < 0:
			entries = append(entries, entry{id: id, kind: kind, fields: update.Map()})
		case kind == "tool_call_update" && at >= 0:
			for name, value := range update.Map() {
				entries[at].fields[name] = value
			}
		case id != "":
			e.t.Errorf("a call is announced twice or never: %s", update.Raw)
		}
	}
	return entries
}

// shown spells the thread, an entry a line.
func (e *editor) shown() (lines []string) {
	e.t.Helper()
	for _, entry := range e.thread() {
		line := strings.Replace(entry.kind, "_message", "", 1) + ": " + strings.TrimSpace(entry.text)
		if entry.fields != nil {
			line = fmt.Sprintf("%s (%s): %s", entry.fields["kind"], entry.fields["status"], entry.fields["title"])
		}
		lines = append(lines, line)
	}
	return lines
}

func (e *editor) shows(want ...string) {
	e.t.Helper()
	if got := e.shown(); !slices.Equal(got, want) {
		e.t.Errorf("the editor shows\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func (e *editor) awaitText(text string) {
	e.t.Helper()
	polltest.Until(e.t, text, func() bool { return strings.Contains(strings.Join(e.shown(), "\n"), text) })
}

// has compares parts of a value, given as gjson paths and their raw JSON in turn.
func has(t *testing.T, value gjson.Result, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := value.Get(pairs[i]).Raw; got != pairs[i+1] {
			t.Errorf("%s is %s, want %s, in %.1000s", pairs[i], got, pairs[i+1], value.Raw)
		}
	}
}

// received checks the user's messages in the model's last request.
func received(t *testing.T, w *pitest.World, want ...string) {
	t.Helper()
	requests := w.Model.Requests()
	got := slices.DeleteFunc(requests[len(requests)-1].Texts("user"), func(text string) bool { return strings.HasPrefix(text, "[pier]") })
	if !slices.Equal(got, want) {
		t.Errorf("the model got %q, want %q", got, want)
	}
}
