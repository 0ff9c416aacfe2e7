package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
)

// memoryStore does what Delta asks of a store, and checks what Delta promises it.
type memoryStore struct {
	mu       sync.Mutex
	saved    Saved
	entries  map[string]Entry
	history  []Departure
	receipts map[string]Receipt
	deltas   []Delta
	fault    fault
	// broken is called with each promise that a delta breaks.
	broken func(format string, args ...any)
}

type fault string

const (
	working fault = "works"
	// failing stores nothing.
	failing fault = "fails"
	// lying stores the delta and reports failure, like a lost connection.
	lying fault = "lies"
)

var errDiskFull = errors.New("disk full")

func newMemoryStore(broken func(string, ...any)) *memoryStore {
	return &memoryStore{entries: map[string]Entry{}, receipts: map[string]Receipt{}, fault: working, broken: broken}
}

func (s *memoryStore) setFault(f fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault = f
}

func (s *memoryStore) persist(_ context.Context, d Delta) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fault == failing {
		return errDiskFull
	}
	if s.saved.Revision < d.From || s.saved.Revision > d.Revision {
		s.broken("delta %d..%d does not fit the stored revision %d", d.From, d.Revision, s.saved.Revision)
	}
	listed := map[string]bool{}
	once := func(id string) {
		if listed[id] {
			s.broken("row %s is listed twice in one delta", id)
		}
		listed[id] = true
	}
	for _, e := range d.Put {
		once(e.ID)
		if old, ok := s.entries[e.ID]; e.SameImages && (!ok || !slices.Equal(old.Images, e.Images)) {
			s.broken("row %s is not stored with the same images", e.ID)
		}
		e.SameImages = false
		s.entries[e.ID] = e
	}
	for _, e := range d.Placed {
		once(e.ID)
		old, ok := s.entries[e.ID]
		if !ok {
			s.broken("row %s is placed but was never put", e.ID)
		}
		old.Lane, old.Paused, old.Rank, old.Reserved = e.Lane, e.Paused, e.Rank, e.Reserved
		s.entries[e.ID] = old
	}
	for _, gone := range d.Gone {
		once(gone.ID)
		delete(s.entries, gone.ID)
		if !slices.ContainsFunc(s.history, func(past Departure) bool { return past.ID == gone.ID }) {
			s.history = append(s.history, gone)
		}
	}
	for _, r := range d.Receipts {
		s.receipts[r.RequestID] = r
	}
	s.saved, s.deltas = Saved{Revision: d.Revision, Identity: d.Identity, Modes: d.Modes}, append(s.deltas, d)
	if s.fault == lying {
		return errDiskFull
	}
	return nil
}

func (s *memoryStore) recall(_ context.Context, requestID string) (Receipt, bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fault == failing {
		return Receipt{}, false, errDiskFull
	}
	r, ok := s.receipts[requestID]
	return r, ok, nil
}

func (s *memoryStore) load() *Saved {
	s.mu.Lock()
	defer s.mu.Unlock()
	saved := s.saved
	saved.Entries = slices.SortedFunc(maps.Values(s.entries), func(a, b Entry) int { return cmp.Compare(a.Rank, b.Rank) })
	saved.RequestIDs = slices.Collect(maps.Keys(s.receipts))
	return &saved
}

func (s *memoryStore) past() (lines []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, gone := range s.history {
		lines = append(lines, fmt.Sprintf("%s %q %s", gone.ID, gone.Text, gone.Fate))
	}
	return lines
}
