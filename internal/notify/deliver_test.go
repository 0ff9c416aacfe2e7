package notify

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// busyReceiver answers 429 with each Retry-After in turn, and then 201.
type busyReceiver struct {
	rests []string
	began time.Time
	got   []string
}

func (r *busyReceiver) deliver(ctx context.Context, n *Notifier, name string) error {
	return n.deliver(ctx, fmt.Sprintf("%p", r), func() (*http.Response, error) {
		r.got = append(r.got, fmt.Sprint(name, " at ", time.Since(r.began)))
		response := &http.Response{StatusCode: http.StatusCreated, Body: http.NoBody}
		if len(r.rests) > 0 {
			response.StatusCode, response.Header = http.StatusTooManyRequests, http.Header{"Retry-After": r.rests[:1]}
			r.rests = r.rests[1:]
		}
		return response, nil
	})
}

func TestARestHoldsForEveryNotice(t *testing.T) {
	for _, c := range []struct {
		rests, want []string
		lost        int
	}{
		{[]string{"3600", "60"}, []string{"old at 0s", "old at 1h0m0s", "old at 1h1m0s", "new at 1h1m0s"}, 0},
		{[]string{"Sat, 01 Jan 2000 00:05:00 GMT"}, []string{"old at 0s", "old at 5m0s", "new at 5m0s"}, 0},
		{[]string{"", "soon"}, []string{"old at 0s", "old at 1s", "old at 5s", "new at 5s"}, 0},
		{[]string{"99999999999999"}, []string{"old at 0s", "new at 12h0m0s"}, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			n, r := New(Options{}), busyReceiver{rests: c.rests, began: time.Now()}
			outcomes := make(chan error, 2)
			for _, name := range []string{"old", "new"} {
				go func() { outcomes <- r.deliver(t.Context(), n, name) }()
				time.Sleep(time.Millisecond)
			}
			lost := slices.DeleteFunc([]error{<-outcomes, <-outcomes}, func(err error) bool { return err == nil })
			if !slices.Equal(r.got, c.want) || len(lost) != c.lost || len(n.lines) > 0 {
				t.Errorf("with rests of %q: got %q, lost %v, and kept %d lines", c.rests, r.got, lost, len(n.lines))
			}
		})
	}
}

func TestARestingReceiverHoldsUpOnlyItsOwnLine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n, busy, idle := New(Options{}), busyReceiver{rests: []string{"3600"}}, busyReceiver{began: time.Now()}
		ctx, stop := context.WithCancel(t.Context())
		var waiting sync.WaitGroup
		for range maxWaiting {
			waiting.Go(func() { _ = busy.deliver(ctx, n, "one") })
		}
		synctest.Wait()
		if err := busy.deliver(ctx, n, "too many"); !errors.Is(err, errCrowded) {
			t.Errorf("a full line gave %v", err)
		}
		if err := idle.deliver(ctx, n, "other"); err != nil || !slices.Equal(idle.got, []string{"other at 0s"}) {
			t.Errorf("the other receiver got %q, %v", idle.got, err)
		}
		stop()
		if waiting.Wait(); len(busy.got) != 1 {
			t.Errorf("%d requests reached the resting receiver", len(busy.got))
		}
	})
}
