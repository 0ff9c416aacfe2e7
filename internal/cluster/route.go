package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/api/problem"
	"github.com/pier/pier/internal/store"
)

// takeoverSlack is how long after the end of a term its sessions are taken over.
const takeoverSlack = 2 * time.Second

// errMoved means that a request met no owner, and that sending it again does no harm.
var errMoved = errors.New("no node answers for this session")

// Target is what a request is about: a session, the folder of a new one, or the node with that Address.
type Target struct {
	SessionID, Cwd, Node string
}

// Route has the right node answer r, whose whole body is given. On this node that
// is done by local, which must reply 421 if it meets *Elsewhere.
func (n *Node) Route(w http.ResponseWriter, r *http.Request, body []byte, target Target, local http.Handler) {
	serveHere := func(w http.ResponseWriter) {
		r.Body = io.NopCloser(bytes.NewReader(body))
		local.ServeHTTP(w, r)
	}
	if n == nil || FromPeer(r) { // a request makes one hop, so it cannot circle
		serveHere(w)
		return
	}
	err := n.persist(r.Context(), func() error {
		reply, err := n.ask(r, body, target)
		switch {
		case err != nil:
			return err
		case reply != nil:
			defer reply.Body.Close()
			relay(w, reply)
			return nil
		}
		filter := &misdirection{ResponseWriter: w}
		serveHere(filter)
		if filter.seen {
			return errMoved
		}
		return nil
	})
	if err != nil {
		problem.Unavailable(err).Write(w)
	}
}

// Remote sends r, which has no body, to the node that should serve a session. It
// returns nil if that is this one. The reply's body fails when that node's term
// ends.
func (n *Node) Remote(r *http.Request, sessionID string) (reply *http.Response, err error) {
	if n == nil {
		return nil, nil
	}
	err = n.persist(r.Context(), func() (err error) {
		reply, err = n.ask(r, nil, Target{SessionID: sessionID}) //nolint:bodyclose // the caller closes it
		return err
	})
	return reply, err
}

// persist repeats an attempt that met no owner, for as long as a takeover may take.
func (n *Node) persist(ctx context.Context, attempt func() error) error {
	began := time.Now()
	for wait := time.Millisecond; ; wait = min(2*wait, retryDelay) {
		err := attempt()
		if !errors.Is(err, errMoved) || time.Since(began) > n.Lease()+takeoverSlack || !pause(ctx, wait) {
			return err
		}
	}
}

// ask forwards a request, or returns nil if it belongs here.
func (n *Node) ask(r *http.Request, body []byte, target Target) (*http.Response, error) {
	to, err := n.destination(r.Context(), target)
	if err != nil || to == nil {
		return nil, err
	}
	reply, err := n.send(r, body, to)
	switch {
	case errors.Is(err, errUnsent):
		return nil, fmt.Errorf("%w: its owner at %s cannot be reached", errMoved, to.URL)
	case err != nil && (r.Method == http.MethodGet || r.Header.Get(client.KeyHeader) != ""):
		return nil, fmt.Errorf("%w: its owner at %s stopped answering", errMoved, to.URL)
	case err != nil:
		return nil, fmt.Errorf("the node at %s stopped answering, and may have done what was asked: repeat the request with the same Idempotency-Key", to.URL)
	case reply.StatusCode == http.StatusMisdirectedRequest:
		reply.Body.Close()
		return nil, fmt.Errorf("%w: the node at %s is not its owner; check each node's --advertise", errMoved, to.URL)
	}
	return reply, nil
}

// destination returns the node that should serve the target, or nil for this one.
func (n *Node) destination(ctx context.Context, target Target) (*peer, error) {
	if target.Node != "" {
		return n.named(ctx, target.Node)
	}
	if target.SessionID == "" {
		return n.place(ctx, target.Cwd), nil
	}
	if n.holds(target.SessionID) {
		return nil, nil
	}
	where, err := n.leases.Locate(ctx, target.SessionID)
	switch {
	case errors.Is(err, store.ErrNotFound): // this node's own pi may know it
		return nil, nil
	case err != nil:
		return nil, err
	case where.Owner.ID == "":
		return n.place(ctx, where.Cwd), nil
	case where.Owner.ID == n.currentTerm().ID:
		return nil, nil
	}
	return n.peer(where.Owner), nil
}

// misdirection keeps a reply of 421 from the client.
type misdirection struct {
	http.ResponseWriter
	seen bool
}

func (m *misdirection) WriteHeader(status int) {
	if m.seen = status == http.StatusMisdirectedRequest; !m.seen {
		m.ResponseWriter.WriteHeader(status)
	}
}

func (m *misdirection) Write(data []byte) (int, error) {
	if m.seen {
		return len(data), nil
	}
	return m.ResponseWriter.Write(data)
}

func (m *misdirection) Unwrap() http.ResponseWriter { return m.ResponseWriter }
