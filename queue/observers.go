package queue

import (
	"context"
	"slices"
)

type watcher struct{ changed func([]Ack) }

// subscriber is the mailbox of one Subscribe.
type subscriber struct {
	wake chan struct{}
	acks []Ack
}

// Watch calls changed after every change, with the outcomes that it settled.
// The call is made by whichever goroutine made the change, without the lock
// and perhaps before the change is stored. It must not block.
func (c *Controller) Watch(changed func(acks []Ack)) (cancel func()) {
	w := &watcher{changed}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.watchers = append(slices.Clip(c.watchers), w)
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.watchers = slices.DeleteFunc(slices.Clone(c.watchers), func(other *watcher) bool { return other == w })
	}
}

// Subscribe calls listener on a goroutine of its own: with the present
// snapshot, then in order with every acknowledgement and each newer snapshot.
// A slow listener skips snapshots and delays nobody. It ends with cancel or
// Close, though a call that is under way may finish after them.
func (c *Controller) Subscribe(listener func(Event)) (cancel func()) {
	s := &subscriber{wake: make(chan struct{}, 1)}
	c.mu.Lock()
	first := c.core.snapshot()
	c.subscribers[s] = struct{}{}
	c.mu.Unlock()

	wanted, cancel := context.WithCancel(context.Background())
	emit := func(e Event) {
		e.Version = Version
		if wanted.Err() == nil {
			shielded(func() { listener(e) })
		}
	}
	go func() {
		emit(Event{Type: "snapshot", Snapshot: first})
		for revision, last := first.Revision, false; !last; {
			select {
			case <-s.wake:
			case <-wanted.Done():
				last = true
			case <-c.life.Done():
				last = true
			}
			snapshot, acks := c.collect(s, last)
			for _, ack := range acks {
				emit(Event{Type: "dispatch", Snapshot: *snapshot.clone(), Ack: &ack})
			}
			if snapshot.Revision > revision {
				revision = snapshot.Revision
				emit(Event{Type: "snapshot", Snapshot: snapshot})
			}
		}
	}()
	return cancel
}

// collect empties a mailbox, and removes it if this is the last time.
func (c *Controller) collect(s *subscriber, last bool) (snapshot Snapshot, acks []Ack) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if last {
		delete(c.subscribers, s)
	}
	acks, s.acks = s.acks, nil
	return c.core.snapshot(), acks
}

// publish wakes the subscribers. The caller holds the lock, and runs announce,
// which calls the watchers, once it has unlocked.
func (c *Controller) publish(acks []Ack) (announce func()) {
	for s := range c.subscribers {
		s.acks = append(s.acks, acks...)
		select {
		case s.wake <- struct{}{}:
		default:
		}
	}
	watchers := c.watchers
	return func() {
		for _, w := range watchers {
			shielded(func() { w.changed(slices.Clone(acks)) })
		}
	}
}

// shielded keeps an observer's panic from reaching the delivery it observes.
func shielded(observe func()) {
	defer func() { _ = recover() }()
	observe()
}
