package editor

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/servertest"
)

func touched(w *pitest.World, name string) bool {
	_, err := os.Stat(filepath.Join(w.Cwd, name))
	return err == nil
}

// answerElsewhere answers the one open question, as a phone would.
func answerElsewhere(t *testing.T, s *servertest.Server, id string, yes bool) {
	t.Helper()
	s.Await(t, id, func(now client.Session) bool { return now.Dialogs == 1 })
	inbox, err := s.Inbox(pitest.Context(t))
	must(t, err)
	must(t, s.Answer(pitest.Context(t), id, client.Answer{ID: inbox.Dialogs[0].ID, Confirmed: &yes}))
}

func TestOnlyATimelyYesApproves(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	e := connect(t, s, client.NewSession{Mode: "ask"}).initialize(object{})
	id := e.create()
	reply := func(body string) func(gjson.Result) {
		return func(q gjson.Result) {
			e.order(object{"raw": fmt.Sprintf(`{"jsonrpc":"2.0","id":%s%s}`+"\n", q.Get("id").Raw, body)})
			e.call("session/list", object{})
			answerElsewhere(t, s, id, false) // so the question was still open
		}
	}
	for i, c := range []struct {
		name   string
		act    func(question gjson.Result)
		runs   bool
		reason string
	}{
		{"allow", func(q gjson.Result) { e.choose(q, "allow") }, true, "end_turn"},
		{"deny", func(q gjson.Result) { e.choose(q, "deny") }, false, "end_turn"},
		{"cancelled", reply(`,"result":{"outcome":{"outcome":"cancelled","optionId":"allow"}}`), false, "end_turn"},
		{"an option that was not offered", reply(`,"result":{"outcome":{"outcome":"selected","optionId":"Allow"}}`), false, "end_turn"},
		{"no outcome's name", reply(`,"result":{"outcome":{"optionId":"allow"}}`), false, "end_turn"},
		{"another shape", reply(`,"result":true`), false, "end_turn"},
		{"no result", reply(``), false, "end_turn"},
		{"an error with a result", reply(`,"error":{"code":1,"message":""},"result":{"outcome":{"outcome":"selected","optionId":"allow"}}`), false, "end_turn"},
		{"a yes from elsewhere", func(q gjson.Result) {
			answerElsewhere(t, s, id, true)
			e.nth(0, "message.params.requestId=="+q.Get("id").Raw)
		}, true, "end_turn"},
		{"a yes after another's no", func(q gjson.Result) {
			answerElsewhere(t, s, id, false)
			e.choose(q, "allow")
		}, false, "end_turn"},
		{"a yes after a cancel", func(q gjson.Result) {
			e.order(object{"raw": fmt.Sprintf(`{"jsonrpc":"2.0","method":"session/cancel","params":{"sessionId":%q}}`+"\n", id)})
			e.choose(q, "allow")
		}, false, "cancelled"},
		{"a yes for the session", func(q gjson.Result) { e.choose(q, "session") }, true, "end_turn"},
	} {
		file := fmt.Sprint("mark", i)
		turn := e.prompt(id, "!bash touch "+file)
		q := e.question()
		has(t, q.Get("params"), "toolCall.title", `"bash: touch `+file+`"`, "options.#.kind", `["allow_once","allow_always","allow_always","reject_once"]`)
		c.act(q)
		if turn.ends(c.reason); touched(s.World, file) != c.runs {
			t.Errorf("%s: the command ran: %v", c.name, !c.runs)
		}
	}
	if now := s.AwaitStatus(t, id, client.StatusDone); len(now.Grants) != 1 {
		t.Errorf("the session remembers %q", now.Grants)
	}
	if unfinished := strings.Join(e.shown(), "\n"); strings.Contains(unfinished, "(pending)") || strings.Contains(unfinished, "(in_progress)") {
		t.Errorf("calls are left unfinished:\n%s", unfinished)
	}
}

func TestSilenceRunsOut(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	servertest.Configure(t, w, `{"unattended": {"gateTimeoutMs": 4000}}`) // the question has to reach the editor within it
	s := servertest.Start(t, w)
	e := connect(t, s, client.NewSession{Mode: "ask"}).initialize(object{})
	id := e.create()
	turn := e.prompt(id, "!bash touch mark")
	q := e.question()
	e.nth(0, "message.params.requestId=="+q.Get("id").Raw)
	e.choose(q, "allow")
	turn.outcome()
	if now, err := s.Session(pitest.Context(t), id); err != nil || now.Denied != 1 || touched(w, "mark") {
		t.Errorf("the session is %+v: %v", now, err)
	}
	e.awaitText("pier inbox")
}

func TestPlansAndQuestionsAreAnswered(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	e := connect(t, s, client.NewSession{Mode: "plan"}).initialize(object{"elicitation": object{"form": object{}}})
	id := e.create()
	result := func() string {
		requests := s.Model.Requests()
		results := requests[len(requests)-1].Texts("tool")
		return results[len(results)-1]
	}

	turn := e.prompt(id, `!tool ask {"question":"Which tide?","options":["Low","High"]}`)
	q := e.question()
	has(t, q.Get("params"), "toolCall.title", `"Which tide?"`, "options.#.name", `["Low","High","Give no answer"]`)
	e.choose(q, "option-2")
	if turn.ends("end_turn"); !strings.Contains(result(), "High") {
		t.Errorf("the model heard %q", result())
	}

	turn = e.prompt(id, `!tool exit_plan_mode {"plan":"1. Dredge"}`)
	q = e.question()
	has(t, q.Get("params"), "toolCall.kind", `"switch_mode"`, "toolCall.content.0.content.text", `"1. Dredge"`)
	e.choose(q, q.Get(`params.options.#(kind=="reject_once").optionId`).Str)
	e.answer(e.question(), object{"action": "accept", "content": object{"answer": "Sound it first"}})
	if turn.ends("end_turn"); !strings.Contains(result(), "Sound it first") {
		t.Errorf("the model heard %q", result())
	}

	turn = e.prompt(id, `!tool exit_plan_mode {"plan":"1. Sound"}`+"\n!bash touch mark")
	e.choose(e.question(), "option-1")
	if turn.ends("end_turn"); !touched(s.World, "mark") {
		t.Error("the approved plan did not run")
	}
	has(t, e.latest("current_mode_update"), "currentModeId", `"auto"`)
}
