package approval

import (
	"context"

	"github.com/pier/pier/internal/gate"
	"github.com/pier/pier/internal/sandbox"
)

// Confined runs a command from the user's settings. Wherever the session has a sandbox it is inside, whatever it names.
func (a *Approver) Confined(ctx context.Context, c sandbox.Command) (status int, err error) {
	mode := a.State().Mode
	if mode != gate.Open {
		mode = gate.Auto
	}
	if !Sandboxed(a.settings(), a.settings().Limit(mode)) {
		return a.run(ctx, ticketFree, c)
	}
	return a.run(ctx, ticketConfined, c)
}
