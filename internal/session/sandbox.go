package session

import (
	"slices"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/approval"
	"github.com/pier/pier/internal/config"
	"github.com/pier/pier/internal/gate"
	"github.com/pier/pier/internal/sandbox"
	"github.com/pier/pier/internal/sandbox/confine"
)

// Sandbox says what holds on this machine for the commands of a mode. It may wait for the probe.
func Sandbox(c *config.Config, mode gate.Mode) client.Sandbox {
	switch {
	case approval.Sandboxed(c, mode):
		return client.Sandbox{State: client.SandboxOn, By: sandbox.Probe().By, Gaps: sandbox.Probe().Gaps}
	case !c.Sandbox || mode == gate.Open:
		return client.Sandbox{State: client.SandboxOff}
	}
	return client.Sandbox{State: client.SandboxFailed, Problem: sandbox.Probe().Problem}
}

// complete adds what is true only here and now, and so is never stored: what holds on this machine, and what was
// put back in the session's folder. That is read from disk, where another pier adds to it and the user deletes it.
func (m *Manager) complete(info client.Session) client.Session { return m.completer()(info) }

// completer returns complete for the sessions of one reply. It reads the notices of each folder once.
func (m *Manager) completer() func(client.Session) client.Session {
	settings, putBack := m.Config.Get(), map[string][]string{}
	return func(info client.Session) client.Session {
		if info.Status != client.StatusArchived {
			if _, read := putBack[info.Cwd]; !read {
				putBack[info.Cwd] = confine.Notices(m.DataDir, info.Cwd)
			}
			info.Warnings = append(slices.Clip(info.Warnings), putBack[info.Cwd]...)
		}
		return withSandbox(info, settings)
	}
}

func withSandbox(info client.Session, c *config.Config) client.Session {
	if info.Sandbox = Sandbox(c, gate.Mode(info.Mode)); info.Sandbox.State == client.SandboxOff {
		return info
	}
	if warning := sandbox.Probe().Warning(); warning != "" && info.Status != client.StatusArchived {
		info.Warnings = append(slices.Clip(info.Warnings), warning)
	}
	return info
}
