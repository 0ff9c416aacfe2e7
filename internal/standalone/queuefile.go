package standalone

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/run"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/util/durable"
	"github.com/pier/pier/queue"
)

var errQueueTaken = errors.New("another `pier pi` has this session's queue open")

// queueFile keeps one session's queue in a database of its own. Most clients never
// use the queue, so the database is made by the first request that changes it.
type queueFile struct {
	id, path string
	// state returns what the loop would have the next one know.
	state func() run.Saved

	mu    sync.Mutex
	lock  *flock.Flock
	store *store.Store    // nil until there is something to keep
	kept  json.RawMessage // the state as it is stored
}

// open takes the database for this process alone, and returns what it holds.
func (s *queueFile) open(ctx context.Context) (*queue.Saved, error) {
	if err := durable.MkdirAll(filepath.Dir(s.path)); err != nil {
		return nil, err
	}
	lock := flock.New(s.path + ".lock")
	if locked, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, errQueueTaken
	}
	db, err := store.Open(ctx, store.Options{Path: s.path})
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	loaded, err := db.Load(ctx, s.id)
	if errors.Is(err, store.ErrNotFound) {
		err = db.Create(ctx, store.Session{Session: client.Session{SessionID: s.id}})
	}
	if err != nil {
		return nil, errors.Join(err, db.Close(), lock.Close())
	}
	s.lock, s.store, s.kept = lock, db, loaded.State
	return loaded.Queue, nil
}

// load returns the stored queue, or nil if there is none.
func (s *queueFile) load(ctx context.Context) (*queue.Saved, error) {
	if _, err := os.Stat(s.path); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.open(ctx)
}

// persist is the queue's Persist port.
func (s *queueFile) persist(ctx context.Context, d queue.Delta) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.store == nil {
		if len(d.Receipts) == 0 {
			return nil // no request has changed it
		}
		if saved, err := s.open(ctx); err != nil {
			return err
		} else if saved != nil {
			return errors.Join(errors.New("another `pier pi` has changed this session's queue: open the session again"), s.release())
		}
	}
	d.From = 0 // the lock is the fence, and the first revisions were not stored
	return s.commit(ctx, store.Write{Queue: &d})
}

// save stores the loop's state, if there is a database.
func (s *queueFile) save(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.store == nil {
		return nil
	}
	return s.commit(ctx, store.Write{})
}

func (s *queueFile) commit(ctx context.Context, w store.Write) error {
	state, _ := json.Marshal(s.state().Memory) // plain data
	w.SessionID = s.id
	if !bytes.Equal(state, s.kept) {
		w.Session = &store.Session{Session: client.Session{SessionID: s.id}, State: state}
	} else if w.Queue == nil {
		return nil
	}
	err := s.store.Commit(ctx, w)
	s.kept = state
	if err != nil {
		s.kept = nil
	}
	return err
}

// recall is the queue's Recall port.
func (s *queueFile) recall(ctx context.Context, requestID string) (queue.Receipt, bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.store == nil {
		return queue.Receipt{}, false, nil
	}
	return s.store.Receipt(ctx, s.id, requestID)
}

// close drops old history and lets go of the database.
func (s *queueFile) close(ctx context.Context, keep store.Retention) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.store == nil {
		return nil
	}
	return errors.Join(s.store.Prune(ctx, keep), s.release())
}

func (s *queueFile) release() error {
	err := errors.Join(s.store.Close(), s.lock.Close())
	s.store = nil
	return err
}
