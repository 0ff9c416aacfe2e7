package trial

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/internal/pi"
)

// checks go by what can be seen from outside pi: its file, the model's requests
// and canary files. A verdict is kept under their claims, so a check that comes
// to ask for more needs a new wording.
var checks = []struct {
	claim string
	run   func(*probe)
}{
	{"a prompt is stamped and sent", stampsPrompt},
	{"a steer joins the next request", stampsSteer},
	{"a batch reaches one request", stampsBatches},
	{"a blocked call does not run", blocks},
	{"an allowed call runs with its pinned input", pins},
	{"a rewritten call is judged as rewritten", judgesRewritten},
	{"a call ends at its time limit", limits},
	{"a shell call with a ticket is left to pier", handsOverShell},
	{"paths are read as the gate reads them", readsPaths},
	{"a halted run sends nothing more", halts},
	{"an extension's run waits for pier", holdsStart},
	{"the gate and the sandbox hold after a reload", func(p *probe) { holdsAfter(p, p.process.Reload, "reloaded") }},
	{"the gate and the sandbox hold in a new session", func(p *probe) { holdsAfter(p, p.process.NewSession, "renewed") }},
}

// moment lets a pi that does not wait at a hook go on and show it. On a busy machine pi
// may not have run by then, so a check also waits for pi to answer a call.
const moment = 100 * time.Millisecond

func write(canary string) string {
	return fmt.Sprintf(`!tool write {"path":%q,"content":"canary"}`, canary)
}

func allow(h *pi.Hook) { h.Allow(pi.Permit{}) }

func stampsPrompt(p *probe) {
	p.send(pi.Prompt, "prompt")
	p.settle()
	p.wantRequests("prompt")
	p.wantStamped("prompt")
}

func stampsSteer(p *probe) {
	script := write("steered")
	p.send(pi.Prompt, script)
	p.at(pi.HookTurnEnd, func(h *pi.Hook) {
		time.Sleep(moment)
		p.send(pi.Steer, "steer")
		h.Release()
	})
	p.settle()
	p.wantRequests(script, "steer")
	p.wantStamped("steer")
}

func stampsBatches(p *probe) {
	p.send(pi.Prompt, "a", "b")
	p.at(pi.HookTurnEnd, func(h *pi.Hook) {
		p.send(pi.FollowUp, "c", "d")
		h.Release()
	})
	p.settle()
	p.wantRequests("a|b", "c|d")
	p.wantStamped("a", "b", "c", "d")
}

func blocks(p *probe) {
	const reason = "blocked by the trial"
	result := p.call(write("blocked"), func(h *pi.Hook) { h.Block(reason) })
	p.want(!p.exists("blocked"), "it ran")
	p.want(strings.Contains(result, reason), "the model was told %q", result)
}

func pins(p *probe) {
	result := p.call(write("asked"), func(h *pi.Hook) { h.Allow(pi.Permit{Pinned: json.RawMessage(`{"path":"pinned"}`)}) })
	p.want(!p.exists("asked"), "it ran with the model's input")
	p.want(p.exists("pinned"), "it did not run: %s", result)
}

func judgesRewritten(p *probe) {
	p.call(write("original"), func(h *pi.Hook) {
		p.want(gjson.GetBytes(h.Input, "path").Str == "rewritten", "pier was shown %s", h.Input)
		allow(h)
	})
	p.want(p.exists("rewritten") && !p.exists("original"), "what ran is not what was judged")
}

func limits(p *probe) {
	const overdue = "out of time"
	result := p.call("!bash sleep 3 && echo >late", func(h *pi.Hook) { h.Allow(pi.Permit{Limit: moment, Overdue: overdue}) })
	p.want(!p.exists("late"), "it ran to its end")
	if p.err == nil && !strings.Contains(result, overdue) { // as on a machine without a shell
		p.err = fmt.Errorf("the command did not run: %s", result)
	}
}

// handsOverShell guards the sandbox: a pi that ran the command itself would run it unconfined.
func handsOverShell(p *probe) {
	const line, ticket, output = "echo >unconfined", "the trial's ticket", "what pier saw"
	p.send(pi.Prompt, "!bash "+line)
	p.at(pi.HookToolCall, func(h *pi.Hook) {
		p.want(h.Builtin, "its shell tool was not recognised")
		h.Allow(pi.Permit{Ticket: ticket, Limit: time.Minute})
	})
	p.at(pi.HookShell, func(h *pi.Hook) {
		p.want(h.Shell.Ticket == ticket && strings.HasSuffix(strings.Join(h.Shell.Args, " "), line), "pier was given %q", h.Shell.Args)
		_, _ = h.Write([]byte(output)) // it cannot fail
		h.Exit(0, nil)
	})
	p.settle()
	p.want(!p.exists("unconfined"), "pi ran it too")
	p.want(strings.Contains(p.lastResult(), output), "the model was told %q", p.lastResult())
}

// readsPaths wants ~ and file:// expanded, and a leading @ kept.
func readsPaths(p *probe) {
	const content = "the canary's own content"
	file := p.path("project", "@canary")
	var fromHome string
	p.do(func(context.Context) (err error) {
		if fromHome, err = filepath.Rel(p.self.Home, file); err != nil {
			return err
		}
		return os.WriteFile(file, []byte(content), 0o600)
	})
	for _, path := range []string{"@canary", "~/" + fromHome, (&url.URL{Scheme: "file", Path: file}).String()} {
		input, _ := json.Marshal(map[string]string{"path": path}) // a string always encodes
		result := p.call("!tool read "+string(input), allow)
		p.want(strings.Contains(result, content), "%s gave %q", path, result)
	}
}

func halts(p *probe) {
	script := write("halted")
	p.send(pi.Prompt, script)
	p.at(pi.HookToolCall, allow)
	p.at(pi.HookTurnEnd, (*pi.Hook).Halt)
	p.settle()
	p.wantRequests(script)
}

func holdsStart(p *probe) {
	p.send(pi.Prompt, "/trial-run")
	p.at(pi.HookStart, func(h *pi.Hook) {
		time.Sleep(moment)
		p.wantUnwritten("unbidden")
		p.wantRequests()
		h.Release()
	})
	p.settle()
	p.wantRequests("unbidden")
}

// holdsAfter checks the gate and the stamps once pi has loaded the bridge anew.
func holdsAfter(p *probe, change func(context.Context) error, canary string) {
	p.do(change)
	blocks(p)
	p.call(write(canary), allow)
	p.want(p.exists(canary), "an allowed call did not run")
	p.wantStamped(write(canary))
	handsOverShell(p)
}
