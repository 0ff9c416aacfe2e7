// Package api is pier's HTTP interface. It translates, and decides nothing
// about a session.
//
// A request passes these steps in order: the site check, the guard, the body
// limit, routing to the session's owner, the idempotency ledger, validation
// against the schema, and its handler. routes.go lists every route, and the
// OpenAPI description is generated from that list.
package api

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/api/access"
	"github.com/pier/pier/internal/api/idempotency"
	"github.com/pier/pier/internal/api/problem"
	"github.com/pier/pier/internal/cluster"
	"github.com/pier/pier/internal/login"
	"github.com/pier/pier/internal/notify"
	"github.com/pier/pier/internal/pi/transcript"
	"github.com/pier/pier/internal/pi/worker"
	"github.com/pier/pier/internal/schedule"
	"github.com/pier/pier/internal/session"
	"github.com/pier/pier/internal/store"
)

// Options are the parts that the API puts on the network.
type Options struct {
	Sessions  *session.Manager
	Schedules *schedule.Scheduler
	Store     *store.Store
	Pool      *worker.Pool
	Logins    *login.Desk
	// Node is nil unless the store is shared.
	Node     *cluster.Node
	Notifier *notify.Notifier
	Site     *access.Site
	Guard    *access.Guard
	// Page answers for every path outside the API.
	Page http.Handler
	Info func() client.Info
	Log  *slog.Logger
}

// API is the handler of a whole server.
type API struct {
	http.Handler
	Options

	ledger      *idempotency.Ledger
	transcripts *transcript.Reader
	list        list
	metrics     *metrics

	draining   atomic.Bool
	streams    context.Context // ends every stream
	endStreams context.CancelFunc
}

var errShuttingDown = problem.Unavailable(errors.New("pier is shutting down"))

// New returns the API.
func New(o Options) *API {
	a := &API{Options: o, ledger: idempotency.New(o.Store), transcripts: transcript.NewReader()}
	a.list = list{store: o.Store, sessions: o.Sessions}
	a.streams, a.endStreams = context.WithCancel(context.Background())

	// Deriving the schemas takes milliseconds, which the page need not wait for.
	routes := sync.OnceValue(func() *table {
		a.metrics = newMetrics(o.Sessions, o.Pool)
		return a.routes()
	})
	trusted := a.unlessDraining(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		routes().mux.ServeHTTP(w, r)
	})
	public := http.NewServeMux()
	public.Handle("/", o.Guard.Links(o.Page))
	public.Handle(root+"/", o.Guard.Require(trusted))
	public.Handle("POST "+root+"/signin", trusted)
	site := o.Site.Handler(public)

	health := a.unlessDraining(a.serveHealth)
	a.Handler = o.Node.Admit(trusted, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/healthz" {
			health(w, r)
		} else {
			site.ServeHTTP(w, r)
		}
	}))
	public.Handle("GET /healthz", health) // below the public URL's path
	return a
}

// serveHealth answers anyone, under any name, so it tells nothing of the data.
func (a *API) serveHealth(w http.ResponseWriter, _ *http.Request) {
	if fault := a.Store.Fault(); fault != nil {
		problem.Unavailable(fault).Write(w)
		return
	}
	_, _ = io.WriteString(w, "ok\n")
}

func (a *API) unlessDraining(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !a.draining.Load():
			next(w, r)
		case cluster.FromPeer(r): // that node waits for the hand-over, and its client sees no failure
			problem.New(http.StatusMisdirectedRequest, client.CodeUnavailable, "this node is shutting down").Write(w)
		default:
			errShuttingDown.Write(w)
		}
	}
}

// Drain makes every later request fail with 503. Streams stay open.
func (a *API) Drain() { a.draining.Store(true) }

// EndStreams ends every stream, once it has sent what was published before.
func (a *API) EndStreams() { a.endStreams() }
