package night

import (
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/polltest"
	"github.com/pier/pier/internal/testkit/servertest"
)

// stuck has a tool that never returns, and ignores an abort.
const stuck = `export default (pi) => pi.registerTool({ name: "stuck", label: "Stuck", description: "Never returns",
	parameters: { type: "object", properties: {} }, execute: () => new Promise(() => {}) });`

func TestANightsPlan(t *testing.T) {
	s := newShell(t, `{"mode": "open"}`)
	s.Subagents(t)
	s.Extension(t, "stuck", stuck)
	rows, steps := make([]string, 20), ""
	rows[2] = "!refuse 429 1 Monthly usage limit reached. It resets in 2 seconds.\n!say past the limit"
	rows[5] = "!hold stuck\n!tool stuck {}\n!say past the stuck tool"
	rows[9] = pitest.SubagentCall(true, "!hold child\n!bash echo found > report")
	rows[10] = "/verify grep found report"
	rows[15] = "!bash cat missing\n!again"
	for i := range rows {
		if rows[i] == "" {
			rows[i], steps = fmt.Sprintf("!bash echo %d >> steps", i+1), fmt.Sprintln(steps+fmt.Sprint(i+1))
		}
	}

	rows[6] = "!hold patient\n" + rows[6]
	night := s.start("run", s.plan(rows...))
	// The short limit is for the stuck tool alone. On a loaded machine any other call could reach it.
	for _, step := range [][2]string{{"stuck", `{"mode": "open", "deadlines": {"toolMs": 100}}`}, {"patient", `{"mode": "open"}`}} {
		must(t, s.Model.Held(pitest.Context(t), step[0]))
		servertest.Configure(t, s.World, step[1])
		s.Model.Release(step[0])
	}
	night.await("Waiting for the background work")
	shows(t, s.pier(0, "status"), `^because +Waiting for the background work`)
	s.Model.Release("child")
	output := night.exits(3)
	shows(t, output,
		`^\[3/20\]`, `✗ .*usage limit`, `^\(waiting\) The provider's limit .* \(until .*\d\d:\d\d:\d\d\)`, `^past the limit`,
		`^\[6/20\]`, `→ stuck`, `✗ .*deadlines.toolMs`, `^past the stuck tool`,
		`^\[10/20\]`, `→ subagent`, `^\(waiting\) Waiting for the background work`, `^\[11/20\] /verify`,
		`^\[16/20\]`, `^pier told the model: You are repeating`, `-11 +done`, `^Parked with 4 rows left. The model keeps repeating`)

	id := regexp.MustCompile(`pier run --session (\w+)`).FindStringSubmatch(output)[1]
	parked, _ := s.billed()
	end := summary(t, s.pier(0, "run", "--json", "--session", id, "--skip"))
	if got := end.Get("runs.#.outcome").Raw; got != `["done","done","done","done"]` {
		t.Errorf("the last rows ended as %s", got)
	}
	if got, err := os.ReadFile(filepath.Join(s.Cwd, "steps")); string(got) != steps {
		t.Errorf("the plain rows wrote %q (%v), want %q", got, err, steps)
	}
	total, files := s.billed()
	if files != 2 {
		t.Errorf("pi has %d session files, want the session's and the child's", files)
	}
	wantCost(t, "the session's cost", end.Get("sessionCost").Num, total)
	wantCost(t, "the cost of the last rows", end.Get("cost").Num, total-parked)
}

func TestALimitIsWaitedOutUntilALocalTime(t *testing.T) {
	s := newShell(t, `{}`)
	servertest.Spawn(t, s.World, "serve")
	s = s.with("TZ=Asia/Kolkata")
	zone, err := time.LoadLocation("Asia/Kolkata")
	must(t, err)
	s.pier(0, "new")
	sending := s.start("send", "--wait", "--json", "!refuse 429 1 Monthly usage limit reached. It resets in 3 hours.")
	sending.await(`"until"`)
	until := event(t, sending.output(), `for=="retry"`).Get("until").Time()
	if left := time.Until(until); left < 3*time.Hour-pitest.Patience || left > 3*time.Hour+time.Minute {
		t.Errorf("the wait ends in %s", left)
	}
	local := until.In(zone).Format(time.TimeOnly)
	shows(t, s.pier(0, "status"), `^because +The provider's limit .*`+local)
	watching := s.start("watch", "--wait")
	watching.await(local)
	s.pier(0, "queue", "add", "!say next")
	s.pier(0, "stop")
	sending.exits(3)
	watching.exits(3)
}

func TestALoopIsToldOfInJSONAndInTheStatus(t *testing.T) {
	s := newShell(t, `{}`)
	servertest.Spawn(t, s.World, "serve")
	output := s.pier(3, "run", "--json", s.plan("!bash cat missing\n!again"))
	shows(t, event(t, output, `type=="note"`).Get("text").Str, `\AYou are repeating`)
	shows(t, summary(t, output).Get("code").Str, `\Alooping\z`)
	shows(t, s.pier(0, "status"), `^pier said You are repeating`)
	s.pier(3, "send", "--wait", "!fail 400")
	if strings.Contains(s.pier(0, "status"), "pier said") {
		t.Error("the status still has the note about an earlier row")
	}
}

// eager starts a run for its command, and another once that has settled.
const eager = `export default (pi) => {
	let left = 1;
	pi.registerCommand("go", { handler: async () => pi.sendUserMessage("!usage 10000\n!say first") });
	pi.on("agent_settled", () => { if (left-- > 0) pi.sendUserMessage("!usage 20000\n!say second"); });
}`

func TestRunsOfAnExtensionAreInTheSummarysCost(t *testing.T) {
	s := newShell(t, `{}`)
	s.Extension(t, "eager", eager)
	servertest.Spawn(t, s.World, "serve")
	output := s.pier(0, "run", "--json", s.plan("/go", "!say last"))
	event(t, output, `text=="first"`)
	event(t, output, `text=="second"`)
	total, _ := s.billed()
	wantCost(t, "the summary's cost", summary(t, output).Get("cost").Num, total)
	wantCost(t, "the session's cost", gjson.Get(s.pier(0, "status", "--json"), "stats.cost").Num, total)
}

func TestMaxTimeCutsALongTool(t *testing.T) {
	s := newShell(t, `{}`)
	began := time.Now()
	end := summary(t, s.pier(3, "run", "--json", "--max-time", "5s", s.plan("!bash sleep 600", "!say never")))
	shows(t, end.Raw, `"code":"budget-spent","queued":1`)
	if took := time.Since(began); took < 5*time.Second {
		t.Errorf("the run was cut after %s", took)
	}
}

func TestTheBudgetSettingIsTheDefault(t *testing.T) {
	s := newShell(t, `{"budget": {"cost": 0.01, "timeMs": 3600000}}`)
	servertest.Spawn(t, s.World, "serve")
	plan := s.plan("!usage 10000\n!say costly", "!say next")
	end := summary(t, s.pier(3, "run", "--json", plan))
	shows(t, end.Raw, `budget of \$0.01`, `"code":"budget-spent"`)

	// A flag replaces its own limit, and leaves the other.
	for _, args := range [][]string{{"--session", end.Get("sessionId").Str}, {plan}} {
		s.pier(0, append([]string{"run", "--max-cost", "5"}, args...)...)
		shows(t, s.pier(0, "status", "--json"), `"budget":\{"cost":5,"timeMs":3600000\}`)
	}
}

func TestAClosedTerminalParksItsOwnServerAndLeavesAnotherAtWork(t *testing.T) {
	s := newShell(t, `{"mode": "open"}`)
	// If the tests run under nohup, pier would inherit that and rightly ignore the signal. A handler is not inherited.
	handled := make(chan os.Signal, 1)
	signal.Notify(handled, syscall.SIGHUP)
	defer signal.Stop(handled)
	hangUp := func(hold string) {
		run := s.start("run", s.plan("!hold "+hold+"\n!bash touch "+hold))
		must(t, s.Model.Held(pitest.Context(t), hold))
		run.await("[1/1]")
		must(t, run.cmd.Process.Signal(syscall.SIGHUP))
		run.exits(3)
	}
	hangUp("own")
	servertest.Spawn(t, s.World, "serve")
	shows(t, s.pier(0, "status"), `pier was stopped with work left`)
	hangUp("other")
	s.Model.Release("other")
	polltest.UntilNil(t, func() error {
		_, err := os.Stat(filepath.Join(s.Cwd, "other"))
		return err
	})
}
