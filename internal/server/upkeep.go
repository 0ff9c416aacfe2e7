package server

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/pier/pier/internal/config"
	"github.com/pier/pier/internal/store"
)

const (
	// Late enough to stay out of the launch, and early enough for a pier that runs briefly.
	firstUpkeep = 30 * time.Second
	upkeepEvery = time.Hour
)

// startUpkeep keeps deleting what is past its retention, until stop is called.
func startUpkeep(db *store.Store, settings *config.Source, log *slog.Logger) (stop func() error) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for wait := firstUpkeep; ; wait = upkeepEvery {
			select {
			case <-ctx.Done():
				return
			case <-time.After(wait):
			}
			if err := db.Prune(ctx, store.Retention(settings.Get().Retention)); err != nil && ctx.Err() == nil {
				log.Warn("old records were not deleted", "error", err)
			}
		}
	})
	return func() error {
		cancel()
		running.Wait()
		return nil
	}
}
