package session

import (
	"context"

	"github.com/pier/pier/internal/run/command"
)

// Repair hands the check that has parked the queue to the agent, and goes on. It returns the row that does so.
func (s *Session) Repair(ctx context.Context, requestID string) (rowID string, err error) {
	if err := s.accepts(ctx, requestID); err != nil {
		return "", err
	}
	if err := s.readyTree(ctx); err != nil {
		return "", err
	}
	if waits, err := s.planWaits(ctx, requestID); err != nil {
		return "", err
	} else if waits {
		return "", refused("%s", answerThePlan)
	}
	if rowID, err = s.queue.Repair(ctx, requestID, command.Repair); err == nil {
		s.approver.ResetSilence()
	}
	return rowID, err
}
