package standalone_test

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/internal/standalone/rpctest"
	"github.com/pier/pier/internal/testkit/pitest"
)

type object = rpctest.Object

const (
	asksAboutTouch = `"highConsequence": ["touch *"]`
	settled        = "type=agent_settled"
	enterPlan      = "!tool enter_plan_mode {}\n"
	exitPlan       = `!tool exit_plan_mode {"plan": "Rename the widget."}` + "\n"
)

var (
	wantText = rpctest.WantText
	wantFile = rpctest.WantFile
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestPisOwnClientTakesItForPi(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	rpctest.Configure(t, w, asksAboutTouch+`, "unattended": {"gateTimeoutMs": 100}`)
	testdata, err := filepath.Abs("testdata")
	must(t, err)
	sdk := filepath.Join(w.Runtime.Package(), "dist", "index.js")
	cmd := rpctest.Command(t, w)
	cmd.Env = append(cmd.Env, "PIER_BINARY="+cmd.Path)
	cmd.Path, cmd.Args = w.Runtime.Node, []string{"node", testdata + "/client.mjs", sdk, testdata + "/launch.mjs"}
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

// connect starts pi in RPC mode, through pier or alone.
func connect(t testing.TB, w *pitest.World, through bool) *rpctest.Client {
	cmd := rpctest.Command(t, w, "--mode", "rpc")
	if !through {
		cmd.Path, cmd.Args = w.Runtime.Node, []string{"node", w.Runtime.Pi, "--mode", "rpc"}
	}
	return rpctest.Connect(t, cmd)
}

// The same input, odd lines and native queues included, gives the same records as pi alone.
func TestNativeTrafficPassesUnchanged(t *testing.T) {
	t.Parallel()
	outline := func(through bool) (lines []string) {
		w := pitest.New(t)
		c := connect(t, w, through)
		for _, line := range []string{"not JSON", "", `{"type": "prompt"`, `{"id": 7, "type": "nonsense"}` + "\r"} {
			_, err := io.WriteString(c.Input, line+"\n")
			must(t, err)
			c.Next("type=response")
		}
		c.Prompt("!hold a\n!bash echo hello")
		c.Next("assistantMessageEvent.type=text_delta")
		c.Call("steer", object{"message": "withdrawn"})
		c.Call("clear_queue", nil)
		c.Call("steer", object{"message": "a\u2028steer"})
		c.Call("follow_up", object{"message": "a follow-up"})
		w.Model.Release("a")
		c.Next(settled)
		_, err := io.WriteString(c.Input, `{"type": "get_last_assistant_text"}`)
		must(t, err)
		if status, stderr := c.Close(); status != 0 || stderr != "" {
			t.Errorf("status %d: %s", status, stderr)
		}
		if files, _ := filepath.Glob(w.DataDir + "/pi/*.db"); files != nil {
			t.Errorf("a client that never used the queue left %q", files)
		}
		for _, r := range c.Records() {
			if kind := r.Get("type").Str; kind == "response" || kind == "queue_update" {
				lines = append(lines, r.Raw)
			} else if !strings.HasSuffix(kind, "_update") { // how output is cut into updates is a matter of timing
				lines = append(lines, kind+" "+r.Get("message.role").Str+" "+r.Get("message.content.0.text").Str)
			}
		}
		return lines
	}
	if alone, through := outline(false), outline(true); !slices.Equal(alone, through) {
		t.Errorf("pi alone:\n%s\n\nthrough pier:\n%s", strings.Join(alone, "\n"), strings.Join(through, "\n"))
	}
}

func TestOnlyAYesRunsADeferredCall(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	rpctest.Configure(t, w, asksAboutTouch+`, "unattended": {"gateTimeoutMs": 500000}`)
	c := rpctest.Start(t, w)
	for name, answer := range map[string]object{
		"yes": {"confirmed": true}, "no": {"confirmed": false}, "cancelled": {"cancelled": true},
		"text": {"confirmed": "true"}, "value": {"value": "true"}, "both": {"confirmed": true, "cancelled": true}, "empty": {},
		"capital": {"Confirmed": true},
	} {
		c.Prompt("!bash touch " + name)
		request := c.Next("method=confirm", "timeout=500000", "title~bash", "message~touch "+name, "message~touch *")
		c.Answer(request, answer)
		if result := c.Result(); name != "yes" {
			wantText(t, result, "denied by the human at the host")
		}
		c.Next(settled)
		wantFile(t, w, name, name == "yes")
	}

	c.Prompt("!bash touch late")
	request := c.Next("method=confirm")
	c.Call("abort", nil)
	c.Answer(request, object{"confirmed": true})
	id := c.Call("get_state", nil).Get("data.sessionId").Str
	wantFile(t, w, "late", false)

	cmd := exec.CommandContext(t.Context(), pitest.Binary(t), "trace", "--standalone", "--json", "-s", id[:8])
	cmd.Env = w.Environ
	trace, err := cmd.Output()
	must(t, err)
	if got := gjson.GetBytes(trace, `[allowed,denied,entries.#(source=="host")#|#]`).Raw; got != "[1,8,8]" {
		t.Errorf("the trace is %s", trace)
	}
}

func TestPlanModeOutlastsACrashUntilAPlanIsApproved(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	c := rpctest.Start(t, w)
	c.Prompt(enterPlan + exitPlan)
	c.Next("method=select")
	must(t, c.Process.Kill())
	c.Wait()

	rpctest.Configure(t, w, `"planReviewer": "scripted/beta"`)
	c = rpctest.Start(t, w, "--continue")
	c.Prompt("!bash touch early")
	wantText(t, c.Result(), "plan mode")
	c.Next(settled)

	// The scripted reviewer obeys the plan's own lines.
	c.Prompt(`!tool exit_plan_mode {"plan": "!bash touch reviewer\n!say VERDICT: revise - too vague"}` + "\n!bash touch early")
	c.Next("type=tool_execution_update", "partialResult~too vague")
	c.Next("method=notify", "message=Review: revise - too vague (reviewer scripted/beta; not edited since)")
	c.Answer(c.Next("method=select", "timeout=600000"), object{"value": "Keep planning"})
	c.Answer(c.Next("method=input", "timeout=600000"), object{"value": "Name the files."})
	wantText(t, c.Result(), "Name the files.")
	c.Next(settled)
	wantFile(t, w, "reviewer", false)
	wantFile(t, w, "early", false)

	rpctest.Configure(t, w, "")
	c.Call("new_session", nil)
	c.Prompt(exitPlan + "!bash touch approved")
	request := c.Next("method=select")
	c.Answer(request, object{"value": request.Get("options.0").Str})
	c.Next(settled)
	wantFile(t, w, "approved", true)
}

const interviewer = `export default (pi) => {
	pi.on("session_start", (_, { ui }) => ui.confirm("At the start?", ""));
	pi.registerCommand("interview", { handler: async (method, { ui }) =>
		ui.notify("got " + await ui[method]("Well?", method === "select" ? ["a"] : "text")) });
	pi.on("tool_result", async (_, { ui }) => {
		await ui.select("In a hook?", ["a"]);
		await ui.select("And then?", ["a"]);
	});
}`

func TestOtherExtensionsDialogsAreBounded(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	w.Extension(t, "interviewer", interviewer)
	c := rpctest.Start(t, w)
	c.Send(object{"type": "prompt", "message": "/interview select"})
	c.Answer(c.Next("method=select", "timeout=600000", "options.0=a"), object{"value": "pi takes any value"})
	c.Next("message=got pi takes any value")

	c.Prompt("!bash true")
	c.Next("title=In a hook?")
	c.Call("abort", nil)

	rpctest.Configure(t, w, `"unattended": {"dialogTimeoutMs": 50}`)
	for method, want := range map[string]string{"select": "undefined", "confirm": "false", "input": "undefined", "editor": "undefined"} {
		c.Prompt("/interview " + method)
		c.Next("method="+method, "timeout=50")
		c.Next("message=got " + want)
	}
	_, stderr := c.Close()
	wantText(t, stderr, `asked "At the start?" before anybody could answer`)
}

func TestBrokenSettingsLeaveTheLastGoodOnesInForce(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	c := rpctest.Start(t, w)
	c.Call("get_state", nil)
	for _, members := range []string{`"deny": ["touch *"]`, `"denny": []`} {
		rpctest.Configure(t, w, members)
		c.Prompt("!bash touch a\n!bash touch a")
		c.Next(settled)
		wantFile(t, w, "a", false)
	}
	if _, stderr := c.Close(); len(regexp.MustCompile(`"denny" is not a setting.*last good`).FindAllString(stderr, -1)) != 1 {
		t.Errorf("standard error holds %q", stderr)
	}
}

func TestPiAndItsCommandEndWithPier(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		end    func(*rpctest.Client) error
		status int
	}{
		"end of input": {func(c *rpctest.Client) error { return c.Input.Close() }, 0},
		"SIGTERM":      {func(c *rpctest.Client) error { return c.Process.Signal(syscall.SIGTERM) }, 143},
		"SIGKILL":      {func(c *rpctest.Client) error { return c.Process.Kill() }, -1},
	} {
		t.Run(name, func(t *testing.T) {
			w := pitest.New(t)
			rpctest.Configure(t, w, `"mode": "open"`)
			must(t, syscall.Mkfifo(w.Cwd+"/alive", 0o600))
			client := rpctest.Start(t, w)
			client.Prompt("!bash sleep 600 > alive")
			alive, err := os.Open(w.Cwd + "/alive") // opens when the command has started
			must(t, err)
			defer alive.Close()
			must(t, c.end(client))
			_, err = io.ReadAll(alive) // ends when the command does
			must(t, err)
			if status, stderr := client.Wait(); status != c.status {
				t.Errorf("status %d: %s", status, stderr)
			}
		})
	}
}

func TestPiThatCannotRunTheBridgeGivesWayAndOneThatHangsIsEnded(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	start := func(script string) *rpctest.Client {
		pitest.WriteFile(t, w.Home+"/other-pi", "#!/bin/sh\n"+script)
		cmd := rpctest.Command(t, w, "--mode", "rpc")
		cmd.Env = append(cmd.Env, "PIER_PI="+w.Home+"/other-pi")
		return rpctest.Connect(t, cmd)
	}
	c := start(`echo "Failed to load extension $2" >&2; exit 1`)
	large := strings.Repeat("é", 4<<20)
	c.Call("set_session_name", object{"name": large})
	if c.Call("get_state", nil).Get("data.sessionName").Str != large {
		t.Error("a line of 8 MiB did not come back whole")
	}
	_, stderr := c.Close()
	wantText(t, stderr, "so pier uses its own pi")

	pitest.WriteFile(t, rpctest.ConfigPath(w), `{"deadlines": {"patienceMs": 50}}`)
	status, stderr := start("exec sleep 600").Wait()
	if wantText(t, stderr, "pi did not start within 50ms"); status != 1 {
		t.Errorf("the exit status is %d", status)
	}
}
