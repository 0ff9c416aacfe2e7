package run

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pier/pier/queue"
)

// This file serves a host that sets tasks aside.

// MostAside is how many tasks in a row are set aside before the queue parks, as the fault may lie in none of them.
const MostAside = 3

var (
	// PauseAside parks the queue once MostAside is reached.
	PauseAside = queue.Pause{Cause: queue.CauseRunaway, Code: "set-aside-in-a-row", Advice: "see-report"}.With("count", strconv.Itoa(MostAside))
	// PauseInherited parks it once a new owner has finished a set-aside or a restore that a kill cut short.
	PauseInherited = pauseClosed
)

// NotSetAside returns a pause that also says why its task is still there.
func NotSetAside(p queue.Pause, obstacle string) queue.Pause {
	if p.Advice == queue.AdviceRepair { // that advice must stay, or the queue would refuse a repair
		cause, output, _ := strings.Cut(p.Args["error"], "\n")
		return p.With("error", strings.TrimSpace(fmt.Sprintf("%s, and the task could not be set aside (%s)\n%s", cause, obstacle, output)))
	}
	p.Advice = "not-set-aside"
	return p.With("obstacle", obstacle)
}

// BlamesRun reports whether a pause is for what the model did, so that another task may well succeed.
func BlamesRun(p queue.Pause) bool {
	return slices.ContainsFunc([]queue.Pause{pauseLooping, pauseRequests, PauseUnanswered, pauseSilences, pauseIncomplete},
		func(known queue.Pause) bool { return p.Cause == known.Cause && p.Code == known.Code })
}

// LeaveRun gives up the run that was cut, and leaves the queue as it is.
func (l *Loop) LeaveRun() { l.step(Event{Kind: Skip}) }
