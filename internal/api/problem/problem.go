// Package problem is the one shape in which the HTTP API refuses a request.
package problem

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"

	"github.com/pier/pier/client"
)

// Problem is an error, and the body of the reply that reports it.
type Problem struct {
	Body client.Error `json:"error"`
}

// New returns a problem with a formatted message.
func New(status int, code, format string, args ...any) *Problem {
	return &Problem{client.Error{Status: status, Code: code, Message: fmt.Sprintf(format, args...)}}
}

// Invalid refuses the value of a field.
func Invalid(field, format string, args ...any) *Problem {
	p := New(http.StatusBadRequest, client.CodeValidationFailed, format, args...)
	if field != "" {
		p.Body.Fields = []string{field}
	}
	return p
}

// NotFound says that something other than a session does not exist.
func NotFound(format string, args ...any) *Problem {
	return New(http.StatusNotFound, client.CodeNotFound, format, args...)
}

// TooLarge names a limit that was passed.
func TooLarge(what string, limit int64) *Problem {
	size := fmt.Sprintf("%d KiB", limit>>10)
	if limit >= 1<<20 {
		size = fmt.Sprintf("%d MiB", limit>>20)
	}
	return New(http.StatusRequestEntityTooLarge, client.CodeTooLarge, "%s may hold at most %s", what, size)
}

// Unavailable reports a failure that a repeat of the request may outlast.
func Unavailable(err error) *Problem {
	return New(http.StatusServiceUnavailable, client.CodeUnavailable, "%v", err)
}

func (p *Problem) Error() string { return p.Body.Message }

// GetStatus returns the HTTP status, under the name that huma asks for.
func (p *Problem) GetStatus() int { return p.Body.Status }

// Write answers a request with the problem. It states the length, so that a
// flush completes the reply.
func (p *Problem) Write(w http.ResponseWriter) {
	body, _ := json.Marshal(p) // strings always encode
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)+1))
	w.WriteHeader(p.Body.Status)
	_, _ = w.Write(append(body, '\n')) // fails only if the client has left
}
