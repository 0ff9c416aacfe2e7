package api

import (
	"context"
	"sync"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/session"
	"github.com/pier/pier/internal/session/feed"
	"github.com/pier/pier/internal/store"
)

// After publishing, the list rests this long, so a busy session costs few frames.
const listPace = 50 * time.Millisecond

// list is the feed of changes to the session list, on any node. It exists only
// while it has readers: one who returns to a new feed gets a reset. Only then
// does pier look for what happens in pi's terminal.
type list struct {
	store    *store.Store
	sessions *session.Manager

	mu      sync.Mutex
	readers int
	feed    *feed.Feed
	stop    func()
}

func (l *list) join() (_ *feed.Feed, leave func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.readers++; l.readers == 1 {
		l.start()
	}
	return l.feed, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.readers--
		if l.readers == 0 {
			l.stop()
			l.feed = nil
		}
	}
}

func (l *list) start() {
	ctx, cancel := context.WithCancel(context.Background())
	changed := &changes{ids: map[string]bool{}, any: make(chan struct{}, 1)}
	unwatch := l.store.Watch(changed.add)
	l.feed, l.stop = feed.New(""), func() { unwatch(); cancel() }
	go l.publish(ctx, l.feed, changed)
	go l.sessions.FollowFiles(ctx)
}

func (l *list) publish(ctx context.Context, to *feed.Feed, changed *changes) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-changed.any:
		}
		for id := range changed.take() {
			// Without an entry to show, all that can be said is to read the list again.
			control := client.Control{Control: client.ControlReset}
			if id != "" {
				if s, err := l.sessions.Get(ctx, id); err == nil {
					control = client.Control{Control: client.ControlSessionEntry, Session: &s}
				}
			}
			to.Publish(client.Frame{Payload: &control})
		}
		time.Sleep(listPace)
	}
}

// changes is the set of sessions whose entry is yet to be published.
type changes struct {
	mu  sync.Mutex
	ids map[string]bool
	any chan struct{}
}

func (c *changes) add(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ids[id] = true
	select {
	case c.any <- struct{}{}:
	default:
	}
}

func (c *changes) take() map[string]bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	ids := c.ids
	c.ids = map[string]bool{}
	return ids
}
