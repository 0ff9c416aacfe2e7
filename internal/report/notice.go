package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/run"
	"github.com/pier/pier/internal/util/spell"
	"github.com/pier/pier/queue"
)

// This file words what leaves the machine. That is made of pier's words and the
// user's alone: a command may print a secret, and a model may repeat it.

// tasksNamed is the most tasks that a notice lists.
const tasksNamed = 12

// WhyParked is the session's PauseReason without any other program's words.
func WhyParked(s client.Session) string {
	p := pauseOf(s)
	if p.Code == "" || p.Code == queue.CodeStated {
		return "The queue is parked."
	}
	p.Args = maps.Clone(p.Args)
	delete(p.Args, "error")
	for name := range p.Args {
		if !slices.Contains(ownArgs, name) {
			p.Args[name] = "see the report"
		}
	}
	if name := standIn(strings.Trim(p.Args["row"], `"`)); name != "" {
		p.Args["row"] = name
	}
	return firstLine(run.Wording.Sentence(p))
}

// ownArgs are the arguments of a pause that are known to quote no other program.
var ownArgs = []string{"row", "limit", "count", "variable", "names", "folder", "restart"}

// standIn names a row that may quote a command's output, or the model's command. For any other it is empty.
func standIn(text string) string {
	if isOwn(text) {
		return "A message of pier's"
	}
	if c, _ := queue.ParseCommand(queue.Row{Text: text}); c.Name == "retry" {
		return "A retried command"
	}
	return ""
}

// Notice is the summary, what needs a person, and the tasks. A reader may get
// only its start, so those that are not plainly done come first.
func Notice(r client.Report) string {
	lines := []string{r.Summary}
	if needs := needsInBrief(r.Needs); needs != "" {
		lines = append(lines, "For you: "+needs+".")
	}
	var notable, finished, waiting []string
	for _, t := range r.Tasks {
		title, state := cmp.Or(standIn(t.Text), titleOf(t.Text)), inWords(t.Outcome)
		if len(t.Denied) > 0 {
			state += ", " + spell.Count(len(t.Denied), "call") + " denied"
		}
		if asks(t) {
			state += ", with a question"
		}
		switch line := "- " + state + ": " + title; state {
		case done:
			finished = append(finished, line)
		case queued:
			waiting = append(waiting, line)
		default:
			notable = append(notable, line)
		}
	}
	// In a long session the oldest are no news.
	notable = notable[max(0, len(notable)-tasksNamed):]
	tasks := slices.Concat(notable, finished[max(0, len(notable)+len(finished)-tasksNamed):], waiting)
	if more := len(r.Tasks) - tasksNamed; more > 0 {
		tasks = append(tasks[:tasksNamed], fmt.Sprintf("and %d more", more))
	}
	return strings.Join(append(lines, tasks...), "\n")
}

func needsInBrief(needs []client.Need) string {
	kinds := map[string]int{}
	for _, need := range needs {
		kinds[need.Kind]++
	}
	var parts []string
	for _, k := range []struct{ kind, one, many string }{
		{needQuestion, "open question", "open questions"},
		{needDenial, "unanswered request", "unanswered requests"},
		{needCheck, "check to repair", "checks to repair"},
		{needParked, "queue to resume", "queues to resume"},
		{setAside, "task to restore", "tasks to restore"},
		{needMerge, "branch to merge", "branches to merge"},
	} {
		if n := kinds[k.kind]; n > 0 {
			parts = append(parts, spell.CountAs(n, k.one, k.many))
		}
	}
	return strings.Join(parts, ", ")
}
