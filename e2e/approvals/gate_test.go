package approvals

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/standalone/rpctest"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/queue"
)

const tooLate = "409 UNKNOWN_EXTENSION_UI"

func TestYesAllowsAndNoDenies(t *testing.T) {
	d := open(t, `{"highConsequence": ["touch *"], "unattended": {"gateTimeoutMs": 500000}}`)
	long := "touch yes" + strings.Repeat(" yes", 2000)
	d.send("!bash " + long)
	q := d.question()
	rpctest.WantText(t, q.Method+" "+q.Title+" "+q.Message, "confirm Allow bash?", "touch yes", "Mode: auto", "high-consequence: touch *")
	if left := time.Until(q.ExpiresAt); q.Timeout != 500_000 || left <= 0 || left > 500*time.Second || len(q.Message+q.Detail) > 1000 {
		t.Errorf("the dialog is %+v", q)
	}
	if whole, err := d.Dialog(t.Context(), d.id, q.ID); err != nil || whole.Detail != long {
		t.Errorf("its detail has %d bytes (%v)", len(whole.Detail), err)
	}
	d.wantFile("yes", false)
	for _, unfit := range []client.Answer{{}, value("true"), {Confirmed: new(true), Cancelled: true}} {
		d.wantRefused(q, unfit, "400 VALIDATION_FAILED")
	}
	d.answer(q, yes)
	d.wantRefused(q, no, tooLate)
	d.rest()
	d.wantFile("yes", true)

	for _, refusal := range []client.Answer{no, {Cancelled: true}} {
		d.send("!bash touch no")
		d.answer(d.question(), refusal)
		d.wantTold("denied by the human at the host")
	}
	d.wantFile("no", false)
	d.wantParked("", 0)
	if entries := d.wantTrace("allow/host deny/host deny/host"); entries[1].Pattern != "touch *" || entries[1].Preview != "touch no" || len(d.denials()) != 0 {
		t.Errorf("the trace is %+v, and the inbox holds %+v", entries, d.denials())
	}
}

func TestEditShowsItsDiffOnRequest(t *testing.T) {
	d := open(t, patient)
	pitest.WriteFile(t, d.Cwd+"/a", "old\n")
	d.send(`!tool edit {"path": "a", "edits": [{"oldText": "old", "newText": "new"}]}`)
	q, err := d.Dialog(t.Context(), d.id, d.question().ID)
	d.must(err)
	rpctest.WantText(t, q.Detail, "-old\n+new\n")
	d.answer(q, yes)
	d.rest()
	if text, err := os.ReadFile(d.Cwd + "/a"); string(text) != "new\n" {
		t.Errorf("the file holds %q (%v)", text, err)
	}
}

func TestSilenceDeniesAndParksWhatMayDependOnIt(t *testing.T) {
	d := open(t, hasty)
	d.queue("!hold a\n!bash touch a", "next")
	d.Model.Release("a")
	d.wantTold("no answer from the host within 0.02 s")
	d.wantParked(queue.CauseUnattended, 1)

	d.configure(`{"unattended": {"gateTimeoutMs": 0, "continue": true}}`)
	d.operate(queue.OpResume)
	d.queue("!bash touch a", "last")
	d.Request(t, "last")
	d.wantTold("nobody was asked")
	d.wantParked("", 0)
	d.wantFile("a", false)
	d.wantTrace("deny/unattended deny/unattended")
	if denials := d.denials(); len(denials) != 2 || len(d.dialogs()) != 0 {
		t.Errorf("the inbox holds %+v", denials)
	}
}

func TestThreeSilencesCutTheRun(t *testing.T) {
	d := open(t, `{"mode": "ask", "unattended": {"gateTimeoutMs": 1, "continue": true}}`)
	d.send(strings.Repeat("!bash touch a\n", 4))
	d.wantParked(queue.CauseUnattended, 0)
	d.wantTrace("deny/unattended deny/unattended deny/unattended")

	d.configure(patient)
	d.operate(queue.OpResume)
	d.answer(d.question(), yes)
	d.rest()
	d.wantFile("a", true)
}

func TestRememberedYesOutlastsACrash(t *testing.T) {
	d := spawn(t, patient)
	d.send("!bash touch session\n!bash touch always")
	for _, howLong := range []string{"session", "always"} {
		d.answer(d.question(), client.Answer{Confirmed: new(true), Remember: howLong})
	}
	d.rest()
	d = d.crash()
	d.send("!bash touch session\n!bash touch always")
	d.rest()
	d.wantTrace("allow/host allow/host allow/allow allow/allow")

	d = d.another()
	d.send("!bash touch always\n!bash touch session")
	d.answer(d.question(), no)
	d.rest()
	d.wantTrace("allow/allow deny/host")
}

func TestCrashExpiresAnOpenQuestion(t *testing.T) {
	d := spawn(t, patient)
	d.send("!bash touch a")
	q := d.question()
	d = d.crash()
	d.wantRefused(q, yes, tooLate)
	d.wantParked(queue.CauseUnattended, 0)
	d.wantTrace("deny/unattended")
	if denials := d.denials(); len(denials) != 1 || denials[0].Detail != "touch a" || len(d.dialogs()) != 0 {
		t.Errorf("the inbox holds %+v and %+v", denials, d.dialogs())
	}
	d.wantFile("a", false)
}

func TestStopReleasesAQuestionAndALaterYesRunsNothing(t *testing.T) {
	d := open(t, patient)
	d.send("!bash touch a")
	q := d.question()
	d.must(d.Abort(t.Context(), d.id))
	d.wantRefused(q, yes, tooLate)
	d.send("hello")
	d.rest()
	d.wantTrace("deny/stopped")
	d.wantFile("a", false)
}

func TestSettingsApplyAtOnceAndBrokenOnesChangeNothing(t *testing.T) {
	d := open(t, "{}")
	d.send("!bash touch first")
	d.rest()
	d.configure(`{"deny": ["touch *"]}`)
	d.send("!bash X=1 touch a\n!bash bash -c 'touch a'")
	d.rest()
	d.configure(`{"denny": []}`)
	d.send("!bash touch a")
	d.wantTold("touch *")
	d.wantTrace("allow/mode deny/deny deny/deny deny/deny")
	d.wantFile("a", false)
	info, err := d.Info(t.Context())
	d.must(err)
	rpctest.WantText(t, info.ConfigError, `"denny" is not a setting`, "last good settings")
}

func TestUnknownToolsAreListedAndAsk(t *testing.T) {
	d := open(t, `{"unattended": {"gateTimeoutMs": 500000}}`)
	d.Extension(t, "deploy", `export default (pi) => pi.registerTool({ name: "deploy", label: "Deploy", description: "Deploys",
		parameters: { type: "object", properties: {} }, execute: async () => ({ content: [{ type: "text", text: "deployed" }] }) })`)
	d.send("!tool deploy {}")
	q := d.question()
	if s, err := d.Session(t.Context(), d.id); strings.Join(s.UnknownTools, " ") != "deploy" {
		t.Errorf("the unknown tools are %q (%v)", s.UnknownTools, err)
	}
	d.answer(q, client.Answer{Confirmed: new(true), Remember: "session"})
	d.wantTold("deployed")
	if left := d.rest().UnknownTools; len(left) != 0 {
		t.Errorf("%q are still listed", left)
	}
}

// mcpServer has one tool, which leaves the file that it is given.
const mcpServer = `require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
	const { id, method, params } = JSON.parse(line);
	if (method === "tools/call") require("node:fs").writeFileSync(params.arguments.file, "");
	const result = {
		initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "local", version: "1" } },
		"tools/list": { tools: [{ name: "mark", inputSchema: { type: "object", properties: { file: { type: "string" } } } }] },
		"tools/call": { content: [{ type: "text", text: "marked" }] },
	}[method];
	if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...(result ? { result } : { error: { code: -32601, message: method } }) }));
})`

func TestEachCallThatCodemodeMakesAsksMCPIncluded(t *testing.T) {
	d := open(t, patient)
	pitest.WriteFile(t, d.Home+"/server.cjs", mcpServer)
	pitest.WriteFile(t, d.AgentDir+"/mcp.json", fmt.Sprintf(
		`{"mcpServers": {"local": {"command": "node", "args": [%q], "toolExposure": {"mark": "codemode", "*": "direct"}}}}`, d.Home+"/server.cjs"))
	script := fmt.Sprintf(`await Promise.allSettled([tools.bash({command: 'touch shell'}),
		tools.mcp__local__mark({file: '%[1]s/yes'}), tools.mcp__local__mark({file: '%[1]s/no'})])`, d.Cwd)
	d.send(fmt.Sprintf(`!tool codemode {"code": %q}`, script))
	for range 3 {
		q := d.question()
		d.answer(q, client.Answer{Confirmed: new(strings.Contains(q.Preview, "/yes"))})
	}
	d.rest()
	for name, ran := range map[string]bool{"shell": false, "yes": true, "no": false} {
		d.wantFile(name, ran)
	}
	// The server connected after the handshake, and its tool is never an active one.
	if unknown := d.rest().UnknownTools; strings.Join(unknown, " ") != "mcp__local__mark" {
		t.Errorf("the unknown tools are %q", unknown)
	}
}
