package idempotency

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/store/storetest"
)

// counter answers with how often it has run.
type counter struct {
	runs   atomic.Int64
	status int
}

func (c *counter) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	w.WriteHeader(c.status)
	fmt.Fprint(w, c.runs.Add(1))
}

func request(target, key string) *http.Request {
	r := httptest.NewRequest(http.MethodPost, target, nil)
	r.Header.Set(client.KeyHeader, key)
	return r
}

func ask(l *Ledger, r *http.Request, body string, next http.Handler) string {
	w := httptest.NewRecorder()
	l.Serve(w, r, []byte(body), next)
	return fmt.Sprint(w.Code, " ", w.Body)
}

func TestRepeats(t *testing.T) {
	db, next := storetest.SQLite(t), &counter{status: http.StatusCreated}
	for _, step := range []struct{ name, target, key, body, want string }{
		{"the first", "/a", "k", "x", "201 1"},
		{"a repeat", "/a", "k", "x", "201 1"},
		{"another body", "/a", "k", "y", "409 "},
		{"another query", "/a?q", "k", "x", "409 "},
		{"another key", "/a", "l", "x", "201 2"},
		{"another route", "/b", "k", "x", "201 3"},
		{"a repeat after a conflict", "/a", "k", "x", "201 1"},
	} {
		// Each step has a new ledger, as after a restart.
		if got := ask(New(db), request(step.target, step.key), step.body, next); !strings.HasPrefix(got, step.want) {
			t.Errorf("%s got %s, want %s", step.name, got, step.want)
		}
	}
}

func TestARefusalLeavesTheKeyFree(t *testing.T) {
	l, next := New(storetest.SQLite(t)), &counter{status: http.StatusBadRequest}
	ask(l, request("/a", "k"), "wrong", next)
	next.status = http.StatusOK
	if got := ask(l, request("/a", "k"), "right", next); got != "200 2" {
		t.Errorf("got %s", got)
	}
}

func TestSimultaneousRepeatsRunOnce(t *testing.T) {
	l, next := New(storetest.SQLite(t)), &counter{status: http.StatusOK}
	var callers sync.WaitGroup
	for range 16 {
		callers.Go(func() {
			if got := ask(l, request("/a", "k"), "x", next); got != "200 1" {
				t.Errorf("got %s", got)
			}
		})
	}
	callers.Wait()
	if len(l.running) != 0 {
		t.Errorf("%d keys are still claimed", len(l.running))
	}
}

func TestAClientThatLeavesFindsItsReplyLater(t *testing.T) {
	l, next := New(storetest.SQLite(t)), &counter{status: http.StatusOK}
	ctx, leave := context.WithCancel(t.Context())
	ask(l, request("/a", "k").WithContext(ctx), "x", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if leave(); r.Context().Err() != nil {
			t.Error("the work was cancelled")
		}
		next.ServeHTTP(w, r)
	}))
	if got := ask(l, request("/a", "k"), "x", next); got != "200 1" {
		t.Errorf("got %s", got)
	}
}

func TestAFormIsTheSameUnderAnotherBoundary(t *testing.T) {
	l, next := New(storetest.SQLite(t)), &counter{status: http.StatusOK}
	for _, boundary := range []string{"one", "another"} {
		r := request("/a", "k")
		r.Header.Set("Content-Type", "multipart/form-data; boundary="+boundary)
		if got := ask(l, r, fmt.Sprintf("--%s\r\n\r\ndata\r\n--%[1]s--", boundary), next); got != "200 1" {
			t.Errorf("got %s", got)
		}
	}
}

func TestNothingRunsWithoutTheStore(t *testing.T) {
	db, next := storetest.SQLite(t), &counter{status: http.StatusOK}
	if err := db.Close(); err != nil {
		t.Fatal(err)
	}
	if got := ask(New(db), request("/a", "k"), "x", next); !strings.HasPrefix(got, "503") || next.runs.Load() != 0 {
		t.Errorf("got %s after %d runs", got, next.runs.Load())
	}
}
