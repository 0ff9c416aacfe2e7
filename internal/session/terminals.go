package session

import (
	"context"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/terminal"
)

// A session stays open while it has a terminal, and ends them as it is archived, closed or lost.

// OpenTerminal starts the user's shell in the session's folder.
func (s *Session) OpenTerminal(size client.TerminalSize) (*terminal.Terminal, error) {
	if err := s.writable(); err != nil {
		return nil, err
	}
	if err := CheckFolder(s.cwd()); err != nil {
		return nil, err
	}
	t, err := s.manager.terminals.Open(s.id, s.cwd(), s.environ(), size)
	if err != nil {
		return nil, err
	}
	if err := s.writable(); err != nil { // whoever ended the others meanwhile may have missed this one
		t.End()
		return nil, err
	}
	return t, nil
}

// Terminals lists a session's terminals on this machine, oldest first.
func (m *Manager) Terminals(ctx context.Context, id string) (client.TerminalList, error) {
	list := client.TerminalList{Terminals: []client.Terminal{}}
	for _, t := range m.terminals.Of(id) {
		list.Terminals = append(list.Terminals, t.Terminal)
	}
	_, err := m.stored(ctx, id)
	return list, err
}

// Terminal returns one of a session's terminals.
func (m *Manager) Terminal(ctx context.Context, id, terminalID string) (*terminal.Terminal, error) {
	t, err := m.terminals.Find(id, terminalID)
	if err != nil {
		if _, err := m.stored(ctx, id); err != nil {
			return nil, err
		}
	}
	return t, err
}
