package session

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/pier/pier/internal/approval"
	"github.com/pier/pier/internal/cluster"
	"github.com/pier/pier/internal/dialog"
	"github.com/pier/pier/internal/mirror"
	"github.com/pier/pier/internal/review"
	"github.com/pier/pier/internal/session/record"
	"github.com/pier/pier/internal/session/stream"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/throttle"
	"github.com/pier/pier/internal/transcript"
	"github.com/pier/pier/queue"
)

// restore builds a session from the store, and settles what its last owner left open.
func (m *Manager) restore(ctx context.Context, id string, lease *cluster.Lease) (*Session, error) {
	loaded, err := m.Store.Load(ctx, id)
	if err != nil {
		return nil, err
	}
	s := &Session{
		id: id, cwd: loaded.Cwd, manager: m, lease: lease, log: m.Log.With("session", id),
		wake: make(chan struct{}, 1), conducted: make(chan struct{}), borrowing: make(chan struct{}, 1),
	}
	if s.record, err = record.Decode(loaded.Session); err != nil {
		return nil, err
	}
	s.journal.stored = s.record
	if err := s.restoreFile(ctx); err != nil {
		return nil, err
	}
	cfg, err := s.queueConfig(loaded.Queue)
	if err != nil {
		return nil, err
	}

	s.life, s.end = context.WithCancel(context.Background())
	s.journal.soon = throttle.New(saveDelay, s.saveInBackground)
	s.stream = stream.New(id, stream.Source{State: s.state, Mark: s.queueMark, Queue: s.Queue})
	s.board = dialog.NewBoard(id, s.dialogsChanged)
	s.approver = s.newApprover()
	s.review = &review.Recorder{Dir: s.cwd, ScratchDir: filepath.Join(m.DataDir, "snapshots"), Save: s.saveRun, Log: s.log}
	s.queue = queue.New(cfg)
	s.queue.Watch(s.queueChanged)
	s.record.Boot, s.record.Dialogs = m.boot, 0
	if cfg.Carried == nil {
		s.keepPause()
	}
	go s.conduct()
	if record.IsActive(loaded.Status) || len(loaded.Dialogs) > 0 {
		if err := s.settleLeftovers(ctx, loaded); err != nil {
			s.abandon()
			return nil, err
		}
	}
	return s, nil
}

// restoreFile brings this node's copy of the present conversation up to date.
func (s *Session) restoreFile(ctx context.Context) error {
	r := &s.record
	if !s.manager.Store.Shared() || r.SessionFile == "" {
		return nil
	}
	file, mirrored, err := s.manager.mirror.Restore(ctx, r.SessionFile)
	r.SessionFile, r.Files = file, append(slices.Clone(r.Files[:len(r.Files)-1]), file)
	s.journal.stored.SessionFile, s.journal.mirrored = file, mirrored
	return err
}

func (s *Session) queueConfig(saved *queue.Saved) (cfg queue.Config, err error) {
	r := &s.record
	cfg = queue.Config{
		SessionID: s.id, Ports: s.ports(), Saved: saved, Modes: s.settings().Queue.Modes(),
		EditTimeout: func() time.Duration { return s.settings().Unattended.DialogTimeoutMs.Duration() },
	}
	if saved == nil {
		return cfg, nil
	}
	if s.manager.Store.Shared() {
		cfg.Restart = "The session's node was lost"
	}
	// A session that was unloaded at rest goes on as it was. After a restart,
	// one with nothing left to do is simply idle.
	sameRun := r.Boot == s.manager.boot || s.manager.Store.Shared()
	if !record.IsActive(r.Status) && r.Queue.Revision == saved.Revision && (sameRun || len(saved.Entries) > 0 || r.Unfinished) {
		cfg.Carried = new(r.Queue)
	}
	if r.SessionFile != "" && slices.ContainsFunc(saved.Entries, func(e queue.Entry) bool { return e.Reserved }) {
		// The row's message may be on a lost node's disk, and must not come back
		// after this owner has decided the row's fate.
		if s.manager.Store.Shared() {
			if err := mirror.Supersede(r.SessionFile); err != nil {
				return cfg, err
			}
		}
		stamps, err := transcript.Stamps(r.SessionFile)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return cfg, fmt.Errorf("read pi's session file: %w", err)
		}
		cfg.Delivered = func(rowID string) bool { return stamps[transcript.Stamp(s.id, rowID)] }
		for _, e := range saved.Entries {
			if e.Reserved && cfg.Delivered(e.ID) {
				r.Unfinished, r.Ran, cfg.Carried = true, true, nil
			}
		}
	}
	if r.Unfinished && cfg.Carried == nil {
		if r.Unfinished, err = transcript.Unfinished(r.SessionFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return cfg, fmt.Errorf("read pi's session file: %w", err)
		}
	}
	cfg.Unfinished = r.Unfinished
	return cfg, nil
}

// keepPause puts back the reason of a pause from before a crash, which says more
// than that there was a restart.
func (s *Session) keepPause() {
	before := s.record.Queue
	if s.queue.Brief().PauseCause == queue.CauseRestore && before.Paused && before.PauseCause != queue.CauseStorage {
		s.queue.Park(before.PauseCause, before.PauseReason)
	}
}

// settleLeftovers expires the dialogs and ends the runs that a crash left open.
func (s *Session) settleLeftovers(ctx context.Context, loaded store.Loaded) error {
	const mostOpen = 20 // a run and the commands that it steered through
	latest, err := s.manager.Store.Runs(ctx, s.id, "", mostOpen)
	if err != nil {
		return err
	}
	for _, run := range latest.Runs {
		if run.Outcome != review.Running {
			continue
		}
		if run, err = s.manager.Store.Run(ctx, s.id, run.RowID); err != nil {
			return err
		}
		run.Outcome = review.Interrupted
		s.saveRun(run)
	}
	var denials []approval.Decision
	for _, d := range loaded.Dialogs {
		if denial, ok := approval.Expired(d, s.approver.State().Mode); ok {
			denials = append(denials, denial)
		}
	}
	s.update(func() {
		s.journal.dialogsStale = true
		s.record.InboxStamp++
		if len(loaded.Dialogs) > 0 && s.queue.Brief().PauseCause == queue.CauseRestore {
			s.silences = 1
			s.parkIfUnattended()
		}
	})
	if err := s.trace(ctx, denials...); err != nil {
		return err
	}
	return s.flush(ctx)
}

// afterRestart resumes a session that only a restart has parked, if the user
// chose that, and otherwise says that it waits.
func (s *Session) afterRestart() {
	if q := s.queue.Brief(); q.PauseCause == queue.CauseRestore && !q.Uncertain && s.settings().Queue.ResumeAfterRestart {
		s.queue.Unpark()
	} else {
		s.announceRest()
	}
}
