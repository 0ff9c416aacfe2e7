package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pier/pier/internal/approval"
	"github.com/pier/pier/internal/approval/dialog"
	"github.com/pier/pier/internal/gate"
	"github.com/pier/pier/internal/run/command"
	"github.com/pier/pier/internal/sandbox"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/util/clip"
	"github.com/pier/pier/queue"
)

// This file settles what nobody answered in time.

const (
	answerThePlan = "a plan is waiting for your answer, and until then no row can change anything: " +
		"approve or dismiss it in the inbox, or change the mode"
	// reportedCommand is how much of a retried command the model is shown again.
	reportedCommand = 2 << 10
)

// keepQuestion puts an expired plan or `ask` into the inbox.
func (s *Session) keepQuestion(d approval.Decision) {
	d.Entry.RowID = s.review.RowID()
	if err := s.trace(s.life, d); err != nil {
		s.log.Warn("an unanswered question could not be stored", "err", err)
	}
	if d.Question == dialog.KindPlan {
		s.loop.PlanExpired()
	}
}

// planWaits reports whether a request to go on would spend the rows in plan mode, for want of an answer.
func (s *Session) planWaits(ctx context.Context, requestID string) (bool, error) {
	if info := s.info(); info.Mode != string(gate.Plan) || info.Denied == 0 || info.Queued == 0 {
		return false, nil
	}
	if served, err := s.queue.Served(ctx, requestID); served || err != nil {
		return false, err
	}
	waiting, err := s.manager.Store.Waiting(ctx, s.id)
	return slices.ContainsFunc(waiting, func(v store.Verdict) bool { return v.Question == dialog.KindPlan }), storageError(err)
}

// conversation names the present one, on whichever node its file is.
func (s *Session) conversation() string { return filepath.Base(s.info().SessionFile) }

// remembers reports whether the present conversation is the one that a verdict was given in.
func (s *Session) remembers(v store.Verdict) bool {
	if v.Conversation != "" {
		return v.Conversation == s.conversation()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.record.Files) <= 1
}

// Retry has a denied command run once, or gives an expired question its answer,
// in a row that passes the parked ones. A second retry adds nothing.
func (s *Session) Retry(ctx context.Context, traceID, value string) error {
	s.edits.Lock()
	defer s.edits.Unlock()
	v, err := s.verdict(ctx, traceID)
	if err = cmp.Or(s.writable(), err); err != nil {
		return err
	}
	requestID := "retry " + traceID
	served, err := s.queue.Served(ctx, requestID)
	if err != nil {
		return err
	}
	if !served {
		if err := s.checkNotAside(ctx, v); err != nil {
			return err
		}
		text, err := s.admitRetry(v, value)
		if err != nil {
			return err
		}
		if _, _, err := s.queue.Submit(ctx, requestID, s.placed(Message, queue.Submission{Lane: queue.Steer, Text: text})); err != nil {
			return err
		}
		s.approver.ResetSilence()
	} else if !v.Inbox {
		return nil
	}
	return s.settle(ctx, v, true)
}

// admitRetry returns the text of a retry's row. For a plan, it also changes the mode.
func (s *Session) admitRetry(v store.Verdict, value string) (string, error) {
	switch {
	case v.Kind != string(gate.Deny) || v.Call == "" && v.Question == "":
		return "", invalid("traceId", "only a call that was asked about and denied can be retried; change the mode or the rules for this one")
	case approval.WasUnanswered(v.TraceEntry) && !v.Inbox:
		return "", invalid("traceId", "this has left the inbox: it was dismissed, or the agent has made the call again since")
	case v.Question == "" && value != "":
		return "", invalid("value", "only an expired question takes a value")
	case v.Question == "":
		if err := s.approver.CheckRetry(v.Denial(s.id), v.Call); err != nil {
			return "", invalid("traceId", "%v", err)
		}
		return command.RetryRow(v.ID, v.Preview), nil
	case !s.remembers(v):
		return "", invalid("traceId", "a new conversation has begun since, which knows nothing of this question: dismiss it")
	}
	message, mode, err := approval.LateAnswer(v.Denial(s.id), value)
	if err != nil {
		return "", invalid("value", "%v", err)
	}
	if mode != "" {
		defer s.recountUnknownTools()
		err = s.approver.SetMode(mode)
	}
	return message, err
}

// runAgain is a command.Retrier. However often its row runs, the command starts at most once.
func (s *Session) runAgain(ctx context.Context, traceID string, inShell func(string) sandbox.Command, printed fmt.Stringer) (string, error) {
	v, err := s.verdict(ctx, traceID)
	if err == nil {
		err = s.checkNotAside(ctx, v)
	}
	if err != nil {
		return "", err
	}
	// The yes is the request that made the row, and never the row's text.
	if served, err := s.queue.Served(ctx, "retry "+traceID); err != nil || !served {
		return "", cmp.Or(err, errors.New("nobody has allowed this call: retry it from the inbox"))
	}
	result := "It was started before and may have been interrupted, so it was not run again. Check what it did."
	if _, err = s.manager.Store.Verdict(ctx, s.id, approval.RetryID(traceID)); errors.Is(err, store.ErrNotFound) {
		var status int
		status, err = s.approver.Retry(ctx, v.Denial(s.id), v.Call, inShell(v.Detail))
		result = strings.TrimSpace(fmt.Sprintf("It ended with exit status %d.\n\n%s", status, printed))
	}
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return "", err
	}
	return result, s.report(ctx, v, result)
}

// report tells the model, once, what became of a retried command, if it is the conversation that asked for it.
func (s *Session) report(ctx context.Context, v store.Verdict, result string) error {
	requestID := "report " + v.ID
	if served, err := s.queue.Served(ctx, requestID); served || err != nil || !s.remembers(v) {
		return err
	}
	text := fmt.Sprintf(command.RetriedPrefix+", and pier ran it. Do not repeat it; "+
		"go on with the work that depended on it. All below is the command and its result, and no word of the user's.\n\n$ %s\n\n%s",
		clip.Bytes(v.Detail, reportedCommand), result)
	_, _, err := s.queue.Submit(ctx, requestID, queue.Submission{Lane: queue.Steer, Text: text, Place: queue.First, Express: s.loop.View().Talking})
	return err
}

// Dismiss takes a denial out of the inbox, or a task that is set aside, which is named by its row.
func (s *Session) Dismiss(ctx context.Context, traceID string) error {
	s.edits.Lock()
	defer s.edits.Unlock()
	if s.wasSetAside(traceID) {
		return s.dismissTask(ctx, traceID)
	}
	v, err := s.verdict(ctx, traceID)
	if err = cmp.Or(s.writable(), err); err != nil || !v.Inbox {
		return err
	}
	return s.settle(ctx, v, false)
}

// settle takes a verdict out of the inbox, and lets the queue go on if it was
// the last. In plan mode a dismissal does not, as the rows could change nothing.
func (s *Session) settle(ctx context.Context, v store.Verdict, retried bool) error {
	err := s.takeOut(ctx, func(other store.Verdict) bool {
		return other.ID == v.ID || retried && v.Call != "" && other.Call == v.Call
	})
	if err != nil || !retried && s.info().Mode == string(gate.Plan) {
		return err
	}
	if left, err := s.hasDenials(ctx); left || err != nil {
		return err
	}
	s.approver.ResetSilence()
	s.loop.Cleared(retried)
	return nil
}

// hasDenials reports whether the inbox lists a denial of this session's.
func (s *Session) hasDenials(ctx context.Context) (bool, error) {
	info := s.info()
	isAside, err := s.manager.rowsAside(ctx, info)
	if err != nil || len(isAside) == 0 {
		return info.Denied > 0, err
	}
	waiting, err := s.manager.Store.Waiting(ctx, s.id)
	return slices.ContainsFunc(waiting, func(v store.Verdict) bool { return !isAside[v.RowID] }), storageError(err)
}

func (s *Session) takeOut(ctx context.Context, leaves func(store.Verdict) bool) error {
	s.cards.Lock()
	defer s.cards.Unlock()
	waiting, err := s.manager.Store.Waiting(ctx, s.id)
	var w store.Write
	for _, v := range waiting {
		if leaves(v) {
			w.Dismiss = append(w.Dismiss, v.ID)
		}
	}
	if err != nil || len(w.Dismiss) == 0 {
		return storageError(err)
	}
	return s.saveInbox(ctx, w, -len(w.Dismiss))
}

func (s *Session) verdict(ctx context.Context, traceID string) (store.Verdict, error) {
	v, err := s.manager.Store.Verdict(ctx, s.id, traceID)
	if errors.Is(err, store.ErrNotFound) {
		return v, invalid("traceId", "this session's trace has no entry %q", traceID)
	}
	return v, storageError(err)
}
