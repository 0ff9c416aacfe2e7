package cli

import (
	"strings"

	"github.com/pier/pier/client"
)

// sandboxInWords says in a line what holds.
func sandboxInWords(s client.Sandbox) string {
	switch {
	case s.State == client.SandboxOff:
		return "off: commands run with your rights"
	case s.State == client.SandboxFailed:
		return "does not work, so commands run with your rights and more of them ask: " + s.Problem
	case len(s.Gaps) > 0:
		return "on, by " + s.By + ", but does not stop: " + strings.Join(s.Gaps, "; ")
	case s.State == client.SandboxOn:
		return "on, by " + s.By
	}
	return "none: the server is too old to have one"
}

// checkSandbox fails no check, as pier works without a sandbox.
func (c *checkup) checkSandbox(s client.Sandbox) {
	state := notable
	if s.State == client.SandboxOn && len(s.Gaps) == 0 {
		state = healthy
	}
	c.add("sandbox", state, "%s", sandboxInWords(s))
}
