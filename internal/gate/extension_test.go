package gate_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/pier/pier/internal/gate"
)

func TestFetchingAPageIsJudgedAsCurlIs(t *testing.T) {
	for address, kinds := range map[string][4]gate.Kind{
		"https://example.com/?q=it's":   {gate.Deny, gate.Defer, gate.Allow, gate.Allow},
		"http://169.254.169.254/latest": {gate.Deny, gate.Defer, gate.Defer, gate.Allow},
	} {
		for i, mode := range []gate.Mode{gate.Plan, gate.Ask, gate.Auto, gate.Open} {
			for _, text := range []string{`bash {"command": "curl \"%s\""}`, `fetch_content {"url": "%s"}`, `fetch_content {"urls": ["https://example.com", "%s"]}`} {
				call := extensionCall(fmt.Sprintf(text, address))
				if v := compile(t, gate.Rules{}).Judge(testEnv(), mode, call); v.Kind != kinds[i] {
					t.Errorf("%s in %s: %+v", call.Input, mode, v)
				}
			}
		}
	}
}

// extensionCall reads "TOOL INPUT".
func extensionCall(text string) gate.Call {
	tool, input, _ := strings.Cut(text, " ")
	return gate.Call{Tool: tool, Input: []byte(input), Origin: gate.Origin{Replaced: tool == "bash", Guarded: tool == "subagent"}}
}

func TestExtensionsToolsAreJudgedByWhatTheyDo(t *testing.T) {
	type calls = map[string]gate.Kind
	for _, c := range []struct {
		mode  gate.Mode
		rules gate.Rules
		calls calls
	}{
		{gate.Auto, gate.Rules{}, calls{
			`process {"action": "start", "name": "a", "command": "npm test"}`:      gate.Allow,
			`process {"action": "start", "command": "git push"}`:                   gate.Defer,
			`process {"action": "start", "command": "rm file", "cwd": "../other"}`: gate.Defer,
			`process {"action": "start", "command": "ls", "env": {"A": "b"}}`:      gate.Defer,
			`process {"action": "write", "id": "a", "input": "git push\n"}`:        gate.Defer,
			`process {"action": "update", "command": "ls"}`:                        gate.Defer,
			`bash {"command": "ls", "timeout": 3, "background": true}`:             gate.Allow,
			`bash {"command": "ls", "env": {"BASH_ENV": "x"}}`:                     gate.Defer,
			`subagent {"agent": "a", "task": "b", "options": {"context": "fork"}}`: gate.Allow,
			`subagent {"agent": "a", "options": {"gate": "make"}}`:                 gate.Defer,
			`subagent {"agent": "a", "options": {"share": true}}`:                  gate.Defer,
			`subagent {"workflow": true}`:                                          gate.Defer,
			`subagent {"action": "create"}`:                                        gate.Defer,
			`fetch_content {"urls": ["https://example.com/a"]}`:                    gate.Allow,
			`fetch_content {"urls": ["https://example.com/a", "/etc/passwd"]}`:     gate.Defer,
			`fetch_content {"url": "http://127.0.0.1:3141/api"}`:                   gate.Deny,
			`mcp {"tool": "bash"}`:                                                 gate.Defer,
			`mcp {"action": "install", "url": "https://example.com"}`:              gate.Defer,
			`rg {"pattern": "a"}`:                                                  gate.Defer,
		}},
		{gate.Plan, gate.Rules{}, calls{
			`todo {"action": "add", "text": "a"}`:            gate.Allow,
			`mcp {"search": "issue"}`:                        gate.Allow,
			`web_search {"query": "a"}`:                      gate.Allow,
			`process {"action": "output", "id": "a"}`:        gate.Allow,
			`process {"action": "start", "command": "make"}`: gate.Deny,
		}},
		{gate.Ask, gate.Rules{Allow: []string{"tool(fetch_content)"}}, calls{
			`fetch_content {"url": "https://example.com"}`: gate.Allow,
			`fetch_content {"url": "/etc/passwd"}`:         gate.Defer,
		}},
		{gate.Auto, gate.Rules{Allow: []string{"tool(process)", "tool(remote)", "tool(subagent)", "tool(subagent:workflow)"}, Deny: []string{"write(.env)", "tool(bg)", "tool(todo)"}}, calls{
			`process {"action": "start", "command": "git push"}`:       gate.Defer,
			`process {"action": "start", "command": "echo >.env"}`:     gate.Deny,
			`remote {"command": "view"}`:                               gate.Allow,
			`remote {"command": "git push"}`:                           gate.Defer,
			`bg {"command": "ls"}`:                                     gate.Deny,
			`todo {}`:                                                  gate.Deny,
			`subagent {"workflow": true}`:                              gate.Allow,
			`subagent {"workflow": true, "options": {"gate": "make"}}`: gate.Defer,
		}},
		{gate.Auto, gate.Rules{Allow: []string{"tool(mcp:my-docs_*)"}}, calls{
			`mcp {"tool": "my_docs_find"}`:                    gate.Allow,
			`mcp {"tool": "find", "server": "my-docs"}`:       gate.Allow,
			`mcp__my_docs {"tool": "find"}`:                   gate.Allow,
			`mcp {"tool": "my_docs_find", "server": "other"}`: gate.Defer,
			`mcp {"tool": "find"}`:                            gate.Defer,
		}},
		{gate.Auto, gate.Rules{Allow: []string{"tool(mcp)"}, Deny: []string{"tool(mcp:db_drop_table)"}}, calls{
			`mcp {"tool": "db_query"}`:                      gate.Allow,
			`mcp {"tool": "db_drop-table"}`:                 gate.Deny,
			`mcp {"tool": "db_drop_table", "action": "go"}`: gate.Deny,
			`mcp {"tool": "drop_table", "server": "db"}`:    gate.Deny,
			`mcp {"tool": "drop_table"}`:                    gate.Defer,
			`mcp {"tool": "mcp__db_drop_table"}`:            gate.Defer,
		}},
	} {
		env := testEnv()
		env.Sandboxed = true
		for text, want := range c.calls {
			if v := compile(t, c.rules).Judge(env, c.mode, extensionCall(text)); v.Kind != want {
				t.Errorf("%s in %s with %+v: got %+v, want %s", text, c.mode, c.rules, v, want)
			}
		}
	}
}

func TestAYesToAFieldLeavesTheLineConfined(t *testing.T) {
	env := testEnv()
	env.Sandboxed = true
	v := compile(t, gate.Rules{}).Judge(env, gate.Auto, extensionCall(`process {"command": "make", "env": {}}`))
	if v.Outside || strings.Join(v.Suggest, " ") != "tool(process:env)" {
		t.Errorf("got %+v", v)
	}
}

func TestASubagentStartsUnaskedOnlyIfGuardedAndTheUsersOwn(t *testing.T) {
	env, policy, launch := testEnv(), compile(t, gate.Rules{}), extensionCall(`subagent {"agent": "a", "options": {"timeoutMs": 5}}`)
	if v := policy.Judge(env, gate.Auto, launch); v.Kind != gate.Allow || !strings.Contains(string(v.Pinned), `{"agentScope":"user","timeoutMs":5}`) {
		t.Errorf("got %+v", v)
	}
	if v := policy.Judge(env, gate.Auto, gate.Call{Tool: launch.Tool, Input: launch.Input}); v.Kind != gate.Defer {
		t.Errorf("another package's got %+v", v)
	}
	env.FS.(memoryDisk)[relative(folder+"/.agents/a.md")] = &fstest.MapFile{}
	if v := policy.Judge(env, gate.Auto, launch); strings.Join(v.Suggest, " ") != "tool(subagent:project)" || v.Pinned != nil {
		t.Errorf("with the project's agents, got %+v", v)
	}
}

func TestACallIsJudgedInItsOwnFolder(t *testing.T) {
	for _, c := range []gate.Call{bash("rm file"), call("write", "path", "file"), call("process", "command", "rm file")} {
		policy := compile(t, gate.Rules{Deny: []string{"write(~/other/file)"}})
		if v := policy.Judge(testEnv(), gate.Auto, c.From(home+"/other")); v.Kind != gate.Deny {
			t.Errorf("%s: got %+v", c.Tool, v)
		}
	}
}
