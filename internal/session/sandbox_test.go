package session

import (
	"slices"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/config"
	"github.com/pier/pier/internal/sandbox"
)

// It stands another machine's probe in for this one's, and so runs alone.
func TestGapsAreToldWhereTheSandboxIsOn(t *testing.T) {
	probe := sandbox.Probe
	defer func() { sandbox.Probe = probe }()
	sandbox.Probe = func() sandbox.Strength { return sandbox.Strength{By: "walls", Gaps: []string{"signals", "sockets"}} }

	s := withSandbox(client.Session{Mode: "ask", Warnings: []string{"earlier"}}, config.Default())
	if s.Sandbox.State != client.SandboxOn || s.Sandbox.By != "walls" || len(s.Sandbox.Gaps) != 2 ||
		!slices.Equal(s.Warnings, []string{"earlier", "On this machine the sandbox does not stop: signals; sockets"}) {
		t.Errorf("in ask mode: %+v, %q", s.Sandbox, s.Warnings)
	}
	if s = withSandbox(client.Session{Mode: "open"}, config.Default()); s.Sandbox.State != client.SandboxOff || s.Warnings != nil {
		t.Errorf("in open mode: %+v, %q", s.Sandbox, s.Warnings)
	}
}
