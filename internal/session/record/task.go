package record

import (
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/queue"
)

// Enter returns the task that a row is part of, or "". inRun says that it joins a run under way.
// A task is a person's message, with the steers, repairs, checks and commit that follow it.
func (m *Memory) Enter(row queue.Row, inRun bool) (task string) {
	m.Going.Check = ""
	if c, isCommand := queue.ParseCommand(row); isCommand {
		if !c.Traits().OfTask {
			return ""
		}
	} else if joins := row.Lane == queue.Steer && inRun || strings.HasPrefix(row.Text, client.OwnPrefix); !joins || m.Task == "" {
		if m.Task != "" { // a task that is set aside leaves none
			m.Going.InARow = 0
		}
		m.Task = row.ID
		if m.Going.On {
			m.Going.Task = row.ID
		}
	}
	return m.Task
}
