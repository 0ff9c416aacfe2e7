package driver

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/pi/transcript"
	"github.com/pier/pier/queue"
)

// bench is a driver that has been handed a queue's only row, and a session file that the test writes.
type bench struct {
	*Driver
	t           *testing.T
	file, stamp string
	how         pi.How
	cost        float64
}

func handOver(t *testing.T, at queue.Boundary, lane queue.Lane, answer []pi.Disposition, failure error) *bench {
	b := &bench{t: t, file: filepath.Join(t.TempDir(), "session.jsonl")}
	deliver := func(_ context.Context, how pi.How, messages []pi.Message) ([]pi.Disposition, error) {
		b.how, b.stamp = how, messages[0].Stamp
		return answer, failure
	}
	q := queue.New(queue.Config{SessionID: "s", Ports: queue.Ports{Send: func(ctx context.Context, batch queue.Batch) ([]queue.Ack, error) {
		acks, _ := b.Send(ctx, deliver, batch, batch.Rows)
		return acks, nil
	}}})
	b.Driver = New("s", q, func(usage transcript.Usage, _ transcript.Bookmark) { b.cost += usage.Cost })
	t.Cleanup(func() {
		b.Close()
		_ = q.Close(context.Background())
	})
	b.write(`{"type":"session","version":3,"id":"c","timestamp":"2030-01-01T00:00:00.000Z","cwd":"/"}`)
	b.Follow(b.file, transcript.Bookmark{})
	b.Collect()
	if _, _, err := q.Submit(t.Context(), "", queue.Submission{Lane: lane, Text: "a"}); err != nil {
		t.Fatal(err)
	}
	if _, err := q.Dispatch(t.Context(), at); err != nil {
		t.Fatal(err)
	}
	return b
}

func taken(t *testing.T) *bench {
	return handOver(t, queue.Idle, queue.FollowUp, []pi.Disposition{{}}, nil)
}

func (b *bench) write(line string) {
	before, _ := os.ReadFile(b.file)
	if err := os.WriteFile(b.file, append(before, line+"\n"...), 0o600); err != nil {
		b.t.Fatal(err)
	}
}

func (b *bench) store(id, parent, fields string) {
	b.write(fmt.Sprintf(`{"type":"message","id":%q,"parentId":%q,"timestamp":"2030-01-01T00:00:01.000Z","message":{%s}}`, id, parent, fields))
}

func stamped(stamp string) string {
	return fmt.Sprintf(`"role":"user","content":"a","pierRow":%q`, stamp)
}

func (b *bench) want(fate string) {
	b.t.Helper()
	got := "queued"
	switch q := b.queue.Brief(); {
	case q.Rows == 0:
		got = "retired"
	case q.InFlight:
		got = "pending"
	case q.Paused:
		got = string(q.PauseCause)
	}
	if got != fate || b.Waiting() != (fate == "pending") {
		b.t.Errorf("the row is %s, want %s; waiting: %t", got, fate, b.Waiting())
	}
}

func TestOnlyItsOwnStampRetiresARow(t *testing.T) {
	b := taken(t)
	b.store("1", "", stamped(transcript.Stamp("another", "follow-up-1")))
	b.Collect()
	b.want("pending")
	b.store("2", "1", stamped(b.stamp))
	b.Collect()
	b.want("retired")
}

func TestPisAnswerSettlesOnlyWhatItWillNotStore(t *testing.T) {
	handOver(t, queue.Idle, queue.Steer, []pi.Disposition{{Handled: true}}, nil).want("retired")
	handOver(t, queue.Idle, queue.Steer, []pi.Disposition{{Err: errors.New("no")}}, nil).want("rejected")
	handOver(t, queue.Idle, queue.Steer, nil, errors.New("pi is gone")).want("pending")
}

func TestBoundaryAndLaneChooseTheWay(t *testing.T) {
	for _, c := range []struct {
		at   queue.Boundary
		lane queue.Lane
		want pi.How
	}{{queue.Idle, queue.Steer, pi.Prompt}, {queue.TurnEnd, queue.Steer, pi.Steer}, {queue.AgentEnd, queue.FollowUp, pi.FollowUp}} {
		if got := handOver(t, c.at, c.lane, nil, nil).how; got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestGivingUpReturnsARowUnlessInDoubt(t *testing.T) {
	for doubt, fate := range map[string]string{"": "queued", "pi died": "uncertain"} {
		b := taken(t)
		b.GiveUp(doubt)
		b.want(fate)
	}
}

func TestAnAnnouncedRowNeedsItsStampOnlyIfThereIsAFile(t *testing.T) {
	for fate, filed := range map[string]bool{"pending": true, "retired": false} {
		synctest.Test(t, func(t *testing.T) {
			b, entered := taken(t), ""
			if !filed {
				b.Follow("", transcript.Bookmark{})
			}
			for _, stamp := range []string{"unknown", b.stamp} {
				b.Announce(stamp, func(row queue.Row) { entered += row.Text })
			}
			synctest.Wait()
			b.want(fate)
			b.store("1", "", stamped(b.stamp))
			time.Sleep(time.Minute) // on the bubble's clock
			b.want("retired")
			if entered != "a" {
				t.Errorf("entered: %q", entered)
			}
		})
	}
}

func TestCostAndTroubleAreReportedOnce(t *testing.T) {
	b := taken(t)
	collect := func(want Trouble) {
		t.Helper()
		if first, second := b.Collect(), b.Collect(); first != want || second != (Trouble{}) {
			t.Errorf("got %+v and then %+v, want %+v once", first, second, want)
		}
	}
	b.store("1", "", `"role":"assistant","usage":{"cost":{"total":2}}`)
	collect(Trouble{})
	if b.cost != 2 || !b.Continues("1") || b.Continues("0") {
		t.Errorf("cost %v; continues the last entry: %t, and another: %t", b.cost, b.Continues("1"), b.Continues("0"))
	}
	b.store("2", "0", `"role":"user"`)
	collect(Trouble{Forked: true})
	if err := os.Remove(b.file); err != nil {
		t.Fatal(err)
	}
	collect(Trouble{Lost: true})
}

func TestARowIsAnnouncedOnceEvenIfItsReceiptCameFirst(t *testing.T) {
	b := taken(t)
	b.store("1", "", stamped(b.stamp))
	b.Collect()
	var entered []string
	for range 2 {
		b.Announce(b.stamp, func(row queue.Row) { entered = append(entered, row.Text) })
	}
	if len(entered) != 1 || entered[0] != "a" {
		t.Errorf("%q entered", entered)
	}
}
