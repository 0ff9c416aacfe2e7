package session

import (
	"fmt"
	"slices"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/pi/transcript"
	"github.com/pier/pier/internal/run"
	"github.com/pier/pier/internal/session/feed"
	"github.com/pier/pier/internal/session/record"
	"github.com/pier/pier/internal/session/stream"
)

// Info describes the session as it is now.
func (s *Session) Info() client.Session { return s.manager.complete(s.info()) }

// info is Info without what Manager.complete reads from disk, which only a person needs.
func (s *Session) info() client.Session {
	info, _ := s.infoAndView()
	return info
}

// infoAndView returns info, and the view of the loop from which it follows.
func (s *Session) infoAndView() (client.Session, run.View) {
	s.mu.Lock()
	defer s.mu.Unlock()
	v := s.loop.View()
	info := s.recordOf(v).Session
	if v.Unsaved && !record.IsActive(info.Status) && !s.record.Archived {
		// Whoever sees the session at rest can read all that it did.
		info.Status, info.Busy = client.StatusRunning, true
	}
	return info, v
}

// describe returns the record with its derived fields. The caller holds mu.
func (s *Session) describe() record.Record { return s.recordOf(s.loop.View()) }

func (s *Session) recordOf(v run.View) record.Record {
	r := s.record
	r.Derive(v, s.inLine)
	r.Warnings = slices.Clip(r.TreeNotes)
	if s.damage != "" {
		r.Warnings = append(r.Warnings, s.damage)
	}
	if s.manager.environs.lost(r) && (r.Busy || r.Queued > 0 || r.Unfinished || s.tools != nil) {
		r.Warnings = append(r.Warnings, client.WarningEnvLost)
	}
	return r
}

// noteDamage warns of lines in pi's file that cut the model off from what came before them.
func (s *Session) noteDamage(file string) {
	warning := ""
	if lines, _ := transcript.Damage(file); len(lines) > 0 { // pi says if it cannot be read at all
		warning = fmt.Sprintf("Line %d of %s is damaged, so the model no longer sees what came before it. A fork of this session has all the rest.", lines[len(lines)-1], file)
		s.stream.Warn(warning)
	}
	s.update(func() { s.damage = warning })
}

// notePutBack tells those who watch. Others find it among the warnings, which are read from the data folder.
func (s *Session) notePutBack(warning string) {
	s.log.Warn(warning)
	s.stream.Warn(warning)
	s.stream.Changed()
}

// Feed returns the session's stream, with its sticky frames up to date.
func (s *Session) Feed() *feed.Feed { return s.stream.Feed() }

// state adds the lifecycle. Only a session's first pi, and the one after a
// failure, count as initializing: the others come and go with every run.
func (s *Session) state() client.State {
	info, v := s.infoAndView()
	state := client.State{Lifecycle: "ready", RunsStamp: s.journal.runsStamp.Load(), Session: s.manager.complete(info)}
	switch {
	case state.Status == client.StatusArchived:
		state.Lifecycle = "ended"
	case v.GettingPi && (state.SessionFile == "" || state.Error != ""):
		state.Lifecycle = "initializing"
	case state.Error != "":
		state.Lifecycle = "error"
	}
	return state
}

func (s *Session) queueMark() stream.Mark {
	v := s.loop.View()
	return stream.Mark{Revision: v.Queue.Revision, Unfinished: v.Unfinished && !v.Working}
}
