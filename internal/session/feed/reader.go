package feed

import (
	"strconv"
	"strings"

	"github.com/pier/pier/client"
)

// batchBytes bounds what a reader takes from the log at once, and so what it
// keeps alive while its write is stuck.
const batchBytes = 256 << 10

// reader is a position in a feed.
type reader struct {
	feed *Feed
	wake chan struct{}

	next    uint64
	placed  bool // next is known
	resumed bool // the client has seen an earlier stream
}

// delivery is an event, and the mark from which to resume after it.
type delivery struct {
	*event
	mark string
}

// join adds a reader, which signals wake whenever it may have something new.
// lastEventID is a list of marks, of which at most one is this feed's.
func (f *Feed) join(lastEventID string, wake chan struct{}) *reader {
	r := &reader{feed: f, wake: wake, resumed: lastEventID != ""}
	for mark := range strings.SplitSeq(lastEventID, ",") {
		if position, ours := strings.CutPrefix(mark, f.epoch+"-"); ours {
			next, err := strconv.ParseUint(position, 10, 64)
			r.next, r.placed = next, err == nil
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.readers[r] = struct{}{}
	return r
}

func (r *reader) leave() {
	r.feed.mu.Lock()
	defer r.feed.mu.Unlock()
	delete(r.feed.readers, r)
}

func (r *reader) signal() {
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

// mark names the reader's position. Without one it names none, and so resumes with a reset.
func (r *reader) mark() string {
	if !r.placed {
		return r.feed.epoch
	}
	return r.feed.epoch + "-" + strconv.FormatUint(r.next, 10)
}

// take appends the next events to batch. more says that others are waiting,
// and ended that none will ever come.
func (r *reader) take(batch []delivery) (_ []delivery, more, ended bool) {
	f := r.feed
	f.mu.Lock()
	defer f.mu.Unlock()
	switch lost := r.next < f.first || r.next > f.end(); {
	case f.relay && lost:
		return batch, false, true
	case lost || !r.placed:
		batch = r.restart(batch)
	}
	for size := 0; r.next < f.end() && size < batchBytes; {
		e := f.log[r.next-f.first]
		r.next++
		if e != nil {
			batch = append(batch, delivery{e, r.mark()})
			size += e.size()
		}
	}
	more = r.next < f.end()
	return batch, more, f.closed && !more
}

// restart moves the reader to the end of the log, by way of the present state.
func (r *reader) restart(batch []delivery) []delivery {
	f := r.feed
	var events []*event
	if r.placed || r.resumed {
		events = append(events, encode(f.sessionID, client.Frame{Payload: &client.Control{Control: client.ControlReset}}))
	}
	if r.placed = true; !f.relay {
		events, r.next = append(events, f.present()...), f.end()
	}
	for i, e := range events {
		mark := r.mark()
		if left := len(events) - 1 - i; left > 0 {
			mark += "~" + strconv.Itoa(left) // no position: part of the state is still to come
		}
		batch = append(batch, delivery{e, mark})
	}
	return batch
}
