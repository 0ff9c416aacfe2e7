package session

import (
	"context"
	"slices"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/notify"
	"github.com/pier/pier/internal/report"
	"github.com/pier/pier/internal/session/record"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/queue"
)

// This file tells people what has happened in their absence.

// Report sums a session up from what is stored, without opening it.
func (m *Manager) Report(ctx context.Context, id string) (client.Report, error) {
	info, err := m.Get(ctx, id)
	if err != nil {
		return client.Report{}, err
	}
	in, err := m.reportInput(ctx, info)
	if err != nil {
		return client.Report{}, err
	}
	r := report.Make(in)
	m.countNet(ctx, in, r.Tasks)
	return r, nil
}

func (m *Manager) reportInput(ctx context.Context, info client.Session) (report.Input, error) {
	in, id := report.Input{Session: info}, info.SessionID
	waiting, err := m.Store.Waiting(ctx, id)
	// A row moves from the queue to the runs, so in this order none is missed.
	if err == nil {
		in.Queued, err = m.Store.QueuedRows(ctx, id)
	}
	if err == nil {
		in.Runs, err = m.Store.AllRuns(ctx, id)
	}
	if err == nil {
		in.Denied, err = m.Store.Denied(ctx, id)
	}
	if err == nil {
		in.Dialogs, err = m.Store.Dialogs(ctx, id)
	}
	if err != nil {
		return in, storageError(err)
	}
	for _, v := range waiting {
		in.Inbox = append(in.Inbox, v.Denial(id))
	}
	slices.SortStableFunc(in.Inbox, func(a, b client.Denial) int { return a.At.Compare(b.At) })
	in.Unmerged = m.unmerged(ctx, info, in.Runs)
	return in, nil
}

// unmerged asks git whether a worktree at rest has work. Where git cannot say, as on another node, the runs decide.
func (m *Manager) unmerged(ctx context.Context, info client.Session, runs []client.Run) bool {
	if w := info.Worktree; w == nil || w.Removed || record.IsActive(info.Status) {
		return false
	}
	if m.treeOf(info.SessionID, *info.Worktree).Present() {
		if diff, err := m.treeDiff(ctx, store.Session{Session: info}); err == nil {
			return len(diff.Files) > 0
		}
	}
	return slices.ContainsFunc(runs, func(r client.Run) bool { return len(r.Files) > 0 && r.UndoneBy == "" && !isReversal(r) })
}

// Inbox returns all that needs a person. A task that is set aside stands for the calls that were denied in it.
func (m *Manager) Inbox(ctx context.Context) (client.Inbox, error) {
	inbox, err := m.Store.Inbox(ctx)
	if err != nil {
		return inbox, storageError(err)
	}
	if inbox.Sessions, err = m.unfinished(ctx); err != nil {
		return inbox, err
	}
	for _, s := range inbox.Sessions {
		inbox.Titles[s.SessionID], inbox.Folders[s.SessionID] = s.Title, s.Cwd
		isAside, err := m.rowsAside(ctx, s)
		if err != nil {
			return inbox, err
		}
		inbox.Denials = slices.DeleteFunc(inbox.Denials, func(d client.Denial) bool { return d.SessionID == s.SessionID && isAside[d.RowID] })
	}
	return inbox, nil
}

// rowsAside is record.RowsAside. It reads nothing for a session that has no denial to sort.
func (m *Manager) rowsAside(ctx context.Context, s client.Session) (map[string]bool, error) {
	if len(s.Aside) == 0 || s.Denied == 0 {
		return nil, nil
	}
	runs, err := m.Store.AllRuns(ctx, s.SessionID)
	return record.RowsAside(s.Aside, runs), storageError(err)
}

// unfinished returns the sessions of the inbox, oldest first.
func (m *Manager) unfinished(ctx context.Context) ([]client.Session, error) {
	stored, err := m.Store.Unfinished(ctx)
	sessions, complete := []client.Session{}, m.completer()
	for _, one := range slices.Backward(stored) {
		if r, _ := record.Decode(one); one.Pause == nil && r.Queue.Paused { // an earlier pier stored only the cause
			one.Pause = &queue.Pause{Cause: r.Queue.PauseCause, Code: queue.CodeStated, Args: map[string]string{"text": one.PauseReason}}
		}
		if len(report.Unfinished(one.Session)) > 0 {
			sessions = append(sessions, complete(one.Session))
		}
	}
	return sessions, storageError(err)
}

// announce sends a notice that ends with the report. That is made only if somebody gets it.
func (s *Session) announce(kind notify.Kind, info client.Session, lead string) {
	if s.manager.Notify == nil || kind == notify.Done && s.onlySetUp(info) {
		return
	}
	m, log, patience := s.manager, s.log, s.patience()
	m.Notify(notify.Event{Kind: kind, SessionID: s.id, Title: info.Title, Body: lead, More: func(ctx context.Context) string {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		in, err := m.reportInput(ctx, info)
		if err != nil {
			log.Warn("a notice goes without its report", "err", err)
			return ""
		}
		return report.Notice(report.Make(in))
	}})
}

// onlySetUp reports whether the latest run prepared the worktree, which nobody waits for.
func (s *Session) onlySetUp(info client.Session) bool {
	if info.Worktree == nil {
		return false
	}
	latest, _ := s.manager.Store.Runs(s.life, s.id, "", 1) // in doubt, the notice goes
	return len(latest.Runs) == 1 && report.IsSetup(info, latest.Runs[0])
}
