package driver

import (
	"slices"
	"time"

	"github.com/pier/pier/internal/pi/transcript"
	"github.com/pier/pier/queue"
)

type handedRow struct {
	attemptID string
	row       queue.Row
	announced bool
}

func (h handedRow) ack(outcome queue.Outcome, reason string) queue.Ack {
	return queue.Ack{AttemptID: h.attemptID, RowID: h.row.ID, Outcome: outcome, Error: reason}
}

func (d *Driver) expect(stamp string, handed handedRow) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.expected[stamp] = handed
	delete(d.overtaken, stamp)
}

func (d *Driver) forget(stamp string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.expected, stamp)
}

func (d *Driver) lookup(stamp string) (handedRow, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	handed, ok := d.expected[stamp]
	return handed, ok
}

// Waiting reports whether pi has a row for which there is no receipt yet.
func (d *Driver) Waiting() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.expected) > 0
}

// Follow turns to a session file. Without one, as under --no-session, a row's
// message counts as stored once it is announced.
func (d *Driver) Follow(file string, from transcript.Bookmark) {
	d.Close()
	d.reading.Lock()
	defer d.reading.Unlock()
	d.tail = nil
	if file != "" {
		d.tail = transcript.Follow(file, from)
	}
}

// Close releases the file until it is next read.
func (d *Driver) Close() {
	d.reading.Lock()
	defer d.reading.Unlock()
	if d.tail != nil {
		d.tail.Close()
	}
}

// Announce notes that pi is about to write a stamped message, and calls entered
// with its row. pi says nothing once it has, so the file is watched for a moment,
// off the delivery path. The next Collect catches what this misses.
func (d *Driver) Announce(stamp string, entered func(queue.Row)) {
	row, ok := d.announce(stamp)
	if !ok {
		return
	}
	entered(row)
	go func() {
		for delay := time.Millisecond; delay < 5*time.Second && d.lookFor(stamp); delay *= 2 {
			time.Sleep(delay)
		}
	}()
}

// announce finds a row even if it has been retired: pi may write it before its event is read.
func (d *Driver) announce(stamp string) (queue.Row, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if handed, ok := d.expected[stamp]; ok {
		handed.announced = true
		d.expected[stamp] = handed
		return handed.row, true
	}
	row, ok := d.overtaken[stamp]
	delete(d.overtaken, stamp)
	return row, ok
}

func (d *Driver) lookFor(stamp string) (again bool) {
	d.reading.Lock()
	defer d.reading.Unlock()
	if _, waiting := d.lookup(stamp); !waiting {
		return false
	}
	if d.tail == nil {
		d.retire(stamp)
	}
	return d.readOn() == nil
}

// Trouble is what is wrong with the session file. The zero value is nothing.
type Trouble struct {
	// Forked and Lost are as in transcript.News.
	Forked, Lost bool
	// Err means that it cannot be read or synced.
	Err error
}

// Collect retires the rows whose stamps are in the file by now, and counts what
// has been spent. It reports each trouble once.
func (d *Driver) Collect() Trouble {
	d.reading.Lock()
	defer d.reading.Unlock()
	err := d.readOn()
	trouble := d.trouble
	trouble.Err, d.trouble = err, Trouble{}
	return trouble
}

// Continues reports whether an entry that pi writes after this one would continue the file as last read.
func (d *Driver) Continues(entryID string) bool {
	d.reading.Lock()
	defer d.reading.Unlock()
	return d.tail == nil || !d.tail.Torn && (d.tail.Last == entryID || d.tail.Offset == 0)
}

func (d *Driver) readOn() error {
	if d.tail == nil {
		return nil
	}
	news, err := d.tail.Read()
	d.read(news.Usage, d.tail.Bookmark)
	d.trouble.Forked, d.trouble.Lost = d.trouble.Forked || news.Forked, d.trouble.Lost || news.Lost
	d.found = append(d.found, slices.DeleteFunc(news.Stamps, func(stamp string) bool {
		_, expected := d.lookup(stamp)
		return !expected
	})...)
	if err != nil || len(d.found) == 0 {
		return err
	}
	if err := d.tail.Sync(); err != nil {
		return err
	}
	d.retire(d.found...)
	d.found = nil
	return nil
}

func (d *Driver) retire(stamps ...string) {
	var acks []queue.Ack
	d.mu.Lock()
	for _, stamp := range stamps {
		handed, ok := d.expected[stamp]
		delete(d.expected, stamp)
		if !ok {
			continue
		}
		acks = append(acks, handed.ack(queue.Accepted, ""))
		if !handed.announced {
			d.overtaken[stamp] = handed.row
		}
	}
	d.mu.Unlock()
	d.queue.Acknowledge(acks...)
}

// GiveUp settles the rows that never got a receipt. With a doubt they are
// uncertain. Without one their absence has a known cause, and they simply go back.
func (d *Driver) GiveUp(doubt string) {
	d.reading.Lock()
	defer d.reading.Unlock()
	if doubt == "" && len(d.found) > 0 {
		doubt = "pi's session file could not be synced"
	}
	outcome := queue.Uncertain
	if doubt == "" {
		outcome = queue.Returned
	}
	d.mu.Lock()
	var acks []queue.Ack
	for _, handed := range d.expected {
		acks = append(acks, handed.ack(outcome, doubt))
	}
	clear(d.expected)
	d.mu.Unlock()
	d.queue.Acknowledge(acks...)
}
