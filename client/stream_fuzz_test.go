package client

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// Wherever a connection breaks, and whichever line ending of the standard it uses, a
// reader has the events that came whole and resumes after the last of them.
func FuzzStreamCutAnywhere(f *testing.F) {
	f.Add("a\n\ndata: b|\u2028|", uint16(150), uint8(0))
	f.Add("one|two", uint16(1000), uint8(1))
	f.Add("one|two", uint16(100), uint8(2))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, r.URL.Query().Get("stream"))
	}))
	defer server.Close()
	f.Fuzz(func(t *testing.T, deltas string, cut uint16, ending uint8) {
		end := []string{"\n", "\r\n", "\r"}[ending%3]
		stream, want := "retry: 1000"+end+end, []string{}
		for i, delta := range strings.SplitN(strings.ToValidUTF8(deltas, ""), "|", 20) {
			data, _ := json.Marshal(Frame{Chunk: &Chunk{Delta: delta}})
			stream += strings.Join([]string{": alive", "", fmt.Sprint("id: ", i+1), "data: " + string(data), "", ""}, end)
			if len(stream)-len(end) < int(cut) { // a CR ends a line before its LF has come
				want = append(want, delta)
			}
		}
		got := []string{}
		reader := follower{
			client: New(server.URL, ""), path: "events?" + url.Values{"stream": {stream[:min(int(cut), len(stream))]}}.Encode(),
			yield: func(frame Frame, _ error) bool {
				got = append(got, frame.Chunk.Delta)
				return true
			},
		}
		err := reader.connect(t.Context())
		if resumes, _ := strconv.Atoi(reader.lastEventID); !passing(err) || !slices.Equal(got, want) || resumes != len(want) {
			t.Errorf("got %q up to id %q, %v; want %q", got, reader.lastEventID, err, want)
		}
	})
}
