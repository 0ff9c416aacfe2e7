package store_test

import (
	"context"
	"os"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestOverlappingReadersDoNotMakeTheLogGrowForEver(t *testing.T) {
	t.Parallel()
	f := newFixture(t, emptySQLite(t))
	ctx, stop := context.WithCancel(t.Context())
	var readers sync.WaitGroup
	defer readers.Wait()
	defer stop()
	for _, pace := range []time.Duration{23, 31, 47} {
		readers.Go(func() {
			for ctx.Err() == nil {
				_ = f.WhileReading(ctx, func() { time.Sleep(pace * time.Millisecond) }) // it fails once stopped
			}
		})
	}
	for n, most := 0, int64(0); ; n++ {
		check(t, f.Put(ctx, "bucket", "key", []byte(strings.Repeat(string(rune('a'+n%26)), 2<<20))))
		size := must(os.Stat(f.options.Path + "-wal")).Size()
		if size < most && size < 8<<20 {
			return
		}
		if most = size; size > 200<<20 {
			t.Fatal("the log was never emptied")
		}
	}
}
