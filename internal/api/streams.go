package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/api/problem"
	"github.com/pier/pier/internal/cluster"
	"github.com/pier/pier/internal/session"
	"github.com/pier/pier/internal/session/feed"
)

// Each followed session adds a position to the id of every event.
const mostFollowed = 100

func (a *API) stream(w http.ResponseWriter, r *http.Request) error {
	s, release, err := a.open(r)
	if err != nil {
		return err
	}
	defer release()
	a.serveFeeds(w, r, s.Feed())
	return nil
}

// events serves several feeds on one connection, of which a browser has only six.
func (a *API) events(w http.ResponseWriter, r *http.Request) error {
	ids := slices.Compact(slices.Sorted(slices.Values(r.URL.Query()["session"])))
	if len(ids) > mostFollowed {
		return problem.Invalid("session", "one stream can follow at most %d sessions", mostFollowed)
	}
	entries, leave := a.list.join()
	defer leave()
	feeds := []*feed.Feed{entries}
	for _, id := range ids {
		f, release, err := a.follow(r.Context(), id)
		if _, moved := errors.AsType[*cluster.Elsewhere](err); moved {
			f, release, err = a.follow(r.Context(), id)
		}
		switch {
		case errors.Is(err, session.ErrNotFound): // one tab's stale link must not fail the others
			f = feed.New(id)
			f.Stick("error", client.Frame{Payload: &client.Control{Control: client.ControlError, Code: client.CodeSessionNotFound, Message: err.Error()}})
		case err != nil:
			return problem.Unavailable(err)
		default:
			defer release()
		}
		feeds = append(feeds, f)
	}
	a.serveFeeds(w, r, feeds...)
	return nil
}

// follow returns a session's feed, or a relay of it if another node is the owner.
func (a *API) follow(ctx context.Context, id string) (_ *feed.Feed, release func(), err error) {
	r, err := http.NewRequestWithContext(ctx, http.MethodGet, "/", nil)
	if err != nil || !plausibleID(id) {
		return nil, nil, session.ErrNotFound
	}
	r.URL.Path = root + "/sessions/" + id + "/stream"
	remote, err := a.Node.Remote(r, id) //nolint:bodyclose // release closes it
	switch {
	case err != nil:
		return nil, nil, err
	case remote == nil:
		s, release, err := a.Sessions.Open(ctx, id)
		if err != nil {
			return nil, nil, err
		}
		return s.Feed(), release, nil
	case remote.StatusCode != http.StatusOK:
		remote.Body.Close()
		return nil, nil, fmt.Errorf("the session's owner answered %s", remote.Status)
	}
	return feed.Relay(id, remote.Body), func() { remote.Body.Close() }, nil
}

func (a *API) serveFeeds(w http.ResponseWriter, r *http.Request, feeds ...*feed.Feed) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(a.streams, cancel)()
	if r.Method == http.MethodHead {
		cancel()
	}
	a.metrics.streams.Inc()
	defer a.metrics.streams.Dec()
	feed.Serve(ctx, w, r, feeds...)
}
