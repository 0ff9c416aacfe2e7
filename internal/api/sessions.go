package api

import (
	"context"
	"net/http"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/session"
	"github.com/pier/pier/internal/workspace"
)

var done = client.Done{OK: true}

// owned adds a route whose handler needs the session open.
func owned[I, O any](t *table, r route, handle func(exchange, *session.Session, *I) (O, error)) {
	r.traits |= atOwner
	typed(t, r, func(x exchange, in *I) (out O, err error) {
		s, release, err := t.api.open(x.Request)
		if err != nil {
			return out, err
		}
		defer release()
		return handle(x, s, in)
	})
}

func (a *API) open(r *http.Request) (*session.Session, func(), error) {
	return a.Sessions.Open(r.Context(), r.PathValue("id"))
}

func (a *API) session(r *http.Request) (client.Session, error) {
	return a.Sessions.Get(r.Context(), r.PathValue("id"))
}

// paged serves one of a session's lists straight from the store.
func paged[P any](a *API, read func(ctx context.Context, id, before string, limit int) (P, error)) func(exchange, *client.Page) (P, error) {
	return func(x exchange, in *client.Page) (page P, err error) {
		if _, err := a.session(x.Request); err != nil {
			return page, err
		}
		return stored(read(x.Context(), x.PathValue("id"), in.Before, in.Limit))
	}
}

// The new id follows from the key, so a repeat finds the session even if pier
// was killed before the ledger had the reply.
func (a *API) createSession(x exchange, in *body[client.NewSession]) (client.Created, error) {
	s, err := a.Sessions.Create(x.Context(), session.IDFor(requestID(x.Request)), in.Body)
	return client.Created{SessionID: s.SessionID}, err
}

func (a *API) forkSession(x exchange, in *optional[client.ForkPoint]) (client.Created, error) {
	s, err := a.Sessions.Fork(x.Context(), session.IDFor(requestID(x.Request)), x.PathValue("id"), in.value().MessageID)
	return client.Created{SessionID: s.SessionID}, err
}

func (a *API) listSessions(x exchange, in *client.SessionQuery) (client.SessionPage, error) {
	return a.Sessions.List(x.Context(), *in)
}

func (a *API) getSession(x exchange, _ *nothing) (client.Session, error) { return a.session(x.Request) }

func updateSession(x exchange, s *session.Session, in *body[client.SessionPatch]) (client.Session, error) {
	return s.Update(x.Context(), in.Body)
}

func archiveSession(x exchange, s *session.Session, _ *nothing) (client.Done, error) {
	_, err := s.Update(x.Context(), client.SessionPatch{Archived: new(true)})
	return done, err
}

func warmSession(_ exchange, s *session.Session, _ *optional[empty]) (client.Done, error) {
	s.Warm()
	return done, nil
}

func abort(x exchange, s *session.Session, _ *optional[empty]) (client.Done, error) {
	return done, s.Abort(x.Context())
}

func getCatalog(x exchange, s *session.Session, _ *nothing) (client.Catalog, error) {
	return s.Catalog(x.Context())
}

type fileSearch struct {
	Search string `query:"q" doc:"Letters of the path, in order."`
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"50"`
}

func (a *API) findFiles(x exchange, in *fileSearch) (client.FileList, error) {
	folder, err := a.Sessions.Folder(x.Context(), x.PathValue("id"))
	if err != nil {
		return client.FileList{}, err
	}
	return matchingFiles(x, folder.Dir, in.Search, in.Limit)
}

func matchingFiles(x exchange, cwd, search string, limit int) (client.FileList, error) {
	files, err := workspace.Files(x.Context(), cwd, search, limit)
	return client.FileList{Files: orEmpty(files)}, folderProblem("", err)
}

// orEmpty keeps an empty list from being written as null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
