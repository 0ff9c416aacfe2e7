package plans

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/servertest"
)

// mendsWhatFailed stands in for a model's wit. It knows which file to mend only from the tests' output.
const mendsWhatFailed = `export default (pi) => pi.on("context", ({ messages }) => ({
	messages: messages.map((m) => {
		const failed = m.role === "user" && JSON.stringify(m.content).match(/\[pier\] Repair.*not ok \d+ - (times\d+)/);
		return failed ? { ...m, content: "!bash sed -i 's/+/*/' " + failed[1] + ".js" } : m;
	}),
}));`

func TestTwentyTasksWithNobodyThere(t *testing.T) {
	t.Parallel()
	w, ctx := pitest.New(t), pitest.Context(t)
	w.Extension(t, "mends", mendsWhatFailed)
	servertest.Configure(t, w, `{"unattended": {"gateTimeoutMs": 100}}`)
	d := &asideDesk{Server: servertest.Start(t, w), t: t}
	d.want(`git init -qb main; git config user.name U; git config user.email u@example.com
		echo 'const test = require("node:test"), { equal } = require("node:assert");' >test.js
		git add .; git commit -qm first
		git init -q --bare ../remote.git; git remote add origin ../remote.git`, "")

	mendable, hopeless, pushing := []int{3, 8, 12, 20}, []int{5, 13}, 17
	var plan strings.Builder
	var commits, outcomes []string
	for n := 1; n <= 20; n++ {
		operator, outcome := "*", "done after 0 repairs"
		switch {
		case slices.Contains(mendable, n):
			operator, outcome = "+", "done after 1 repairs"
		case slices.Contains(hopeless, n):
			operator, outcome = "-", "set-aside after 3 repairs"
		case n == pushing:
			outcome = "set-aside unchecked"
		}
		fmt.Fprintf(&plan, "- [ ] Multiply by %d\n  !bash echo 'module.exports = (x) => x %s %[1]d;' >times%[1]d.js\n", n, operator)
		fmt.Fprintf(&plan, "  !bash echo 'test(\"times%d\", () => equal(require(\"./times%[1]d\")(7), %d));' >>test.js\n", n, 7*n)
		if n == pushing {
			plan.WriteString("  !bash git push origin main\n")
		}
		if outcomes = append(outcomes, outcome); strings.HasPrefix(outcome, "done") {
			commits = append(commits, fmt.Sprintf("Multiply by %d test.js times%[1]d.js", n))
		}
	}
	const check = "node --test-reporter=tap test.js"
	d.id = d.NewSession(t)
	_, err := d.Stage(ctx, d.id, client.Plan{Plan: plan.String(), PlanOptions: client.PlanOptions{Verify: check, Commit: true, Fresh: true, KeepGoing: true}})
	d.check(err)
	d.rest(client.StatusDone, 3)

	d.want("git log --reverse --format=%s --name-only; git status --porcelain; git ls-remote origin", "first test.js "+strings.Join(commits, " "))
	d.want(check+" | grep -E '^# (pass|fail)'", "# pass 17 # fail 0")
	report, err := d.Report(ctx, d.id)
	d.check(err)
	if got := outcomesOf(report); !slices.Equal(got, outcomes) {
		t.Errorf("the report has %q, not %q", got, outcomes)
	}
	var named []string
	for _, need := range report.Needs {
		if need.Kind == "set-aside" {
			named = append(named, need.Text)
		}
	}
	if len(named) != 3 {
		t.Fatalf("the report needs %+v", report.Needs)
	}
	for i, n := range append(hopeless, pushing) {
		reportHas(t, named[i], fmt.Sprint("Multiply by ", n))
	}
}

func outcomesOf(report client.Report) (outcomes []string) {
	for _, task := range report.Tasks {
		if task.Check == nil {
			outcomes = append(outcomes, task.Outcome+" unchecked")
		} else {
			outcomes = append(outcomes, fmt.Sprintf("%s after %d repairs", task.Outcome, task.Check.Repairs))
		}
	}
	return outcomes
}
