package record

import (
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/run"
	"github.com/pier/pier/queue"
)

func TestStatus(t *testing.T) {
	failed := queue.Brief{Paused: true, ErrorHold: true, PauseCause: queue.CauseError}
	stopped := queue.Brief{Paused: true, PauseCause: queue.CauseStop}
	ran, cut := run.Saved{Memory: run.Memory{Ran: true}}, run.Saved{Memory: run.Memory{Unfinished: true}}
	for name, c := range map[string]struct {
		Record
		view    run.View
		want    client.Status
		waitFor string
	}{
		"new":                    {want: client.StatusIdle},
		"finished":               {view: run.View{Saved: ran}, want: client.StatusDone},
		"stopped, nothing left":  {view: run.View{Saved: ran, Queue: stopped}, want: client.StatusDone},
		"stopped, a run is cut":  {view: run.View{Saved: cut, Queue: stopped}, want: client.StatusParked},
		"failed":                 {view: run.View{Queue: failed}, want: client.StatusParked},
		"failed, a retry is due": {view: run.View{Queue: failed, Wait: &client.Wait{For: client.ForRetry}}, want: client.StatusWaiting, waitFor: "retry"},
		"a held row":             {view: run.View{Queue: queue.Brief{Rows: 1}}, want: client.StatusWaiting, waitFor: "person"},
		"a question in mid-run":  {Record: Record{Session: client.Session{Dialogs: 1}}, view: run.View{Busy: true}, want: client.StatusWaiting, waitFor: "person"},
		"being archived":         {Record: Record{Archived: true}, view: run.View{Busy: true}, want: client.StatusRunning},
		"archived":               {Record: Record{Archived: true}, want: client.StatusArchived},
	} {
		c.Derive(c.view, nil)
		waitFor := ""
		if c.Wait != nil {
			waitFor = c.Wait.For
		}
		if c.Status != c.want || waitFor != c.waitFor {
			t.Errorf("%s: %s, for %q; want %s, for %q", name, c.Status, waitFor, c.want, c.waitFor)
		}
	}
}
