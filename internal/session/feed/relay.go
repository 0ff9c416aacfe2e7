package feed

import (
	"encoding/json"
	"io"

	"github.com/tmaxmax/go-sse"

	"github.com/pier/pier/client"
)

// Relay returns a feed, for one reader, that repeats another server's stream
// from its start and closes with it. It knows no state of its own, so a reader
// that falls off its log is ended, and starts anew when it reconnects.
func Relay(sessionID string, stream io.Reader) *Feed {
	f := New(sessionID)
	f.relay = true
	go func() {
		defer f.Close()
		for event, err := range sse.Read(stream, &sse.ReadConfig{MaxEventSize: 2 * largestFrame}) {
			if err != nil {
				return
			}
			var frame client.Frame
			if json.Unmarshal([]byte(event.Data), &frame) == nil { // some events hold only a position
				f.Publish(frame)
			}
		}
	}()
	return f
}
