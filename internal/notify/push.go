package notify

import (
	"cmp"
	"context"
	"crypto/ecdh"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	webpush "github.com/SherClockHolmes/webpush-go"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/util/clip"
)

const (
	keyBucket          = "push-key"
	subscriptionBucket = "push"
	maxSubscriptions   = 100
	maxEndpoint        = 2000
	// keepFor is how long a push service holds a notice for a device that is off, and pier for a busy receiver.
	keepFor = 12 * time.Hour
	// recordSize is what every push is padded to. RFC 8030 promises 4,096 bytes, but
	// Firefox on Android refuses much over 2,800. The longest notice fits.
	recordSize = 2800
	// pushedBody is how many characters of a body that leaves room for.
	pushedBody = 300
	// contact is the sender's address in a VAPID token. Push services require one.
	contact = "https://github.com/pier/pier"
)

// ErrSubscription is the cause of every refusal of a subscription's content.
var ErrSubscription = errors.New("the push subscription is not valid")

type signingKey struct{ Private, Public string }

type subscription struct {
	webpush.Subscription
	Device string `json:"device"`
}

// signingKey is made once, and shared by all nodes: subscriptions are bound to it.
func (n *Notifier) signingKey(ctx context.Context) (key signingKey, err error) {
	if key.Private, key.Public, err = webpush.GenerateVAPIDKeys(); err != nil {
		return key, err
	}
	fresh, err := json.Marshal(key)
	if err != nil {
		return key, err
	}
	stored, err := n.o.Store.PutIfAbsent(ctx, keyBucket, "vapid", fresh)
	if err != nil {
		return key, err
	}
	err = json.Unmarshal(stored, &key)
	return key, err
}

// PublicKey returns the key that a browser subscribes with.
func (n *Notifier) PublicKey(ctx context.Context) (string, error) {
	key, err := n.signingKey(ctx)
	return key.Public, err
}

// Subscribe sends a browser all further notices. device is the signed-in device
// that asked, or "".
func (n *Notifier) Subscribe(ctx context.Context, device string, s client.PushSubscription) error {
	if err := check(s); err != nil {
		return fmt.Errorf("%w: %w", ErrSubscription, err)
	}
	all, err := n.o.Store.List(ctx, subscriptionBucket)
	if err != nil {
		return err
	}
	if all[s.Endpoint] == nil && len(all) >= maxSubscriptions {
		return fmt.Errorf("%w: %d browsers are subscribed already; revoke a device", ErrSubscription, len(all))
	}
	keys := webpush.Keys{Auth: s.Keys["auth"], P256dh: s.Keys["p256dh"]}
	value, err := json.Marshal(subscription{webpush.Subscription{Endpoint: s.Endpoint, Keys: keys}, device})
	if err != nil {
		return err
	}
	return n.o.Store.Put(ctx, subscriptionBucket, s.Endpoint, value)
}

func check(s client.PushSubscription) error {
	u, err := url.Parse(s.Endpoint)
	if err != nil || u.Host == "" || len(s.Endpoint) > maxEndpoint ||
		(u.Scheme != "https" && (u.Scheme != "http" || !net.ParseIP(u.Hostname()).IsLoopback())) {
		return errors.New("endpoint must be an https address")
	}
	decode := func(name string) []byte {
		key, _ := base64.RawURLEncoding.DecodeString(strings.TrimRight(s.Keys[name], "=")) // a bad one comes out short
		return key
	}
	if _, err := ecdh.P256().NewPublicKey(decode("p256dh")); err != nil {
		return errors.New("keys.p256dh must be a P-256 public key in base64url")
	}
	if len(decode("auth")) != 16 {
		return errors.New("keys.auth must be 16 bytes in base64url")
	}
	return nil
}

// Unsubscribe ends a subscription, if there is one.
func (n *Notifier) Unsubscribe(ctx context.Context, endpoint string) error {
	return n.o.Store.Delete(ctx, subscriptionBucket, endpoint)
}

// Forget ends the subscriptions of a device that was revoked or signed out.
func (n *Notifier) Forget(ctx context.Context, device string) error {
	all, err := n.subscriptions(ctx)
	for _, s := range all {
		if s.Device == device {
			err = errors.Join(err, n.Unsubscribe(ctx, s.Endpoint))
		}
	}
	return err
}

func (n *Notifier) subscriptions(ctx context.Context) ([]subscription, error) {
	stored, err := n.o.Store.List(ctx, subscriptionBucket)
	all := make([]subscription, len(stored))
	for i, value := range slices.Collect(maps.Values(stored)) {
		err = errors.Join(err, json.Unmarshal(value, &all[i]))
	}
	return all, err
}

// topic lets a session's latest notice replace one that still waits for a device
// that is off. RFC 8030 allows 32 characters of base64url.
func topic(sessionID string) string {
	sum := sha256.Sum256([]byte(sessionID))
	return base64.RawURLEncoding.EncodeToString(sum[:24])
}

func (n *Notifier) push(ctx context.Context, message func() notice, meant func(string) bool) error {
	all, err := n.subscriptions(ctx)
	all = slices.DeleteFunc(all, func(s subscription) bool { return !meant(s.Endpoint) })
	if len(all) == 0 || err != nil {
		return err
	}
	key, err := n.signingKey(ctx)
	if err != nil {
		return err
	}
	failures := make([]error, len(all))
	var sends sync.WaitGroup
	for i, s := range all {
		sends.Go(func() {
			failures[i] = n.deliver(ctx, s.Endpoint, func() (*http.Response, error) {
				// A device that was revoked while the notice waited must not get it.
				if now, err := n.o.Store.List(ctx, subscriptionBucket); err != nil || now[s.Endpoint] == nil {
					return nil, cmp.Or(err, errWithdrawn)
				}
				return n.pushOnce(ctx, s, key, message())
			})
			if errors.Is(failures[i], refusal(http.StatusGone)) || errors.Is(failures[i], refusal(http.StatusNotFound)) {
				failures[i] = n.Unsubscribe(ctx, s.Endpoint)
			}
			failures[i] = n.unlessLeft(s.Endpoint, message, failures[i])
		})
	}
	sends.Wait()
	return errors.Join(failures...)
}

func (n *Notifier) pushOnce(ctx context.Context, to subscription, key signingKey, m notice) (*http.Response, error) {
	m.Body, m.URL = clip.Characters(m.Body, pushedBody), "" // a browser knows the page's address
	payload, err := json.Marshal(m)
	if err != nil {
		return nil, err
	}
	options := webpush.Options{
		HTTPClient: n.client, Subscriber: contact, TTL: int(keepFor.Seconds()), Urgency: webpush.UrgencyNormal,
		VAPIDPublicKey: key.Public, VAPIDPrivateKey: key.Private, RecordSize: recordSize, Topic: topic(m.SessionID),
	}
	if m.Kind == NeedsYou {
		options.Urgency = webpush.UrgencyHigh
	}
	return webpush.SendNotificationWithContext(ctx, payload, &to.Subscription, &options)
}
