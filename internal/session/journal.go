package session

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/session/record"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/util/throttle"
	"github.com/pier/pier/internal/workspace/review"
	"github.com/pier/pier/queue"
)

// What nobody waits for is stored after saveDelay, clear of the delivery that
// caused it, and then at most every saveEvery.
const (
	saveDelay = 25 * time.Millisecond
	saveEvery = 200 * time.Millisecond
	// commitLimit turns a store that hangs into one that fails.
	commitLimit = 30 * time.Second
)

// journal tracks what the store has yet to hear. Whatever waits rides on the
// next commit, whoever makes it.
type journal struct {
	soon *throttle.Throttle

	committing sync.Mutex
	stored     record.Record
	doubtful   bool     // a write that failed may have replaced stored all the same
	mirrored   mirrored // of stored.SessionFile
	closed     bool

	// runsStamp counts the commits that have stored runs.
	runsStamp atomic.Int64

	// These belong to Session.mu.
	runs         []client.Run
	dialogsStale bool
}

// persist is the queue's Persist port.
func (s *Session) persist(ctx context.Context, delta queue.Delta) error {
	s.endSpentGoing()
	return s.commit(ctx, store.Write{Queue: &delta})
}

// save stores all that has changed, with whatever the write holds.
func (s *Session) save(ctx context.Context, w store.Write) error {
	return storageError(s.commit(ctx, w))
}

// flush returns once the queue and the record are stored.
func (s *Session) flush(ctx context.Context) error {
	if err := s.queue.Flush(ctx); err != nil {
		return err
	}
	return s.save(ctx, store.Write{})
}

func (s *Session) saveInBackground() time.Duration {
	// A watcher on this node reads the session in memory, and may last have seen
	// a state that passed without being stored.
	defer s.manager.Store.Remind(s.id)
	s.review.SaveFigures()
	if err := s.commit(s.life, store.Write{}); err != nil && s.life.Err() == nil {
		s.log.Warn("the session's record could not be stored", "err", err)
		s.journal.soon.Trigger()
		return 5 * time.Second
	}
	return saveEvery
}

func (s *Session) saveRun(run client.Run) {
	s.update(func() {
		same := func(other client.Run) bool { return other.RowID == run.RowID }
		s.journal.runs = append(slices.DeleteFunc(s.journal.runs, same), run)
		if review.Unconcluded(run) {
			s.record.Writing = run.RowID
		} else if s.record.Writing == run.RowID {
			s.record.Writing = ""
		}
	})
}

func (s *Session) commit(ctx context.Context, w store.Write) error {
	j := &s.journal
	j.committing.Lock()
	defer j.committing.Unlock()
	if j.closed {
		return ErrClosing
	}

	s.mu.Lock()
	now, dialogsStale := s.describe(), j.dialogsStale
	w.Runs, j.runs, j.dialogsStale = j.runs, nil, false
	s.mu.Unlock()
	if dialogsStale {
		w.Dialogs = new(s.board.Open())
	}
	if j.doubtful || !reflect.DeepEqual(now, j.stored) {
		w.Session = new(now.Encode())
	}

	mirrored, err := s.addMirror(&w, now.SessionFile)
	if err == nil && !reflect.ValueOf(w).IsZero() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), commitLimit)
		defer cancel()
		w.SessionID, w.Fence = s.id, s.lease.Fence()
		err = s.manager.Store.Commit(ctx, w)
	}
	j.doubtful = err != nil && w.Session != nil
	if err == nil {
		j.stored, j.mirrored = now, mirrored
		if len(w.Runs) > 0 {
			j.runsStamp.Add(1)
			s.stream.Changed()
		}
		return nil
	}
	s.mu.Lock()
	j.runs, j.dialogsStale = append(w.Runs, j.runs...), j.dialogsStale || dialogsStale
	s.mu.Unlock()
	if errors.Is(err, store.ErrFenced) {
		s.end()
	}
	return err
}
