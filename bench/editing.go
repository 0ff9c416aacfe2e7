package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"
)

// editing measures `pier acp` beside pi-acp. No server runs, so pier's times include starting one.
func editing() scenario {
	viaAcpx := newRow("ACP: launch through acpx to first model request", "ms", atMost(0.5, piACP))
	launch := newRow("ACP: launch to first model request", "ms", atMost(0.5, piACP))
	prompt := newRow("ACP: prompt to model request", "ms", target{})
	turn := newRow("ACP: a turn with a shell call", "ms", target{})
	short := newRow("ACP: load 500 messages", "ms", target{})
	long := newRow("ACP: load 5,000 messages", "ms", target{})
	return scenario{"acp", []subject{pier, piACP}, []*row{viaAcpx, launch, prompt, turn, short, long}, func(t *trial) {
		agent := []string{t.tools.pier, "acp"}
		if t.who == piACP {
			agent = []string{t.tools.editorProgram("pi-acp")}
		}
		acpx := func(text string) {
			t.execute(t.tools.editorProgram("acpx"), "--agent", strings.Join(agent, " "), "exec", text)
		}
		acpx("earlier") // so that the next launch finds what a user's second would
		t.record(viaAcpx, t.toModel("through acpx", acpx))

		var e *editor
		var id string
		t.record(launch, t.toModel("first", func(text string) {
			e = t.editor(t.command(agent[0], agent[1:]...))
			id = e.call("session/new", params{"cwd": t.Cwd, "mcpServers": []any{}}).Get("sessionId").Str
			e.prompt(id, text)
		}))
		t.record(prompt, typical(21, func(i int) float64 {
			return t.toModel(fmt.Sprint("prompt ", i), func(text string) { e.prompt(id, text) })
		}))
		t.record(turn, typicalTime(21, func() { e.prompt(id, "!bash true") }))

		sizes := map[*row]int{short: 500, long: 5000}
		files := map[*row]string{short: t.writeSession(sizes[short], 500), long: t.writeSession(sizes[long], 500)}
		for _, r := range []*row{short, long} {
			header, _, _ := bytes.Cut(must(os.ReadFile(files[r])), []byte("\n"))
			stored := params{"sessionId": gjson.GetBytes(header, "id").Str, "cwd": t.Cwd, "mcpServers": []any{}}
			e.call("session/list", params{"cwd": t.Cwd})
			e.updates = 0
			t.record(r, timed(func() { e.call("session/load", stored) }))
			expect(e.updates >= sizes[r], "%d updates replayed %d messages", e.updates, sizes[r])
		}
	}}
}

type params = map[string]any

// editor is the least that speaks the Agent Client Protocol.
type editor struct {
	in             io.Writer
	out            *bufio.Reader
	calls, updates int
}

func (t *trial) editor(agent *exec.Cmd) *editor {
	e := &editor{in: must(agent.StdinPipe()), out: bufio.NewReader(must(agent.StdoutPipe()))}
	t.start(agent)
	e.call("initialize", params{"protocolVersion": 1, "clientCapabilities": params{}})
	return e
}

func (e *editor) call(method string, p params) gjson.Result {
	e.calls++
	check(json.NewEncoder(e.in).Encode(params{"jsonrpc": "2.0", "id": e.calls, "method": method, "params": p}))
	for {
		message := gjson.Parse(must(e.out.ReadString('\n')))
		if message.Get("method").Exists() {
			e.updates++
			continue
		}
		expect(message.Get("result").Exists(), "%s: %s", method, message.Raw)
		return message.Get("result")
	}
}

func (e *editor) prompt(id, text string) {
	e.call("session/prompt", params{"sessionId": id, "prompt": []params{{"type": "text", "text": text}}})
}

func (t tools) editorProgram(name string) string {
	return filepath.Join(t.editors, "node_modules", ".bin", name)
}
