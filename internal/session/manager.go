package session

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/cluster"
	"github.com/pier/pier/internal/cluster/mirror"
	"github.com/pier/pier/internal/config"
	"github.com/pier/pier/internal/gate"
	"github.com/pier/pier/internal/notify"
	"github.com/pier/pier/internal/pi/transcript"
	"github.com/pier/pier/internal/pi/worker"
	"github.com/pier/pier/internal/sandbox"
	"github.com/pier/pier/internal/session/cache"
	"github.com/pier/pier/internal/session/listing"
	"github.com/pier/pier/internal/session/record"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/terminal"
	"github.com/pier/pier/queue"
)

// A session at rest stays open this long after its last use. One that had a
// stream waits longer, so that a reader who dropped out can resume without a reset.
const (
	linger        = 2 * time.Second
	lingerWatched = time.Minute
)

// Options are what all sessions share.
type Options struct {
	Store  *store.Store
	Pool   *worker.Pool
	Keeper *sandbox.Keeper
	Config *config.Source
	// Node is nil for a lone pier.
	Node *cluster.Node
	// Environ is the environment of pi and of /verify, unless a session has its own.
	Environ []string
	DataDir string
	// Gate is where tool calls run. Each session sets its own Cwd.
	Gate gate.Env
	// Warm keeps a spare pi ready while people create sessions.
	Warm bool
	// Passive leaves a session that a restart has parked as it is, for a later pier to resume.
	Passive bool
	// Idle starts no row, as the process is about to end.
	Idle bool
	// Notify may be nil, and must not block.
	Notify func(notify.Event)
	Log    *slog.Logger
}

// Manager opens, owns and unloads sessions. It is safe for concurrent use.
type Manager struct {
	Options
	boot      string // tells this run of pier from the one before
	root      transcript.Folder
	listing   *listing.Listing
	mirror    *mirror.Mirror
	environs  environs
	terminals *terminal.Host
	underWay  sync.Map // the ids of sessions that are being made
	netFiles  atomic.Pointer[netFiles]
	open      *cache.Cache[*Session]
}

// NewManager returns a manager with no session open.
func NewManager(o Options) *Manager {
	m := &Manager{Options: o, boot: rand.Text(), root: transcript.Root(o.Environ)}
	m.environs.server = o.Environ
	m.terminals = terminal.NewHost(o.DataDir, o.Log)
	m.open = cache.New(m.load, keep)
	m.mirror = &mirror.Mirror{Store: o.Store, Root: m.root, CacheDir: filepath.Join(o.DataDir, "transcripts")}
	m.listing = &listing.Listing{Store: o.Store, Root: m.root, Files: m.filesOf, Mode: func() string { return string(o.Config.Get().Mode) }}
	return m
}

// Open returns a session, which stays open until release is called.
func (m *Manager) Open(ctx context.Context, id string) (s *Session, release func(), err error) {
	if s, release, err = m.open.Use(ctx, id); errors.Is(err, cache.ErrClosed) {
		err = ErrClosing
	}
	return s, release, err
}

func (m *Manager) load(id string) (*Session, error) {
	ctx, cancel := context.WithTimeout(context.Background(), commitLimit)
	defer cancel()
	lease, err := m.Node.Acquire(ctx, id)
	if _, elsewhere := errors.AsType[*cluster.Elsewhere](err); elsewhere {
		return nil, err
	} else if err != nil {
		return nil, lookupError(err)
	}
	s, err := m.restore(ctx, id, lease)
	if errors.Is(err, store.ErrNotFound) {
		lease.Release()
	} else if err != nil {
		lease.Abandon() // it may have been an orphan, which must stay one
	}
	return s, lookupError(err)
}

func lookupError(err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return ErrNotFound
	}
	return storageError(err)
}

// keep is an open session's goroutine in the cache. It returns once it has closed or lost the session.
func keep(entry *cache.Entry[*Session]) error {
	s := entry.Value
	if s.lease.Inherited() { // a request may have come before Adopt
		s.afterRestart()
	}
	owned := awaitEnd(entry)
	entry.End()
	if owned {
		return s.close(context.Background())
	}
	s.log.Warn("this node lost the session")
	s.abandon()
	return nil
}

// awaitEnd waits until a session is to be closed, and reports whether it is still this node's.
func awaitEnd(entry *cache.Entry[*Session]) (owned bool) {
	s := entry.Value
	for check := time.Tick(linger); ; {
		select {
		case <-s.lease.Lost():
			return false
		case <-s.life.Done():
			return false
		case <-entry.Closing():
			return true
		case <-check:
		}
		limit := linger
		if s.stream.Watched() && !s.manager.Store.Shared() {
			limit = lingerWatched
		}
		if !s.anchored() && entry.EndIfUnused(limit, s.restIfIdle) {
			return true
		}
	}
}

// Owns reports whether this node has the session open.
func (m *Manager) Owns(id string) bool {
	s, ok := m.open.Present(id)
	return ok && s.lease.Valid()
}

// Stats counts sessions.
type Stats struct {
	Open, Running int
}

// Stats counts the sessions that are open on this node.
func (m *Manager) Stats() (stats Stats) {
	for _, s := range m.open.All() {
		stats.Open++
		if s.info().Busy {
			stats.Running++
		}
	}
	return stats
}

// Recover parks the sessions that were at work when a lone pier last ended. In a
// cluster they are orphans, and come to Adopt.
func (m *Manager) Recover(ctx context.Context) error {
	if m.Store.Shared() {
		return nil
	}
	query := store.Query{Statuses: []client.Status{client.StatusRunning, client.StatusWaiting}}
	if m.Config.Get().Queue.ResumeAfterRestart && !m.Passive {
		query.Statuses = append(query.Statuses, client.StatusParked)
	}
	var ids []string
	err := m.listing.Each(ctx, query, func(stored store.Session) bool {
		if r, _ := record.Decode(stored); record.IsActive(r.Status) || r.Queue.PauseCause == queue.CauseRestore {
			ids = append(ids, stored.SessionID)
		}
		return true
	})
	for _, id := range ids {
		m.Adopt(id)
	}
	return err
}

// Adopt takes over a session whose owner went without putting it to rest.
func (m *Manager) Adopt(id string) {
	s, release, err := m.Open(context.Background(), id)
	if _, taken := errors.AsType[*cluster.Elsewhere](err); err != nil && !taken && !errors.Is(err, ErrClosing) {
		m.Log.Warn("a session could not be taken over", "session", id, "err", err)
	}
	if err == nil {
		defer release()
		if !m.Store.Shared() {
			s.afterRestart()
		}
	}
}

// Close parks and stores every open session. It may be called again.
func (m *Manager) Close(ctx context.Context) error { return m.open.Close(ctx) }
