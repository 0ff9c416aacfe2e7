package standalone

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/pier/pier/internal/approval/dialog"
	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/pi/transcript"
	"github.com/pier/pier/internal/run"
	"github.com/pier/pier/internal/run/command"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/queue"
)

// ownedQueue is the queue behind /queue-steer-control, and the host of its loop. It
// shares pi with the client, whose own prompts and native queues it leaves alone.
// In the print and JSON modes it stays empty, and only the loop's guards are of use.
type ownedQueue struct {
	run.Unwitnessed
	host    *host
	journal *journal
	file    *queueFile
	loop    *run.Loop
	verify  command.Verifier

	// served is closed once the latest request is answered. It belongs to the listener.
	served chan struct{}
	// announced is the latest pause that the client was told of. It belongs to Rested.
	announced *queue.Pause
}

func openQueue(h *host, j *journal, board *dialog.Board, piFile string, verify command.Verifier) (*ownedQueue, error) {
	if h.stream == nil {
		j = findJournal("", j.id) // rows that an RPC client left are not for this process
	}
	q := &ownedQueue{host: h, journal: j, verify: verify, served: make(chan struct{})}
	close(q.served)
	q.file = &queueFile{id: j.id, path: j.path(queueSuffix), state: func() run.Saved { return q.loop.View().Saved }}
	stored, err := q.file.load(context.Background())
	if err != nil && !errors.Is(err, errQueueTaken) { // pi lets two processes open a session, and so does pier
		return nil, err
	}
	cfg := queue.Config{SessionID: j.id, Saved: stored}
	if piFile != "" && h.stream != nil {
		cfg.Ports.Persist, cfg.Ports.Recall = q.file.persist, q.file.recall
	}
	saved := run.Saved{Read: transcript.End(piFile)}
	if q.file.kept == nil {
		saved.Unfinished = stored != nil && len(stored.Entries) > 0 // pi's file will tell
	} else if err := json.Unmarshal(q.file.kept, &saved.Memory); err != nil {
		return nil, err
	}
	budget := h.Config.Get().Budget
	saved.Budget = run.Budget{Cost: budget.Cost, Time: budget.TimeMs.Duration()}
	q.loop, err = run.New(run.Options{Host: q, Witness: q, Config: h.Config, Board: board, Queue: cfg, File: piFile, Saved: saved, Shared: true})
	if err != nil {
		return nil, err
	}
	q.announced = q.loop.Queue().Brief().Pause
	q.loop.Attach(h.process, piFile)
	if h.stream == nil {
		q.loop.Prompted()
	}
	q.loop.Start()
	return q, nil
}

// handle takes pi's next event, after the client has had it.
func (q *ownedQueue) handle(e pi.Event) {
	if e.Hook != nil && e.Hook.Kind == pi.HookControl {
		previous, served := q.served, make(chan struct{})
		q.served = served
		go func() {
			defer close(served)
			<-previous // requests take effect in the order in which they were sent
			q.serve(e.Hook)
		}()
	}
	// Each prompt of the command line has a cap on requests of its own. It lifts no pause, as no person has seen that.
	if e.Type == pi.EventPrompted && !q.loop.Queue().Brief().Paused {
		q.loop.Prompted()
	}
	q.loop.Handle(q.host.process, e)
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
			Code: refusal.Code, Error: refusal.Message, Snapshot: new(q.loop.Queue().Snapshot()),
		}
	} else {
		reply.Reply = q.loop.Queue().Do(h.Context(), request)
	}
	text, _ := json.Marshal(reply) // the wire types can be encoded
	h.Result(string(text), false)
}

func (q *ownedQueue) close() error {
	ctx, cancel := context.WithTimeout(context.Background(), q.host.patience())
	defer cancel()
	err := q.loop.Shut(ctx)
	keep := store.Retention{HistoryRows: q.host.Config.Get().Retention.HistoryRows}
	return errors.Join(err, q.file.save(ctx), q.file.close(ctx, keep))
}
