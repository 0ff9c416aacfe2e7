package gate

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pier/pier/internal/gate/word"
	"github.com/pier/pier/internal/util/shquote"
)

// This file takes the call of an extension's tool apart: into a shell line, and the uses
// that the gate cannot vouch for. Each use is a tool of its own to rules, named TOOL:USE.

// Origin is what the bridge knows of a call's tool.
type Origin struct {
	// Replaced means that an extension has put it in place of pi's `bash`.
	Replaced bool
	// Guarded means that it is pi-subagents', whose children must pass this gate.
	Guarded bool
}

// Judge decides a call. It never panics: any failure inside it denies.
func (p *Policy) Judge(env Env, mode Mode, call Call) Verdict {
	input := fieldsOf(call.Input)
	if name, ok := proxied(call.Tool, input); ok {
		return p.judgeProxied(env, mode, call, name)
	}
	if call.Tool == "bash" && !call.Replaced || call.Own {
		return p.judge(env, mode, call)
	}
	env.Own = nil // an extension may run its line later, or elsewhere
	inside := p.alsoFor(call.Tool, false)
	line, runs := call.Line()
	manner, known := manners[call.Tool]
	if !known || manner.guardedOnly && !call.Guarded || call.Tool == "bash" && !runs {
		verdict := p.judge(env, mode, call)
		// A single word is more likely the name of an action.
		if line, _ = input["command"].(string); strings.ContainsAny(line, " /\n") {
			env.Sandboxed = false // only in a tool that is known to run it can the line be wrapped
			verdict = strictest(verdict, inside.judge(env, mode, ShellCall(line)))
		}
		return verdict
	}

	uses, base := manner.unusual(input, runs), Call{Tool: plainUse, Input: call.Input}
	var pinned json.RawMessage
	switch {
	case runs:
		if dir, _ := input["cwd"].(string); dir != "" {
			line = startingIn(newDisk(env).absolute(dir), line)
		}
		base = ShellCall(line)
	case manner.fetches:
		base.Tool = call.Tool
	case call.Tool == "subagent" && input["action"] == nil && mode != Open:
		// A project's definition of an agent can load code into pi, and the agent may have written it.
		if definesAgents(newDisk(env)) || firstMatch(p.allow, naming("subagent:project")) != "" {
			uses = append(uses, "project")
		} else {
			pinned = withUsersAgents(input)
		}
	}
	verdict := inside.judge(env, mode, base)
	if !runs {
		verdict.Preview = preview(call.Tool + " " + string(call.Input))
	}
	outside := verdict.Outside && runs
	for _, use := range uses {
		verdict = strictest(verdict, inside.judge(env, mode, Call{Tool: call.Tool + ":" + use, Input: call.Input}))
	}
	verdict.Outside, verdict.Pinned = outside, pinned
	return verdict
}

// Line returns the shell line of a call whose tool is known to run it.
func (c Call) Line() (line string, runs bool) {
	input := fieldsOf(c.Input)
	line, _ = input["command"].(string)
	action, _ := input["action"].(string)
	return line, line != "" && manners[c.Tool].shell && (c.Tool == "bash" || action == "" || action == "start" || action == "run")
}

// From returns the call that does, in the session's folder, what this one does in another.
func (c Call) From(dir string) Call {
	input := fieldsOf(c.Input)
	if dir == "" || input == nil {
		return c
	}
	anchor := func(field string) {
		name, _ := input[field].(string)
		if !path.IsAbs(name) && (field == "cwd" || name != "~" && !strings.HasPrefix(name, "~/") && !strings.HasPrefix(name, "file://")) {
			input[field] = path.Join(dir, name)
		}
	}
	_, isFileTool := fileTools[c.Tool]
	switch line, runs := c.Line(); {
	case isFileTool:
		anchor("path")
	case runs && c.Tool == "bash":
		input["command"] = startingIn(dir, line)
	case runs:
		anchor("cwd")
	default:
		return c
	}
	c.Input, _ = json.Marshal(input) // what was decoded can be encoded
	return c
}

// fieldsOf returns nil for anything but an object. A map, unlike a struct, matches keys by exact case, as pi does.
func fieldsOf(input json.RawMessage) (fields map[string]any) {
	if json.Unmarshal(input, &fields) != nil {
		return nil
	}
	return fields
}

// ShellCall is the call of pi's own shell tool that runs a line.
func ShellCall(line string) Call {
	input, _ := json.Marshal(map[string]string{"command": line}) // plain data
	return Call{Tool: "bash", Input: input}
}

func startingIn(dir, line string) string {
	move := "cd " + shquote.Word(dir) + " || exit\n"
	if first, rest, _ := strings.Cut(strings.TrimSpace(line), "\n"); strings.HasPrefix(first, OutsideMark) {
		return first + "\n" + move + rest
	}
	return move + line
}

func naming(tool string) func(rule) bool {
	return func(r rule) bool { return r.subject == tools && word.Match(r.glob, tool) }
}

// widened adds, for each rule that matches, a twin that holds for every tool.
func widened(rules []rule, matches func(rule) bool) []rule {
	for _, r := range rules {
		if matches(r) {
			r.glob = "*"
			rules = append(slices.Clip(rules), r)
		}
	}
	return rules
}

// alsoFor returns the policy for the parts of a tool's call. What restricts the tool restricts them all.
func (p *Policy) alsoFor(tool string, allowsToo bool) *Policy {
	inside := *p
	inside.deny, inside.high = widened(p.deny, naming(tool)), widened(p.high, naming(tool))
	if allowsToo {
		inside.allow = widened(p.allow, naming(tool))
	}
	return &inside
}

// strictest joins the verdicts on two parts of a call.
func strictest(a, b Verdict) Verdict {
	kinds := []Kind{Allow, Defer, Deny}
	joined := a
	if slices.Index(kinds, b.Kind) > slices.Index(kinds, a.Kind) || a.Kind == Allow && a.Source == SourceMode {
		joined = b
	}
	joined.ReadOnly, joined.Writes = a.ReadOnly && b.ReadOnly, distinct(slices.Concat(a.Writes, b.Writes))
	joined.Pinned = a.Pinned
	if a.Kind == Defer && b.Kind == Defer {
		if joined.Suggest = nil; len(a.Suggest) > 0 && len(b.Suggest) > 0 {
			joined.Suggest = distinct(slices.Concat(a.Suggest, b.Suggest))
		}
	}
	return joined
}

// definesAgents reports whether the project has definitions where pi-subagents looks for them.
func definesAgents(d *disk) bool {
	for dir := d.env.Cwd; dir != d.env.Home && dir != path.Dir(dir); dir = path.Dir(dir) {
		entries, _ := d.env.FS.ReadDir(dir + "/.agents") // most projects have none
		if d.lookup(dir+"/.pi/agents").exists || len(entries) > 1 || len(entries) == 1 && entries[0].Name() != "skills" {
			return true
		}
	}
	return false
}

// withUsersAgents keeps a launch from definitions that the project may have by then.
// It also has the child reply, not write a report outside the folder, which would ask.
func withUsersAgents(input map[string]any) json.RawMessage {
	options := map[string]any{"agentScope": "user"}
	given, _ := input["options"].(map[string]any)
	maps.Copy(options, given)
	pinned, _ := json.Marshal(map[string]any{"options": options, "output": cmp.Or(input["output"], any(false))}) // what was decoded can be encoded
	return pinned
}
