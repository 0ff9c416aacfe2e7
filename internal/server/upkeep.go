package server

import (
	"context"
	"log/slog"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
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
			keep := settings.Get().Retention
			if err := db.Prune(ctx, store.Retention{HistoryRows: keep.HistoryRows, TraceEntries: keep.TraceEntries, AttachmentDays: keep.AttachmentDays}); err != nil && ctx.Err() == nil {
				log.Warn("old records were not deleted", "err", err)
			}
		}
	})
	return func() error {
		cancel()
		running.Wait()
		return nil
	}
}

// ShrinkAtRest gives this process's spare memory back to the system whenever
// work has ended, until ctx does. Left to itself, Go takes many minutes over
// that, as a process that allocates nothing hardly collects.
func ShrinkAtRest(ctx context.Context) {
	const (
		every = 2 * time.Second
		quiet = 64 << 10 // allocated between two looks
		worth = 1 << 20  // allocated since the last shrinking
	)
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	var before, shrunk uint64
	for tick := time.Tick(every); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		metrics.Read(allocated)
		now := allocated[0].Value.Uint64()
		if now-before < quiet && now-shrunk > worth {
			runtime.GC() // what is in a sync.Pool survives one collection
			debug.FreeOSMemory()
			shrunk = now
		}
		before = now
	}
}
