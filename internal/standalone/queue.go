package standalone

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/internal/approval"
	"github.com/pier/pier/internal/command"
	"github.com/pier/pier/internal/driver"
	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/transcript"
	"github.com/pier/pier/queue"
)

// ownedQueue is the queue behind /queue-steer-control. It shares pi with the
// client, whose own prompts and native queues it leaves alone.
type ownedQueue struct {
	host       *host
	journal    *journal
	shelf      *shelf
	stamps     stamps
	controller *queue.Controller
	driver     *driver.Driver

	life context.Context
	end  context.CancelFunc
	wake chan struct{}
	// served is closed once the latest request is answered. It belongs to the listener.
	served chan struct{}
	// renewed gets the outcome of the change of conversation that a /new row asks for.
	renewed atomic.Pointer[chan error]

	mu       sync.Mutex
	cut      bool // the last run is unfinished, and a resume continues it
	silences int  // the latest count of unanswered dialogs, if this run had one
}

func openQueue(h *host, j *journal, file string) (*ownedQueue, error) {
	q := &ownedQueue{
		host: h, journal: j, shelf: &shelf{id: j.id, path: j.path(queueSuffix)},
		wake: make(chan struct{}, 1), served: make(chan struct{}),
	}
	close(q.served)
	saved, err := q.shelf.load(context.Background())
	if err != nil && !errors.Is(err, errQueueTaken) { // pi lets two processes open a session, and so does pier
		return nil, err
	}
	cfg := queue.Config{
		SessionID: j.id, Saved: saved, Modes: h.Config.Get().Queue.Modes(),
		EditTimeout: func() time.Duration { return h.Config.Get().Unattended.DialogTimeoutMs.Duration() },
		Ports: queue.Ports{
			Send:          func(ctx context.Context, b queue.Batch) ([]queue.Ack, error) { return q.driver.Send(ctx, b) },
			GracefulPause: func(ctx context.Context) error { return q.driver.Pause(ctx) },
			Command:       q.runCommand,
			Skip:          func() { q.setCut(false) },
		},
	}
	if file != "" {
		cfg.Ports.Persist, cfg.Ports.Recall = q.shelf.persist, q.shelf.recall
	}
	if saved != nil && len(saved.Entries) > 0 {
		// If the file cannot be read, a reserved row is uncertain and no run is continued.
		stored, err := transcript.Stamps(file)
		cfg.Delivered = func(rowID string) bool { return err == nil && stored[transcript.Stamp(j.id, rowID)] }
		q.cut, _ = transcript.Unfinished(file)
		cfg.Unfinished = q.cut
	}
	q.controller = queue.New(cfg)
	q.stamps.follow(file)
	q.driver, err = driver.New(driver.Options{
		SessionID: j.id, Queue: q.controller, Process: h.process, Stamps: &q.stamps, Patience: h.patience(),
		Prepare: command.Prepare(h.process), AtBoundary: q.atBoundary, Settled: q.settled,
	})
	if err != nil {
		return nil, err
	}
	q.life, q.end = context.WithCancel(context.Background())
	q.controller.Watch(func([]queue.Ack) { q.nudge() })
	go q.pump()
	return q, nil
}

// handle takes pi's next event, after the client has had it.
func (q *ownedQueue) handle(e pi.Event) {
	switch {
	case e.Hook != nil && e.Hook.Kind == pi.HookControl:
		previous, served := q.served, make(chan struct{})
		q.served = served
		go func() {
			defer close(served)
			<-previous // requests take effect in the order in which they were sent
			q.serve(e.Hook)
		}()
	case e.Type == "message_end":
		q.stamps.enter(gjson.GetBytes(e.Raw, "message.pierRow").Str)
	}
	q.driver.Handle(e)
}

// serve answers one request of wire v1.
func (q *ownedQueue) serve(h *pi.Hook) {
	var reply struct {
		Protocol string `json:"protocol,omitempty"`
		queue.Reply
	}
	if !h.FromBus {
		reply.Protocol = "queue-steer" // it tells the reply from other notices
	}
	request, err := queue.ParseRequest(h.Input)
	if refusal, ok := errors.AsType[*queue.Error](err); ok {
		reply.Reply = queue.Reply{
			Version: queue.Version, RequestID: request.RequestID,
			Code: refusal.Code, Error: refusal.Message, Snapshot: new(q.controller.Snapshot()),
		}
	} else {
		reply.Reply = q.controller.Do(h.Context(), request)
	}
	text, _ := json.Marshal(reply) // the wire types can be encoded
	h.Result(string(text), false)
}

func (q *ownedQueue) nudge() {
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

// pump starts what is due whenever pi is idle. During a run, the driver dispatches.
func (q *ownedQueue) pump() {
	for {
		select {
		case <-q.life.Done():
			return
		case <-q.wake:
		}
		if q.driver.Wait(q.life) != nil {
			return
		}
		q.mu.Lock()
		continuing := q.cut && !q.controller.Brief().Paused
		q.mu.Unlock()
		if _, due := q.controller.Ready(queue.Idle); !due && !continuing || !q.piIsFree() {
			continue
		}
		// A failure of either parks the queue, with its reason.
		if continuing {
			q.setCut(false)
			q.driver.Continue(q.life)
		} else {
			_, _ = q.controller.Dispatch(q.life, queue.Idle)
		}
	}
}

// piIsFree sees the run that the client has begun and pi has not yet announced.
// Its response or its end will wake the pump again.
func (q *ownedQueue) piIsFree() bool {
	if q.host.prompts.Load() > 0 {
		return false
	}
	state, err := q.host.process.State(q.life)
	return err == nil && !state.IsStreaming
}

func (q *ownedQueue) setCut(cut bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.cut = cut
}

func (q *ownedQueue) noteSilence(inARow int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.silences = inARow
}

// atBoundary keeps work from building on what nobody approved.
func (q *ownedQueue) atBoundary(at queue.Boundary) (halt bool) {
	q.mu.Lock()
	silences := q.silences
	q.mu.Unlock()
	switch {
	case silences >= approval.MostSilences:
		q.controller.Park(queue.CauseUnattended, fmt.Sprintf("%d questions in a row went unanswered. Resume to go on.", approval.MostSilences))
		return true
	case silences > 0 && at == queue.AgentEnd && q.controller.Brief().Rows > 0 && approval.SilenceParks(q.host.Config, q.host.process.Info().Cwd):
		q.controller.Park(queue.CauseUnattended, "A question went unanswered, and the next row may depend on it. Resume to go on.")
	}
	return false
}

func (q *ownedQueue) settled(r driver.Result) {
	paused := q.controller.Brief().Paused
	q.mu.Lock()
	q.cut, q.silences = (r.Halted || r.Failure != "") && !r.Stopped && paused, 0
	q.mu.Unlock()
	q.nudge()
}

// halt precedes the client's abort or the end of its input. With nothing
// queued it does nothing, so that pi behaves as it does alone.
func (q *ownedQueue) halt(reason string) {
	brief := q.controller.Brief()
	if brief.Rows == 0 {
		return
	}
	q.controller.Park(queue.CauseStop, reason)
	q.controller.Interrupt()
	if brief.InFlight {
		_ = q.driver.Stop(q.life) // takes back a row that pi has not stored; if pi is stuck, the row is uncertain
	}
}

func (q *ownedQueue) close() error {
	settings := q.host.Config.Get()
	ctx, cancel := context.WithTimeout(context.Background(), q.host.patience())
	defer cancel()
	err := q.controller.Close(ctx)
	q.end()
	q.driver.Close()
	return errors.Join(err, q.shelf.close(ctx, store.Retention{HistoryRows: settings.Retention.HistoryRows}))
}
