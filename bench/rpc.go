package main

import (
	"bufio"
	"encoding/json"
	"io"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
)

// rpcHost is the least that a host can be: a client of "pi --mode rpc" that
// stores nothing and gates nothing. A session's id is its process's index.
type rpcHost struct {
	t       *trial
	program []string
	all     []*rpcProcess
}

type rpcProcess struct {
	input     io.Writer
	responses chan gjson.Result
	busy      atomic.Bool
	used      bool
}

func (t *trial) overRPC(program ...string) *rpcHost { return &rpcHost{t: t, program: program} }

func (h *rpcHost) launch() *rpcProcess {
	cmd := h.t.command(h.program[0], slices.Concat(h.program[1:], []string{"--mode", "rpc"})...)
	p := &rpcProcess{input: must(cmd.StdinPipe()), responses: make(chan gjson.Result, 1)}
	lines := bufio.NewScanner(must(cmd.StdoutPipe()))
	lines.Buffer(nil, 256<<20)
	h.t.start(cmd)
	go func() {
		defer close(p.responses)
		for lines.Scan() {
			switch gjson.GetBytes(lines.Bytes(), "type").Str {
			case "response":
				p.responses <- gjson.Parse(lines.Text())
			case "agent_settled":
				p.busy.Store(false)
			}
		}
	}()
	return p
}

func (p *rpcProcess) call(fields map[string]string) {
	check(json.NewEncoder(p.input).Encode(fields))
	response := <-p.responses
	expect(response.Get("success").Bool(), "%s failed: %s", fields["type"], response)
}

// ready returns an idle process that is bound to a new session.
func (h *rpcHost) ready() string {
	i := slices.IndexFunc(h.all, func(p *rpcProcess) bool { return !p.busy.Load() })
	if i < 0 {
		i, h.all = len(h.all), append(h.all, h.launch())
	}
	if p := h.all[i]; p.used {
		p.call(map[string]string{"type": "new_session"})
		p.used = false
	}
	return strconv.Itoa(i)
}

func (h *rpcHost) of(id string) *rpcProcess { return h.all[must(strconv.Atoi(id))] }

func (h *rpcHost) begin(prompt string) string {
	id := h.ready()
	h.prompt(id, prompt)
	return id
}

func (h *rpcHost) prompt(id, text string) {
	p := h.of(id)
	p.used = true
	p.busy.Store(true)
	p.call(map[string]string{"type": "prompt", "message": text})
}

func (h *rpcHost) followUp(id, text string) {
	h.of(id).call(map[string]string{"type": "follow_up", "message": text})
}

func (h *rpcHost) settle(id string) {
	h.t.poll(time.Millisecond, func() bool { return !h.of(id).busy.Load() })
}
