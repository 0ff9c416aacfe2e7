package session

import (
	"context"
	"errors"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/approval"
	"github.com/pier/pier/internal/config/datadir"
	"github.com/pier/pier/internal/gate"
	"github.com/pier/pier/internal/notify"
	"github.com/pier/pier/internal/pi/transcript"
	"github.com/pier/pier/internal/sandbox/confine"
	"github.com/pier/pier/internal/store"
)

func (s *Session) newApprover() *approval.Approver {
	m := s.manager
	return approval.New(approval.Options{
		Config: m.Config, Board: s.board, State: s.record.Approval, Host: approval.Headless,
		Shell: confine.Shell{Keeper: m.Keeper, Session: s.id, Warn: s.notePutBack},
		Env: func() gate.Env {
			env := m.Gate
			env.Cwd, env.Own = s.cwd(), s.ownsAll
			return env
		},
		Save:   s.saveApproval,
		Record: s.beforeVerdict,
		Check: func() error {
			if !s.lease.Valid() || s.life.Err() != nil {
				return errors.New("this pier no longer owns the session")
			}
			return s.loop.CheckFolder()
		},
		Silence: func(inARow int) { s.loop.Silence(inARow) },
		Keep:    s.keepQuestion,
		Review:  s.reviewPlan,
	})
}

func (s *Session) reviewPlan(ctx context.Context, r approval.Review) (string, error) {
	runtime, err := s.manager.Pool.Runtime(ctx)
	if err != nil {
		return "", err
	}
	cmd := runtime.Command(s.environ())
	cmd.Dir = s.cwd()
	r.Spent = func(usage gjson.Result) { s.loop.Spend(transcript.UsageIn(usage)) }
	return r.Run(ctx, cmd, datadir.Bridge(s.manager.DataDir), s.manager.Pool.CacheDir())
}

func (s *Session) saveApproval(state approval.State) error {
	before := s.approver.State()
	s.setApproval(state)
	err := s.save(s.life, store.Write{})
	if err != nil {
		s.setApproval(before)
	}
	return err
}

func (s *Session) setApproval(state approval.State) {
	mode := s.manager.modeIn(s.cwd(), state.Mode)
	s.update(func() { s.record.Approval, s.record.Mode, s.record.Grants = state, string(mode), state.Grants })
}

// beforeVerdict does all that must precede pi's hearing a verdict: the checkpoint
// for a call that may write, and the verdict's place in the store.
func (s *Session) beforeVerdict(d approval.Decision) error {
	d.Entry.RowID = s.review.RowID()
	s.reviewCall(d)
	if err := s.trace(s.life, d); err != nil || !d.Allowed() || s.info().Denied == 0 {
		return err
	}
	// A denial of it that stayed in the inbox would offer to run the call a second time.
	return s.takeOut(s.life, func(v store.Verdict) bool { return d.Supersedes(v.Denial(s.id)) })
}

// reviewCall counts a call in its row's record. The first that may write waits here for the row's checkpoint.
func (s *Session) reviewCall(d approval.Decision) {
	defer s.changed() // for the run's counts
	if !d.Allowed() {
		s.review.Denied()
		return
	}
	s.review.Allowed()
	if !d.ReadOnly {
		s.review.Writing()
	}
	if d.Unstashes {
		s.review.Unstashing()
	}
}

func (s *Session) trace(ctx context.Context, decisions ...approval.Decision) error {
	var w store.Write
	denied := 0
	for _, d := range decisions {
		v := store.Verdict{
			TraceEntry: d.Entry, Detail: d.Detail, Call: d.Call, Inbox: d.Unattended,
			Why: d.Why, Where: d.Where, Question: d.Question, Options: d.Options,
		}
		if v.Detail != "" {
			v.Conversation = s.conversation()
		}
		w.Trace = append(w.Trace, v)
		if d.Unattended {
			denied++
		}
	}
	return s.saveInbox(ctx, w, denied)
}

// saveInbox makes a write that adds so many denials to the inbox.
func (s *Session) saveInbox(ctx context.Context, w store.Write, added int) error {
	count := func(n int) {
		if n != 0 {
			s.update(func() { s.record.Denied, s.record.InboxStamp = max(0, s.record.Denied+n), s.record.InboxStamp+1 })
		}
	}
	count(added)
	err := s.save(ctx, w)
	if err != nil {
		count(-added)
	}
	return err
}

// dialogsChanged stores the open dialogs before anybody is shown the change, so
// that the inbox of every node agrees with the stream.
func (s *Session) dialogsChanged(opened *client.Dialog, closedID string) {
	s.update(func() {
		s.record.InboxStamp++
		s.journal.dialogsStale = true
		if opened != nil {
			s.record.Dialogs++
		} else {
			s.record.Dialogs--
		}
	})
	_ = s.save(s.life, store.Write{}) // tried again in the background
	if opened == nil {
		s.stream.HideDialog(closedID)
		go s.letGoIfUnused() // the question may have been all that kept its pi
		return
	}
	s.stream.ShowDialog(*opened)
	s.notify(notify.NeedsYou, opened.Title+"\n"+opened.Preview)
}

// Dialogs returns the open dialogs, oldest first.
func (s *Session) Dialogs() []client.Dialog { return s.board.Open() }

// Answer replies to an open dialog.
func (s *Session) Answer(answer client.Answer) error {
	if err := s.writable(); err != nil {
		return err
	}
	if answer.Remember != "" {
		defer s.recountUnknownTools()
	}
	return s.board.Answer(answer)
}
