// Package idempotency answers a repeated request with its first reply.
//
// Only a success is kept. A refusal changed nothing, so its repeat may run.
package idempotency

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"mime"
	"net/http"
	"sync"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/api/problem"
	"github.com/pier/pier/internal/store"
)

// Ledger keeps replies by route and key.
type Ledger struct {
	store *store.Store

	mu      sync.Mutex
	running map[string]chan struct{} // closed when the request under that key ends
}

// New returns a ledger that keeps its replies in db.
func New(db *store.Store) *Ledger { return &Ledger{store: db, running: map[string]chan struct{}{}} }

// Serve runs next, which replies in JSON, unless r's key has been answered.
// body is the whole body of r.
func (l *Ledger) Serve(w http.ResponseWriter, r *http.Request, body []byte, next http.Handler) {
	key := r.URL.EscapedPath() + " " + r.Header.Get(client.KeyHeader)
	release, err := l.claim(r.Context(), key)
	if err != nil {
		problem.Unavailable(err).Write(w)
		return
	}
	defer release()

	// A client that leaves will ask again, so the work and its record must both finish.
	ctx := context.WithoutCancel(r.Context())
	content := fingerprint(r, body)
	reply, repeated, err := l.store.Reply(ctx, key)
	switch {
	case err != nil:
	case !repeated:
		first := recorder{header: w.Header(), reply: store.Reply{Fingerprint: content, Status: http.StatusOK}}
		next.ServeHTTP(&first, r.WithContext(ctx))
		if reply = first.reply; reply.Status < http.StatusMultipleChoices {
			err = l.store.PutReply(ctx, key, reply)
		}
	case reply.Fingerprint != content:
		problem.New(http.StatusConflict, client.CodeConflict, "this %s was already used for a different request", client.KeyHeader).Write(w)
		return
	}
	if err != nil {
		problem.Unavailable(err).Write(w)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(reply.Status)
	_, _ = w.Write(reply.Body) // fails only if the client has left
}

// claim waits until no other request runs under key.
func (l *Ledger) claim(ctx context.Context, key string) (release func(), err error) {
	mine := make(chan struct{})
	for {
		l.mu.Lock()
		other, taken := l.running[key]
		if !taken {
			l.running[key] = mine
		}
		l.mu.Unlock()
		if !taken {
			break
		}
		select {
		case <-other:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.running, key)
		close(mine)
	}, nil
}

// fingerprint leaves out a form's boundary, which clients choose anew each time.
func fingerprint(r *http.Request, body []byte) string {
	if _, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); params["boundary"] != "" {
		body = bytes.ReplaceAll(body, []byte("--"+params["boundary"]), []byte("--"))
	}
	sum := sha256.New()
	sum.Write([]byte(r.URL.RawQuery + "\n"))
	sum.Write(body)
	return hex.EncodeToString(sum.Sum(nil))
}

// recorder holds a reply back until it is stored.
type recorder struct {
	header http.Header
	reply  store.Reply
}

func (r *recorder) Header() http.Header    { return r.header }
func (r *recorder) WriteHeader(status int) { r.reply.Status = status }

func (r *recorder) Write(data []byte) (int, error) {
	r.reply.Body = append(r.reply.Body, data...)
	return len(data), nil
}
