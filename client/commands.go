package client

import (
	"context"
	"time"
)

// CommandRun is the latest run of a command row, such as /verify or /new.
type CommandRun struct {
	RowID      string    `json:"rowId"`
	Name       string    `json:"name" doc:"Without the slash or a scope."`
	Text       string    `json:"text" doc:"The start of the row's text."`
	Outcome    string    `json:"outcome" enum:"running,done,failed,stopped,interrupted"`
	Output     string    `json:"output,omitempty" doc:"The end of what it printed. Unless it is done, the first line says why."`
	StartedAt  time.Time `json:"startedAt"`
	DurationMs int64     `json:"durationMs"`
}

// CommandRuns are the part of a transcript that is not in pi's files.
type CommandRuns struct {
	Commands []CommandRun `json:"commands" doc:"The latest 1,000, oldest first, without those that a rewind took out."`
}

// CommandRuns returns the command rows that began at or after a Message's Timestamp, or with 0, at any time.
func (c *Client) CommandRuns(ctx context.Context, id string, since int64) (CommandRuns, error) {
	return get[CommandRuns](ctx, c, path("sessions", id, "commands")+query("since", since))
}
