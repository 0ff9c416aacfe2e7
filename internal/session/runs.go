package session

import (
	"context"
	"errors"
	"slices"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/run"
	"github.com/pier/pier/internal/sandbox"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/workspace/checkpoint"
)

// This file shows what rows have done to the folder.

const remarkNoDiffs = "The diffs cannot be shown: "

func (m *Manager) placeOf(id, cwd string) checkpoint.Place {
	return checkpoint.Place{Cwd: cwd, DataDir: m.DataDir, Environ: m.environs.inForce(id), Check: func() error { return m.checkFolder(cwd) }}
}

func (s *Session) place() checkpoint.Place { return s.manager.placeOf(s.id, s.cwd()) }

// verify is a command.Verifier. A check may write, as a formatter or a generator does.
func (s *Session) verify(ctx context.Context, line string, c sandbox.Command) (int, error) {
	if line == s.pendingSetup() {
		return s.setUp(ctx, c)
	}
	s.review.Writing()
	if err := s.save(ctx, store.Write{}); err != nil {
		return 0, err
	}
	return s.approver.Verify(ctx, line, c)
}

// Run returns one row's work. Its diffs come from git, unless an earlier pier stored them.
func (m *Manager) Run(ctx context.Context, id, rowID string) (client.Run, error) {
	stored, err := m.stored(ctx, id)
	if err != nil {
		return client.Run{}, err
	}
	run, err := m.storedRun(ctx, id, rowID)
	if err != nil || run.Checkpoints == nil || run.Checkpoints.After == "" || len(run.Files) == 0 {
		return run, err
	}
	var files []client.FileChange
	f, err := checkpoint.Reopen(ctx, m.placeOf(id, stored.Cwd), *run.Checkpoints)
	if err == nil {
		files, _, err = f.Review(ctx, *run.Checkpoints, true)
	}
	if err != nil {
		run.Remarks = append(slices.Clip(run.Remarks), remarkNoDiffs+err.Error())
	} else {
		run.Files = files
	}
	return run, nil
}

func (m *Manager) storedRun(ctx context.Context, id, rowID string) (client.Run, error) {
	run, err := m.Store.Run(ctx, id, rowID)
	if errors.Is(err, store.ErrNotFound) {
		return run, err
	}
	return run, storageError(err)
}

// Runs returns a page of a session's runs, with the totals of all.
func (m *Manager) Runs(ctx context.Context, id, before string, limit int) (client.RunPage, error) {
	page, err := m.Store.Runs(ctx, id, before, limit)
	all := page.Runs
	if err == nil && (before != "" || page.NextCursor != "") {
		all, err = m.Store.AllRuns(ctx, id)
	}
	page.Totals = totalsOf(all)
	return page, err
}

func totalsOf(runs []client.Run) (t client.RunTotals) {
	for _, r := range runs {
		if isReversal(r) {
			continue
		}
		t.Runs, t.Denied, t.Cost, t.DurationMs = t.Runs+1, t.Denied+r.Denied, t.Cost+r.Cost, t.DurationMs+r.DurationMs
		if r.Outcome == run.Done {
			t.Done++
		}
		for i := 0; i < len(r.Files) && r.UndoneBy == ""; i++ {
			t.Added, t.Removed = t.Added+r.Files[i].Added, t.Removed+r.Files[i].Removed
		}
	}
	return t
}

// Diff returns the work in a session's folder.
func (m *Manager) Diff(ctx context.Context, id string) (client.FolderDiff, error) {
	stored, err := m.stored(ctx, id)
	if err != nil {
		return client.FolderDiff{}, err
	}
	if err := m.checkFolder(stored.Cwd); err != nil { // before it is known whether the folder is in git
		return client.FolderDiff{}, err
	}
	if stored.Worktree != nil {
		return m.treeDiff(ctx, stored)
	}
	return checkpoint.Diff(ctx, m.placeOf(id, stored.Cwd), "")
}
