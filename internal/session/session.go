package session

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/approval"
	"github.com/pier/pier/internal/approval/dialog"
	"github.com/pier/pier/internal/cluster"
	"github.com/pier/pier/internal/config"
	"github.com/pier/pier/internal/run"
	"github.com/pier/pier/internal/session/chunks"
	"github.com/pier/pier/internal/session/record"
	"github.com/pier/pier/internal/session/stream"
	"github.com/pier/pier/internal/workspace/review"
	"github.com/pier/pier/queue"
)

// Session is an open session. It is safe for concurrent use.
type Session struct {
	id      string
	manager *Manager
	lease   *cluster.Lease
	log     *slog.Logger

	loop     *run.Loop
	queue    *queue.Controller
	board    *dialog.Board
	approver *approval.Approver
	review   *review.Recorder
	journal  journal
	stream   *stream.Stream
	tree     treeState
	// chunks belongs to whoever has the events of the bound pi.
	chunks chunks.Translator

	// life ends when the session is closed.
	life context.Context
	end  context.CancelFunc
	// archived repeats the record's field for the loop, which cannot take mu.
	archived atomic.Bool
	// occupied keeps the loop from starting work while pier itself changes the folder.
	occupied atomic.Bool
	// worked means that this owner has begun a job.
	worked atomic.Bool

	edits sync.Mutex // one change of settings or of the inbox at a time
	// cards is held from reading what is in the inbox until some of that has left it.
	cards sync.Mutex
	// borrowing is held while a pi is being bound or let go. It is a channel so
	// that the wait for it can be given up.
	borrowing chan struct{}

	mu sync.Mutex
	// record lacks what describe derives from the loop.
	record record.Record
	bound  *binding
	// tuned means that the latest pi was left with the record's model.
	tuned  bool
	tools  []string // of the latest pi
	inLine *client.Wait
	// damage names the lines of pi's file that cannot be read.
	damage  string
	closing bool
}

func (s *Session) cwd() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.record.Cwd
}

// update changes the session under its lock, and sees to it that the store and
// the stream hear of it soon.
func (s *Session) update(change func()) {
	s.mu.Lock()
	change()
	s.mu.Unlock()
	s.changed()
}

// changed takes no lock of the session's, because the queue calls it too.
func (s *Session) changed() {
	s.journal.soon.Trigger()
	s.stream.Changed()
}

// writable refuses changes to a session that is archived or being closed.
func (s *Session) writable() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closing:
		return ErrClosing
	case s.record.Archived:
		return ErrArchived
	}
	return nil
}

// accepts is writable for a request to the queue. A repeat changes nothing, so
// it gets its first reply from an archived session too.
func (s *Session) accepts(ctx context.Context, requestID string) error {
	s.followTrust()
	refusal := s.writable()
	if !errors.Is(refusal, ErrArchived) {
		return refusal
	}
	if served, err := s.queue.Served(ctx, requestID); served || err != nil {
		return err
	}
	return refusal
}

// settings are the user's. Those that a folder may tighten are the approver's concern.
func (s *Session) settings() *config.Config { return s.manager.Config.Get() }

func (s *Session) patience() time.Duration { return s.settings().Deadlines.PatienceMs.Duration() }
