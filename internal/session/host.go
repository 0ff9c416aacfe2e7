package session

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/run"
	"github.com/pier/pier/internal/run/command"
	"github.com/pier/pier/internal/sandbox/confine"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/util/environ"
	"github.com/pier/pier/queue"
)

// peersEvery is how often an /await looks again while other sessions keep changing.
const peersEvery = 100 * time.Millisecond

// host is the session as a run.Host.
type host struct{ *Session }

func (h host) Borrow(ctx context.Context) (*pi.Process, func(), error) {
	b, err := h.borrow(ctx)
	if err != nil {
		return nil, nil, err
	}
	release := func() {}
	if confine.Reloads(queue.Row{Text: h.review.Command()}) {
		release = confine.BeforeLoading(h.manager.DataDir, h.cwd())
	}
	return b.worker.Process, func() {
		release()
		h.giveBack(b)
	}, nil
}

func (h host) EndPi(why run.Ending) {
	h.log.Warn("pi is being ended", "because", why)
	h.discard(why == run.Working)
}

func (h host) Moved(info pi.Info) {
	_ = h.save(h.life, store.Write{}) // mirrors the end of the old file
	_, unwritten := os.Stat(h.info().SessionFile)
	h.update(func() {
		h.record.AddFile(info.SessionFile, info.Reason == "fork" || unwritten != nil)
		h.record.Cwd, h.record.Stats.ContextTokens, h.tuned = info.Cwd, 0, false
	})
}

// Retuned learns pi's model, unless pi has only fallen back to its default in a new conversation.
func (h host) Retuned(ctx context.Context, p *pi.Process) error {
	if err := h.retune(ctx, p); err != nil {
		return err
	}
	state, err := p.State(ctx)
	if err == nil {
		h.update(func() { h.record.SetModel(state) })
	}
	return err
}

func (h host) Save(ctx context.Context) error { return h.save(ctx, store.Write{}) }

func (h host) Rest(ctx context.Context) {
	h.letGoIfUnused()
	h.review.Rest()
	h.judgeRest(ctx)
	if err := h.flush(ctx); err != nil && ctx.Err() == nil {
		h.log.Warn("the end of a run could not be stored", "err", err)
	}
}

func (h host) Place() run.Place {
	h.mu.Lock()
	defer h.mu.Unlock()
	return run.Place{
		Cwd: h.record.Cwd, Environ: environ.WithoutSecrets(h.environ()), Shell: h.record.Shell,
		Verify: h.verifyTask, Retry: h.runAgain, Commit: h.commitTask, KeepGoing: h.keepGoing,
	}
}

func (h host) Standing() run.Standing {
	return run.Standing{Closed: h.archived.Load(), Occupied: h.occupied.Load() || h.manager.Idle, Disowned: !h.lease.Valid() || h.life.Err() != nil}
}

func (h host) Peers(ctx context.Context, selector string) (peers []command.Peer, changed <-chan struct{}, err error) {
	h.update(func() { h.record.Awaits = &selector })
	// A peer that waits for this session can only see the cycle in the store.
	if err := h.save(ctx, store.Write{}); err != nil {
		return nil, nil, err
	}
	signal, raise := context.WithCancel(ctx)
	once := sync.OnceFunc(func() { time.AfterFunc(peersEvery, raise) })
	context.AfterFunc(signal, h.manager.Store.Watch(func(id string) {
		if id != h.id {
			once()
		}
	}))

	seen := map[string]bool{}
	add := func(other store.Session) bool {
		if !seen[other.SessionID] {
			seen[other.SessionID] = true
			peers = append(peers, command.Peer{Session: other.Session, Awaits: other.Awaits})
		}
		return true
	}
	unsettled := store.Query{Statuses: []client.Status{client.StatusRunning, client.StatusWaiting, client.StatusParked}}
	if err := h.manager.listing.Each(ctx, unsettled, add); err != nil || selector == "" {
		return peers, signal.Done(), err
	}
	// The session that is named may be done already.
	named, err := h.manager.Store.Session(ctx, selector)
	if errors.Is(err, store.ErrNotFound) {
		err = h.manager.listing.Each(ctx, store.Query{}, func(other store.Session) bool {
			return !command.Names(selector, other.Session) || add(other)
		})
	} else if err == nil {
		add(named)
	}
	return peers, signal.Done(), err
}
