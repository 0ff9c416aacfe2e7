package session

import (
	"context"
	"slices"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/run"
	"github.com/pier/pier/queue"
)

const mostCommandRuns = 1000

// CommandRuns returns the latest command rows that began since a time, which pi's files know nothing of.
func (m *Manager) CommandRuns(ctx context.Context, id string, since time.Time) (client.CommandRuns, error) {
	found := []client.CommandRun{}
	rewinds := map[string]bool{} // the newest runs come first, so a rewind is met before the rows that it took out
	for before, more := "", true; more; {
		page, err := m.Store.Runs(ctx, id, before, 0)
		if err != nil {
			return client.CommandRuns{}, storageError(err)
		}
		before, more = page.NextCursor, page.NextCursor != ""
		for _, r := range page.Runs {
			if isRewind(r) {
				rewinds[r.RowID] = true
			}
			if r.StartedAt.Before(since) || len(found) == mostCommandRuns {
				more = false
			} else if command, shown := asCommandRun(r); shown && !rewinds[r.UndoneBy] {
				found = append(found, command)
			}
		}
	}
	// A row that runs again keeps its place among the runs.
	slices.Reverse(found)
	slices.SortStableFunc(found, func(a, b client.CommandRun) int { return a.StartedAt.Compare(b.StartedAt) })
	return client.CommandRuns{Commands: found}, nil
}

// asCommandRun leaves out a retried call that ran, as the message after it has its output.
func asCommandRun(r client.Run) (_ client.CommandRun, shown bool) {
	c, isCommand := queue.ParseCommand(queue.Row{Text: r.Text})
	return client.CommandRun{
		RowID: r.RowID, Name: c.Name, Text: r.Text, Outcome: r.Outcome, Output: r.Detail, StartedAt: r.StartedAt, DurationMs: r.DurationMs,
	}, isCommand && (c.Name != "retry" || r.Outcome != run.Done)
}
