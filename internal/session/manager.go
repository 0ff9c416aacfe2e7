package session

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/cluster"
	"github.com/pier/pier/internal/config"
	"github.com/pier/pier/internal/directory"
	"github.com/pier/pier/internal/gate"
	"github.com/pier/pier/internal/mirror"
	"github.com/pier/pier/internal/notify"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/transcript"
	"github.com/pier/pier/internal/worker"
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
	Config *config.Source
	// Node is nil for a lone pier.
	Node *cluster.Node
	// Environ is the environment of pi and of /verify.
	Environ []string
	DataDir string
	// Gate is where tool calls run. Each session sets its own Cwd and OldPi.
	Gate gate.Env
	// Warm keeps a spare pi ready while people create sessions.
	Warm bool
	// Notify may be nil, and must not block.
	Notify func(notify.Event)
	Log    *slog.Logger
}

// Manager opens, owns and unloads sessions. It is safe for concurrent use.
type Manager struct {
	Options
	boot      string // tells this run of pier from the one before
	root      transcript.Folder
	directory *directory.Directory
	mirror    *mirror.Mirror

	mu       sync.Mutex
	tenants  map[string]*tenant
	stopping chan struct{}
}

// tenant is a session's stay in memory. Its own goroutine opens and closes it.
type tenant struct {
	// opened is closed once session or err is set, and left once the stay is over.
	opened, left chan struct{}
	session      *Session
	err          error

	// These belong to Manager.mu.
	users    int
	lastUsed time.Time
	leaving  bool
	closeErr error
}

// NewManager returns a manager with no session open.
func NewManager(o Options) *Manager {
	m := &Manager{Options: o, boot: rand.Text(), root: transcript.Root(o.Environ), tenants: map[string]*tenant{}, stopping: make(chan struct{})}
	m.mirror = &mirror.Mirror{Store: o.Store, Root: m.root, CacheDir: filepath.Join(o.DataDir, "transcripts")}
	m.directory = &directory.Directory{Store: o.Store, Root: m.root, Files: m.filesOf, Mode: func() string { return string(o.Config.Get().Mode) }}
	return m
}

// Open returns a session, which stays open until release is called.
func (m *Manager) Open(ctx context.Context, id string) (s *Session, release func(), err error) {
	for {
		t, admitted, err := m.enter(id)
		if err != nil {
			return nil, nil, err
		}
		if !admitted {
			if err := await(ctx, t.left); err != nil {
				return nil, nil, err
			}
			continue
		}
		release = sync.OnceFunc(func() {
			m.mu.Lock()
			defer m.mu.Unlock()
			t.users, t.lastUsed = t.users-1, time.Now()
		})
		if err = await(ctx, t.opened); err == nil {
			err = t.err
		}
		if err != nil {
			release()
			return nil, nil, err
		}
		return t.session, release, nil
	}
}

func await(ctx context.Context, done <-chan struct{}) error {
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// enter counts one more user of a session, unless its present stay is ending.
func (m *Manager) enter(id string) (t *tenant, admitted bool, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	select {
	case <-m.stopping:
		return nil, false, ErrClosing
	default:
	}
	if t = m.tenants[id]; t == nil {
		t = &tenant{opened: make(chan struct{}), left: make(chan struct{})}
		m.tenants[id] = t
		go m.host(id, t)
	}
	if !t.leaving {
		t.users++
	}
	return t, !t.leaving, nil
}

// host is the whole stay of one session.
func (m *Manager) host(id string, t *tenant) {
	defer close(t.left)
	s, err := m.load(id)
	m.mu.Lock()
	t.session, t.err, t.leaving = s, err, err != nil
	m.mu.Unlock()
	close(t.opened)
	if err == nil {
		if s.lease.Inherited() { // a request may have come before Adopt
			s.afterRestart()
		}
		owned := m.stay(t)
		m.mu.Lock()
		t.leaving = true
		m.mu.Unlock()
		if owned {
			t.closeErr = s.close(context.Background())
		} else {
			s.log.Warn("this node lost the session")
			s.abandon()
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.tenants, id)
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

// stay waits until a session is to be closed, and reports whether it is still this node's.
func (m *Manager) stay(t *tenant) (owned bool) {
	s := t.session
	check := time.NewTicker(linger)
	defer check.Stop()
	for {
		select {
		case <-s.lease.Lost():
			return false
		case <-s.life.Done():
			return false
		case <-m.stopping:
			return true
		case <-check.C:
		}
		limit := linger
		if s.stream.watched.Load() && !m.Store.Shared() {
			limit = lingerWatched
		}
		m.mu.Lock()
		t.leaving = t.users == 0 && time.Since(t.lastUsed) >= limit && s.restIfIdle()
		leaving := t.leaving
		m.mu.Unlock()
		if leaving {
			return true
		}
	}
}

// opened returns a session if it is open, without keeping it so.
func (m *Manager) opened(id string) *Session {
	m.mu.Lock()
	defer m.mu.Unlock()
	if t := m.tenants[id]; t != nil && !t.leaving {
		return t.session
	}
	return nil
}

// Owns reports whether this node has the session open.
func (m *Manager) Owns(id string) bool {
	s := m.opened(id)
	return s != nil && s.lease.Valid()
}

// Stats counts sessions.
type Stats struct {
	Open, Running int
}

// Stats counts the sessions that are open on this node.
func (m *Manager) Stats() (stats Stats) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, t := range m.tenants {
		stats.Open++
		if t.session != nil && t.session.Info().Busy {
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
	if m.Config.Get().Queue.ResumeAfterRestart {
		query.Statuses = append(query.Statuses, client.StatusParked)
	}
	var ids []string
	err := m.directory.Each(ctx, query, func(stored store.Session) bool {
		if r, _ := decodeRecord(stored); isActive(r.Status) || r.Queue.PauseCause == queue.CauseRestore {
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
func (m *Manager) Close(ctx context.Context) error {
	m.mu.Lock()
	select {
	case <-m.stopping:
	default:
		close(m.stopping)
	}
	tenants := slices.Collect(maps.Values(m.tenants))
	m.mu.Unlock()
	var failures []error
	for _, t := range tenants {
		if err := await(ctx, t.left); err != nil {
			return err
		}
		failures = append(failures, t.closeErr)
	}
	return errors.Join(failures...)
}
