package datadir

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	turnFile = "turn"
	turnPace = 3 * time.Millisecond
	// longTurn is when a wait is worth a word. longestTurn outlasts the slowest undo or merge.
	longTurn    = 2 * time.Second
	longestTurn = 15 * time.Minute
)

// Turn waits for the right to call Acquire. A lasting server ends its turn once it has published
// its address, and one that serves a single command once it has released the folder. So whoever
// has the turn finds the folder free, or held by a server that it can use.
func Turn(ctx context.Context, dir string, waiting func()) (end func() error, err error) {
	if err := prepare(dir); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, longestTurn)
	defer cancel()
	defer time.AfterFunc(longTurn, waiting).Stop()
	turn := flock.New(filepath.Join(dir, turnFile))
	if _, err := turn.TryLockContext(ctx, turnPace); errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("another pier command does not let go of %s: end it", dir)
	} else if err != nil {
		return nil, fmt.Errorf("wait for the data folder: %w", err)
	}
	return turn.Unlock, nil
}
