package feed

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tmaxmax/go-sse"
	"pgregory.net/rapid"

	"github.com/pier/pier/client"
)

func chunk(kind, delta string) client.Frame {
	return client.Frame{Chunk: &client.Chunk{Type: kind, ID: "t", Delta: delta}}
}

func tool(kind, call, output string, preliminary bool) client.Frame {
	return client.Frame{Chunk: &client.Chunk{Type: kind, ToolCallID: call, Output: &output, Preliminary: preliminary}}
}

func note(text string) client.Frame {
	return client.Frame{Payload: &client.Control{Control: client.ControlError, Message: text}}
}

func busy(is bool) client.Frame {
	return client.Frame{Payload: &client.Control{Control: client.ControlState, Snapshot: &client.State{Session: client.Session{Busy: is}}}}
}

// brief names a frame in a word or two.
func brief(data string) string {
	var f client.Frame
	if err := json.Unmarshal([]byte(data), &f); err != nil {
		return err.Error()
	}
	switch c := f.Chunk; {
	case c != nil && c.Output != nil:
		return strings.TrimSpace(c.Type + " " + c.ToolCallID + " " + *c.Output)
	case c != nil:
		return strings.TrimSpace(c.Type + " " + c.Delta)
	case f.Payload.Message != "":
		return f.Payload.Message
	}
	return f.Payload.Control
}

// catchUp returns what a reader gets that joins now, and the mark after each frame.
func catchUp(f *Feed, lastEventID string) (frames, marks []string) {
	r := f.join(lastEventID, make(chan struct{}, 1))
	defer r.leave()
	for more := true; more; {
		var batch []delivery
		batch, more, _ = r.take(nil)
		for _, d := range batch {
			_, data, _ := strings.Cut(string(d.text), "data: ")
			frames, marks = append(frames, brief(data)), append(marks, d.mark)
		}
	}
	return frames, append(marks, r.mark())
}

func position(f *Feed) string {
	_, marks := catchUp(f, "")
	return marks[len(marks)-1]
}

func expect(t *testing.T, f *Feed, lastEventID string, want ...string) {
	t.Helper()
	if got, _ := catchUp(f, lastEventID); !slices.Equal(got, want) {
		t.Errorf("got %.200q, want %.200q", got, want)
	}
}

func TestJoiningGivesThePresentState(t *testing.T) {
	f := New("s")
	f.Stick("a", note("a1"))
	f.Stick("b", note("b1"), note("b2"))
	f.Stick("c", note("c1"))
	f.Publish(note("passing"))
	f.Stick("a", note("a2"))
	f.Unstick("c", note("c closed"))
	expect(t, f, "", "a2", "b1", "b2")
}

func TestJoiningMidReply(t *testing.T) {
	f := New("s")
	f.Publish(chunk("start", ""), chunk("text-start", ""), chunk("text-delta", "Hel"), chunk("text-delta", "lo"))
	expect(t, f, "", "start", "text-start", "text-delta Hello")
	f.Publish(chunk("text-delta", "!"))
	expect(t, f, "", "start", "text-start", "text-delta Hello!")

	f.Publish(chunk("finish", ""), tool("tool-input-available", "1", "", false), tool("tool-input-available", "2", "", false),
		tool("tool-output-available", "1", "old", true), tool("tool-output-available", "1", "new", true),
		tool("tool-output-error", "2", "", false))
	expect(t, f, "", "tool-input-available 1", "tool-output-available 1 new")
}

func TestACutRunLeavesNothingBehind(t *testing.T) {
	f := New("s")
	f.Publish(busy(true), chunk("start", ""), chunk("text-delta", "x"), tool("tool-input-available", "1", "", false), busy(false))
	expect(t, f, "")
}

func TestResumingFromAnUnknownPositionResets(t *testing.T) {
	f := New("s")
	f.Stick("a", note("a"))
	f.Stick("b", note("b"))
	_, marks := catchUp(f, "")
	for name, id := range map[string]string{
		"another feed's":     position(New("s")),
		"garbage":            "?",
		"ahead of the log":   f.epoch + "-99",
		"inside the state":   marks[0],
		"an overflowing one": f.epoch + "-99999999999999999999999",
	} {
		t.Run(name, func(t *testing.T) { expect(t, f, id, "reset", "a", "b") })
	}
	expect(t, f, marks[1])
}

func TestReplacedBulkyStateIsNotReplayed(t *testing.T) {
	f := New("s")
	from, large := position(f), strings.Repeat("x", bulky)
	f.Stick("queue", note(large+"1"))
	f.Publish(note("between"))
	f.Stick("queue", note(large+"2"))
	expect(t, f, from, "between", large+"2")
}

func TestMalformedRawJSONCostsOneFrame(t *testing.T) {
	f := New("s")
	from := position(f)
	f.Publish(client.Frame{Chunk: &client.Chunk{Type: "data-x", Data: json.RawMessage("{")}}, note("next"))
	if got, _ := catchUp(f, from); len(got) != 2 || !strings.HasPrefix(got[0], "a frame was dropped") || got[1] != "next" {
		t.Errorf("got %q", got)
	}
}

// However often a reader is cut off, and wherever, it ends up with the reply exactly once.
func TestResumingNeitherSkipsNorRepeats(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := New("s")
		f.Stick("state", note("state"))
		f.Publish(chunk("start", ""))
		var sent, seen, last string
		read := func(cut bool) {
			frames, marks := catchUp(f, last)
			if cut {
				frames = frames[:rapid.IntRange(0, len(frames)).Draw(t, "received")]
			}
			for i, frame := range frames {
				if delta, ok := strings.CutPrefix(frame, "text-delta "); ok {
					seen += delta
				} else if frame == "reset" {
					seen = ""
				}
				last = marks[i]
			}
		}
		for i, publish := range rapid.SliceOf(rapid.Bool()).Draw(t, "steps") {
			if publish {
				sent += fmt.Sprint(i, ";")
				f.Publish(chunk("text-delta", fmt.Sprint(i, ";")))
			} else {
				read(true)
			}
		}
		if read(false); seen != sent {
			t.Fatalf("saw %q of %q", seen, sent)
		}
	})
}

func serve(t testing.TB, feeds ...*Feed) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { Serve(r.Context(), w, r, feeds...) }))
	t.Cleanup(server.Close)
	return server.URL
}

// connect returns once the server has joined the feeds. Go asks for gzip unless told otherwise.
func connect(t testing.TB, url string, header http.Header) *http.Response {
	r, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	if header != nil {
		r.Header = header
	}
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		t.Fatal(err)
	}
	return response
}

// events yields each event's id and brief, and closes the stream.
func events(t testing.TB, body io.ReadCloser) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		defer body.Close()
		for event, err := range sse.Read(body, &sse.ReadConfig{MaxEventSize: 1 << 24}) {
			if err != nil {
				t.Error(err)
			} else if event.Data != "" && !yield(event.LastEventID, brief(event.Data)) {
				return
			}
		}
	}
}

func rest(t testing.TB, body io.ReadCloser) (frames []string, lastID string) {
	for id, frame := range events(t, body) {
		frames, lastID = append(frames, frame), id
	}
	return frames, lastID
}

// The gzip stream is assembled by hand, so Go's decoder checks it, trailer included.
func TestEveryEncodingDeliversEachFrameAsItComes(t *testing.T) {
	texts := []string{"small", strings.Repeat("é<", largeEvent), "a\nb", strings.Repeat("0123456789", 20_000), "last"}
	for encoding, compressed := range map[string]bool{"": true, "identity": false, "gzip;q=0": false} {
		t.Run("accept "+encoding, func(t *testing.T) {
			f := New("s")
			response := connect(t, serve(t, f), http.Header{"Accept-Encoding": {encoding}})
			defer response.Body.Close()
			if response.Uncompressed != compressed {
				t.Errorf("compressed: %v", response.Uncompressed)
			}
			n := 0
			f.Publish(note(texts[0]))
			for _, got := range events(t, response.Body) {
				if got != texts[n] {
					t.Fatalf("frame %d is %.40q", n, got)
				}
				if n++; n < len(texts) {
					f.Publish(note(texts[n]))
				} else {
					f.Close()
				}
			}
			if n != len(texts) {
				t.Errorf("got %d frames", n)
			}
		})
	}
}

func TestOneIDResumesSeveralFeeds(t *testing.T) {
	a, b := New("a"), New("b")
	url := serve(t, a, b)
	a.Stick("k", note("a1"))
	b.Stick("k", note("b1"))
	first := connect(t, url, nil)
	defer first.Body.Close()
	var last string
	for id, frame := range events(t, first.Body) {
		if last = id; frame == "b1" {
			break
		}
	}
	a.Publish(note("a2"))
	b.Publish(note("b2"))
	b.Close()
	second := connect(t, url, http.Header{"Last-Event-Id": {last}})
	defer second.Body.Close()
	if got, _ := rest(t, second.Body); !slices.Equal(got, []string{"a2", "b2"}) {
		t.Errorf("got %q", got)
	}
}

func TestAStalledReaderCostsNoMemoryAndDelaysNobody(t *testing.T) {
	const total, burst = 100_000, 5_000
	f := New("s")
	f.Stick("state", note("state"))
	url := serve(t, f)
	plain := http.Header{"Accept-Encoding": {"identity"}}
	stalled, healthy := connect(t, url, plain), connect(t, url, plain)
	defer stalled.Body.Close()
	defer healthy.Body.Close()
	before := heap()

	padding, next := strings.Repeat("x", 200), 0
	for event := range sse.Read(healthy.Body, nil) {
		if next > 0 && !strings.Contains(event.Data, fmt.Sprintf(`"%d x`, next)) {
			t.Fatalf("the healthy reader got %q in place of frame %d", event.Data, next)
		}
		if next == total {
			break
		}
		if next%burst == 0 {
			for n := range burst {
				f.Publish(note(fmt.Sprint(next+n+1, " ", padding)))
			}
		}
		next++
	}
	if grown := heap() - before; next != total || grown > 3*logBytes {
		t.Errorf("after %d frames the heap has grown by %d bytes", next, grown)
	}
	f.Close()
	if got, _ := rest(t, stalled.Body); !slices.Equal(got[len(got)-2:], []string{"reset", "state"}) {
		t.Errorf("the stalled reader ended with %.40q", got[len(got)-2:])
	}
}

func heap() int {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestRelay(t *testing.T) {
	owner := New("s")
	owner.Stick("k", note("state"))
	upstream := connect(t, serve(t, owner), nil)
	defer upstream.Body.Close()
	owner.Publish(note("news"))
	owner.Close()
	relayed := connect(t, serve(t, Relay("s", upstream.Body)), http.Header{"Last-Event-Id": {"earlier-3"}})
	defer relayed.Body.Close()
	if got, _ := rest(t, relayed.Body); !slices.Equal(got, []string{"reset", "state", "news"}) {
		t.Errorf("got %q", got)
	}
}

func TestEndingAStreamSendsWhatWasPublished(t *testing.T) {
	f := New("s")
	ctx, end := context.WithCancel(t.Context())
	defer end()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { Serve(ctx, w, r, f) }))
	defer server.Close()
	for range 2 { // once while the stream waits, and once after its end
		response := connect(t, server.URL, nil)
		f.Stick("k", note("last words"))
		end()
		if got, _ := rest(t, response.Body); len(got) == 0 || got[len(got)-1] != "last words" {
			t.Errorf("got %q", got)
		}
		response.Body.Close()
	}
}

func BenchmarkDeltasToAHundredReaders(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		f := New("s")
		url := serve(b, f)
		var readers sync.WaitGroup
		for range 100 {
			response := connect(b, url, nil)
			readers.Go(func() {
				defer response.Body.Close()
				_, _ = io.Copy(io.Discard, response.Body)
			})
		}
		f.Publish(chunk("start", ""))
		for range 2000 {
			f.Publish(chunk("text-delta", "a few words "))
		}
		f.Close()
		readers.Wait()
	}
}
