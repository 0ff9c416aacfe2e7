package approvals

import (
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/polltest"
	"github.com/pier/pier/queue"
)

// shown connects afresh, and returns the first request on the stream that holds the text.
func (d desk) shown(text string) gjson.Result {
	d.t.Helper()
	for frame, err := range d.Stream(pitest.Context(d.t), d.id) {
		d.must(err)
		if p := frame.Payload; p != nil && p.Control == client.ControlUI && strings.Contains(string(p.Request), text) {
			return gjson.ParseBytes(p.Request)
		}
	}
	d.t.Fatal("the stream ended")
	return gjson.Result{}
}

func TestAskGetsAnAnswerOrSaysThatThereWasNone(t *testing.T) {
	d := open(t, "{}")
	for input, method := range map[string]string{`{"question": "Port?"}`: "input", `{"question": "Port?", "options": ["80", "443"]}`: "select"} {
		d.send("!tool ask " + input)
		q := d.question()
		if q.Method != method || q.Title != "Port?" || q.Timeout != 600_000 {
			t.Errorf("the question is %+v", q)
		}
		d.answer(q, value("443"))
		d.wantTold("443")
	}
	d.configure(hasty)
	d.send(`!tool ask {"question": "Port?"}`)
	d.wantTold("no answer from the host within")
	d.wantParked(queue.CauseUnattended, 0)
}

// interviewer asks, without a time limit, from inside the hook of any shell call.
// Without an answer it asks once more.
const interviewer = `export default (pi) => pi.on("tool_result", async ({ input }, { ui }) => {
	const method = input.command.split(" ")[1];
	ui.setStatus("interviewer", "asking");
	ui.setWidget("interviewer", ["one line"]);
	const answer = await ui[method]("Well?", method === "select" ? ["a", "b"] : "text") ?? await ui.input("Sure?");
	ui.notify("noted " + answer);
	return { content: [{ type: "text", text: "got " + answer }] };
})`

func TestExtensionsDialogsAreListedReplayedAnsweredStoppedAndBounded(t *testing.T) {
	d := open(t, `{"deadlines": {"patienceMs": 500000}}`) // Stop must not need force
	d.Extension(t, "interviewer", interviewer)
	cases := []struct {
		method           string
		answer           client.Answer
		answered, silent string
	}{
		{"select", value("b"), "got b", "got undefined"},
		{"confirm", yes, "got true", "got false"},
		{"input", value(""), "got ", "got undefined"},
		{"editor", value("two\nlines"), "got two\nlines", "got undefined"},
	}
	for _, c := range cases {
		d.send("!bash echo " + c.method)
		q := d.question()
		if replayed := d.shown(q.ID); replayed.Get("method").Str != c.method || replayed.Get("timeout").Int() != 600_000 || q.Method != c.method {
			t.Errorf("%+v was replayed as %s", q, replayed.Raw)
		}
		d.shown(`"statusText":"asking"`)
		d.shown(`"widgetLines":["one line"]`)
		d.answer(q, c.answer)
		d.wantTold(c.answered)

		d.send("!bash echo " + c.method)
		d.question()
		d.must(d.Abort(pitest.Context(t), d.id))
		if s := d.rest(); s.Error != "" || len(d.dialogs()) != 0 {
			t.Errorf("after Stop, the session is %+v", s)
		}
	}
	d.configure(hasty)
	for _, c := range cases {
		d.send("!bash echo " + c.method)
		d.wantTold(c.silent)
	}
}

// waverer opens two dialogs with one title, and withdraws the second on request.
const waverer = `export default (pi) => pi.on("tool_result", async (_, { ui }) => {
	const [kept, dropped] = [new AbortController(), new AbortController()];
	const answers = [ui.input("Well?", "kept", kept), ui.input("Well?", "dropped", dropped)];
	await ui.confirm("Withdraw?", "");
	dropped.abort();
	return { content: [{ type: "text", text: "got " + JSON.stringify(await Promise.all(answers)) }] };
})`

func TestWithdrawnDialogClosesAndParksNothing(t *testing.T) {
	d := open(t, "{}")
	d.Extension(t, "waverer", waverer)
	d.send("!bash true")
	polltest.Until(t, "three dialogs", func() bool { return len(d.dialogs()) == 3 })
	all := d.dialogs()
	d.answer(all[slices.IndexFunc(all, func(q client.Dialog) bool { return q.Method == "confirm" })], yes)
	polltest.Until(t, "one dialog", func() bool { return len(d.dialogs()) == 1 })
	d.queue("next")
	d.answer(d.question(), value("still here"))
	d.Request(t, "next")
	d.wantTold(`got ["still here",null]`)
	d.wantParked("", 0)
}

func TestNoticeReachesAConnectedClient(t *testing.T) {
	d := open(t, "{}")
	d.Extension(t, "interviewer", interviewer)
	d.send("!bash echo select")
	for frame, err := range d.Stream(pitest.Context(t), d.id) {
		d.must(err)
		if frame.Payload == nil || frame.Payload.Control != client.ControlUI {
			continue
		}
		switch request := gjson.ParseBytes(frame.Payload.Request); {
		case request.Get("method").Str == "select":
			d.answer(client.Dialog{SessionID: d.id, ID: request.Get("id").Str}, value("a"))
		case request.Get("[method,message]").Raw == `["notify","noted a"]`:
			return
		}
	}
	t.Error("the stream ended")
}

func TestPhoneThatConnectsLateAnswersThreeOpenApprovals(t *testing.T) {
	first := open(t, patient)
	desks := []desk{first, first.another(), first.another()}
	for _, d := range desks {
		d.send("!bash touch " + d.id)
	}
	for _, d := range desks {
		d.shown(d.question().ID)
	}
	open := first.dialogs()
	first.wantRefused(client.Dialog{SessionID: open[0].SessionID, ID: open[1].ID}, yes, tooLate)
	for _, q := range open {
		first.answer(q, client.Answer{Confirmed: new(q.SessionID != first.id)})
	}
	for _, d := range desks {
		d.rest()
		d.wantFile(d.id, d.id != first.id)
	}
}
