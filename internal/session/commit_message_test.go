package session

import (
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/run/command"
)

func TestACommitIsNotNamedAfterACheck(t *testing.T) {
	runs := []client.Run{{RowID: "1", Task: "1", Text: "Fix it"}, {RowID: "2", Task: "1", Text: command.RepairPrefix + "hunter2"}}
	if got := taskOf(runs, map[string]bool{"2": true}); got != "Fix it" {
		t.Errorf("where only the repair changed files, the commit is for %q", got)
	}
}
