package notify

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/pier/pier/internal/store"
)

// This file hands the notices that still wait when pier ends to the next pier.

const (
	leftBucket = "notices"
	keepLimit  = time.Second
)

// leftover is a notice that one receiver has not had.
type leftover struct {
	// Receiver is a hash, as an address is a secret.
	Receiver string `json:"receiver"`
	Notice   notice `json:"notice"`
}

// unlessLeft returns the outcome of a delivery, or nil if Close has cut it short and will store the notice.
// Only a session's latest is kept, so that the order in which they are sent again does not matter.
func (n *Notifier) unlessLeft(address string, message func() notice, err error) error {
	if err != nil && n.stopped.Err() == nil {
		return err
	}
	left := leftover{topic(address), message()}
	key := left.Receiver + " " + left.Notice.SessionID
	if err == nil {
		_ = n.o.Store.Delete(n.composing, leftBucket, key) // what another node has left is old news now
		return nil
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if !left.Notice.At.Before(n.left[key].Notice.At) {
		n.left[key] = left
	}
	return nil
}

func (n *Notifier) storeLeft(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), keepLimit)
	defer cancel()
	n.mu.Lock()
	defer n.mu.Unlock()
	var err error
	for key, left := range n.left {
		value, _ := json.Marshal(left) // plain data
		err = errors.Join(err, n.o.Store.Put(ctx, leftBucket, key, value))
	}
	clear(n.left)
	return err
}

// Resume sends what an earlier pier left, if it is still news and its receiver is still wanted.
func (n *Notifier) Resume(ctx context.Context) {
	all, err := n.o.Store.List(ctx, leftBucket)
	n.report("its receiver", err)
	for key := range all {
		var left leftover
		value, err := n.o.Store.Take(ctx, leftBucket, key)
		if err == nil {
			err = json.Unmarshal(value, &left)
		}
		if err == nil && time.Since(left.Notice.At) < keepFor {
			n.spread(func() notice { return left.Notice }, func(address string) bool { return topic(address) == left.Receiver })
		} else if !errors.Is(err, store.ErrNotFound) { // another node has taken it
			n.report("its receiver", err)
		}
	}
}
