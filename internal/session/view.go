package session

import (
	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/feed"
	"github.com/pier/pier/internal/session/record"
	"github.com/pier/pier/internal/session/stream"
	"github.com/pier/pier/queue"
)

// Info describes the session as it is now.
func (s *Session) Info() client.Session {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.info()
}

func (s *Session) info() client.Session {
	info := s.describe().Session
	if s.wrappingUp && !record.IsActive(info.Status) && !s.record.Archived {
		// Whoever sees the session at rest can read all that it did.
		info.Status, info.Busy = client.StatusRunning, true
	}
	return info
}

// describe returns the record with its derived fields. The caller holds mu.
func (s *Session) describe() record.Record {
	r := s.record
	r.Queue = s.queue.Brief()
	r.Derive(s.busy(r.Queue), s.wait, s.outage)
	return r
}

// busy reports whether work is under way or about to start. The caller holds mu.
func (s *Session) busy(q queue.Brief) bool {
	_, ready := s.queue.Ready(queue.Idle)
	return s.work != nil || q.InFlight || !s.record.Archived && (ready || s.record.Unfinished && !q.Paused)
}

// Feed returns the session's stream, with its sticky frames up to date.
func (s *Session) Feed() *feed.Feed { return s.stream.Feed() }

// state adds the lifecycle. Only a session's first pi, and the one after a
// failure, count as initializing: the others come and go with every run.
func (s *Session) state() client.State {
	s.mu.Lock()
	defer s.mu.Unlock()
	state := client.State{Lifecycle: "ready", Session: s.info()}
	gettingPi := s.work != nil && s.work.kind != runCommand && s.work.started.IsZero()
	switch {
	case state.Status == client.StatusArchived:
		state.Lifecycle = "ended"
	case gettingPi && (state.SessionFile == "" || state.Error != ""):
		state.Lifecycle = "initializing"
	case state.Error != "":
		state.Lifecycle = "error"
	}
	return state
}

func (s *Session) queueMark() stream.Mark {
	s.mu.Lock()
	defer s.mu.Unlock()
	return stream.Mark{Revision: s.queue.Brief().Revision, Unfinished: s.record.Unfinished && s.work == nil}
}
