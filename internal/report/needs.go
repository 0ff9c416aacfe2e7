package report

import (
	"cmp"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/approval/dialog"
	"github.com/pier/pier/internal/session/record"
	"github.com/pier/pier/internal/util/clip"
	"github.com/pier/pier/queue"
)

// The kinds of client.Need, beside setAside.
const (
	needQuestion = "question"
	needDenial   = "denial"
	needCheck    = "check"
	needParked   = "parked"
	needMerge    = "merge"
)

// titleKept is how many characters name a task within a line.
const titleKept = 80

func titleOf(text string) string {
	return clip.Line(strings.TrimLeft(firstLine(text), "# "), titleKept)
}

// needsOf lists what waits for a person, the most urgent first. One cause makes one need.
func needsOf(in Input) []client.Need {
	needs := []client.Need{}
	if in.Session.Status == client.StatusArchived {
		return needs
	}
	for _, d := range in.Dialogs {
		text := clip.Line(d.Title+" "+d.Preview, textKept)
		needs = append(needs, client.Need{Kind: needQuestion, ID: d.ID, Text: text, Command: reply(d.ID, d.Method == dialog.Confirm || d.Kind == dialog.KindPlan)})
	}
	isAside, denials := record.RowsAside(in.Session.Aside, in.Runs), 0
	for _, d := range in.Inbox {
		if isAside[d.RowID] {
			continue
		}
		need := client.Need{Kind: needDenial, ID: d.ID, Text: "Nobody answered for " + callOf(d.TraceEntry), Command: []string{"retry", d.ID}}
		if d.Question != "" {
			need.Text, need.Command = "Nobody answered: "+clip.Line(cmp.Or(d.Detail, d.Preview), textKept), reply(d.ID, d.Question == dialog.KindPlan)
		} else if d.Tool != "bash" || d.Where == "extension" { // pier cannot make such a call itself
			need.Command[0] = "dismiss"
		}
		needs, denials = append(needs, need), denials+1
	}
	// A queue that silence has parked goes on by itself once those are settled.
	awaitsThem := denials > 0 && pauseOf(in.Session).Cause == queue.CauseUnattended
	for _, need := range Unfinished(in.Session) {
		if need.Kind != needParked || !awaitsThem {
			needs = append(needs, need)
		}
	}
	if w := in.Session.Worktree; w != nil && in.Unmerged && !record.IsActive(in.Session.Status) && !record.Unchecked(latestTask(in.Runs), in.Runs, in.Queued) {
		needs = append(needs, client.Need{Kind: needMerge, Text: "The branch " + w.Branch + " has work that " + w.Base + " lacks.", Command: []string{"merge"}})
	}
	return needs
}

func latestTask(runs []client.Run) (task string) {
	for _, run := range runs {
		if task = cmp.Or(run.Task, task); run.Aside != nil {
			task = ""
		}
	}
	return task
}

func reply(id string, yesOrNo bool) []string {
	if yesOrNo {
		return []string{"approve", id}
	}
	return []string{"answer", id, "TEXT"}
}

// Unfinished lists what puts a session into the inbox: a queue that parked
// without a person's asking, and the tasks that are set aside.
func Unfinished(s client.Session) (needs []client.Need) {
	if s.Status == client.StatusArchived {
		return nil
	}
	if p := pauseOf(s); s.Status == client.StatusParked && !byPerson(p) {
		need := client.Need{Kind: needParked, ID: p.Args["rowId"], Text: cmp.Or(firstLine(s.PauseReason), "The queue is parked."), Command: []string{"run"}}
		row := client.Run{RowID: need.ID, Text: strings.Trim(p.Args["row"], `"`)}
		if p.Advice == queue.AdviceRepair && !IsSetup(s, row) {
			need.Kind, need.Command = needCheck, []string{"repair"}
		}
		needs = append(needs, need)
	}
	for _, a := range s.Aside {
		text := strings.TrimSpace(`"` + titleOf(a.Text) + `" is set aside. ` + a.Reason)
		needs = append(needs, client.Need{Kind: setAside, ID: a.Task, Text: text, Command: []string{"restore", a.Task}})
	}
	return needs
}

func pauseOf(s client.Session) queue.Pause { return *cmp.Or(s.Pause, &queue.Pause{}) }

func byPerson(p queue.Pause) bool { return p.Cause == queue.CauseUser || p.Cause == queue.CauseStop }
