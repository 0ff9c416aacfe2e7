package memlimit

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestJobsTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limit := New(100)
		take := func(bytes int64) (func(), error) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			return limit.Take(ctx, bytes)
		}
		large, _ := take(90)
		small, err := take(10)
		if err != nil {
			t.Fatalf("a job that fits: %v", err)
		}
		if _, err := take(1); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("a job in a full limit: %v", err)
		}
		large()
		small()
		if _, err := take(1000); err != nil {
			t.Fatalf("a job larger than the empty limit: %v", err)
		}
	})
}
