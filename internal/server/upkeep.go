package server

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/pier/pier/internal/config"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/workspace/checkpoint"
)

const (
	// Late enough to stay out of the launch, and early enough for a pier that runs briefly.
	firstUpkeep = 30 * time.Second
	upkeepEvery = time.Hour
	// A pier that never runs for that long catches up as it ends.
	overdue     = 24 * time.Hour
	catchUpTime = 2 * time.Second
	// restsAfter is how long after its last change a session has surely stored all its runs.
	restsAfter = 10 * time.Minute
)

// startUpkeep keeps deleting what is past its retention, until stop is called.
func startUpkeep(db *store.Store, settings *config.Source, o Options) (stop func() error) {
	prune := func(ctx context.Context, unprunedFor time.Duration) {
		keep := settings.Get().Retention
		checkpoints := checkpoint.Pruner{DataDir: o.DataDir, Environ: o.Environ, Bytes: int64(keep.CheckpointMB) * 1e6, History: historyIn(db)}
		if err := errors.Join(
			db.Prune(ctx, store.Retention{HistoryRows: keep.HistoryRows, TraceEntries: keep.TraceEntries, AttachmentDays: keep.AttachmentDays}),
			os.RemoveAll(filepath.Join(o.DataDir, "snapshots")), // an earlier pier's
			checkpoints.Prune(ctx, unprunedFor),
		); err != nil && ctx.Err() == nil {
			o.Log.Warn("old records were not deleted", "err", err)
		}
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for wait := firstUpkeep; ; wait = upkeepEvery {
			select {
			case <-ctx.Done():
				return
			case <-time.After(wait):
			}
			prune(ctx, upkeepEvery/2)
		}
	})
	return func() error {
		cancel()
		running.Wait()
		if len(checkpoint.Unpruned(o.DataDir, overdue)) > 0 {
			ctx, cancel := context.WithTimeout(context.Background(), catchUpTime)
			defer cancel()
			prune(ctx, overdue)
		}
		return nil
	}
}

func historyIn(db *store.Store) func(context.Context, string) (*checkpoint.History, error) {
	return func(ctx context.Context, id string) (*checkpoint.History, error) {
		s, err := db.Session(ctx, id)
		if errors.Is(err, store.ErrNotFound) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		runs, err := db.AllRuns(ctx, id)
		return &checkpoint.History{Runs: runs, Active: s.Busy || time.Since(s.UpdatedAt) < restsAfter}, err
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
