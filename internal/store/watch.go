package store

import (
	"slices"
	"sync"
)

// anything stands for a session id when any session may have changed.
const anything = ""

// Watch calls changed after any node has created a session, or written its
// Session, its Dialogs or its part of the inbox. The id is empty when anything
// may have changed, as after a time without a connection. changed must not
// block or use the store.
func (s *Store) Watch(changed func(sessionID string)) (cancel func()) {
	w := &s.watchers
	w.mu.Lock()
	defer w.mu.Unlock()
	w.list = append(w.list, &changed)
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.list = slices.DeleteFunc(slices.Clone(w.list), func(f *func(string)) bool { return f == &changed })
	}
}

// Remind calls this node's watchers for a session, although nothing was written.
func (s *Store) Remind(sessionID string) { s.watchers.tell(sessionID) }

type watchers struct {
	mu   sync.Mutex
	list []*func(string) // its elements are never overwritten
}

func (w *watchers) tell(sessionID string) {
	w.mu.Lock()
	list := w.list
	w.mu.Unlock()
	for _, changed := range list {
		(*changed)(sessionID)
	}
}

// announce makes a script tell the watchers on every node.
func (s *Store) announce(w *script, sessionID string) {
	w.changed = append(w.changed, sessionID)
	if s.Shared() {
		s.postgres.announce(w, sessionID)
	}
}
