package editor

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/polltest"
	"github.com/pier/pier/internal/testkit/servertest"
)

func TestWorkIsShownAsItHappensAndAgainOnLoad(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	e := connect(t, s, client.NewSession{}).initialize(object{})
	id := e.create()
	long := strings.Repeat("a line of a long file\n", 5000)
	script := strings.Join([]string{
		"!think The tide first.", "!say Writing it down.", `!tool write {"path":"tide.txt","content":"low\n"}`,
		`!tool edit {"path":"tide.txt","edits":[{"oldText":"low","newText":"high"}]}`, `!tool read {"path":"tide.txt","offset":1}`,
		"!bash echo '# plain'; exit 3", `!tool write {"path":"long.txt","content":` + strconv.Quote(long) + "}", "!stream 3",
	}, "\n")
	e.prompt(id, script).ends("end_turn")
	e.prompt(id, "/verify cat tide.txt").ends("end_turn")
	_, err := s.Send(pitest.Context(t), id, client.Prompt{Message: "from the phone"})
	must(t, err)
	e.awaitText("echo: from the phone")
	done := s.AwaitStatus(t, id, client.StatusDone)

	page, err := s.Messages(pitest.Context(t), id, client.Page{})
	must(t, err)
	streamed := page.Messages[len(page.Messages)-3].Content[0].Text
	work := []string{
		"agent_thought: The tide first.", "agent: Writing it down.", "edit (completed): write tide.txt", "edit (completed): edit tide.txt",
		"read (completed): read tide.txt", "execute (failed): echo '# plain'; exit 3", "edit (completed): write long.txt",
		"agent: " + strings.TrimSpace(streamed), "execute (completed): /verify cat tide.txt", "user: from the phone", "agent: echo: from the phone",
	}
	e.shows(work...)
	polltest.Until(t, "the cost", func() bool { return e.latest("usage_update").Get("cost.amount").Num == done.Stats.Cost })
	has(t, e.latest("usage_update"), "size", strconv.FormatInt(done.Stats.ContextWindow, 10))
	has(t, e.latest("session_info_update"), "title", strconv.Quote(done.Title))

	later := connect(t, s, client.NewSession{}).initialize(object{})
	has(t, later.call("session/list", object{"cwd": s.Cwd}), "sessions.#.sessionId", `["`+id+`"]`, "sessions.0.title", strconv.Quote(done.Title))
	has(t, later.call("session/list", object{"cwd": s.Home}), "sessions", "[]")
	later.load(id)
	later.shows(append([]string{"user: " + script}, work...)...)

	tide := strconv.Quote(filepath.Join(s.Cwd, "tide.txt"))
	for _, e := range []*editor{e, later} {
		calls := slices.DeleteFunc(e.thread(), func(entry entry) bool { return entry.fields == nil })
		has(t, calls[0].fields["content"], "0.type", `"diff"`, "0.path", tide, "0.newText", `"low\n"`)
		has(t, calls[1].fields["content"], "0.oldText", `"low"`, "0.newText", `"high"`)
		has(t, calls[2].fields["locations"], "0.path", tide, "0.line", "1")
		if output := calls[3].fields["content"].Get("0.content.text").Str; !strings.HasPrefix(output, "```text\n# plain\n") {
			t.Errorf("a command's output is %q", output)
		}
		if got := calls[4].fields["content"].Get("0.newText").Str; got != long {
			t.Errorf("a long file's diff has %d bytes of %d", len(got), len(long))
		}
		has(t, calls[5].fields["content"], "0.content.text", strconv.Quote("```text\nhigh\n```"))
	}
}

func TestChoicesAndContextReachTheModel(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	pitest.WriteFile(t, filepath.Join(s.AgentDir, "prompts", "greet.md"), "Greet $1.")
	e := connect(t, s, client.NewSession{}).initialize(object{})
	mcp := object{"name": "charts", "command": "/bin/false", "args": []any{}, "env": []any{}}
	created := e.call("session/new", object{"cwd": s.Cwd, "mcpServers": []any{mcp}})
	id := created.Get("sessionId").Str
	has(t, created, "modes.currentModeId", `"auto"`, "configOptions.#.category", `["mode","model","thought_level"]`, "configOptions.1.currentValue", `"scripted/alpha"`)
	has(t, e.latest("available_commands_update"), `availableCommands.#(name=="greet").name`, `"greet"`, `availableCommands.#(name=="verify").name`, `"verify"`)

	set := func(option, value string) object { return object{"sessionId": id, "configId": option, "value": value} }
	e.start("session/set_config_option", set("model", "scripted/beta"))
	e.start("session/set_mode", object{"sessionId": id, "modeId": "ask"})
	e.prompt(id, "/greet the harbour").ends("end_turn") // sent before their replies
	if r := s.Request(t, "Greet the."); r.Model != "beta" {
		t.Errorf("the model is %q", r.Model)
	}
	if now := s.AwaitStatus(t, id, client.StatusDone); now.Mode != "ask" {
		t.Errorf("the session is %+v", now)
	}
	e.awaitText("pier does not use the editor's MCP servers (charts)")
	_, err := s.Update(pitest.Context(t), id, client.SessionPatch{Mode: new("plan")})
	must(t, err)
	polltest.Until(t, "the phone's mode", func() bool { return e.latest("current_mode_update").Get("currentModeId").Str == "plan" })

	e.call("session/set_config_option", set("model", "scripted/alpha"))
	has(t, e.call("session/set_config_option", set("thinking", "high")), "configOptions.2.currentValue", `"high"`)
	var photo bytes.Buffer
	must(t, png.Encode(&photo, image.NewGray(image.Rect(0, 0, 4, 4))))
	e.prompt(id, "Compare",
		object{"type": "resource", "resource": object{"uri": "file:///work/my%20notes.md#L2:3", "text": "not yet saved"}},
		object{"type": "resource_link", "uri": "file:///work/chart.csv", "name": "chart.csv"},
		object{"type": "image", "mimeType": "image/png", "data": base64.StdEncoding.EncodeToString(photo.Bytes())},
	).ends("end_turn")
	requests := s.Model.Requests()
	last := requests[len(requests)-1]
	if !strings.HasPrefix(last.Prompt(), "Compare `/work/my notes.md#L2:3` `/work/chart.csv`") || len(last.Messages[len(last.Messages)-1].Images) != 1 || last.Thinking != "high" {
		t.Errorf("the model got %+v", last.Messages[len(last.Messages)-1])
	}
	if !strings.Contains(last.Prompt(), "\nnot yet saved\n") {
		t.Errorf("the model cannot read the embedded file: %q", last.Prompt())
	}
}

func TestAPromptWaitsItsTurnAndACancelLosesNothing(t *testing.T) {
	t.Parallel()
	s, ctx := servertest.New(t), pitest.Context(t)
	e := connect(t, s, client.NewSession{}).initialize(object{})
	id := e.create()
	planned := func(want string) {
		t.Helper()
		polltest.Until(t, want, func() bool { return e.latest("plan").Get("entries.#.[status,content]").Raw == want })
	}

	first := e.prompt(id, "!hold one")
	must(t, s.Model.Held(ctx, "one"))
	second, steer := e.prompt(id, "second"), e.prompt(id, "/pier:steer turn left")
	planned(`[["in_progress","!hold one"],["pending","turn left"],["pending","second"]]`)
	s.Model.Release("one")
	for _, turn := range []turn{first, steer, second} {
		turn.ends("end_turn")
	}
	received(t, s.World, "!hold one", "turn left", "second")
	planned(`[]`)

	first, second = e.prompt(id, "!hold two"), e.prompt(id, "waits")
	must(t, s.Model.Held(ctx, "two"))
	e.order(object{"notify": "session/cancel", "params": object{"sessionId": id}})
	first.ends("cancelled")
	second.ends("cancelled")
	if now := s.AwaitStatus(t, id, client.StatusParked); now.Queued != 1 {
		t.Fatalf("the session is %+v", now)
	}
	e.awaitText("`/pier:resume` goes on")
	e.prompt(id, "/pier:skip").ends("end_turn")
	received(t, s.World, "!hold one", "turn left", "second", "!hold two", "waits")

	// As a person does who stops the agent to say something else.
	first = e.prompt(id, "!hold three")
	must(t, s.Model.Held(ctx, "three"))
	e.order(object{"notify": "session/cancel", "params": object{"sessionId": id}})
	second = e.prompt(id, "this instead")
	first.ends("cancelled")
	second.ends("end_turn")
	e.awaitText("echo: this instead")

	e.prompt(id, "!say half\n!fail 500 1").ends("end_turn")
	e.awaitText("agent: half\nagent: **pier:** That reply broke off.")
	e.prompt(id, "/verify echo broken; false").fails("broken")
	e.prompt(id, "/pier:skip").ends("end_turn")
	e.prompt(id, "!refuse 401 9 The key is wrong").fails("The key is wrong")
}

func TestAPanelThatIsOnlyOpenedLeavesNoSession(t *testing.T) {
	t.Parallel()
	s := servertest.Spawn(t, pitest.New(t), "serve")
	e := spawn(t, s.World).initialize(object{})
	id := e.create()
	e.leave()
	if page, err := s.Sessions(pitest.Context(t), client.SessionQuery{}); err != nil || len(page.Sessions) > 0 {
		t.Errorf("the list has %+v: %v", page.Sessions, err)
	}
	e = spawn(t, s.World).initialize(object{})
	e.load(id) // an editor may have kept its id
	e.prompt(id, "after all").ends("end_turn")
	e.shows("agent: echo: after all") // and no word of a lost environment
}

func TestALoadUnderATurnReplaysItsPrompt(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	e := connect(t, s, client.NewSession{}).initialize(object{})
	id := e.create()
	turn := e.prompt(id, "!hold load")
	must(t, s.Model.Held(pitest.Context(t), "load"))
	e.load(id)
	s.Model.Release("load")
	turn.ends("end_turn")
	has(t, e.latest("user_message_chunk"), "content.text", `"!hold load"`)
}
