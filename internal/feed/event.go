package feed

import (
	"bytes"
	"cmp"
	"encoding/json"
	"sync"

	"github.com/klauspost/compress/flate"

	"github.com/pier/pier/client"
)

// event is a frame as server-sent event text, without the id line, which
// depends on the reader.
type event struct {
	text []byte

	once   sync.Once
	blocks []byte
}

func encode(sessionID string, frame client.Frame) *event {
	frame.Kind, frame.ProtocolVersion = client.KindControl, client.ProtocolVersion
	if frame.Chunk != nil {
		frame.Kind = client.KindChunk
	}
	frame.SessionID = cmp.Or(frame.SessionID, sessionID)

	text := bytes.NewBufferString("event: " + frame.Kind + "\ndata: ")
	encoder := json.NewEncoder(text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(frame); err != nil { // raw JSON from pi was malformed
		problem := client.Control{Control: client.ControlError, Code: "BAD_FRAME", Message: "a frame was dropped: " + err.Error()}
		return encode(sessionID, client.Frame{Payload: &problem})
	}
	text.WriteByte('\n')
	return &event{text: text.Bytes()}
}

func (e *event) size() int { return len(e.text) }

// deflated returns the text as DEFLATE blocks that refer to nothing before
// them and end on a byte, so that they fit anywhere in any reader's stream.
func (e *event) deflated() []byte {
	e.once.Do(func() {
		var blocks bytes.Buffer
		_ = flate.StatelessDeflate(&blocks, e.text, false, nil) // a Buffer takes every write
		e.blocks = blocks.Bytes()
	})
	return e.blocks
}
