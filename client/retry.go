package client

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"time"
)

const (
	firstDelay   = 25 * time.Millisecond
	longestDelay = time.Second
)

// persist repeats an attempt while the server is away, for up to RetryFor.
func (c *Client) persist(ctx context.Context, attempt func() error) error {
	for wait := (backoff{limit: c.RetryFor}); ; {
		if err := attempt(); err == nil || !passing(err) || !wait.sleep(ctx) {
			return err
		}
	}
}

// passing reports whether a repeat may fare better: the connection failed, or
// the server or its proxy said that it is away.
func passing(err error) bool {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Status >= http.StatusBadGateway && e.Status <= http.StatusGatewayTimeout
	}
	_, broken := errors.AsType[*net.OpError](err)
	return broken || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// backoff paces the attempts that follow a first failure.
type backoff struct {
	limit time.Duration
	end   time.Time
	delay time.Duration
}

// sleep waits for the next attempt, or reports that there is to be none.
func (b *backoff) sleep(ctx context.Context) bool {
	if b.end.IsZero() {
		b.end = time.Now().Add(b.limit)
	}
	b.delay = min(max(2*b.delay, firstDelay), longestDelay)
	left := time.Until(b.end)
	if left <= 0 {
		return false
	}
	select {
	case <-time.After(min(b.delay, left)):
		return true
	case <-ctx.Done():
		return false
	}
}
