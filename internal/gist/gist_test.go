package gist

import (
	"testing"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/queue"
)

func TestAWaitEndsByTheLocalClock(t *testing.T) {
	now := time.Date(2027, 1, 2, 23, 0, 0, 0, time.FixedZone("", 2*60*60))
	for until, want := range map[time.Time]string{
		{}:                         "Waiting.",
		now.Add(time.Minute).UTC(): "Waiting (until 23:01:00)",
		now.Add(time.Hour).UTC():   "Waiting (until Sun 3 Jan 00:00:00)",
	} {
		if got := WaitReason(client.Wait{Reason: "Waiting.", Until: until}, now); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestEachRowHasItsOwnLanesPreview(t *testing.T) {
	frame := &client.Control{Steering: []string{"b"}, FollowUp: []string{"a", "c"}, Queue: &client.QueueView{Rows: []client.RowView{
		{ID: "1", Lane: queue.FollowUp}, {ID: "2", Lane: queue.Steer}, {ID: "3", Lane: queue.FollowUp},
	}}}
	var got string
	for row, text := range Rows(frame) {
		got += row.ID + text
	}
	if got != "1a2b3c" {
		t.Errorf("got %q", got)
	}
}

func TestAWaitIsRestOnlyIfNoDeadlineEndsIt(t *testing.T) {
	forPerson := client.Session{Status: client.StatusWaiting, Wait: &client.Wait{For: client.ForPerson}}
	asking := forPerson
	asking.Busy = true
	held := []client.RowView{{Paused: true}}
	for name, c := range map[string]struct {
		session client.Session
		queue   *client.QueueView
		want    bool
	}{
		"a held row":     {forPerson, &client.QueueView{Rows: held}, true},
		"an open edit":   {forPerson, &client.QueueView{Rows: held, Editing: "1"}, false},
		"a question":     {asking, &client.QueueView{Rows: held}, false},
		"no queue yet":   {forPerson, nil, false},
		"no session yet": {client.Session{}, nil, false},
		"parked":         {client.Session{Status: client.StatusParked}, nil, true},
	} {
		if got := AtRest(c.session, c.queue); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
