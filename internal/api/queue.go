package api

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"path"
	"strconv"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/api/problem"
	"github.com/pier/pier/internal/session"
	"github.com/pier/pier/queue"
)

func requeue(x exchange, s *session.Session, in *body[client.RowList]) (client.Staged, error) {
	for _, id := range in.Body.RowIDs {
		if !plausibleID(id) {
			return client.Staged{}, problem.Invalid("rowIds", "rowIds: expected ids such as follow-up-1")
		}
	}
	ids, err := s.Requeue(x.Context(), requestID(x.Request), in.Body)
	return client.Staged{OK: true, RowIDs: ids}, err
}

func clearQueue(x exchange, s *session.Session, _ *optional[empty]) (client.Retrieved, error) {
	return s.Clear(x.Context(), requestID(x.Request))
}

type arrivalQuery struct {
	Key string `query:"key" required:"true" doc:"The Idempotency-Key of a POST to messages, steer or follow_up."`
}

// arrival is for a client that got no reply, and no longer wants to send the same again.
func arrival(x exchange, s *session.Session, in *arrivalQuery) (client.Arrival, error) {
	for _, route := range []string{"messages", "steer", "follow_up"} {
		if served, err := s.Served(x.Context(), requestIDAt(path.Join(x.URL.Path, "..", route), in.Key)); served || err != nil {
			return client.Arrival{Arrived: served}, err
		}
	}
	return client.Arrival{}, nil
}

func getQueue(_ exchange, s *session.Session, _ *nothing) (queue.Snapshot, error) {
	return s.Queue(), nil
}

// operate serves the queue's wire format. The request's own id makes a repeat
// harmless, so only a key that differs from it needs the ledger.
func (a *API) operate(w http.ResponseWriter, r *http.Request) error {
	data, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	request, refusal := queue.ParseRequest(data)
	if refusal != nil {
		if err := json.Unmarshal(data, new(json.RawMessage)); err != nil {
			return notJSON(err.Error())
		}
	}
	s, release, err := a.open(r)
	if err != nil {
		return err
	}
	defer release()
	serve := func(w http.ResponseWriter, r *http.Request) {
		reply, err := apply(r, s, request, refusal)
		if err != nil {
			a.explain(r, err).Write(w)
			return
		}
		writeJSON(w, queueCodes[reply.Code].status, reply)
	}
	if key := r.Header.Get(client.KeyHeader); key != "" && key != request.RequestID {
		a.ledger.Serve(w, r, data, http.HandlerFunc(serve))
	} else {
		serve(w, r)
	}
	return nil
}

// apply answers a request, or else the refusal to parse it, in the wire format.
func apply(r *http.Request, s *session.Session, request queue.Request, refusal error) (queue.Reply, error) {
	withSnapshot := r.URL.Query().Get("snapshot") != "none"
	for _, images := range imagesOf(request.Operation) {
		if refusal == nil {
			refusal = fit(r.Context(), images)
		}
	}
	if refusal == nil {
		return s.Do(r.Context(), request, withSnapshot)
	}
	reply := queue.Reply{Version: queue.Version, RequestID: request.RequestID, Code: queue.Invalid, Error: refusal.Error()}
	if e, ok := errors.AsType[*queue.Error](refusal); ok {
		reply.Code = e.Code
	}
	if withSnapshot {
		reply.Snapshot = new(s.Queue())
	}
	return reply, nil
}

// imagesOf returns the images that an operation gives to each row.
func imagesOf(op queue.Operation) [][]queue.Image {
	lists := [][]queue.Image{op.Images}
	if op.Patch != nil && op.Patch.Images != nil {
		lists = append(lists, *op.Patch.Images)
	}
	for _, change := range op.Changes {
		if change.Images != nil {
			lists = append(lists, *change.Images)
		}
	}
	return lists
}

func (a *API) getRow(x exchange, _ *nothing) (queue.Row, error) { return a.row(x.Request) }

func (a *API) row(r *http.Request) (queue.Row, error) {
	s, release, err := a.open(r)
	if err != nil {
		return queue.Row{}, err
	}
	defer release()
	if row, ok := s.Row(r.PathValue("row")); ok {
		return row, nil
	}
	return stored(a.Store.PastRow(r.Context(), r.PathValue("id"), r.PathValue("row")))
}

func (a *API) getRowImage(w http.ResponseWriter, r *http.Request) error {
	row, err := a.row(r)
	if err != nil {
		return err
	}
	n, err := strconv.Atoi(r.PathValue("image"))
	if err != nil || n < 0 || n >= len(row.Images) {
		return missing("image")
	}
	data, err := imageBytes(row.Images[n])
	if err != nil {
		return err
	}
	return serveImage(w, data)
}
