package api

import (
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/api/problem"
	"github.com/pier/pier/internal/cluster"
	"github.com/pier/pier/internal/session"
)

const longestID = 128

// pipeline puts the steps that all routes share in front of a handler.
func (a *API) pipeline(rt route, handle http.HandlerFunc) http.Handler {
	method, path := rt.split()
	names := pathParameter.FindAllStringSubmatch(path, -1)
	return a.observed(rt, func(w http.ResponseWriter, r *http.Request) {
		data, release, refusal := a.read(rt, w, r)
		if refusal != nil {
			refuseUnread(w, r, refusal)
			return
		}
		defer release()
		for _, name := range names {
			if !plausibleID(r.PathValue(name[1])) {
				a.explain(r, missing(name[1])).Write(w)
				return
			}
		}
		if rt.is(personal) {
			nameDevice(r)
		}
		local := handle
		if method == http.MethodPost && r.Header.Get(client.KeyHeader) != "" && !rt.is(selfKeyed) {
			local = func(w http.ResponseWriter, r *http.Request) { a.ledger.Serve(w, r, data, handle) }
		}
		switch {
		case rt.is(atOwner):
			a.Node.Route(w, r, data, a.target(r, data), local)
		case rt.is(atNode) && r.URL.Query().Get("node") != "":
			a.Node.Route(w, r, data, cluster.Target{Node: r.URL.Query().Get("node")}, local)
		default:
			local(w, r)
		}
	})
}

func (a *API) target(r *http.Request, data []byte) cluster.Target {
	if id := r.PathValue("id"); id != "" {
		return cluster.Target{SessionID: id}
	}
	if id := r.PathValue("schedule"); id != "" {
		return cluster.Target{Cwd: a.Schedules.Folder(r.Context(), id)}
	}
	if cwd := gjson.GetBytes(data, "cwd"); cwd.Exists() {
		return cluster.Target{Cwd: cwd.Str}
	}
	return cluster.Target{Cwd: gjson.GetBytes(data, "session.cwd").Str}
}

// plausibleID keeps from the databases what they would not take as text.
func plausibleID(id string) bool {
	return id != "" && len(id) <= longestID && !strings.ContainsFunc(id, func(r rune) bool { return r <= ' ' || r > '~' })
}

func missing(parameter string) error {
	if parameter == "id" {
		return session.ErrNotFound
	}
	return problem.NotFound("there is no such %s", parameter)
}

// requestID names a request to a session by its route and Idempotency-Key, or
// is empty without a key. The queue stores it in the same commit as the change.
func requestID(r *http.Request) string {
	key := r.Header.Get(client.KeyHeader)
	if key == "" {
		return ""
	}
	return requestIDAt(r.URL.Path, key)
}

func requestIDAt(path, key string) string {
	sum := sha256.Sum256([]byte(path + " " + key))
	return "key-" + hex.EncodeToString(sum[:16])
}
