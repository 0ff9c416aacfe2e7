package feed

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/pier/pier/client"
)

// A client bounds the events that it reads, and could never get past a larger one.
const (
	largestFrame = 8 << 20
	largestDelta = 256 << 10
)

var errTooLarge = fmt.Errorf("it holds more than %d MiB", largestFrame>>20)

// divided returns the frames with each long delta as several.
func divided(frames []client.Frame) (short []client.Frame) {
	long := func(f client.Frame) bool { return f.Chunk != nil && len(f.Chunk.Delta) > largestDelta }
	if !slices.ContainsFunc(frames, long) {
		return frames
	}
	for _, frame := range frames {
		for long(frame) {
			head, rest, cut := *frame.Chunk, *frame.Chunk, largestDelta
			for cut > largestDelta-utf8.UTFMax && !utf8.RuneStart(head.Delta[cut]) {
				cut--
			}
			head.Delta, rest.Delta = head.Delta[:cut], head.Delta[cut:]
			frame.Chunk = &head
			short = append(short, frame)
			frame.Chunk = &rest
		}
		short = append(short, frame)
	}
	return short
}

// event is a frame as server-sent event text, without the id line, which
// depends on the reader.
type event struct{ text []byte }

func encode(sessionID string, frame client.Frame) *event {
	frame.Kind, frame.ProtocolVersion = client.KindControl, client.ProtocolVersion
	if frame.Chunk != nil {
		frame.Kind = client.KindChunk
	}
	frame.SessionID = cmp.Or(frame.SessionID, sessionID)

	text := bytes.NewBufferString("event: " + frame.Kind + "\ndata: ")
	encoder := json.NewEncoder(text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(frame) // fails if raw JSON from pi is malformed
	if text.Len() > largestFrame {
		err = errTooLarge
	}
	if err != nil {
		problem := client.Control{Control: client.ControlError, Code: "BAD_FRAME", Message: "a frame was dropped: " + err.Error()}
		return encode(sessionID, client.Frame{Payload: &problem})
	}
	text.WriteByte('\n')
	return &event{text: text.Bytes()}
}

func (e *event) size() int { return len(e.text) }
