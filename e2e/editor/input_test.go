package editor

import (
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/servertest"
)

func TestBadInputIsRefusedAndChangesNothing(t *testing.T) {
	t.Parallel()
	s, ctx := servertest.New(t), pitest.Context(t)
	e := connect(t, s, client.NewSession{})
	refused := func(line string, code int, cause string) {
		t.Helper()
		before := len(e.all("message.error.code<0"))
		e.order(object{"raw": line + "\n"})
		refusal := e.nth(before, "message.error.code<0").Get("message")
		if refusal.Get("error.code").Int() != int64(code) || !strings.Contains(refusal.Get("error.message").Str, cause) {
			t.Errorf("%.200s\ngot %s, want %d about %q", line, refusal.Raw, code, cause)
		}
		if wantID := strings.Contains(line, `"id":"bad","method"`); wantID != (refusal.Get("id").Raw == `"bad"`) {
			t.Errorf("%.200s\ngot the id %s", line, refusal.Get("id").Raw)
		}
	}
	request := func(method, params string) string {
		return fmt.Sprintf(`{"jsonrpc":"2.0","id":"bad","method":%q,"params":%s}`, method, params)
	}
	refused(request("session/list", "{}"), -32600, "initialize")
	refused(request("initialize", "{}"), -32602, "protocolVersion")
	id := e.initialize(object{}).create()
	before, err := s.Session(ctx, id)
	must(t, err)

	about := func(method, fields string) string { return request(method, `{"sessionId":"`+id+`",`+fields+`}`) }
	prompt := func(blocks string) string { return about("session/prompt", `"prompt":[`+blocks+`]`) }
	create := func(cwd string) string {
		return request("session/new", `{"mcpServers":[],"cwd":`+strconv.Quote(cwd)+`}`)
	}
	e.order(object{"raw": "\r\n" + strings.Replace(prompt(`{"type":"text","text":"no id"}`), `"id":"bad",`, "", 1) + "\n"})
	for _, c := range []struct {
		line  string
		code  int
		cause string
	}{
		{"hello", -32700, "JSON"},
		{`[]`, -32600, "JSON-RPC"},
		{`{"jsonrpc":"1.0","id":"bad","method":"session/list"}`, -32600, "2.0"},
		{`{"jsonrpc":"2.0","id":{},"method":"session/list"}`, -32600, "JSON-RPC"},
		{prompt(`{"type":"text","text":"` + strings.Repeat("x", 10<<20) + `"}`), -32600, "10 MiB"},
		{request("session/teleport", "{}"), -32601, "not found"},
		{request("session/new", `"here"`), -32602, ""},
		{create("relative"), -32602, "absolute"},
		{create(s.Cwd + "/missing"), -32602, "missing"},
		{request("session/list", `{"cursor":"?"}`), -32602, "cursor"},
		{request("session/load", `{"sessionId":"nobody","cwd":"/","mcpServers":[]}`), -32002, "session"},
		{about("session/load", `"cwd":"relative","mcpServers":[]`), -32602, "absolute"},
		{request("session/prompt", `{"sessionId":"nobody","prompt":[]}`), -32002, "nobody"},
		{prompt(``), -32602, ""},
		{prompt(`{"type":"audio","data":"AAAA","mimeType":"audio/wav"}`), -32602, "prompt[0]"},
		{prompt(`{"type":"image","data":"not base64","mimeType":"image/png"}`), -32602, "image"},
		{prompt(`{"type":"text","text":"/verify cat"},{"type":"resource_link","uri":"file:///a","name":"a"}`), -32602, "command"},
		{prompt(`{"type":"text","text":"/pier:resume now"}`), -32602, "no text"},
		{about("session/set_mode", `"modeId":"wild"`), -32602, "mode"},
		{about("session/set_config_option", `"configId":"model","value":"nobody/none"`), -32602, "nobody/none"},
		{about("session/set_config_option", `"configId":"colour","value":"red"`), -32602, "options"},
	} {
		refused(c.line, c.code, c.cause)
	}
	page, err := s.Sessions(ctx, client.SessionQuery{})
	must(t, err)
	if now := page.Sessions[0]; len(page.Sessions) != 1 || now.Status != client.StatusIdle || now.Mode != before.Mode || now.Model != before.Model {
		t.Errorf("the sessions are %+v", page.Sessions)
	}
	e.prompt(id, "still here").ends("end_turn")
	received(t, s.World, "still here")
}

func TestASessionInAWorktreeDoesNotPassForTheProjects(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	git := exec.Command("sh", "-c", "git init -q && git -c user.name=a -c user.email=a@example.test commit -q --allow-empty -m one")
	git.Dir, git.Env = s.Cwd, s.Environ
	must(t, git.Run())
	id, err := s.Create(pitest.Context(t), client.NewSession{Cwd: s.Cwd, Worktree: true})
	must(t, err)
	e := connect(t, s, client.NewSession{}).initialize(object{})
	has(t, e.call("session/list", object{"cwd": s.Cwd}), "sessions", "[]")
	e.load(id)
	e.prompt(id, "hello").ends("end_turn")
	e.awaitText("This session works in")
}

// A script may close its output as soon as it has asked.
func TestVersionTwoIsAnsweredWithOne(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	agent := exec.CommandContext(pitest.Context(t), pitest.Binary(t), "acp")
	agent.Env = w.Environ
	agent.Stdin = strings.NewReader("\ufeff" + `{"jsonrpc":"2.0","id":1,"method":"initialize","params":` +
		`{"protocolVersion":2,"info":{"name":"later","version":"1"},"capabilities":{}}}` + "\r\n" +
		`{"jsonrpc":"2.0","id":2,"method":"session/list"}`)
	output, err := agent.Output()
	must(t, err)
	replies := gjson.Parse("[" + strings.ReplaceAll(strings.TrimSpace(string(output)), "\n", ",") + "]")
	has(t, replies, "#", "2", "#(id==1).result.protocolVersion", "1", "#(id==1).result.agentInfo.name", `"pier"`, "#(id==2).result.sessions", "[]")
}
