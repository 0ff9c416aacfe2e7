package cluster

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pier/pier/client"
)

// clientPatience is how long a client may take no bytes of a relayed reply.
const clientPatience = 30 * time.Second

// passedOn are the headers that another node gets. Credentials are not among them:
// the first node checked those, and its signature stands for them.
var passedOn = []string{"Accept", "Accept-Encoding", "Content-Type", client.KeyHeader, "If-None-Match", "Last-Event-Id", "Range"}

// newTransport uses no proxy, and leaves compressed replies as they are.
func newTransport() *http.Transport {
	return &http.Transport{
		DialContext:         (&net.Dialer{Timeout: 2 * time.Second}).DialContext,
		TLSHandshakeTimeout: 5 * time.Second,
		DisableCompression:  true,
		MaxIdleConnsPerHost: 128,
		IdleConnTimeout:     30 * time.Second,
	}
}

// errUnsent means that a request got no connection, so the peer cannot have acted on it.
var errUnsent = errors.New("the request was not sent")

// send makes r's request of a peer. It has no deadline of its own, as streams have
// none: it ends with r, or with the peer's term.
func (n *Node) send(r *http.Request, body []byte, to *peer) (*http.Response, error) {
	ctx, cancel := context.WithCancel(r.Context())
	forget := context.AfterFunc(to.gone, cancel)
	done := func() {
		forget()
		cancel()
	}
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { connected.Store(false) }, // it asks again only if that is harmless
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	})
	out, err := http.NewRequestWithContext(ctx, r.Method, strings.TrimRight(to.URL, "/")+r.URL.RequestURI(), bytes.NewReader(body))
	if err != nil {
		done()
		return nil, err
	}
	for _, name := range passedOn {
		if values, ok := r.Header[name]; ok {
			out.Header[name] = values
		}
	}
	n.sign(out, body, to.ID, time.Now())
	reply, err := n.transport.RoundTrip(out)
	if err != nil {
		done()
		if !connected.Load() {
			return nil, errUnsent
		}
		return nil, err
	}
	reply.Body = closing{reply.Body, done}
	return reply, nil
}

// closing calls a function after its body is closed.
type closing struct {
	io.ReadCloser
	after func()
}

func (c closing) Close() error {
	defer c.after()
	return c.ReadCloser.Close()
}

// relay passes a peer's reply to the client, each piece of a stream as it comes.
func relay(w http.ResponseWriter, reply *http.Response) {
	reply.Header.Del("Connection")
	maps.Copy(w.Header(), reply.Header)
	w.WriteHeader(reply.StatusCode)
	to := io.Writer(w)
	if reply.ContentLength < 0 {
		to = flushing{w, http.NewResponseController(w)}
	}
	if _, err := io.Copy(to, reply.Body); err != nil {
		panic(http.ErrAbortHandler) // breaks the connection, so that half a reply cannot pass for a whole one
	}
}

type flushing struct {
	to      io.Writer
	control *http.ResponseController
}

func (f flushing) Write(data []byte) (int, error) {
	if err := f.control.SetWriteDeadline(time.Now().Add(clientPatience)); err != nil {
		return 0, err
	}
	written, err := f.to.Write(data)
	if err != nil {
		return written, err
	}
	return written, f.control.Flush()
}
