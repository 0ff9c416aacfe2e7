package cluster

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestRequestReachesTheOwnerWithoutCredentials(t *testing.T) {
	t.Parallel()
	a, b := pair(t, longLease)
	a.own("s")
	a.serveWith(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.WriteHeader(http.StatusConflict)
		fmt.Fprint(w, []string{r.Method, r.URL.RawQuery, string(body), r.Header.Get("Idempotency-Key"), r.Header.Get("Last-Event-ID"),
			r.Header.Get("Authorization") + r.Header.Get("Cookie")})
	})
	r := b.request(http.MethodPatch, "/s?x=%2F", "body")
	for name, value := range map[string]string{"Idempotency-Key": "key", "Last-Event-ID": "7", "Authorization": "Bearer secret", "Cookie": "c=secret"} {
		r.Header.Set(name, value)
	}
	begins(t, do(r), "409 [PATCH x=%2F body key 7 ]")
}

func TestSessionGoesWhereThereIsRoom(t *testing.T) {
	t.Parallel()
	a, b := pair(t, longLease)
	create := "/?cwd=" + everywhere
	a.create("s", everywhere)
	begins(t, a.post(create, ""), "200 a")
	a.full.Store(true)
	begins(t, a.post(create, ""), "200 b")
	begins(t, a.post("/s", " first"), "200 b first")
	b.full.Store(true)
	begins(t, a.post(create, ""), "200 a")
	a.full.Store(false)
	begins(t, a.post("/s", " second"), "200 b second")
}

func TestSessionGoesWhereItsFolderIs(t *testing.T) {
	t.Parallel()
	a, b := pair(t, longLease)
	b.full.Store(true)
	a.create("s", "/only/b")
	begins(t, a.post("/s", ""), "200 b")
	begins(t, a.post("/?cwd=/only/b", ""), "200 b")
	begins(t, a.post("/?cwd=/nowhere", ""), "200 a")
}

func TestRequestThatLosesARaceFollowsTheWinner(t *testing.T) {
	t.Parallel()
	a, b := pair(t, longLease)
	a.create("s", everywhere)
	a.serveWith(func(w http.ResponseWriter, _ *http.Request) {
		b.take("s")
		http.Error(w, "elsewhere", http.StatusMisdirectedRequest)
	})
	begins(t, a.post("/s", " body"), "200 b body")
}

func TestRequestWaitsForATakeover(t *testing.T) {
	t.Parallel()
	a, b := pair(t, 2*time.Second)
	a.own("s")
	a.server.Close()
	a.link.Cut()
	begins(t, b.post("/s", " body"), "200 b body")
}

func TestRequestThatATermsEndCutsBeforeItLeavesCountsAsUnsent(t *testing.T) {
	t.Parallel()
	a, b := pair(t, longLease)
	gone, end := context.WithCancel(t.Context())
	sender := &Node{transport: &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
		end()
		<-t.Context().Done()
		return nil, net.ErrClosed
	}}}
	to := &peer{gone: gone}
	to.URL = a.server.URL
	if _, err := sender.send(b.request(http.MethodPost, "/s", ""), nil, to); !errors.Is(err, errUnsent) { //nolint:bodyclose // there is no reply
		t.Errorf("got %v, want %v", err, errUnsent)
	}
}

func TestRequestWithAKeyOutlivesABrokenConnection(t *testing.T) {
	t.Parallel()
	a, b := pair(t, longLease)
	a.own("s")
	a.serveWith(func(http.ResponseWriter, *http.Request) {
		a.local.Store(nil)
		panic(http.ErrAbortHandler)
	})
	r := b.request(http.MethodPost, "/s", " body")
	r.Header.Set("Idempotency-Key", "key")
	begins(t, do(r), "200 a body")
}

func TestFrozenOwnerHoldsNothingPastItsTerm(t *testing.T) {
	t.Parallel()
	a, b := pair(t, 2*time.Second)
	a.own("s")
	arrived := make(chan struct{})
	a.serveWith(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			fmt.Fprintln(w, "first frame")
			_ = http.NewResponseController(w).Flush()
		} else {
			close(arrived)
		}
		<-r.Context().Done()
	})
	stream, err := http.DefaultClient.Do(b.request(http.MethodGet, "/s", ""))
	check(t, err)
	defer stream.Body.Close()
	frames := bufio.NewReader(stream.Body)
	frame, _ := frames.ReadString('\n')
	begins(t, frame, "first frame")

	answer := make(chan string)
	go func() { answer <- b.post("/s", "") }()
	receive(t, arrived)
	a.link.Cut()
	// The write may have happened, so only its client can repeat it.
	begins(t, receive(t, answer), "503")
	if _, err := io.ReadAll(frames); err == nil {
		t.Fatal("the stream ended as if it were whole")
	}
}

func TestRemoteNamesNoNodeForASessionOfThisOne(t *testing.T) {
	t.Parallel()
	a, b := pair(t, longLease)
	a.own("s")
	for n, want := range map[*Node]string{a.Node: "here", nil: "here", b.Node: "a"} {
		reply, err := n.Remote(a.request(http.MethodGet, "/s", ""), "s")
		check(t, err)
		got := []byte("here")
		if reply != nil {
			got, _ = io.ReadAll(reply.Body)
			reply.Body.Close()
		}
		begins(t, string(got), want)
	}
}

func TestWithoutTheDatabaseARequestIsUnavailable(t *testing.T) {
	t.Parallel()
	a, b := pair(t, longLease)
	a.own("s")
	b.link.Cut()
	begins(t, b.post("/s", ""), "503")
}

func TestOnlyASignedRequestIsTrusted(t *testing.T) {
	t.Parallel()
	a, b := pair(t, longLease)
	a.own("s")
	signed := func(by *Node, member string, at time.Time, change func(*http.Request)) string {
		r := a.request(http.MethodPost, "/s", " body")
		by.sign(r, []byte(" body"), member, at)
		change(r)
		return do(r)
	}
	member, now, unchanged := a.currentTerm().ID, time.Now(), func(*http.Request) {}
	begins(t, signed(b.Node, member, now, unchanged), "200 a body")
	begins(t, signed(&Node{secret: []byte("another cluster's")}, member, now, unchanged), "401")
	begins(t, signed(b.Node, "earlier", now, unchanged), "421")
	begins(t, signed(b.Node, member, now.Add(-time.Hour), unchanged), "503")
	for _, change := range []func(*http.Request){
		func(r *http.Request) { r.Method = http.MethodDelete },
		func(r *http.Request) { r.URL.RawQuery = "x" },
		func(r *http.Request) { r.Body = io.NopCloser(strings.NewReader(" evil")) },
		func(r *http.Request) { r.Header.Set(signatureHeader, "word") },
	} {
		begins(t, signed(b.Node, member, now, change), "401")
	}
}
