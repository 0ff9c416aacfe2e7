package notify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

const (
	// tries is how often a receiver may fail. Asking for a rest is no failure.
	tries = 3
	// maxWaiting is how many notices may wait for one receiver.
	maxWaiting = 256
	// longestDelay bounds the growing wait for a receiver that names none.
	longestDelay = 10 * time.Minute
)

var (
	errCrowded = fmt.Errorf("it was dropped, as %d are waiting", maxWaiting)
	// errWithdrawn is for a request whose receiver was removed while the notice waited.
	errWithdrawn = errors.New("the receiver is no longer wanted")
)

// A line takes notices to one receiver in turn. So a rest that it asks for holds
// for all of them, and old news never replaces newer.
type line struct {
	turn      chan struct{} // full while a notice has the turn
	restUntil time.Time     // guarded by the turn
	waiting   int           // guarded by Notifier.mu
}

func (n *Notifier) join(address string) (*line, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	l := cmp.Or(n.lines[address], &line{turn: make(chan struct{}, 1)})
	if l.waiting == maxWaiting {
		return nil, errCrowded
	}
	l.waiting++
	n.lines[address] = l
	return l, nil
}

// leave forgets a line that has nothing left to remember.
func (n *Notifier) leave(address string, l *line) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if l.waiting--; l.waiting == 0 && !l.restUntil.After(time.Now()) {
		delete(n.lines, address)
	}
}

// deliver repeats a request while its receiver is unreachable or overloaded, for at most keepFor.
func (n *Notifier) deliver(ctx context.Context, address string, request func() (*http.Response, error)) error {
	l, err := n.join(address)
	if err != nil {
		return err
	}
	defer n.leave(address, l)
	giveUp := time.Now().Add(keepFor)
	l.turn <- struct{}{} // whoever has it also stops with ctx
	defer func() { <-l.turn }()

	err = refusal(http.StatusTooManyRequests) // if an earlier notice's rest outlasts this one
	for failures, delay := 0, n.firstDelay; l.restUntil.Before(giveUp); delay = min(delay*4, longestDelay) {
		select {
		case <-time.After(time.Until(l.restUntil)):
		case <-ctx.Done():
			return ctx.Err()
		}
		response, failure := request()
		err = outcome(response, failure)
		status, refused := errors.AsType[refusal](err)
		switch {
		case err == nil, errors.Is(err, errWithdrawn):
			return nil
		case status == http.StatusTooManyRequests:
		case refused && status < http.StatusInternalServerError:
			return err
		default:
			if failures++; failures == tries {
				return err
			}
		}
		l.restUntil = time.Now().Add(min(max(delay, retryAfter(response)), keepFor))
	}
	return err
}

// refusal is a receiver's HTTP status.
type refusal int

func (r refusal) Error() string {
	return fmt.Sprintf("it answered %d %s", int(r), http.StatusText(int(r)))
}

// retryAfter returns how long a receiver asked to be left alone, as push services do.
func retryAfter(response *http.Response) time.Duration {
	if response == nil {
		return 0
	}
	asked := response.Header.Get("Retry-After")
	if until, err := http.ParseTime(asked); err == nil {
		return time.Until(until)
	}
	seconds, _ := strconv.ParseInt(asked, 10, 32) // zero if malformed, and the limit if too large
	return time.Duration(seconds) * time.Second
}

func outcome(response *http.Response, err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err // the address is a secret, and the error is logged
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 4<<10) // lets the connection be reused
	if response.StatusCode >= http.StatusMultipleChoices {
		return refusal(response.StatusCode)
	}
	return nil
}
