// Package report sums a session up for a person who was away: what became of
// each task, and what is left for them. It does no I/O and reads no clock, and
// its work is linear in what it is given.
package report

import (
	"fmt"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/util/spell"
	"github.com/pier/pier/queue"
)

// Input is what is known of a session. Every list is oldest first.
type Input struct {
	Session client.Session
	Runs    []client.Run
	// Denied has every call that was denied, and Inbox those that still wait for a person.
	Denied  []client.TraceEntry
	Inbox   []client.Denial
	Dialogs []client.Dialog
	Queued  []queue.Row
	// Unmerged means that the session's worktree has work which its base lacks.
	Unmerged bool
}

// Make returns the report.
func Make(in Input) client.Report {
	r := client.Report{Session: in.Session, Tasks: tasksOf(in), Needs: needsOf(in)}
	r.Summary = summary(r)
	return r
}

// The outcomes of a task. A run has the first four too.
const (
	done     = "done"
	running  = "running"
	failed   = "failed"
	stopped  = "stopped"
	queued   = "queued"
	setAside = "set-aside"
	restored = "restored"
	undone   = "undone"
)

func inWords(outcome string) string { return strings.ReplaceAll(outcome, "-", " ") }

func summary(r client.Report) string {
	outcomes, denied, asking := map[string]int{}, 0, 0
	for _, t := range r.Tasks {
		outcomes[t.Outcome]++
		denied += len(t.Denied)
		if asks(t) {
			asking++
		}
	}
	var tally []string
	for _, outcome := range []string{done, setAside, failed, stopped, undone, running, queued} {
		if n := outcomes[outcome]; n > 0 {
			tally = append(tally, fmt.Sprintf("%d %s", n, inWords(outcome)))
		}
	}
	parts := []string{"No tasks."}
	if n := len(r.Tasks) - outcomes[restored]; n > 0 { // those count as the tasks that continue them
		parts[0] = spell.Count(n, "task") + ": " + strings.Join(tally, ", ") + "."
	}
	if denied > 0 {
		parts = append(parts, spell.CountAs(denied, "call was", "calls were")+" denied.")
	}
	if asking > 0 {
		parts = append(parts, spell.CountAs(asking, "reply ends", "replies end")+" in a question.")
	}
	parts = append(parts, "Cost: "+spell.Dollars(r.Session.Stats.Cost)+".")
	if len(r.Needs) > 0 {
		parts = append(parts, spell.CountAs(len(r.Needs), "thing needs", "things need")+" you.")
	}
	return strings.Join(parts, " ")
}

// asks reports whether a task that looks done may only have stopped to ask.
func asks(t client.TaskReport) bool {
	end := strings.TrimRight(t.Reply, " \t\r\n*_)\"'”")
	return t.Outcome == done && (strings.HasSuffix(end, "?") || strings.HasSuffix(end, "？"))
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return strings.TrimSpace(line)
}
