package standalone

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/run"
	"github.com/pier/pier/internal/run/command"
	"github.com/pier/pier/internal/sandbox/confine"
	"github.com/pier/pier/internal/util/environ"
	"github.com/pier/pier/queue"
)

// This file makes the queue a run.Host and a run.Witness.

func (q *ownedQueue) Borrow(context.Context) (*pi.Process, func(), error) {
	return q.host.process, func() {}, nil
}

// EndPi ends `pier pi` too, as the client's commands and settings live in that process.
func (q *ownedQueue) EndPi(why run.Ending) {
	if why == run.Stuck {
		cause := "pi, or one of its extensions, was stuck past its deadline (deadlines.stallMs, toolMs or patienceMs), and was ended"
		if now := q.loop.Queue().Brief(); q.host.stream == nil && byGuard(now) {
			cause = causeOf(now.Pause) + " pi did not stop, and was ended"
		}
		q.host.fail(errors.New(cause))
		<-q.host.process.Done()
		q.loop.Exited(q.host.process)
	}
}

func (q *ownedQueue) CommandBegan(row queue.Row) func(run.Result) {
	release := func() {}
	if confine.Reloads(row) {
		release = confine.BeforeLoading(q.host.DataDir, q.host.process.Info().Cwd)
	}
	return func(run.Result) { release() }
}

// Moved makes a conversation that a row has begun part of the session.
func (q *ownedQueue) Moved(info pi.Info) {
	q.host.conversation.Store(info.SessionID)
	if err := q.journal.extend(info.SessionID); err != nil {
		q.host.fail(fmt.Errorf("follow pi into its new conversation: %w", err))
	}
}

func (q *ownedQueue) Retuned(context.Context, *pi.Process) error { return nil } // pi alone keeps the model

func (q *ownedQueue) Save(ctx context.Context) error { return q.file.save(ctx) }

func (q *ownedQueue) Rest(ctx context.Context) { _ = q.file.save(ctx) } // close tries again, and reports

func (q *ownedQueue) Peers(context.Context, string) ([]command.Peer, <-chan struct{}, error) {
	return nil, nil, errors.New("`pier pi` knows no other session: /await needs pier's server")
}

func (q *ownedQueue) Place() run.Place {
	info := q.host.process.Info()
	return run.Place{Cwd: info.Cwd, Environ: environ.WithoutSecrets(q.host.Setup.Environ), Shell: info.Shell, Verify: q.verify}
}

func (q *ownedQueue) Standing() run.Standing {
	return run.Standing{Closed: q.host.process.Err() != nil, Occupied: q.host.prompts.Load() > 0}
}

// Rested says why pier has cut a run, which a client that never asks for the queue could not tell.
func (q *ownedQueue) Rested() {
	now := q.loop.Queue().Brief()
	if q.host.stream != nil && now.Pause != q.announced && byGuard(now) {
		q.host.stream.request(rand.Text(), "notify", map[string]any{"message": "pier: " + now.PauseReason, "notifyType": "warning"})
	}
	q.announced = now.Pause
}

// whyCut does the same for the print and JSON modes, where nothing can be resumed. It is empty if pier cut nothing.
func (q *ownedQueue) whyCut() string {
	p := q.loop.Queue().Brief().Pause
	if q.host.stream != nil || p == nil || !q.loop.View().Cut {
		return ""
	}
	return causeOf(p)
}

func byGuard(b queue.Brief) bool {
	return b.PauseCause == queue.CauseBudget || b.PauseCause == queue.CauseRunaway
}

// causeOf words a pause without its advice.
func causeOf(p *queue.Pause) string {
	return run.Wording.Sentence(queue.Pause{Code: p.Code, Args: p.Args})
}
