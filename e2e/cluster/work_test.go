package cluster

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/queue"
)

// load is the clients that use a fleet while it suffers.
type load struct {
	*fleet
	// operations counts those on ledgers, and rows those that pi is to run.
	operations, rows atomic.Int64
	// working is a session that has rows to run.
	working  atomic.Value
	stopping atomic.Bool
	running  sync.WaitGroup

	mu sync.Mutex
	// acknowledged holds the texts of each working session, in the order of sending.
	acknowledged map[string][]string
}

func startLoad(f *fleet, seed uint64) *load {
	l := &load{fleet: f, acknowledged: map[string][]string{}}
	l.working.Store("")
	for i, round := range []func(*rand.Rand) error{l.keepLedger, l.work, l.work} {
		random := rand.New(rand.NewPCG(seed, uint64(i+1)))
		l.running.Go(func() {
			for !l.stopping.Load() {
				if err := round(random); err != nil {
					f.t.Error(err)
					return
				}
			}
		})
	}
	f.t.Cleanup(l.stop)
	return l
}

// stop lets each client finish its session.
func (l *load) stop() {
	l.stopping.Store(true)
	l.running.Wait()
}

func (l *load) work(random *rand.Rand) error {
	id, err := l.create()
	if err != nil {
		return err
	}
	sent, err := l.feed(id, 40, random)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.acknowledged[id] = sent
	return err
}

// feed keeps a session's queue filled with up to so many new rows, resumes it
// whenever it has parked, and returns once every row has left it.
func (l *load) feed(id string, rows int, random *rand.Rand) (sent []string, err error) {
	const ahead = 3
	for progress := time.Now(); err == nil; {
		var q queue.Snapshot
		q, err = insist(l.fleet, func(ctx context.Context, n *node, _ string) (queue.Snapshot, error) { return n.Queue(ctx, id) })
		more := len(sent) < rows && !l.stopping.Load()
		switch {
		case err != nil:
		case time.Since(progress) > pitest.Patience:
			err = fmt.Errorf("its queue is stuck at %+v", q)
		case q.Paused:
			err = l.resume(id)
		case more && len(q.Rows) < ahead:
			text := rowText(id, len(sent), random)
			err = l.send(id, text, random.IntN(3) == 0)
			sent, progress = append(sent, text), time.Now()
		case !more && len(q.Rows) == 0:
			return sent, nil
		default:
			time.Sleep(15 * time.Millisecond)
		}
	}
	return nil, fmt.Errorf("session %s: %w", id, err)
}

// finish runs the rows that have come back, and counts them. A node shows a row as gone before
// that is stored, so if the node is lost just then, the next owner has the row in its parked queue.
func (l *load) finish() (back int) {
	for id := range l.acknowledged {
		q, err := insist(l.fleet, func(ctx context.Context, n *node, _ string) (queue.Snapshot, error) { return n.Queue(ctx, id) })
		check(l.t, err)
		back += len(q.Rows)
		_, err = l.feed(id, 0, nil)
		check(l.t, err)
	}
	return back
}

// rowText varies what pi is in the middle of when a fault comes.
func rowText(sessionID string, n int, random *rand.Rand) string {
	scripts := []string{"!say done", "!stream 4 100", fmt.Sprintf("!bash touch ~/%s%s.%d", toolMark, sessionID, n)}
	return fmt.Sprintf("%s row %d\n%s", sessionID, n, scripts[random.IntN(len(scripts))])
}

func (l *load) send(id, text string, steer bool) error {
	_, err := insist(l.fleet, func(ctx context.Context, n *node, _ string) (string, error) {
		if steer {
			return n.Steer(ctx, id, client.Prompt{Message: text})
		}
		return n.FollowUp(ctx, id, client.Prompt{Message: text})
	})
	l.rows.Add(1)
	l.working.Store(id)
	return err
}

func (f *fleet) resume(id string) error {
	_, err := insist(f, func(ctx context.Context, n *node, _ string) (queue.Reply, error) {
		return n.Operate(ctx, id, queue.Operation{Type: "resume"})
	})
	if status(err) == http.StatusConflict { // the run that was cut is still ending
		return nil
	}
	return err
}

// checkTranscripts fails the test for each acknowledged row that some node does not
// show exactly once.
func (l *load) checkTranscripts() (lost, twice int) {
	for id, sent := range l.acknowledged {
		var views [][]string
		for _, n := range l.nodes {
			view, err := n.prompts(l.t.Context(), id)
			check(l.t, err)
			views = append(views, view)
			if !slices.Equal(view, views[0]) {
				l.t.Errorf("nodes disagree on the transcript of %s:\n%q\n%q", id, views[0], view)
			}
		}
		times := map[string]int{}
		for _, text := range views[0] {
			times[text]++
		}
		for _, text := range sent {
			if times[text] != 1 {
				l.t.Errorf("%q is in the transcript %d times", text, times[text])
			}
			if times[text] == 0 {
				lost++
			} else if times[text] > 1 {
				twice++
			}
		}
	}
	return lost, twice
}
