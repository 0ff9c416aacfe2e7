package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/cli/terminal"
	"github.com/pier/pier/internal/planfile"
	"github.com/pier/pier/internal/util/spell"
	"github.com/pier/pier/queue"
)

// summary is the last line of --json.
type summary struct {
	Type        string        `json:"type"`
	SessionID   string        `json:"sessionId,omitempty"`
	Status      client.Status `json:"status"`
	Reason      string        `json:"reason,omitempty"`
	Code        string        `json:"code,omitempty"` // of the pause
	Queued      int           `json:"queued"`
	DurationMs  int64         `json:"durationMs"`
	Cost        float64       `json:"cost"` // since this job began, whatever started the work
	SessionCost float64       `json:"sessionCost"`
	Runs        []client.Run  `json:"runs"`
	Skipped     []string      `json:"skipped,omitempty"`

	Worktree *client.Worktree `json:"worktree,omitempty"`
	Aside    []client.Aside   `json:"aside,omitempty"`
}

func (j *job) summarize(s client.Session, runs []client.Run) error {
	elapsed, exit := time.Since(j.since), exitOf(s)
	sum := summary{
		Type: "summary", SessionID: s.SessionID, Status: s.Status, Queued: s.Queued, DurationMs: elapsed.Milliseconds(),
		Cost: s.Stats.Cost - j.spent, SessionCost: s.Stats.Cost, Runs: runs, Skipped: j.plan.Skipped, Worktree: s.Worktree, Aside: s.Aside,
	}
	if exit != nil {
		sum.Reason, sum.Code = whyNotRunning(s), orZero(s.Pause).Code
	}
	cells := make([][]string, len(runs))
	for i, run := range runs {
		cells[i] = runCells(run)
	}
	return cmp.Or(j.show(j.con, sum, func(screen *terminal.Screen) {
		if len(runs) > 0 {
			screen.Print(terminal.Plain, "")
			screen.Table(strings.Fields(runHeader), cells)
			screen.Print(terminal.Plain, "")
			noteUntracked(j.con, runs)
		}
		figures := fmt.Sprintf("%s in %s, for %s.", spell.Count(len(runs), "row"), terminal.Duration(elapsed), spell.Dollars(sum.Cost))
		switch {
		case exit != nil:
			screen.Print(terminal.Yellow, whyUnfinished(s))
		case len(s.Aside) > 0:
			screen.Printf(terminal.Yellow, "Done, but for %s set aside: %s", spell.Count(len(s.Aside), "task"), figures)
		default:
			screen.Print(terminal.Green, "Done: "+figures)
		}
		for _, aside := range s.Aside {
			screen.Brief(terminal.Yellow, "Set aside: "+aside.Task+" ", planfile.WithoutContext(aside.Text))
		}
		if j.spent > 0 || exit != nil && sum.SessionCost > 0 {
			screen.Printf(terminal.Plain, "The session has cost %s in all.", spell.Dollars(sum.SessionCost))
		}
		if s.Denied > 0 {
			screen.Printf(terminal.Yellow, "Nobody answered for %s. `pier inbox` says what you can do.", spell.Count(s.Denied, "call"))
		}
		if j.begin == nil && s.SessionID != "" {
			screen.Print(terminal.Plain, "For the report: "+j.client().offer(s.SessionID, "report"))
		}
		if exit != nil && orZero(s.Pause).Advice == queue.AdviceRepair {
			screen.Printf(terminal.Plain, "To have the agent repair it: %s\nTo pass over the check: %s --skip", j.client().offer(s.SessionID, "repair"), j.continuation())
		}
		if exit != nil && s.Status != client.StatusArchived {
			screen.Print(terminal.Plain, "Continue with: "+j.continuation())
		}
		if hasTree(s) && j.begin == nil && exit == nil {
			screen.Printf(terminal.Plain, "The work on %s is in the branch %s. To merge it: %s", filepath.Base(s.Worktree.Project), s.Worktree.Branch, j.client().offer(s.SessionID, "merge"))
		}
	}), exit)
}
