package session

import (
	"context"
	"slices"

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
	writers, found := report.Writers(in, task)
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
	writers = slices.DeleteFunc(writers, func(r client.Run) bool { return r.Checkpoints == nil || review.Unconcluded(r) })
	if len(writers) == 0 {
		return diff, nil
	}
	f, err := checkpoint.Reopen(ctx, m.placeOf(id, stored.Cwd), *writers[0].Checkpoints)
	if err == nil {
		diff, err = review.Together(ctx, f, writers)
	}
	if err != nil {
		diff.Remarks = []string{remarkNoDiffs + err.Error()}
	}
	return diff, nil
}
