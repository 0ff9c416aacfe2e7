package transcript_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/internal/pi/transcript"
	"github.com/pier/pier/internal/scripted"
	"github.com/pier/pier/internal/testkit/pitest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// plainPi is pi in RPC mode, without pier.
type plainPi struct {
	t      *testing.T
	input  io.WriteCloser
	output *bufio.Reader
}

func startPi(t *testing.T, w *pitest.World, file string) plainPi {
	cmd := w.Runtime.Command(w.Environ)
	cmd.Args, cmd.Dir = append(cmd.Args, "--mode", "rpc", "--session", file), w.Cwd
	input, err := cmd.StdinPipe()
	check(t, err)
	output, stdout, err := os.Pipe()
	check(t, err)
	cmd.Stdout = stdout
	deadline, _ := pitest.Context(t).Deadline()
	check(t, output.SetReadDeadline(deadline))
	check(t, cmd.Start())
	check(t, stdout.Close())
	t.Cleanup(func() { _, _, _ = input.Close(), cmd.Wait(), output.Close() })
	return plainPi{t, input, bufio.NewReader(output)}
}

func (p plainPi) send(prompt string) {
	check(p.t, json.NewEncoder(p.input).Encode(map[string]string{"type": "prompt", "message": prompt}))
}

func (p plainPi) settle() { p.await("type", "agent_settled") }

// await reads up to an event whose field has the value.
func (p plainPi) await(field, value string) {
	p.t.Helper()
	for {
		event, err := p.output.ReadBytes('\n')
		check(p.t, err)
		if gjson.GetBytes(event, field).Str == value {
			return
		}
	}
}

func (p plainPi) run(prompt string) {
	p.send(prompt)
	p.settle()
}

func newFile(t *testing.T, w *pitest.World) string {
	file, err := transcript.Create(transcript.Root(w.Environ), w.Cwd)
	check(t, err)
	return file
}

// meter stands between pi and the model, and sums the usage that the model reports.
type meter struct{ input, output atomic.Int64 }

func newMeter(t *testing.T, w *pitest.World) *meter {
	m := &meter{}
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // the model answers a cut request too
		request, _ := http.NewRequestWithContext(r.Context(), r.Method, w.Model.URL()+r.URL.Path, bytes.NewReader(body))
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return
		}
		defer response.Body.Close()
		reply, _ := io.ReadAll(response.Body) // a cut reply reports no usage
		for event := range bytes.Lines(reply) {
			m.input.Add(gjson.GetBytes(event, "usage.prompt_tokens").Int())
			m.output.Add(gjson.GetBytes(event, "usage.completion_tokens").Int())
		}
		out.Header().Set("Content-Type", "text/event-stream")
		_, _ = out.Write(reply)
	}))
	t.Cleanup(func() {
		w.Close() // ends the replies that are held
		server.Close()
	})
	models := filepath.Join(w.AgentDir, "models.json")
	data, err := os.ReadFile(models)
	check(t, err)
	pitest.WriteFile(t, models, strings.Replace(string(data), w.Model.URL(), server.URL, 1))
	return m
}

func TestSubagentsCostWhatTheModelCharged(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	w.Subagents(t)
	bill := newMeter(t, w)
	pitest.WriteFile(t, filepath.Join(w.AgentDir, "agents", "lead.md"), "---\nname: lead\ndescription: Delegates\ntools: bash, subagent\n---\nDelegate.\n")
	file := newFile(t, w)
	p := startPi(t, w, file)

	var stored []byte
	var children transcript.Usage
	expect := func(when string) {
		t.Helper()
		var position transcript.Children
		if stored != nil {
			check(t, json.Unmarshal(stored, &position))
		}
		position, more := position.Count(file)
		stored, _ = json.Marshal(position)
		children = children.Plus(more)
		got := children
		data, err := os.ReadFile(file)
		check(t, err)
		for entry := range bytes.Lines(data) {
			got = got.Plus(transcript.UsageOf(entry))
		}
		input, output := bill.input.Load(), bill.output.Load()
		if cost := (3*float64(input) + 15*float64(output)) / 1e6; got.Tokens != input+output || math.Abs(got.Cost-cost) > 1e-9 {
			t.Fatalf("%s: counted %+v, but %d tokens and $%f were charged", when, got, input+output, cost)
		}
	}
	held := func(key string) { check(t, w.Model.Held(pitest.Context(t), key)) }
	child := func(key string) string { return "!bash true\n!hold " + key }
	with := func(call, fields string) string { return strings.Replace(call, `"agent":"delegate"`, fields, 1) }
	pitest.WriteFile(t, filepath.Join(w.Cwd, "flow.js"), fmt.Sprintf(
		`return runs.all([{key:"a",agent:"delegate",task:"Go"}]).then(() => runs.run("b",{agent:"delegate",task:%q}));`, "Go\n"+child("workflow")))

	for _, test := range [][2]string{
		{"foreground", pitest.SubagentCall(false, child("foreground"))},
		{"forked", with(pitest.SubagentCall(false, child("forked")), `"agent":"delegate","options":{"context":"fork"}`)},
		{"nested", with(pitest.SubagentCall(false, pitest.SubagentCall(false, child("nested"))), `"agent":"lead"`)},
		{"failed", pitest.SubagentCall(false, child("failed")+"\n!fail 400")},
		{"workflow", `!tool subagent {"workflow":"./flow.js","async":false}`},
	} {
		name := test[0]
		p.send(test[1])
		held(name)
		expect(name + ", running")
		w.Model.Release(name)
		p.settle()
		expect(name)
	}

	p.send(pitest.SubagentCall(false, child("aborted")))
	held("aborted")
	check(t, json.NewEncoder(p.input).Encode(map[string]string{"type": "abort"}))
	p.settle()
	expect("aborted")

	p.run(pitest.SubagentCall(true, child("background")))
	held("background")
	expect("background, running")
	w.Model.Release("background")
	p.settle()
	expect("background")

	p.send(pitest.SubagentCall(true, child("awaited")) + "\n!tool bg_wait {}")
	p.await("toolName", "bg_wait")
	held("awaited")
	w.Model.Release("awaited")
	p.settle()
	expect("awaited")
	data, err := os.ReadFile(file)
	check(t, err)
	if !bytes.Contains(data, []byte(`"completions"`)) {
		t.Error("the wait did not report the child")
	}
}

func TestAForkGivesPiADamagedConversationBack(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	file := newFile(t, w)
	p := startPi(t, w, file)
	for _, prompt := range []string{"first", "!bash echo output", "third"} {
		p.run(prompt)
	}
	data, err := os.ReadFile(file)
	check(t, err)
	lines := strings.SplitAfter(string(data), "\n")
	call := slices.IndexFunc(lines, func(l string) bool { return strings.Contains(l, `"type":"toolCall"`) })
	lines[call] = "damaged\n"
	damaged := filepath.Join(t.TempDir(), "damaged.jsonl")
	pitest.WriteFile(t, damaged, strings.Join(lines, ""))
	if got, err := transcript.Damage(damaged); err != nil || !slices.Equal(got, []int{call + 1}) {
		t.Errorf("line %d is damaged, not %v: %v", call+1, got, err)
	}
	forked, err := transcript.Fork(transcript.Root(w.Environ), w.Cwd, []string{damaged}, "")
	check(t, err)

	received := func(file, prompt string) scripted.Request {
		startPi(t, w, file).run(prompt)
		return w.Request(t, prompt)
	}
	if got := received(damaged, "as it is"); !slices.Equal(got.Texts("user"), []string{"third", "as it is"}) || len(got.Texts("tool")) != 1 {
		t.Errorf("from the damaged file: %q and %q", got.Texts("user"), got.Texts("tool"))
	}
	warning := fmt.Sprintf("Line %d of `%s` is damaged, so a part of the conversation is lost here.", call+1, damaged)
	want := []string{"first", "!bash echo output", warning, "output\n", "third", "mended"}
	if got := received(forked, "mended"); !slices.Equal(got.Texts("user"), want) || got.Texts("tool") != nil {
		t.Errorf("from the fork: %q and %q", got.Texts("user"), got.Texts("tool"))
	}
}
