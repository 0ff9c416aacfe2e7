package store_test

import (
	"context"
	"os"
	"strings"
	"sync"
	"testing"
)

func TestOverlappingReadersDoNotMakeTheLogGrowForEver(t *testing.T) {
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
	for n, most := 0, int64(0); ; n++ {
		check(t, f.Put(ctx, "bucket", "key", []byte(strings.Repeat(string(rune('a'+n%26)), 2<<20))))
		size := must(os.Stat(f.options.Path + "-wal")).Size()
		if size < most && size < 8<<20 {
			return
		}
		if most = size; n == 200 {
			t.Fatal("the log was never emptied")
		}
	}
}
