// Package scripted is an OpenAI-compatible model on loopback that does what the
// prompt tells it to. It lets real pi run real tools without an API key.
//
// The lines of the latest user message that start with "!" are its script:
//
//	!say TEXT           reply with TEXT
//	!think TEXT         reason aloud
//	!bash COMMAND       call the shell; the script goes on in the next turn
//	!tool NAME {json}   call any tool, likewise
//	!and bash|tool ...  add a parallel call to the one before
//	!hold KEY           stream a little, then wait for Release(KEY)
//	!stream N [RATE]    send N deltas, RATE a second
//	!fill N             send one delta of N bytes
//	!pour KEY N         stream a write of N bytes to poured.txt, and wait halfway for Release(KEY)
//	!usage TOKENS       report that many input tokens
//	!fail STATUS [N]    answer with an HTTP error, always or the first N times
//	!overflow [N]       report a full context, once or the first N times
//	!refuse STATUS N TEXT   answer with an HTTP error whose message is TEXT, the first N times
//	!length [N]         stop at the output limit, always or the first N times
//	!empty [N]          end the reply with nothing in it, always or the first N times
//	!nocall [N]         announce a call and make none, always or the first N times
//	!mute [N]           send nothing but keep-alives, always or the first N times
//	!again              after the last call, start the script over
//
// A message without a script is echoed. A script that ends in a call, or says
// nothing, is followed by "done". A compaction takes its script from its instructions.
// A message that begins with "[pier]" has no script: the one before it goes on.
package scripted

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// Options configures a Model.
type Options struct {
	// Demo answers plain prompts with a little real work, slowly, and keeps no requests.
	Demo bool
}

// Model is a running scripted model.
type Model struct {
	demo   bool
	url    string
	server *http.Server

	mu       sync.Mutex
	changed  chan struct{} // closed and replaced on every change below
	requests []Request
	held     map[string]bool
	released map[string]bool
	// reached counts how often each step that happens only so many times has come up.
	reached map[string]int
}

// Start starts a model on a free port.
func Start(o Options) (*Model, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	m := &Model{
		demo: o.Demo, url: "http://" + listener.Addr().String(), changed: make(chan struct{}),
		held: map[string]bool{}, released: map[string]bool{}, reached: map[string]int{},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", m.complete)
	m.routeControl(mux)
	m.server = &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute}
	go m.server.Serve(listener) //nolint:errcheck // it ends with Close
	return m, nil
}

// URL returns the model's address, without a path.
func (m *Model) URL() string { return m.url }

// Close stops the model and cuts the replies under way.
func (m *Model) Close() error { return m.server.Close() }

// WriteAgentDir makes dir a pi agent folder whose models are scripted/alpha,
// the default, and scripted/beta. There pi retries at once, and compacts even
// a short conversation.
func (m *Model) WriteAgentDir(dir string) error {
	write := func(name string, content object) error {
		data, err := json.MarshalIndent(content, "", "  ")
		return errors.Join(err, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	return errors.Join(
		os.MkdirAll(dir, 0o700),
		write("models.json", object{"providers": object{"scripted": object{
			"baseUrl": m.url + "/v1", "api": "openai-completions", "apiKey": "none",
			"models": []object{
				{
					"id": "alpha", "name": "Scripted alpha", "reasoning": true, "input": []string{"text", "image"},
					"contextWindow": 200_000, "maxTokens": 8192,
					"cost": object{"input": 3, "output": 15, "cacheRead": 0, "cacheWrite": 0},
				},
				{"id": "beta", "name": "Scripted beta", "contextWindow": 200_000, "maxTokens": 8192},
			},
		}}}),
		write("settings.json", object{
			"defaultProvider": "scripted", "defaultModel": "alpha",
			"retry":      object{"maxRetries": 2, "baseDelayMs": 5},
			"compaction": object{"keepRecentTokens": 1},
		}),
	)
}

// Requests returns every request so far, oldest first.
func (m *Model) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Await returns the first request, past or future, that matches.
func (m *Model) Await(ctx context.Context, match func(Request) bool) (Request, error) {
	for next := 0; ; next++ {
		var request Request
		err := m.until(ctx, func() bool {
			if next < len(m.requests) {
				request = m.requests[next]
			}
			return next < len(m.requests)
		})
		if err != nil || match(request) {
			return request, err
		}
	}
}

// Held returns once a reply has reached "!hold key".
func (m *Model) Held(ctx context.Context, key string) error {
	return m.until(ctx, func() bool { return m.held[key] })
}

// Release lets every reply pass "!hold key", now and later.
func (m *Model) Release(key string) {
	m.change(func() { m.released[key] = true })
}

func (m *Model) change(apply func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	apply()
	close(m.changed)
	m.changed = make(chan struct{})
}

// until waits for a condition, which it checks under the lock.
func (m *Model) until(ctx context.Context, condition func() bool) error {
	for {
		m.mu.Lock()
		met, changed := condition(), m.changed
		m.mu.Unlock()
		if met {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
