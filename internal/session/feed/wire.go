package feed

import (
	"bufio"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/pier/pier/internal/util/accepts"
)

// writeSize is how much is gathered into one write, and the most that one deadline covers.
const writeSize = 16 << 10

// wire writes a stream's bytes, as gzip if the client takes it. After a failed
// write it takes no more, and flush returns the error.
type wire struct {
	buffer  *bufio.Writer
	control *http.ResponseController
	body    io.Writer // the response, or a *gzip.Writer on it
	unsent  bool      // body was written to since the last flush
}

func newWire(w http.ResponseWriter, r *http.Request) *wire {
	out := &wire{control: http.NewResponseController(w), body: w}
	out.buffer = bufio.NewWriterSize(out, writeSize)
	h := w.Header()
	h.Set("Content-Type", "text/event-stream")
	h.Set("Cache-Control", "no-store, no-transform")
	h.Set("X-Accel-Buffering", "no") // nginx
	h.Add("Vary", "Accept-Encoding")
	if accepts.Gzip(r) {
		h.Set("Content-Encoding", "gzip")
		// A stateless compressor holds nothing back, and keeps no memory between
		// writes. Any other would keep about a megabyte for each reader.
		out.body, _ = gzip.NewWriterLevel(w, gzip.StatelessCompression) // the level is valid
	}
	return out
}

func (o *wire) text(pieces ...string) {
	for _, piece := range pieces {
		_, _ = o.buffer.WriteString(piece)
	}
}

func (o *wire) event(e *event) { _, _ = o.buffer.Write(e.text) }

func (o *wire) flush() error {
	if err := o.buffer.Flush(); err != nil || !o.unsent {
		return err
	}
	o.unsent = false
	return o.control.Flush()
}

func (o *wire) close() {
	if compressor, ok := o.body.(*gzip.Writer); ok {
		_ = compressor.Close() // the client may be gone
	}
}

// Write takes what the buffer has gathered. Each piece has its own deadline, so
// that a slow link is not taken for a stalled one.
func (o *wire) Write(data []byte) (written int, err error) {
	o.unsent = true
	for piece := range slices.Chunk(data, writeSize) {
		if err := o.control.SetWriteDeadline(time.Now().Add(patience)); err != nil {
			return written, err
		}
		if _, err := o.body.Write(piece); err != nil {
			return written, err
		}
		written += len(piece)
	}
	return written, nil
}
