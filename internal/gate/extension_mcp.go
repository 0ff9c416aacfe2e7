package gate

import (
	"slices"
	"strings"

	"github.com/pier/pier/internal/gate/word"
)

// mcpPrefix begins the name, in a rule, of a tool behind one of pi-mcp-adapter's proxies.
const mcpPrefix = "mcp:"

// mcpActions come before a call. With any other, the adapter calls the tool.
const mcpActions word.Set = `install ui-messages auth-start auth-complete`

// The adapter takes these as one.
var underscored = strings.NewReplacer("-", "_", ".", "_")

// proxied returns the tool that a call of `mcp` or `mcp__SERVER` reaches, as SERVER_TOOL if the call tells the server.
func proxied(tool string, input map[string]any) (name string, ok bool) {
	name, _ = input["tool"].(string)
	server, namespaced := strings.CutPrefix(tool, "mcp__")
	switch action, _ := input["action"].(string); {
	case name == "":
		return "", false
	case tool == "mcp" && !mcpActions.Has(action):
		server, _ = input["server"].(string)
	case !namespaced || strings.Contains(server, "__"):
		return "", false
	}
	name, server = underscored.Replace(name), underscored.Replace(server)
	if server != "" && !strings.HasPrefix(name, server+"_") {
		name = server + "_" + name
	}
	return name, true
}

// judgeProxied judges a call by the rules for the proxy, and for the tool behind it.
func (p *Policy) judgeProxied(env Env, mode Mode, call Call, name string) Verdict {
	globOf := func(r rule) (string, bool) {
		glob, ok := strings.CutPrefix(r.glob, mcpPrefix)
		return underscored.Replace(glob), ok && r.subject == tools
	}
	names := func(r rule) bool {
		glob, ok := globOf(r)
		return ok && word.Match(glob, name)
	}
	// The adapter also finds a tool without its server's name, or with another form of that.
	mayName := func(r rule) bool {
		glob, ok := globOf(r)
		return ok && (slices.ContainsFunc(tails(glob), func(tail string) bool { return word.Match(tail, name) }) ||
			slices.ContainsFunc(tails(name), func(tail string) bool { return word.Match(glob, tail) }))
	}
	inside := p.alsoFor(call.Tool, true)
	inside.allow, inside.high, inside.deny = widened(inside.allow, names), widened(inside.high, names), widened(inside.deny, names)
	verdict := inside.judge(env, mode, Call{Tool: mcpPrefix + name, Input: call.Input})
	if text := firstMatch(slices.Concat(p.deny, p.high), mayName); text != "" && verdict.Kind == Allow && firstMatch(p.allow, names) == "" {
		verdict.Kind, verdict.Source, verdict.Pattern = Defer, SourceDeny, text
		verdict.Reason, verdict.Suggest = "may be, by another name, a tool that a rule restricts", []string{"tool(" + escape(mcpPrefix+name) + ")"}
	}
	verdict.Outside = false
	return verdict
}

// tails returns what follows each underscore of a name.
func tails(name string) (all []string) {
	for _, rest, ok := strings.Cut(name, "_"); ok; _, rest, ok = strings.Cut(rest, "_") {
		all = append(all, rest)
	}
	return all
}
