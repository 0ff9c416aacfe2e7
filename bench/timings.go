package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var (
	justPier    = []subject{pier}
	pierAndBare = []subject{pier, bare}
)

// timings are the other paths that a person waits on.
func timings() []scenario {
	return []scenario{calling(), confining(), standingIn(), planning(), reopening(), commanding()}
}

func plainRow(name string) *row { return newRow(name, "ms", target{}) }

// Each call has its number, or the guard against loops would end the run.
const (
	gatedShell = "!bash echo %d | wc -l"
	gatedWrite = `!tool write {"path":"a.txt","content":"%d"}`
)

// callTime returns the time from one model request to the next, with a tool call between them.
func (t *trial) callTime(h host, id, call string) float64 {
	const count = 30
	earlier := len(t.Model.Requests())
	var script strings.Builder
	for i := range count {
		fmt.Fprintf(&script, call+"\n", i)
	}
	h.prompt(id, script.String())
	h.settle(id)
	requests := t.Model.Requests()[earlier:]
	expect(len(requests) == count+1, "%d calls made %d requests", count, len(requests))
	return typical(count, func(i int) float64 { return ms(requests[i+1].At.Sub(requests[i].At)) })
}

func calling() scenario {
	shell, write := plainRow("A turn with a gated shell call"), plainRow("A turn with a gated write")
	return scenario{"call", pierAndBare, []*row{shell, write}, func(t *trial) {
		h := t.host()
		id := t.converse(h, "warm-up")
		t.pause()
		t.record(shell, t.callTime(h, id, gatedShell))
		t.pause()
		t.record(write, t.callTime(h, id, gatedWrite))
	}}
}

func standingIn() scenario {
	launch, prompt := plainRow("`pier pi`: launch to first model request"), plainRow("`pier pi`: prompt to model request")
	call := plainRow("`pier pi`: a turn with a gated shell call")
	return scenario{"pier-pi", pierAndBare, []*row{launch, prompt, call}, func(t *trial) {
		t.execute(t.tools.pier, "pi", "--print", "earlier")
		h := t.overRPC(t.Runtime.Node, t.Runtime.Pi)
		if t.who == pier {
			h = t.overRPC(t.tools.pier, "pi")
		}
		var id string
		t.record(launch, t.toModel("first", func(prompt string) { id = h.begin(prompt) }))
		h.settle(id)
		t.record(prompt, t.promptTime(h, id))
		t.record(call, t.callTime(h, id, gatedShell))
	}}
}

func planning() scenario {
	whole := plainRow("`pier run` on 50 rows, whole process")
	return scenario{"run", pierAndBare, []*row{whole}, func(t *trial) {
		var rows []string
		for i := range 50 {
			rows = append(rows, rowText(i))
		}
		plan := filepath.Join(t.Home, "plan.md")
		check(os.WriteFile(plan, []byte("- "+strings.Join(rows, "\n- ")), 0o600))
		command := []string{t.tools.pier, "run", plan}
		if t.who == bare {
			command = slices.Concat([]string{t.Runtime.Node, t.Runtime.Pi, "--print"}, rows)
		}
		t.launchOnce()
		t.record(whole, timed(func() { t.execute(command[0], command[1:]...) }))
		t.arrival(rows[len(rows)-1])
	}}
}

func reopening() scenario {
	rebind := plainRow("Prompt to model request, rebinding to 5,000 messages")
	turn := newRow("A turn with a gated write, after 5,000 messages", "ms", atMost(1.15, bare))
	return scenario{"reopen", pierAndBare, []*row{rebind, turn}, func(t *trial) {
		file := t.writeSession(5000, 100)
		h := t.host()
		long, open := "0", func() {}
		switch h := h.(type) {
		case pierServer:
			long = h.list().ids()[0]
		case *rpcHost:
			open = func() { h.of(long).call(map[string]string{"type": "switch_session", "sessionPath": file}) }
		}
		t.converse(h, "warm-up")
		t.pause()
		t.record(rebind, t.toModel("once more", func(prompt string) {
			open()
			h.prompt(long, prompt)
		}))
		h.settle(long)
		t.record(turn, t.callTime(h, long, gatedWrite))
	}}
}

func commanding() scenario {
	ls, judge := plainRow("`pier ls`, whole process"), plainRow("`pier gate check`, whole process")
	return scenario{"command", justPier, []*row{ls, judge}, func(t *trial) {
		t.converse(t.pier(), "something to list")
		t.pause()
		t.record(ls, typicalTime(21, func() { t.execute(t.tools.pier, "ls") }))
		t.record(judge, typicalTime(21, func() { t.execute(t.tools.pier, "gate", "check", "--", "go test ./... | tee log") }))
	}}
}
