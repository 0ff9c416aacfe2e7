package client

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/pier/pier/queue"
)

// Client calls one pier server. It is safe for concurrent use once its fields are set.
type Client struct {
	// HTTP sends the requests. Give it no Timeout, which would cut streams.
	HTTP *http.Client
	// RetryFor is how long a call or a stream goes on trying after it finds the
	// server unreachable or unavailable. Zero means one attempt.
	RetryFor time.Duration

	root, token string
}

// New returns a client of the server at baseURL, such as http://127.0.0.1:3141.
// It retries for 15 seconds.
func New(baseURL, token string) *Client {
	return &Client{HTTP: http.DefaultClient, RetryFor: 15 * time.Second, root: strings.TrimRight(baseURL, "/") + "/api/", token: token}
}

// KeyHeader is the request header that holds an idempotency key.
const KeyHeader = "Idempotency-Key"

type keyKey struct{}

// WithKey sets the idempotency key of the calls made with ctx, in place of a
// random one. It lets a program that is itself restarted repeat a call safely.
func WithKey(ctx context.Context, key string) context.Context {
	return context.WithValue(ctx, keyKey{}, key)
}

func keyOf(ctx context.Context) string {
	if key, ok := ctx.Value(keyKey{}).(string); ok {
		return key
	}
	return rand.Text()
}

type request struct {
	method, path string
	header       http.Header
	body         []byte
}

// path joins escaped segments, so that no id can name another route.
func path(segments ...string) string {
	for i, segment := range segments {
		segments[i] = strings.ReplaceAll(url.PathEscape(segment), ".", "%2E")
	}
	return strings.Join(segments, "/")
}

// query encodes pairs of name and value, leaving out zero values.
func query(pairs ...any) string {
	values := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		if value := pairs[i+1]; value != "" && value != 0 && value != false {
			values.Add(fmt.Sprint(pairs[i]), fmt.Sprint(value))
		}
	}
	return strings.TrimSuffix("?"+values.Encode(), "?")
}

func get[T any](ctx context.Context, c *Client, path string) (T, error) {
	return call[T](ctx, c, http.MethodGet, path, nil)
}

func post[T any](ctx context.Context, c *Client, path string, body any) (T, error) {
	return call[T](ctx, c, http.MethodPost, path, body)
}

// act makes a call whose reply says nothing more than that it succeeded.
func (c *Client) act(ctx context.Context, method, path string, body any) error {
	_, err := call[Done](ctx, c, method, path, body)
	return err
}

func call[T any](ctx context.Context, c *Client, method, path string, body any) (reply T, err error) {
	r := request{method: method, path: path, header: http.Header{}}
	if body != nil {
		if r.body, err = json.Marshal(body); err != nil {
			return reply, err
		}
		r.header.Set("Content-Type", "application/json")
	}
	return decode[T](c.fetch(ctx, r))
}

func decode[T any](body []byte, err error) (reply T, _ error) {
	if err == nil {
		if err = json.Unmarshal(body, &reply); err != nil {
			err = fmt.Errorf("the reply is not one of pier's: %w", err)
		}
	}
	return reply, err
}

// download returns the bytes at a path, and none with an error: the body of a refusal is not the file.
func (c *Client) download(ctx context.Context, path string) ([]byte, error) {
	data, err := c.fetch(ctx, request{method: http.MethodGet, path: path})
	if err != nil {
		return nil, err
	}
	return data, nil
}

// fetch returns the whole body of the reply, even of a refusal.
func (c *Client) fetch(ctx context.Context, r request) (body []byte, err error) {
	if r.method == http.MethodPost {
		r.header.Set(KeyHeader, keyOf(ctx))
	}
	err = c.persist(ctx, func() (err error) {
		var response *http.Response
		if response, body, err = c.send(ctx, r); err == nil {
			defer response.Body.Close()
			body, err = io.ReadAll(response.Body)
		}
		return err
	})
	return body, err
}

// send makes one attempt. It returns an open response, or a refusal and its body.
func (c *Client) send(ctx context.Context, r request) (*http.Response, []byte, error) {
	req, err := http.NewRequestWithContext(ctx, r.method, c.root+r.path, bytes.NewReader(r.body))
	if err != nil {
		return nil, nil, err
	}
	if r.header != nil {
		req.Header = r.header.Clone()
	}
	req.Header.Set("Authorization", "Bearer "+c.token)
	response, err := c.HTTP.Do(req)
	if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return response, nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, nil, err
	}
	return nil, body, refusal(response, body)
}

var wireCodes = map[queue.Code]string{
	queue.Invalid: CodeValidationFailed, queue.Conflict: CodeConflict, queue.TooLarge: CodeTooLarge,
	queue.Storage: CodeUnavailable, queue.Closed: CodeUnavailable,
}

func refusal(response *http.Response, body []byte) *Error {
	var usual struct{ Error Error }
	var wire queue.Reply
	e := &usual.Error
	switch {
	case json.Unmarshal(body, &usual) == nil && e.Code != "":
	case json.Unmarshal(body, &wire) == nil && wire.Code != "":
		e.Code, e.Message = wireCodes[wire.Code], wire.Error
	default: // a proxy's own page
		e.Message = response.Request.URL.Host + " answered " + response.Status
	}
	e.Status = response.StatusCode
	return e
}
