package api

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/cluster"
	"github.com/pier/pier/internal/problem"
	"github.com/pier/pier/internal/session"
)

const (
	// A phone on a poor link gets this long to send a body.
	uploadTime = 10 * time.Minute
	// The rest of a refused body is discarded for this long.
	lingerTime = 5 * time.Second
	// Room for the boundaries and headers around an uploaded file.
	formOverhead = 64 << 10
	// What a stranger can make the server hold.
	anonymousLimit = 16 << 10
	longestID      = 128
)

var byteOrderMark = []byte("\uFEFF")

// pipeline puts the steps that all routes share in front of a handler.
func (a *API) pipeline(rt route, handle http.HandlerFunc) http.Handler {
	method, path := rt.split()
	names := pathParameter.FindAllStringSubmatch(path, -1)
	return a.observed(rt, func(w http.ResponseWriter, r *http.Request) {
		data, refusal := rt.read(w, r)
		if refusal != nil {
			refuseUnread(w, r, refusal)
			return
		}
		for _, name := range names {
			if !plausibleID(r.PathValue(name[1])) {
				a.explain(r, missing(name[1])).Write(w)
				return
			}
		}
		local := handle
		if method == http.MethodPost && r.Header.Get(client.KeyHeader) != "" && !rt.is(selfKeyed) {
			local = func(w http.ResponseWriter, r *http.Request) { a.ledger.Serve(w, r, data, handle) }
		}
		if rt.is(atOwner) {
			a.Node.Route(w, r, data, target(r, data), local)
		} else {
			local(w, r)
		}
	})
}

func target(r *http.Request, data []byte) cluster.Target {
	if id := r.PathValue("id"); id != "" {
		return cluster.Target{SessionID: id}
	}
	return cluster.Target{Cwd: gjson.GetBytes(data, "cwd").Str}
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

// read takes in the whole body, and leaves a copy of it in r.
func (rt route) read(w http.ResponseWriter, r *http.Request) ([]byte, *problem.Problem) {
	if r.ContentLength == 0 {
		return nil, nil
	}
	what, limit, slack := "a request", int64(client.MaxRequest), int64(0)
	if rt.is(upload) {
		what, limit, slack = "an attachment", client.MaxAttachment, formOverhead
	} else if rt.is(anonymous) {
		limit = anonymousLimit
	}
	if r.ContentLength > limit+slack {
		return nil, problem.TooLarge(what, limit)
	}
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(uploadTime)) // fails only on a closed connection
	data, err := io.ReadAll(io.LimitReader(r.Body, limit+slack+1))
	_ = control.SetReadDeadline(time.Time{})
	switch {
	case err != nil:
		return nil, problem.New(http.StatusBadRequest, client.CodeInvalidJSON, "the body did not arrive whole: %v", err)
	case int64(len(data)) > limit+slack:
		return nil, problem.TooLarge(what, limit)
	case !rt.is(upload):
		// curl calls any body a form, and editors put a byte order mark in front.
		r.Header.Set("Content-Type", jsonType)
		data = bytes.TrimSpace(bytes.TrimPrefix(data, byteOrderMark))
	}
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(data)), int64(len(data))
	return data, nil
}

// refuseUnread answers at once and then discards the body. Many clients read
// no reply until they have sent it all, and would see only a broken pipe.
func refuseUnread(w http.ResponseWriter, r *http.Request, refusal *problem.Problem) {
	control := http.NewResponseController(w)
	err := errors.Join(control.EnableFullDuplex(), control.SetReadDeadline(time.Now().Add(lingerTime)))
	w.Header().Set("Connection", "close")
	refusal.Write(w)
	if err == nil && control.Flush() == nil {
		_, _ = io.Copy(io.Discard, r.Body) // the refusal stands however this ends
	}
}

// requestID names a request to a session by its route and Idempotency-Key, or
// is empty without a key. The queue stores it in the same commit as the change.
func requestID(r *http.Request) string {
	key := r.Header.Get(client.KeyHeader)
	if key == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(r.URL.Path + " " + key))
	return "key-" + hex.EncodeToString(sum[:16])
}
