package gate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"

	"github.com/pier/pier/internal/gate/effect"
	"github.com/pier/pier/internal/gate/shell"
	"github.com/pier/pier/internal/gate/word"
)

const (
	ownTools word.Set = `enter_plan_mode exit_plan_mode ask`
	// inertTools change nothing themselves. The calls that codemode makes reach the gate one by one.
	inertTools word.Set = plainUse + ` codemode tool_search list_mcp_resources list_mcp_resource_templates`
	// injectingTools write into another session as if they were its user.
	injectingTools word.Set = `agent_send *_agent_send *.agent_send send_to_session *_send_to_session`
)

// fileTools gives the effect that each of pi's file tools has on its path.
var fileTools = map[string]effect.Effect{
	"read":  {Kind: effect.Read},
	"grep":  {Kind: effect.Read, Tree: true},
	"find":  {Kind: effect.Mention},
	"ls":    {Kind: effect.Mention},
	"write": {Kind: effect.Write},
	"edit":  {Kind: effect.Write, Amends: true},
}

// Unknown returns those of the tools that defer because neither the gate nor a rule knows them.
func (p *Policy) Unknown(names []string) []string {
	var unknown []string
	for _, name := range names {
		_, isFileTool := fileTools[name]
		manner, isKnown := manners[name]
		// Only pi-subagents has both tools.
		isKnown = isKnown && (!manner.guardedOnly || slices.Contains(names, "subagent_supervisor"))
		if !isFileTool && !isKnown && !ownTools.Has(name) && !inertTools.Has(name) && !injectingTools.Has(name) &&
			!slices.ContainsFunc(p.allow, naming(name)) && !slices.ContainsFunc(p.deny, naming(name)) {
			unknown = append(unknown, name)
		}
	}
	return unknown
}

// request is a call reduced to what it does.
type request struct {
	// ownsDiscards says that all that git would discard is the session's own.
	ownsDiscards bool

	commands []shell.Command
	preview  string
	pinned   json.RawMessage
}

func single(preview string, effects ...effect.Effect) request {
	return request{commands: []shell.Command{{Effects: effects}}, preview: preview}
}

func (d *disk) describe(call Call) (request, error) {
	access, isFileTool := fileTools[call.Tool]
	if !isFileTool && call.Tool != "bash" {
		preview := call.Tool + " " + string(call.Input)
		switch {
		case inertTools.Has(call.Tool):
			return single(preview), nil
		case manners[call.Tool].fetches:
			return single(preview, requests(fieldsOf(call.Input), d.start())...), nil
		case injectingTools.Has(call.Tool):
			return single(preview, effect.Effect{Kind: effect.Control, Target: "writes into a session as the user"}), nil
		}
		effects := append(d.mentions(call.Input), effect.Effect{Kind: effect.Unclear, Target: "is a tool that the gate does not know"})
		return single(preview, effects...), nil
	}
	// A map, unlike a struct, matches keys by exact case, as pi does.
	var input map[string]any
	if err := json.Unmarshal(call.Input, &input); err != nil {
		return request{}, fmt.Errorf("the input of %s is not a JSON object: %w", call.Tool, err)
	}
	if isFileTool {
		return d.describeFile(call.Tool, access, input)
	}
	line, ok := input["command"].(string)
	if !ok {
		return request{}, fmt.Errorf("the input of %s has no command", call.Tool)
	}
	// The empty command lets tool(bash) rules apply to a line that runs nothing.
	return request{commands: append(shell.Analyze(line, d.start()), shell.Command{}), preview: line}, nil
}

func (d *disk) start() shell.Start {
	start := shell.Start{Dir: d.env.Cwd, Home: d.env.Home, Temp: "/tmp", Stat: d.stat, IsPier: d.isPier}
	if len(d.env.Temp) > 0 {
		start.Temp = d.env.Temp[0]
	}
	return start
}

func (d *disk) describeFile(tool string, access effect.Effect, input map[string]any) (request, error) {
	given, ok := input["path"].(string)
	if searches := access.Tree || access.Kind == effect.Mention; !ok && (input["path"] != nil || !searches) {
		return request{}, fmt.Errorf("the input of %s has no path", tool)
	}
	name, err := d.piPath(given)
	if err != nil {
		return request{}, err
	}
	if tool != "write" {
		name = d.existingSpelling(name)
	}
	access.Target = word.Literal(name)
	if rel, err := filepath.Rel(d.env.Cwd, name); err == nil && strings.HasPrefix(given, "..") {
		access.Target = word.Literal(rel)
	}
	effects := []effect.Effect{access}
	if glob, _ := input["glob"].(string); tool == "grep" && glob != "" && glob[0] != '!' {
		effects = append(effects, effect.Effect{Kind: effect.Read, Target: path.Join(name, word.Name, path.Base(glob))})
	}
	r := single(name, effects...)
	if resolved := d.resolve(name); word.Known(resolved) {
		r.pinned, err = json.Marshal(map[string]string{"path": resolved})
	}
	return r, err
}

// piPath makes a tool's path absolute as pi does: ~ and file:// are expanded, and ".." is lexical.
func (d *disk) piPath(name string) (string, error) {
	switch {
	case name == "~" || strings.HasPrefix(name, "~/"):
		name = d.env.Home + name[1:]
	case strings.HasPrefix(name, "file://"):
		u, err := url.Parse(strings.ReplaceAll(name, `\`, "/"))
		if err != nil || u.Host != "" && u.Host != "localhost" {
			return "", fmt.Errorf("%q is not the URL of a local file", name)
		}
		name = "/" + u.Path
	}
	return path.Clean(d.absolute(name)), nil
}

var beforeMeridiem = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i) ([ap]m\.)`) })

// existingSpelling returns the spelling of name that pi falls back to when name does not exist.
func (d *disk) existingSpelling(name string) string {
	if d.lookup(name).exists {
		return name
	}
	screenshot := func(s string) string { return beforeMeridiem().ReplaceAllString(s, "\u202f$1") }
	curly := func(s string) string { return strings.ReplaceAll(s, "'", "’") }
	for _, form := range []string{name, plainSpaces(name)} {
		decomposed := norm.NFD.String(form)
		for _, spelling := range []string{form, screenshot(form), decomposed, curly(form), curly(decomposed)} {
			if d.lookup(spelling).exists {
				return spelling
			}
		}
	}
	return name
}

func plainSpaces(s string) string {
	return strings.Map(func(r rune) rune {
		if r >= '\u2000' && r <= '\u200a' || strings.ContainsRune("\u00a0\u202f\u205f\u3000", r) {
			return ' '
		}
		return r
	}, s)
}

// mentions finds the paths and addresses in an unknown tool's input, so that allowing the tool
// does not open pier's own files or API.
func (d *disk) mentions(input json.RawMessage) []effect.Effect {
	var effects []effect.Effect
	for decoder := json.NewDecoder(bytes.NewReader(input)); ; {
		token, err := decoder.Token()
		if err != nil {
			return effects
		}
		text, _ := token.(string)
		if len(text) > maxPath || !strings.Contains(text, "/") {
			continue
		}
		if u, err := url.Parse(text); err == nil && u.Port() != "" {
			effects = append(effects, effect.Effect{Kind: effect.Connect, Target: u.Host})
		} else if name, err := d.piPath(text); err == nil {
			effects = append(effects, effect.Effect{Kind: effect.Mention, Target: name})
		}
	}
}
