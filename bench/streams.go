package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
)

// reader follows an event stream up to a text.
type reader struct {
	done chan error
	size int
	// arrivals[i] is when the delta "i " came.
	arrivals []time.Time
}

func follow(stream io.ReadCloser, last string) *reader {
	r := &reader{done: make(chan error, 1)}
	go func() {
		defer stream.Close()
		lines := bufio.NewScanner(stream)
		lines.Buffer(nil, 16<<20)
		for lines.Scan() {
			r.size += len(lines.Bytes()) + 1
			r.note(lines.Bytes())
			if bytes.Contains(lines.Bytes(), []byte(last)) {
				r.done <- nil
				return
			}
		}
		r.done <- fmt.Errorf("a stream ended after %d bytes, before %q (%w)", r.size, last, lines.Err())
	}()
	return r
}

// note counts a delta only if it follows the one before, so a gap shows in the count.
func (r *reader) note(line []byte) {
	_, rest, _ := bytes.Cut(line, []byte(`"delta":"`))
	text, _, _ := bytes.Cut(rest, []byte(`"`))
	for word := range strings.FieldsSeq(string(text)) {
		if word == strconv.Itoa(len(r.arrivals)) {
			r.arrivals = append(r.arrivals, time.Now())
		}
	}
}

func (r *reader) await(t *trial) *reader {
	select {
	case err := <-r.done:
		check(err)
	case <-t.ctx.Done():
		check(t.ctx.Err())
	}
	return r
}

// broadcast streams 2,000 deltas to readers, beside stalled ones that read
// nothing. It returns the subject's CPU time, and the milliseconds from when
// each delta was due at the model until each reader had it.
func (t *trial) broadcast(s server, readers, stalled int) (cpu time.Duration, delays []float64) {
	const deltas, rate = 2000, 500
	id := t.hold(s, "broadcast", fmt.Sprint("!stream ", deltas, " ", rate))
	var all []*reader
	for range readers {
		all = append(all, follow(s.events(id), fmt.Sprint(deltas-1, " ")))
	}
	for range stalled {
		defer s.events(id).Close()
	}
	t.pause()
	before, began := t.cpu(), time.Now()
	t.Model.Release("broadcast")
	for _, r := range all {
		r.await(t)
	}
	cpu = t.cpu() - before
	for _, r := range all {
		expect(len(r.arrivals) == deltas, "a reader missed delta %d", len(r.arrivals))
		for i, at := range r.arrivals {
			delays = append(delays, ms(at.Sub(began))-1000*float64(i)/rate)
		}
	}
	return cpu, delays
}
