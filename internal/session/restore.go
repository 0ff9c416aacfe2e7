package session

import (
	"context"
	"slices"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/approval"
	"github.com/pier/pier/internal/approval/dialog"
	"github.com/pier/pier/internal/cluster"
	"github.com/pier/pier/internal/cluster/mirror"
	"github.com/pier/pier/internal/pi/transcript"
	"github.com/pier/pier/internal/run"
	"github.com/pier/pier/internal/session/chunks"
	"github.com/pier/pier/internal/session/record"
	"github.com/pier/pier/internal/session/stream"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/util/throttle"
	"github.com/pier/pier/internal/workspace/review"
	"github.com/pier/pier/queue"
)

// restore builds a session from the store, and settles what its last owner left open.
func (m *Manager) restore(ctx context.Context, id string, lease *cluster.Lease) (*Session, error) {
	loaded, err := m.Store.Load(ctx, id)
	if err != nil {
		return nil, err
	}
	s := &Session{
		id: id, manager: m, lease: lease, log: m.Log.With("session", id), borrowing: make(chan struct{}, 1), chunks: chunks.Translator{SessionID: id},
	}
	if s.record, err = record.Decode(loaded.Session); err != nil {
		return nil, err
	}
	s.journal.stored = s.record
	if err := s.restoreFile(ctx); err != nil {
		return nil, err
	}
	if err := s.countPast(ctx, loaded.Session); err != nil {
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
	s.review = &review.Recorder{SessionID: id, Place: s.place, Save: s.saveRun}
	s.occupied.Store(s.record.Reversal != nil)
	s.archived.Store(s.record.Archived)
	s.loop, err = run.New(run.Options{
		Host: host{s}, Witness: witness{s}, Config: m.Config, Board: s.board, Queue: cfg, File: s.record.SessionFile, Saved: s.record.Saved,
	})
	if err != nil {
		s.end()
		return nil, err
	}
	s.queue = s.loop.Queue()
	s.record.Boot, s.record.Dialogs = m.boot, 0
	s.queue.Watch(s.queueChanged)
	s.keepPause()
	s.loop.Start()
	if record.IsActive(loaded.Status) || len(loaded.Dialogs) > 0 {
		if err := s.settleLeftovers(ctx, loaded); err != nil {
			s.abandon()
			return nil, err
		}
	}
	return s, nil
}

// countPast takes the totals from pi's files, once, for a session that has not been counted as it went.
func (s *Session) countPast(ctx context.Context, stored store.Session) error {
	r := &s.record
	if r.Counted {
		return nil
	}
	files, err := s.manager.filesOf(ctx, stored)
	if len(files) > 0 {
		files = append(slices.Clone(files[:len(files)-1]), r.SessionFile)
	}
	var total transcript.Usage
	for _, file := range files {
		var usage transcript.Usage
		usage, r.Read = transcript.Since(file, transcript.Bookmark{})
		total = total.Plus(usage)
	}
	// A file may be gone, and a plan's review is in none.
	r.Counted, r.Used = true, transcript.Usage{Cost: max(total.Cost, r.Used.Cost), Tokens: max(total.Tokens, r.Used.Tokens)}
	return err
}

func (s *Session) queueChanged(acks []queue.Ack) {
	s.changed()
	for _, ack := range acks {
		s.stream.Publish(chunks.Data("data-pier-dispatch", ack))
	}
}

func (s *Session) queueConfig(saved *queue.Saved) (cfg queue.Config, err error) {
	r := &s.record
	cfg = queue.Config{SessionID: s.id, Saved: saved, Ports: queue.Ports{
		Persist: s.persist,
		Recall: func(ctx context.Context, requestID string) (queue.Receipt, bool, error) {
			return s.manager.Store.Receipt(ctx, s.id, requestID)
		},
	}}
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
	// The message of a row in flight may be on a lost node's disk, and must not
	// come back after this owner has decided the row's fate.
	if s.manager.Store.Shared() && r.SessionFile != "" && slices.ContainsFunc(saved.Entries, func(e queue.Entry) bool { return e.Reserved }) {
		err = mirror.Supersede(r.SessionFile)
	}
	return cfg, err
}

// keepPause puts back a pause from before a crash, which says more than that there
// was a restart. A run that was being retried is simply one that the restart cut.
func (s *Session) keepPause() {
	before := s.record.Queue
	retried := before.PauseCause == queue.CauseError && before.ErrorHold && record.IsActive(s.record.Status)
	switch {
	case s.queue.Brief().PauseCause != queue.CauseRestore, !before.Paused, retried:
	case before.PauseCause == queue.CauseStorage, before.PauseReason == s.queue.Brief().PauseReason:
	case before.Pause != nil:
		s.queue.ParkFor(*before.Pause)
	default:
		s.queue.Park(before.PauseCause, before.PauseReason)
	}
}

// settleLeftovers expires the dialogs and ends the runs that a crash left open.
func (s *Session) settleLeftovers(ctx context.Context, loaded store.Loaded) error {
	runs, err := s.manager.Store.AllRuns(ctx, s.id) // one that was resumed may be far from the latest
	if err != nil {
		return err
	}
	for _, left := range runs {
		if left.Outcome != review.Running && !review.Unconcluded(left) || isReversal(left) {
			continue
		}
		if left, err = s.manager.Store.Run(ctx, s.id, left.RowID); err != nil {
			return err
		}
		if left.Outcome == review.Running {
			left.Outcome = run.Interrupted
		}
		if review.Unconcluded(left) {
			left = s.review.Recovered(left)
		}
		s.saveRun(left)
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
	})
	plan := slices.ContainsFunc(denials, func(d approval.Decision) bool { return d.Question == dialog.KindPlan })
	if len(loaded.Dialogs) > 0 && s.queue.Brief().PauseCause == queue.CauseRestore && (plan || approval.SilenceParks(s.manager.Config, s.cwd())) {
		s.queue.ParkFor(run.PauseUnanswered)
	}
	if err = s.trace(ctx, denials...); err == nil {
		err = s.flush(ctx)
	}
	if err == nil {
		s.recordLastRow(ctx, runs)
		s.inheritReversal()
		s.judgeRest(s.life)
	}
	return err
}

// recordLastRow makes up for a kill between a row's delivery and its record. What follows would count as the task before it.
func (s *Session) recordLastRow(ctx context.Context, runs []client.Run) {
	id := s.loop.View().LastRow
	if id == "" || slices.ContainsFunc(runs, func(r client.Run) bool { return r.RowID == id }) {
		return
	}
	if row, err := s.manager.Store.PastRow(ctx, s.id, id); err == nil {
		begun := witness{s}.runOf(row)
		begun.Outcome, begun.StartedAt = run.Interrupted, time.Now()
		s.saveRun(begun)
	}
}

// afterRestart resumes a session that only a restart has parked, if the user
// chose that, and otherwise says that it waits.
func (s *Session) afterRestart() {
	if s.manager.Passive {
		return
	}
	plan, err := s.planWaits(s.life, "")
	if q := s.queue.Brief(); q.PauseCause == queue.CauseRestore && !q.Uncertain && !plan && err == nil && s.settings().Queue.ResumeAfterRestart {
		s.queue.Unpark()
	} else {
		s.announceRest()
	}
}
