package standalone

import (
	"context"
	"errors"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/command"
	"github.com/pier/pier/internal/environ"
	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/queue"
)

// runCommand is the queue's Command port. The methods below make the queue a command.Host.
func (q *ownedQueue) runCommand(ctx context.Context, _ queue.Row, c queue.Command) error {
	cwd, limits := q.host.process.Info().Cwd, q.host.Config.Get().Deadlines
	_, err := command.Runner{
		Host: q, SessionID: q.journal.id, Cwd: cwd, Environ: environ.WithoutSecrets(q.host.Setup.Environ),
		VerifyLimit: limits.VerifyMs.Duration(), WaitLimit: limits.WaitMs.Duration(),
	}.Run(ctx, c)
	return err
}

func (q *ownedQueue) WithPi(_ context.Context, use func(*pi.Process) error) error {
	return use(q.host.process)
}

func (q *ownedQueue) Changed(context.Context, *pi.Process) error { return nil } // pi alone keeps the model

func (q *ownedQueue) Peers(context.Context) ([]command.Peer, <-chan struct{}, error) {
	return nil, nil, errors.New("`pier pi` knows no other session: /await needs pier's server")
}

func (q *ownedQueue) Waiting(client.Wait) {} // the snapshot shows the row in flight

func (q *ownedQueue) NewConversation(ctx context.Context) error {
	p := q.host.process
	before, err := p.State(ctx)
	if err != nil {
		return err
	}
	renewed := make(chan error, 1)
	q.renewed.Store(&renewed)
	defer q.renewed.Store(nil)
	// pi would go on regardless, and the queue has to follow it.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), q.host.patience())
	defer cancel()
	if data, err := p.Call(ctx, "new_session", nil); err != nil {
		return err
	} else if gjson.GetBytes(data, "cancelled").Bool() {
		return errors.New("one of pi's extensions refused the new conversation")
	}
	select {
	case err = <-renewed:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err == nil && before.Model != "" {
		err = command.SetModel(ctx, p, before.Model)
	}
	if err == nil {
		err = command.SetThinking(ctx, p, before.Thinking)
	}
	return err
}

// follow reports whether a new conversation is one that a /new row asked for.
// If so, the session goes on in it.
func (q *ownedQueue) follow(info pi.Info) bool {
	renewed := q.renewed.Swap(nil)
	if renewed == nil {
		return false
	}
	q.stamps.follow(info.SessionFile)
	*renewed <- q.journal.extend(info.SessionID)
	return true
}
