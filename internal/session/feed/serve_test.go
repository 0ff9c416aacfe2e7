package feed

import (
	"bufio"
	"context"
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
	"time"

	"github.com/tmaxmax/go-sse"
)

// withPatience changes how long a write may take.
type withPatience struct {
	http.ResponseWriter
	limit time.Duration
}

func (w withPatience) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w withPatience) SetWriteDeadline(time.Time) error {
	return http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(w.limit))
}

// serve drops no reader, however slow the machine is.
func serve(t testing.TB, feeds ...*Feed) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		Serve(r.Context(), withPatience{w, time.Hour}, r, feeds...)
	}))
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

func TestEveryEncodingDeliversEachFrameAsItComes(t *testing.T) {
	texts := []string{"small", strings.Repeat("é<", 1000), "a\nb", strings.Repeat("0123456789", 20_000), "last"}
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

	padding, next := strings.Repeat("x", 100), 0
	for lines := bufio.NewScanner(healthy.Body); lines.Scan(); {
		data, ok := strings.CutPrefix(lines.Text(), "data: ")
		if !ok {
			continue
		}
		if next > 0 && !strings.Contains(data, fmt.Sprintf(`"%d x`, next)) {
			t.Fatalf("the healthy reader got %q in place of frame %d", data, next)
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
	all, err := io.ReadAll(stalled.Body)
	if _, after, _ := strings.Cut(string(all), `"reset"`); err != nil || strings.Count(after, "data: ") != 1 || !strings.Contains(after, `"state"`) {
		t.Errorf("after its reset, the stalled reader got %.300q, %v", after, err)
	}
}

func TestAReaderThatTakesNothingIsDropped(t *testing.T) {
	f, dropped := New("s"), make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer close(dropped)
		_ = http.NewResponseController(w).Flush() // so that connect returns, however short the patience
		Serve(r.Context(), withPatience{w, 20 * time.Millisecond}, r, f)
	}))
	defer server.Close()
	stalled := connect(t, server.URL, http.Header{"Accept-Encoding": {"identity"}})
	defer stalled.Body.Close()
	large, deadline := note(strings.Repeat("x", batchBytes)), time.After(time.Minute)
	for ; ; f.Publish(large) {
		select {
		case <-dropped:
			return
		case <-deadline:
			t.Fatal("the reader is still served")
		case <-time.After(time.Millisecond):
		}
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
