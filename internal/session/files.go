package session

import (
	"context"

	"github.com/pier/pier/internal/gate"
	"github.com/pier/pier/internal/sandbox/confine"
	"github.com/pier/pier/internal/workspace/browse"
)

// Folder returns a session's folder as it may be shown, whatever its mode. The session need not be open.
func (m *Manager) Folder(ctx context.Context, id string) (browse.Folder, error) {
	s, err := m.Get(ctx, id)
	if err != nil {
		return browse.Folder{}, err
	}
	if err := m.checkFolder(s.Cwd); err != nil {
		return browse.Folder{}, err
	}
	return browse.Folder{Dir: s.Cwd, Secret: confine.Secret(m.gateIn(s.Cwd), m.environs.inForce(id))}, nil
}

// checkFolder refuses a session's folder that has become a link to another.
func (m *Manager) checkFolder(cwd string) error {
	if err := confine.CheckPin(m.gateIn(cwd)); err != nil {
		return refused("%v", err)
	}
	return nil
}

func (m *Manager) gateIn(cwd string) gate.Env {
	env := m.Gate
	env.Cwd = cwd
	return env
}
