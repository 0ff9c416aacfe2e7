package session

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/gate/effect"
	"github.com/pier/pier/internal/planfile"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/workspace/checkpoint"
	"github.com/pier/pier/internal/workspace/commit"
	"github.com/pier/pier/internal/workspace/review"
	"github.com/pier/pier/internal/workspace/whose"
	"github.com/pier/pier/queue"
)

// This file commits the rows' changes, and lets the agent discard them.

// ownLimit is how long the gate waits to hear whose some changes are, before it asks a person.
const ownLimit = 8 * time.Second

func (s *Session) runsSoFar(ctx context.Context) ([]client.Run, error) {
	if err := s.save(ctx, store.Write{}); err != nil {
		return nil, err
	}
	runs, err := s.manager.Store.AllRuns(ctx, s.id)
	return runs, storageError(err)
}

// commitRows is a command.Committer.
func (s *Session) commitRows(ctx context.Context, message string, shell func(context.Context, string) error) (string, error) {
	s.review.Writing() // which concludes the row before, and keeps an undo away
	runs, err := s.runsSoFar(ctx)
	if err != nil {
		return "", err
	}
	result, err := commit.Run(ctx, commit.Job{
		Place: s.place(), SessionID: s.id, RowID: s.review.CommandID(), Runs: withoutRoundTrips(runs), Shell: shell,
		Message: func(rowIDs map[string]bool) string {
			return cmp.Or(message, commit.Message(planfile.WithoutContext(taskOf(runs, rowIDs))), "Commit the changes of command rows")
		},
	})
	s.review.Committed(result.Commit)
	return result.Output, err
}

// withoutRoundTrips leaves out each undo or rewind that was taken back, with what took it back.
// Taking one back also restores the user's own edits, which must not then count as the rows' changes.
// A set-aside stays in, as it only ever moves the rows' changes.
func withoutRoundTrips(runs []client.Run) []client.Run {
	backAgain := map[string]bool{}
	for _, run := range runs {
		if isReversal(run) && run.Aside == nil && run.UndoneBy != "" && !backAgain[run.RowID] {
			i := slices.IndexFunc(runs, func(by client.Run) bool { return by.RowID == run.UndoneBy })
			if i >= 0 && slices.Equal(runs[i].Undoes, []string{run.RowID}) {
				backAgain[run.RowID], backAgain[run.UndoneBy] = true, true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(runs), func(run client.Run) bool { return backAgain[run.RowID] })
}

// taskOf returns the message to name a commit after: the first since the last commit whose row is among rowIDs.
// Failing that, it is an earlier one among them, or else the first since the last commit.
func taskOf(runs []client.Run, rowIDs map[string]bool) string {
	var first, firstWithPart, earlierWithPart string
	said := map[string]string{}
	for _, run := range runs {
		if strings.HasPrefix(run.Text, client.OwnPrefix) && run.Task != "" { // a repair quotes a check's output
			run.Text = said[run.Task]
		}
		said[run.RowID] = run.Text
		_, isCommand := queue.ParseCommand(queue.Row{Text: run.Text})
		switch {
		case run.Commit != "":
			first, firstWithPart, earlierWithPart = "", "", cmp.Or(firstWithPart, earlierWithPart)
		case isCommand, run.UndoneBy != "", run.RowID == extensionsRun:
		case isReversal(run):
			if rowIDs[run.RowID] {
				earlierWithPart = run.Text
			}
		case rowIDs[run.RowID]:
			firstWithPart = cmp.Or(firstWithPart, run.Text)
		default:
			first = cmp.Or(first, run.Text)
		}
	}
	return cmp.Or(firstWithPart, earlierWithPart, first)
}

// ownsAll is the gate's Env.Own. An edit that the user made during the row looks like the row's, so the folder is kept first.
func (s *Session) ownsAll(discards []effect.Discard) bool {
	ctx, cancel := context.WithTimeout(s.life, ownLimit)
	defer cancel()
	open := s.review.Open()
	runs, err := s.runsSoFar(ctx)
	if err != nil {
		return false
	}
	if i := slices.IndexFunc(runs, func(run client.Run) bool { return run.RowID == open }); i >= 0 && review.Doubtful(runs[i]) {
		return false // a call beside this one may be about to apply a stash
	}
	f, err := checkpoint.Open(ctx, s.place())
	if err != nil {
		return false
	}
	survey, err := whose.Look(ctx, f, slices.DeleteFunc(runs, mayBeTheUsers), open)
	if err != nil || !survey.OnlyRows(ctx, discards) || f.Keep(ctx, s.id, survey.Now.Tree) != nil {
		return false
	}
	s.review.Discarding(survey.Now.Tree)
	return true
}

// mayBeTheUsers holds for an undo too, which brings back whatever a row had discarded.
func mayBeTheUsers(run client.Run) bool { return review.Doubtful(run) || isReversal(run) }
