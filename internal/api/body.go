package api

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/api/problem"
	"github.com/pier/pier/internal/cluster"
	"github.com/pier/pier/internal/planfile"
	"github.com/pier/pier/internal/util/memlimit"
	"github.com/pier/pier/queue"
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
	// A larger body waits on disk until it is whole, so that neither a slow one
	// nor one past the limit takes memory. It then waits for room.
	smallBody = 64 << 10
	// A decoded value takes hundreds of times the bytes of the shortest. The
	// longest plan has 15,000.
	maxValues = 50_000
)

// workingMemory estimates what serving a body takes: it is copied, decoded
// twice and hashed, and may hold maxValues.
func workingMemory(size int64) int64 { return 7*size + 32<<20 }

// Each room fits the largest request. Forwarded ones have their own, or two
// full nodes would wait for each other.
var (
	clientsMemory = memlimit.New(workingMemory(client.MaxRequest))
	peersMemory   = memlimit.New(workingMemory(client.MaxRequest))
)

var byteOrderMark = []byte("\uFEFF")

// read takes in the whole body, and leaves a copy of it in r. Unless it is
// refused, the caller releases its room once it has been served.
func (a *API) read(rt route, w http.ResponseWriter, r *http.Request) (data []byte, release func(), refusal *problem.Problem) {
	if r.ContentLength == 0 {
		return nil, func() {}, nil
	}
	if encoding := r.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return nil, nil, problem.Invalid("Content-Encoding", "pier takes no compressed body: send it as it is")
	}
	if data, release, refusal = a.receive(rt, w, r); refusal != nil {
		return nil, nil, refusal
	}
	if !rt.is(upload) {
		// curl calls any body a form, and editors put a byte order mark in front.
		r.Header.Set("Content-Type", jsonType)
		data = bytes.TrimSpace(bytes.TrimPrefix(data, byteOrderMark))
		if refusal = skim(data); refusal != nil {
			release()
			return nil, nil, refusal
		}
	}
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(data)), int64(len(data))
	return data, release, nil
}

func (a *API) receive(rt route, w http.ResponseWriter, r *http.Request) ([]byte, func(), *problem.Problem) {
	what, limit, slack := "a request", int64(client.MaxRequest), int64(0)
	if rt.is(upload) {
		what, limit, slack = "an attachment", client.MaxAttachment, formOverhead
	} else if rt.is(anonymous) || r.Method == http.MethodGet {
		limit = anonymousLimit
	}
	if r.ContentLength > limit+slack {
		return nil, nil, problem.TooLarge(what, limit)
	}
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(uploadTime)) // fails only on a closed connection
	body := spool{dir: a.Sessions.DataDir}
	defer body.close()
	size, err := body.fill(io.LimitReader(r.Body, limit+slack+1))
	_ = control.SetReadDeadline(time.Time{})
	if _, ours := errors.AsType[*os.PathError](err); ours {
		return nil, nil, problem.Unavailable(err)
	}
	switch {
	case err != nil:
		return nil, nil, problem.New(http.StatusBadRequest, client.CodeInvalidJSON, "the body did not arrive whole: %v", err)
	case size > limit+slack:
		return nil, nil, problem.TooLarge(what, limit)
	case body.file == nil:
		return body.start, func() {}, nil
	}
	room := clientsMemory
	if cluster.FromPeer(r) {
		room = peersMemory
	}
	release, err := room.Take(r.Context(), workingMemory(size))
	if err != nil {
		return nil, nil, problem.Unavailable(err)
	}
	_ = control.SetWriteDeadline(time.Now().Add(uploadTime)) // a client that reads no reply must not keep the room
	data := make([]byte, size)
	if _, err := body.file.ReadAt(data, 0); err != nil {
		release()
		return nil, nil, problem.Unavailable(err)
	}
	return data, release, nil
}

// spool holds a small body in memory, and a large one in a file.
type spool struct {
	dir   string
	start []byte
	file  *os.File // has no name, so that a crash leaves nothing behind
}

func (s *spool) fill(body io.Reader) (size int64, err error) {
	if s.start, err = io.ReadAll(io.LimitReader(body, smallBody+1)); err != nil || len(s.start) <= smallBody {
		return int64(len(s.start)), err
	}
	if s.file, err = os.CreateTemp(s.dir, "body-*"); err != nil {
		return 0, err
	}
	if err := os.Remove(s.file.Name()); err != nil {
		return 0, err
	}
	// With the file's ReadFrom hidden, only its own errors are a *PathError.
	return io.Copy(struct{ io.Writer }{s.file}, io.MultiReader(bytes.NewReader(s.start), body))
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close() // nothing in it is kept
	}
}

// skim refuses JSON that is plainly past a limit, before time and memory go
// into decoding it: the largest request, as empty objects, would decode to 3 GB.
// Only an image and a plan are longer than a row.
func skim(data []byte) *problem.Problem {
	const longestText = len(`\u0000`) * queue.MaxRowText
	if len(data) <= maxValues {
		return nil
	}
	var key []byte // the string before the present one
	for i, values := 0, 0; i < len(data); i++ {
		switch data[i] {
		case ',', '[', '{':
			if values++; values > maxValues {
				return problem.New(http.StatusRequestEntityTooLarge, client.CodeTooLarge, "a request may hold at most %d JSON values", maxValues)
			}
		case '"':
			start, breaks := i+1, 0
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					if i++; i < len(data) && data[i] == 'n' {
						breaks++
					}
				}
			}
			if err := planfile.CheckLines(breaks); err != nil && string(key) == "plan" {
				return problem.Invalid("plan", "%v", err)
			}
			if i-start > longestText && string(key) != "data" && string(key) != "plan" {
				return problem.TooLarge("a row, or any other text,", queue.MaxRowText)
			}
			key = data[start:min(i, len(data))]
		}
	}
	return nil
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
