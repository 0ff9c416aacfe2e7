// Package notify tells people who are away that a session needs them, parked or
// finished. Nothing is sent until a browser subscribes or a webhook is set.
//
// Notices are a courtesy: the inbox is the record. One that cannot be delivered
// is logged and dropped. One that still waits when pier ends is left to the next.
package notify

import (
	"context"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/pier/pier/internal/util/clip"
)

// Kind says why a notice is sent.
type Kind string

// The kinds of notice.
const (
	NeedsYou Kind = "needs-you"
	Parked   Kind = "parked"
	Done     Kind = "done"
)

// Event is something that happened to a session.
type Event struct {
	Kind      Kind
	SessionID string
	// Title names the session, and Body says what happened.
	Title, Body string
	// More, if set, returns further lines of the body. It is called once at most, and only if the notice has a receiver.
	More func(context.Context) string
}

// Store holds the signing key, the subscriptions and the notices that are left.
type Store interface {
	PutIfAbsent(ctx context.Context, bucket, key string, value []byte) ([]byte, error)
	Put(ctx context.Context, bucket, key string, value []byte) error
	Delete(ctx context.Context, bucket, key string) error
	Take(ctx context.Context, bucket, key string) ([]byte, error)
	List(ctx context.Context, bucket string) (map[string][]byte, error)
}

// Options configure a Notifier.
type Options struct {
	Store Store
	// Webhook returns the address in the present settings, or "".
	Webhook func() string
	// PageURL is where people reach the page. Links start with it.
	PageURL string
	Log     *slog.Logger
}

const (
	tryLimit    = 10 * time.Second
	titleLength = 100
	bodyLength  = 1500
)

// Notifier sends notices. It is safe for concurrent use.
type Notifier struct {
	o          Options
	client     *http.Client
	firstDelay time.Duration

	stopped context.Context
	stop    context.CancelFunc
	// composing outlasts stopped a little, so that a notice that is left is whole.
	composing context.Context
	mu        sync.Mutex
	lines     map[string]*line // by the receiver's address
	left      map[string]leftover
	closed    bool
	sending   sync.WaitGroup
}

// New returns a Notifier, which must be closed.
func New(o Options) *Notifier {
	n := &Notifier{o: o, firstDelay: time.Second, lines: map[string]*line{}, left: map[string]leftover{}, client: &http.Client{
		Timeout: tryLimit,
		// A redirect would turn the POST into a GET, which looks like success.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	n.stopped, n.stop = context.WithCancel(context.Background())
	var cut context.CancelFunc
	n.composing, cut = context.WithCancel(context.Background())
	context.AfterFunc(n.stopped, func() { time.AfterFunc(keepLimit, cut) })
	return n
}

// notice is an event as browsers and webhooks get it.
type notice struct {
	Kind      Kind      `json:"kind"`
	SessionID string    `json:"sessionId"`
	Title     string    `json:"title"`
	Body      string    `json:"body"`
	URL       string    `json:"url,omitempty"`
	At        time.Time `json:"at"`
}

// Send delivers an event in the background. It never blocks.
func (n *Notifier) Send(e Event) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.closed {
		n.o.Log.Warn("a notice was dropped, as pier is ending", "session", e.SessionID)
		return
	}
	at := time.Now().UTC()
	// It is composed in its turn, or the next notice would overtake one that is slow to compose.
	message := sync.OnceValue(func() notice {
		if e.More != nil {
			e.Body = strings.TrimSpace(e.Body + "\n" + e.More(n.composing))
		}
		return notice{
			Kind: e.Kind, SessionID: e.SessionID, Title: clip.Characters(e.Title, titleLength), Body: clip.Characters(e.Body, bodyLength),
			URL: strings.TrimSuffix(n.o.PageURL, "/") + "/?session=" + url.QueryEscape(e.SessionID), At: at,
		}
	})
	n.spread(message, func(string) bool { return true })
}

// spread delivers a notice in the background, to each receiver whose address it is meant for.
func (n *Notifier) spread(message func() notice, meant func(address string) bool) {
	n.sending.Go(func() {
		var channels sync.WaitGroup
		channels.Go(func() { n.report("the webhook", n.callWebhook(n.stopped, message, meant)) })
		n.report("a push service", n.push(n.stopped, message, meant))
		channels.Wait()
	})
}

func (n *Notifier) report(to string, err error) {
	if err != nil {
		n.o.Log.Warn("a notice did not reach "+to, "err", err)
	}
}

// Close lets notices that are under way finish, until ctx ends, and stores the rest.
func (n *Notifier) Close(ctx context.Context) {
	n.mu.Lock()
	n.closed = true
	n.mu.Unlock()
	defer context.AfterFunc(ctx, n.stop)()
	n.sending.Wait()
	n.stop()
	n.report("the next pier", n.storeLeft(ctx))
	n.client.CloseIdleConnections()
}
