package record

import (
	"slices"
	"testing"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/config"
	"github.com/pier/pier/queue"
)

func TestStatus(t *testing.T) {
	failed := queue.Brief{Paused: true, ErrorHold: true, PauseCause: queue.CauseError}
	stopped := queue.Brief{Paused: true, PauseCause: queue.CauseStop}
	for name, c := range map[string]struct {
		Record
		busy    bool
		retry   Outage
		want    client.Status
		waitFor string
	}{
		"new":                    {want: client.StatusIdle},
		"finished":               {Record: Record{Memory: Memory{Ran: true}}, want: client.StatusDone},
		"stopped, nothing left":  {Record: Record{Memory: Memory{Ran: true, Queue: stopped}}, want: client.StatusDone},
		"stopped, a run is cut":  {Record: Record{Memory: Memory{Unfinished: true, Queue: stopped}}, want: client.StatusParked},
		"failed":                 {Record: Record{Memory: Memory{Queue: failed}}, want: client.StatusParked},
		"failed, a retry is due": {Record: Record{Memory: Memory{Queue: failed}}, retry: Outage{Next: time.Unix(1, 0)}, want: client.StatusWaiting, waitFor: "retry"},
		"a held row":             {Record: Record{Memory: Memory{Queue: queue.Brief{Rows: 1}}}, want: client.StatusWaiting, waitFor: "person"},
		"a question in mid-run":  {Record: Record{Session: client.Session{Dialogs: 1}}, busy: true, want: client.StatusWaiting, waitFor: "person"},
		"being archived":         {Record: Record{Archived: true}, busy: true, want: client.StatusRunning},
		"archived":               {Record: Record{Archived: true}, want: client.StatusArchived},
	} {
		c.Derive(c.busy, nil, c.retry)
		waitFor := ""
		if c.Wait != nil {
			waitFor = c.Wait.For
		}
		if c.Status != c.want || waitFor != c.waitFor {
			t.Errorf("%s: %s, for %q; want %s, for %q", name, c.Status, waitFor, c.want, c.waitFor)
		}
	}
}

func TestRetriesSlowDownAndEnd(t *testing.T) {
	limits := config.Deadlines{RetryFirstMs: 4 * 60_000, RetryForMs: 45 * 60_000}
	var delays []time.Duration
	for o := (Outage{}).Extended(time.Unix(1, 0), limits); o != (Outage{}); o = o.Extended(o.Next, limits) {
		delays = append(delays, o.delay)
	}
	if want := []time.Duration{4 * time.Minute, 8 * time.Minute, 15 * time.Minute, 15 * time.Minute}; !slices.Equal(delays, want) {
		t.Errorf("delays %v, want %v", delays, want)
	}
}
