package session

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/report"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/workspace/checkpoint"
	"github.com/pier/pier/internal/workspace/review"
)

// This file treats the runs of a task as one.

// writersOf returns the runs whose files the report lists for a task, in the order in which they wrote.
func (m *Manager) writersOf(ctx context.Context, session client.Session, task string) ([]client.Run, error) {
	in := report.Input{Session: session}
	var err error
	if in.Runs, err = m.Store.AllRuns(ctx, session.SessionID); err == nil {
		in.Denied, err = m.Store.Denied(ctx, session.SessionID)
	}
	if err != nil {
		return nil, storageError(err)
	}
	writers, found := report.Writers(in)[task]
	if !found {
		return nil, store.ErrNotFound
	}
	review.SortByEnd(writers)
	return writers, nil
}

// TaskDiff returns what a task's runs have changed together.
func (m *Manager) TaskDiff(ctx context.Context, id, task string) (diff client.TaskDiff, err error) {
	stored, err := m.stored(ctx, id)
	if err != nil {
		return diff, err
	}
	writers, err := m.writersOf(ctx, stored.Session, task)
	if err != nil {
		return diff, err
	}
	if len(writers) == 1 && writers[0].Checkpoints == nil { // an earlier pier stored its diffs
		run, err := m.storedRun(ctx, id, writers[0].RowID)
		return client.TaskDiff{Files: run.Files, Omitted: run.Omitted}, err
	}
	writers = slices.DeleteFunc(writers, lacksTrees)
	if len(writers) == 0 {
		return diff, nil
	}
	f, err := checkpoint.Reopen(ctx, m.placeOf(id, stored.Cwd), *writers[0].Checkpoints)
	if err == nil {
		diff, err = review.Together(ctx, f, writers, true)
	}
	if err != nil {
		diff.Remarks = []string{remarkNoDiffs + err.Error()}
	}
	return diff, nil
}

func lacksTrees(r client.Run) bool { return r.Checkpoints == nil || review.Unconcluded(r) }

// netFiles has the files that a task's runs changed together. Its key is their folder and trees, so it cannot go stale.
type netFiles map[string][]client.FileChange

// keptTasks is how many tasks' files stay known from earlier reports.
const keptTasks = 2000

// countNet gives a task whose runs changed one file twice the files of its diff, in place of their sums.
// Where git cannot say, the sums stay. A page reads a report again at every row, so the answers are kept.
func (m *Manager) countNet(ctx context.Context, in report.Input, tasks []client.TaskReport) {
	known, found, byTask := *cmp.Or(m.netFiles.Load(), &netFiles{}), netFiles{}, report.Writers(in)
	for i, task := range tasks {
		writers := byTask[task.RowID]
		if !overlap(writers) || slices.ContainsFunc(writers, lacksTrees) {
			continue
		}
		review.SortByEnd(writers)
		key := in.Session.Cwd + treesOf(writers)
		files, ok := known[key]
		if !ok {
			f, err := checkpoint.Reopen(ctx, m.placeOf(in.Session.SessionID, in.Session.Cwd), *writers[0].Checkpoints)
			if err != nil {
				continue
			}
			diff, err := review.Together(ctx, f, writers, false)
			files = diff.Files
			if err != nil {
				continue
			}
		}
		tasks[i].Files, found[key] = files, files
	}
	if len(found) > 0 {
		if len(known) < keptTasks {
			maps.Copy(found, known)
		}
		m.netFiles.Store(&found)
	}
}

func overlap(writers []client.Run) bool {
	changed := map[string]bool{}
	for _, run := range writers {
		for _, file := range run.Files {
			if changed[file.Path] || changed[file.From] {
				return true
			}
			changed[file.Path] = true
		}
	}
	return false
}

func treesOf(writers []client.Run) string {
	var trees strings.Builder
	for _, run := range writers {
		trees.WriteString(run.Checkpoints.Before + run.Checkpoints.After)
	}
	return trees.String()
}
