package feed

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/pier/pier/internal/util/accepts"
)

const (
	// An event of this size is worth compressing.
	largeEvent = 1 << 10
	// Small pieces are gathered into writes of about this size.
	writeSize = 16 << 10

	gzipHeader = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff" // RFC 1952: no name, no time
	syncBlock  = "\x00\x00\x00\xff\xff"                     // RFC 1951: empty, and makes a decoder hand over what it has
	lastBlock  = "\x01\x00\x00\xff\xff"
)

// wire writes a stream's bytes, as gzip if the client takes it.
//
// A compressor for each reader would cost about a megabyte and repeat the same
// work for all of them. So the gzip stream is assembled instead: large events
// go as the blocks they share, and all else as stored blocks.
type wire struct {
	w       http.ResponseWriter
	control *http.ResponseController
	pending []byte
	unsent  bool // something was written since the last flush
	err     error

	gzip        bool
	sum, length uint32
}

func newWire(w http.ResponseWriter, r *http.Request) *wire {
	out := &wire{w: w, control: http.NewResponseController(w), gzip: accepts.Gzip(r)}
	h := w.Header()
	h.Set("Content-Type", "text/event-stream")
	h.Set("Cache-Control", "no-store, no-transform")
	h.Set("X-Accel-Buffering", "no") // nginx
	h.Add("Vary", "Accept-Encoding")
	if out.gzip {
		h.Set("Content-Encoding", "gzip")
		out.write([]byte(gzipHeader))
	}
	return out
}

func (o *wire) text(pieces ...string) {
	for _, piece := range pieces {
		o.pending = append(o.pending, piece...)
	}
}

func (o *wire) event(e *event) {
	if e.size() < largeEvent {
		if o.pending = append(o.pending, e.text...); len(o.pending) >= writeSize {
			o.drain()
		}
		return
	}
	o.drain()
	if o.gzip {
		o.count(e.text)
		o.write(e.deflated())
	} else {
		o.write(e.text)
	}
}

func (o *wire) drain() {
	for block := range slices.Chunk(o.pending, math.MaxUint16) {
		if o.gzip {
			n := uint16(len(block))
			o.count(block)
			o.write([]byte{0, byte(n), byte(n >> 8), byte(^n), byte(^n >> 8)})
		}
		o.write(block)
	}
	o.pending = o.pending[:0]
}

func (o *wire) flush() error {
	o.drain()
	if o.unsent && o.gzip {
		o.write([]byte(syncBlock))
	}
	if o.unsent && o.err == nil {
		o.err = o.control.Flush()
	}
	o.unsent = false
	return o.err
}

func (o *wire) close() {
	if o.gzip {
		o.write(binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32([]byte(lastBlock), o.sum), o.length))
	}
}

func (o *wire) count(plain []byte) {
	o.sum = crc32.Update(o.sum, crc32.IEEETable, plain)
	o.length += uint32(len(plain))
}

// write gives each piece of data its own deadline, so that a slow link is not
// taken for a stalled one.
func (o *wire) write(data []byte) {
	for piece := range slices.Chunk(data, writeSize) {
		if o.err != nil {
			return
		}
		if !o.unsent || len(piece) >= largeEvent {
			o.err = o.control.SetWriteDeadline(time.Now().Add(patience))
		}
		if o.unsent = true; o.err == nil {
			_, o.err = o.w.Write(piece)
		}
	}
}
