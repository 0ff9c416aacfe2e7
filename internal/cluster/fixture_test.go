package cluster

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/store/storetest"
	"github.com/pier/pier/internal/testkit/polltest"
)

// longLease is for the nodes whose term a test never lets run out.
const longLease = time.Hour

// everywhere is a folder that every node has. Each also has /only/NAME.
const everywhere = "/project"

// testNode serves /ID by taking that session, and replies with its own name.
type testNode struct {
	*Node
	t       testing.TB
	server  *httptest.Server
	link    *storetest.Link
	full    atomic.Bool
	adopted chan string
	// local, if set, serves in place of that.
	local atomic.Pointer[http.HandlerFunc]
}

func startNode(t testing.TB, name, database string, lease time.Duration) *testNode {
	t.Helper()
	n := &testNode{t: t, server: httptest.NewUnstartedServer(nil), link: storetest.NewLink(t, database), adopted: make(chan string, 100)}
	var err error
	n.Node, err = Join(t.Context(), Options{
		Store: storetest.Open(t, store.Options{URL: n.link.URL}), Advertise: "http://" + n.server.Listener.Addr().String(),
		HasFolder: func(path string) bool { return path == everywhere || path == "/only/"+name },
		Lease:     func() time.Duration { return lease }, Room: func() bool { return !n.full.Load() }, Log: slog.New(slog.DiscardHandler),
	})
	check(t, err)
	n.Orphans(func(id string) { n.adopted <- id })
	routed := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		target := Target{SessionID: strings.TrimPrefix(r.URL.Path, "/"), Cwd: r.URL.Query().Get("cwd")}
		n.Route(w, r, body, target, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { n.serve(w, r, name, target) }))
	})
	n.server.Config.Handler = n.Admit(routed, routed)
	n.server.Start()
	t.Cleanup(func() {
		n.server.CloseClientConnections()
		n.server.Close()
		n.link.Mend()
		check(t, n.Close()) // on connections that were just broken
	})
	return n
}

func (n *testNode) serve(w http.ResponseWriter, r *http.Request, name string, target Target) {
	if local := n.local.Load(); local != nil {
		(*local)(w, r)
		return
	}
	if target.SessionID != "" && !n.holds(target.SessionID) {
		_, err := n.Acquire(r.Context(), target.SessionID)
		if _, ok := errors.AsType[*Elsewhere](err); ok {
			http.Error(w, "elsewhere", http.StatusMisdirectedRequest)
			return
		} else if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
	}
	body, _ := io.ReadAll(r.Body)
	fmt.Fprintf(w, "%s%s", name, body)
}

func (n *testNode) serveWith(local http.HandlerFunc) { n.local.Store(&local) }

func (n *testNode) create(id, cwd string) {
	check(n.t, n.Store.Create(n.t.Context(), store.Session{Session: client.Session{SessionID: id, Cwd: cwd}}))
}

// own creates a session and takes it, as soon as the node has a term.
func (n *testNode) own(id string) *Lease {
	n.create(id, everywhere)
	return n.take(id)
}

func (n *testNode) take(id string) (lease *Lease) {
	n.t.Helper()
	polltest.UntilNil(n.t, func() (err error) {
		lease, err = n.Acquire(n.t.Context(), id)
		return err
	})
	return lease
}

func (n *testNode) write(id string, lease *Lease) error {
	return n.Store.Commit(n.t.Context(), store.Write{SessionID: id, Fence: lease.Fence(), Dismiss: []string{"x"}})
}

func (n *testNode) request(method, path, body string) *http.Request {
	r, err := http.NewRequestWithContext(n.t.Context(), method, n.server.URL+path, strings.NewReader(body))
	check(n.t, err)
	return r
}

// post returns the status and the body of the reply, or the failure to get one.
func (n *testNode) post(path, body string) string { return do(n.request(http.MethodPost, path, body)) }

func do(r *http.Request) string {
	reply, err := http.DefaultClient.Do(r)
	if err != nil {
		return err.Error()
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(reply.StatusCode, " ", string(body))
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func begins(t testing.TB, got, want string) {
	t.Helper()
	if !strings.HasPrefix(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func receive[T any](t testing.TB, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(time.Minute):
		t.Fatal("nothing came")
	}
	return value
}
