package store_test

import (
	"context"
	"os"
	"sync"
	"testing"
)

func TestALongLogIsEmptiedThoughReadersOverlap(t *testing.T) {
	t.Parallel()
	f := newFixture(t, emptySQLite(t))
	ctx, stop := context.WithCancel(t.Context())
	var readers sync.WaitGroup
	defer readers.Wait()
	defer stop()
	// A reader leaves only once the next is in, so there is no moment without one.
	relieve := make(chan struct{})
	for i := range 2 {
		readers.Go(func() {
			for first := i == 0; ctx.Err() == nil; first = false {
				_ = f.WhileReading(ctx, func() { // it fails once stopped
					if !first {
						select {
						case relieve <- struct{}{}:
						case <-ctx.Done():
						}
					}
					select {
					case <-relieve:
					case <-ctx.Done():
					}
				})
			}
		})
	}
	// The writer's patience is short, so a busy machine gets more than one attempt.
	for _, megabytes := range []int{20, 40, 60} {
		// The read keeps SQLite from emptying the log by itself.
		check(t, f.WhileReading(ctx, func() { check(t, f.Put(ctx, "bucket", "large", make([]byte, megabytes<<20))) }))
		f.LookAtLogInNextCommit()
		check(t, f.Put(ctx, "bucket", "small", []byte{byte(megabytes)}))
		if must(os.Stat(f.options.Path+"-wal")).Size() < 1<<20 {
			return
		}
	}
	t.Fatal("the log was never emptied")
}
