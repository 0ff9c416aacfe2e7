package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/api/problem"
	"github.com/pier/pier/internal/approval/dialog"
	"github.com/pier/pier/internal/cluster"
	"github.com/pier/pier/internal/login"
	"github.com/pier/pier/internal/pi/transcript"
	"github.com/pier/pier/internal/sandbox"
	"github.com/pier/pier/internal/session"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/terminal"
	"github.com/pier/pier/internal/workspace/browse"
	"github.com/pier/pier/queue"
)

type verdict struct {
	status int
	code   string
}

var (
	invalid     = verdict{http.StatusBadRequest, client.CodeValidationFailed}
	unavailable = verdict{http.StatusServiceUnavailable, client.CodeUnavailable}
)

var sentinels = []struct {
	err error
	verdict
}{
	{session.ErrNotFound, verdict{http.StatusNotFound, client.CodeSessionNotFound}},
	{session.ErrArchived, verdict{http.StatusConflict, client.CodeSessionStopped}},
	{session.ErrClosing, unavailable},
	{session.ErrStorage, unavailable},
	{store.ErrMoved, unavailable},
	{store.ErrDamaged, unavailable},
	{session.ErrNoPi, unavailable},
	{dialog.ErrUnknown, verdict{http.StatusConflict, client.CodeUnknownDialog}},
	{dialog.ErrInvalid, invalid},
	{store.ErrNotFound, verdict{http.StatusNotFound, client.CodeNotFound}},
	{transcript.ErrNotFound, verdict{http.StatusNotFound, client.CodeNotFound}},
	{sandbox.ErrNoJob, verdict{http.StatusNotFound, client.CodeNotFound}},
	{login.ErrUnknown, verdict{http.StatusNotFound, client.CodeNotFound}},
	{login.ErrNotAsked, verdict{http.StatusConflict, client.CodeConflict}},
	{login.ErrPi, unavailable},
	{login.ErrClosed, unavailable},
	{browse.ErrMissing, verdict{http.StatusNotFound, client.CodeNotFound}},
	{browse.ErrOutside, invalid},
	{browse.ErrSecret, verdict{http.StatusForbidden, client.CodeForbidden}},
	{browse.ErrUnreadable, invalid},
	{browse.ErrIrregular, invalid},
	{terminal.ErrNotFound, verdict{http.StatusNotFound, client.CodeNotFound}},
	{terminal.ErrTooMany, verdict{http.StatusConflict, client.CodeConflict}},
	{terminal.ErrStuck, verdict{http.StatusConflict, client.CodeConflict}},
	{terminal.ErrNoShell, verdict{http.StatusConflict, client.CodeConflict}},
	{context.Canceled, unavailable},
	{context.DeadlineExceeded, unavailable},
}

var queueCodes = map[queue.Code]verdict{
	"":             {status: http.StatusOK},
	queue.Invalid:  invalid,
	queue.Conflict: {http.StatusConflict, client.CodeConflict},
	queue.TooLarge: {http.StatusRequestEntityTooLarge, client.CodeTooLarge},
	queue.Storage:  unavailable,
	queue.Closed:   unavailable,
}

// explain turns a handler's error into a reply. It logs those that are pier's fault.
func (a *API) explain(r *http.Request, err error) *problem.Problem {
	p := classify(err)
	if p.GetStatus() >= http.StatusInternalServerError && r.Context().Err() == nil {
		a.Log.Error("request failed", "route", r.Pattern, "session", r.PathValue("id"), "err", err)
	}
	return p
}

func classify(err error) *problem.Problem {
	as := func(v verdict) *problem.Problem { return problem.New(v.status, v.code, "%v", err) }
	if p, ok := errors.AsType[*problem.Problem](err); ok {
		return p
	}
	if e, ok := errors.AsType[*session.InvalidError](err); ok {
		return problem.Invalid(e.Field, "%v", err)
	}
	if e, ok := errors.AsType[*session.RefusedError](err); ok {
		p := as(verdict{http.StatusConflict, client.CodeConflict})
		p.Body.Fields = e.Files
		if e.InTheWay {
			p.Body.Code = client.CodeFilesInTheWay
		} else if len(e.Files) > 0 {
			p.Body.Code = client.CodeFilesConflict
		}
		return p
	}
	if e, ok := errors.AsType[*queue.Error](err); ok {
		return as(queueCodes[e.Code])
	}
	if _, ok := errors.AsType[*cluster.Elsewhere](err); ok { // the node's router takes this reply, and tries again
		return as(verdict{http.StatusMisdirectedRequest, client.CodeUnavailable})
	}
	if errors.Is(err, store.ErrCursor) || errors.Is(err, transcript.ErrCursor) {
		return problem.Invalid("before", "%v", err)
	}
	for _, s := range sentinels {
		if errors.Is(err, s.err) {
			return as(s.verdict)
		}
	}
	return as(verdict{http.StatusInternalServerError, client.CodeInternal})
}

// stored marks the error of a call to the store as a failure of storage,
// unless the caller is at fault.
func stored[T any](value T, err error) (T, error) {
	if err != nil && classify(err).GetStatus() == http.StatusInternalServerError {
		err = fmt.Errorf("%w: %w", session.ErrStorage, err)
	}
	return value, err
}

// The most faults that one refusal lists.
const mostFaults = 10

var (
	missingProperty = regexp.MustCompile(`^expected required property (\w+) to be present$`)
	locationPrefix  = regexp.MustCompile(`^(body|query|header)\.?`)
)

// schemaProblem is huma's refusal of a request. huma gives 400 for a body that
// is not JSON, and 422 for one that does not fit its schema.
func schemaProblem(status int, message string, errs ...error) huma.StatusError {
	var fields, faults []string
	for _, err := range errs[:min(len(errs), mostFaults)] {
		detail, ok := errors.AsType[*huma.ErrorDetail](err)
		if !ok {
			continue
		}
		field, fault := locationPrefix.ReplaceAllString(detail.Location, ""), detail.Message
		if match := missingProperty.FindStringSubmatch(fault); match != nil {
			field, fault = strings.TrimPrefix(field+"."+match[1], "."), "is required"
		}
		if field != "" {
			fields, fault = append(fields, field), field+": "+fault
		}
		faults = append(faults, fault)
	}
	slices.Sort(faults) // huma finds them in the order of a map
	slices.Sort(fields)
	if len(faults) > 0 {
		message = strings.Join(faults, "; ")
	}
	if status == http.StatusBadRequest {
		return notJSON(message)
	}
	p := problem.Invalid("", "%s", message)
	p.Body.Fields = slices.Compact(fields)
	return p
}

func notJSON(why string) *problem.Problem {
	return problem.New(http.StatusBadRequest, client.CodeInvalidJSON, "the body is not valid JSON: %s", why)
}
