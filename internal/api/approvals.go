package api

import (
	"slices"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/api/problem"
	"github.com/pier/pier/internal/approval/dialog"
	"github.com/pier/pier/internal/session"
)

func (a *API) getInbox(x exchange, _ *nothing) (client.Inbox, error) {
	return a.Sessions.Inbox(x.Context())
}

func (a *API) listDialogs(x exchange, _ *nothing) (client.DialogList, error) {
	inbox, err := stored(a.Store.Inbox(x.Context()))
	return client.DialogList{Dialogs: inbox.Dialogs}, err
}

func getDialog(x exchange, s *session.Session, _ *nothing) (client.Dialog, error) {
	for _, d := range s.Dialogs() {
		if d.ID == x.PathValue("dialog") {
			return d, nil
		}
	}
	return client.Dialog{}, problem.NotFound("%v", dialog.ErrUnknown)
}

func answer(_ exchange, s *session.Session, in *body[client.Answer]) (client.Done, error) {
	return done, s.Answer(in.Body)
}

func retry(x exchange, s *session.Session, in *body[client.Retry]) (client.Done, error) {
	return done, s.Retry(x.Context(), in.Body.TraceID, in.Body.Value)
}

func dismiss(x exchange, s *session.Session, in *body[client.TraceRef]) (client.Done, error) {
	return done, s.Dismiss(x.Context(), in.Body.TraceID)
}

type traceQuery struct {
	client.Page
	Row string `query:"row" doc:"Give every verdict of this row's run, in place of a page."`
}

func (a *API) getTrace(x exchange, in *traceQuery) (client.Trace, error) {
	read := paged(a, a.Store.Trace)
	if in.Row == "" {
		return read(x, &in.Page)
	}
	entries := []client.TraceEntry{}
	for page := (client.Page{Limit: 1000}); ; {
		trace, err := read(x, &page)
		entries = append(slices.DeleteFunc(trace.Entries, func(e client.TraceEntry) bool { return e.RowID != in.Row }), entries...)
		if page.Before = trace.NextCursor; err != nil || page.Before == "" {
			trace.Entries = orEmpty(entries)
			return trace, err
		}
	}
}
