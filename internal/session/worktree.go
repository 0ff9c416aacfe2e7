package session

import (
	"context"

	"github.com/pier/pier/client"
)

// Merge brings the work of the session's worktree into the branch that it began from.
func (s *Session) Merge(context.Context, string, client.Merge) (client.Merged, error) {
	return client.Merged{}, refused("this session has no worktree of its own")
}
