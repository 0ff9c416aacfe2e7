package record

import (
	"strings"

	"github.com/pier/pier/queue"
)

// OwnPrefix begins what pier itself tells the model.
const OwnPrefix = "[pier] "

// Enter returns the task that a row is part of, or "". inRun says that it joins a run under way.
// A task is a person's message, with the steers, repairs, checks and commit that follow it.
func (m *Memory) Enter(row queue.Row, inRun bool) (task string) {
	if c, isCommand := queue.ParseCommand(row); isCommand {
		if !c.Traits().OfTask {
			return ""
		}
	} else if joins := row.Lane == queue.Steer && inRun || strings.HasPrefix(row.Text, OwnPrefix); !joins || m.Task == "" {
		m.Task = row.ID
	}
	return m.Task
}
