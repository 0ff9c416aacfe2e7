package session

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/command"
	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/transcript"
	"github.com/pier/pier/queue"
)

// peersEvery is how often an /await looks again while other sessions keep changing.
const peersEvery = 100 * time.Millisecond

// commandHost is the session as its command rows see it.
type commandHost struct{ *Session }

func (h commandHost) WithPi(ctx context.Context, use func(*pi.Process) error) error {
	return h.withPi(ctx, func(p *pi.Process) error {
		err := use(p)
		if err != nil && p.Err() != nil {
			return fmt.Errorf("%w: %w", queue.ErrUncertain, err)
		}
		return err
	})
}

func (h commandHost) Changed(ctx context.Context, p *pi.Process) error { return h.learnModel(ctx, p) }

// NewConversation needs no pi: the next one is bound to the new file, and tuned.
func (h commandHost) NewConversation(ctx context.Context) error {
	h.borrowing <- struct{}{}
	defer func() { <-h.borrowing }()
	if b := h.binding(); b != nil {
		h.board.CancelAll()
		h.unbind(b, b.worker.Discard) // it is in use for the old file, or it would have been let go
	}
	if err := h.save(ctx, store.Write{}); err != nil { // mirrors the end of the old file
		return err
	}
	file, err := transcript.Create(h.manager.root, h.cwd)
	if err != nil {
		return err
	}
	h.update(func() {
		h.record.AddFile(file)
		h.record.Stats.ContextTokens = 0
	})
	return nil
}

func (h commandHost) Waiting(wait client.Wait) { h.setWait(&wait) }

func (h commandHost) Peers(ctx context.Context) (peers []command.Peer, changed <-chan struct{}, err error) {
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

	h.mu.Lock()
	selector := *h.record.Awaits
	h.mu.Unlock()
	seen := map[string]bool{}
	add := func(other store.Session) bool {
		if !seen[other.SessionID] {
			seen[other.SessionID] = true
			peers = append(peers, command.Peer{Session: other.Session, Awaits: other.Awaits})
		}
		return true
	}
	unsettled := store.Query{Statuses: []client.Status{client.StatusRunning, client.StatusWaiting, client.StatusParked}}
	if err := h.manager.directory.Each(ctx, unsettled, add); err != nil || selector == "" {
		return peers, signal.Done(), err
	}
	// The session that is named may be done already.
	named, err := h.manager.Store.Session(ctx, selector)
	if errors.Is(err, store.ErrNotFound) {
		err = h.manager.directory.Each(ctx, store.Query{}, func(other store.Session) bool {
			return !command.Names(selector, other.Session) || add(other)
		})
	} else if err == nil {
		add(named)
	}
	return peers, signal.Done(), err
}
