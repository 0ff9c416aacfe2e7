package driver

import (
	"sync"
	"time"

	"github.com/pier/pier/queue"
)

// Stamps says which stamped messages pi has stored, as a transcript.Tail does.
type Stamps interface {
	Read() (stamps []string, forked bool, err error)
	Sync() error
	Close() error
}

// receipts settles the rows that pi was given by what its session file holds.
type receipts struct {
	queue *queue.Controller

	// reading is held from reading a stamp until it is acknowledged, so that
	// whoever has called collect sees the queue with that row retired.
	reading sync.Mutex
	tail    Stamps   // nil once closed
	found   []string // stamps read but not yet synced
	shared  bool     // a second writer was seen and not yet reported

	mu       sync.Mutex
	expected map[string]handedRow // by stamp
}

type handedRow struct {
	attemptID string
	row       queue.Row
}

func (h handedRow) ack(outcome queue.Outcome, reason string) queue.Ack {
	return queue.Ack{AttemptID: h.attemptID, RowID: h.row.ID, Outcome: outcome, Error: reason}
}

func newReceipts(tail Stamps, q *queue.Controller) *receipts {
	return &receipts{queue: q, tail: tail, expected: map[string]handedRow{}}
}

func (r *receipts) expect(stamp, attemptID string, row queue.Row) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.expected[stamp] = handedRow{attemptID, row}
}

func (r *receipts) forget(stamp string) (handedRow, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	handed, ok := r.expected[stamp]
	delete(r.expected, stamp)
	return handed, ok
}

func (r *receipts) lookup(stamp string) (handedRow, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	handed, ok := r.expected[stamp]
	return handed, ok
}

func (r *receipts) waiting() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.expected) > 0
}

// announce notes that pi is about to write a stamped message, and returns its
// row. pi says nothing once it has, so the file is watched for a moment, off
// the delivery path. The next boundary catches what this misses.
func (r *receipts) announce(stamp string) (queue.Row, bool) {
	handed, ok := r.lookup(stamp)
	if !ok {
		return queue.Row{}, false
	}
	go func() {
		for delay := time.Millisecond; delay < 5*time.Second; delay *= 2 {
			r.reading.Lock()
			err := r.read()
			r.reading.Unlock()
			if _, waiting := r.lookup(stamp); err != nil || !waiting {
				return
			}
			time.Sleep(delay)
		}
	}()
	return handed.row, true
}

// collect retires the rows whose stamps are in the file by now. shared reports
// that another program has written to it.
func (r *receipts) collect() (shared bool, err error) {
	r.reading.Lock()
	defer r.reading.Unlock()
	err = r.read()
	shared, r.shared = r.shared, false
	return shared, err
}

func (r *receipts) read() error {
	if r.tail == nil {
		return nil
	}
	stamps, forked, err := r.tail.Read()
	r.found, r.shared = append(r.found, stamps...), r.shared || forked
	if err != nil || len(r.found) == 0 {
		return err
	}
	if err := r.tail.Sync(); err != nil {
		return err
	}
	var acks []queue.Ack
	for _, stamp := range r.found {
		if handed, ok := r.forget(stamp); ok {
			acks = append(acks, handed.ack(queue.Accepted, ""))
		}
	}
	r.found = nil
	r.queue.Acknowledge(acks...)
	return nil
}

// giveUp settles the rows that never got a receipt. After a Stop their absence
// has a known cause, and they simply go back.
func (r *receipts) giveUp(stopped bool) {
	r.reading.Lock()
	defer r.reading.Unlock()
	r.mu.Lock()
	var acks []queue.Ack
	for _, handed := range r.expected {
		if stopped && len(r.found) == 0 {
			acks = append(acks, handed.ack(queue.Returned, ""))
		} else {
			acks = append(acks, handed.ack(queue.Uncertain, "pi took the message but did not store it"))
		}
	}
	clear(r.expected)
	r.mu.Unlock()
	r.queue.Acknowledge(acks...)
}

func (r *receipts) close() {
	r.reading.Lock()
	defer r.reading.Unlock()
	if r.tail != nil {
		_ = r.tail.Close() // it was only read
		r.tail = nil
	}
}
