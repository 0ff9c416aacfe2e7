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
	env := m.gateIn(s.Cwd)
	if err := confine.CheckPin(env); err != nil {
		return browse.Folder{}, refused("%v", err)
	}
	return browse.Folder{Dir: s.Cwd, Secret: confine.Secret(env, m.environs.inForce(id))}, nil
}

func (m *Manager) gateIn(cwd string) gate.Env {
	env := m.Gate
	env.Cwd = cwd
	return env
}
