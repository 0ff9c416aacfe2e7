package notify

import (
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdh"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/big"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/store/storetest"
)

var (
	b64   = base64.RawURLEncoding
	event = Event{NeedsYou, "s 1", "Night <!channel>", "git push", nil}
)

const link = "https://example.test/pi/?session=s+1"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type received struct {
	header http.Header
	body   []byte
}

// receiver answers with each status in turn, and then with 201.
func receiver(t *testing.T, statuses ...int) (string, chan received) {
	requests := make(chan received, 16)
	var count atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests <- received{r.Header, must(io.ReadAll(r.Body))}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(append(statuses, http.StatusCreated)[min(int(count.Add(1))-1, len(statuses))])
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

func notifier(t *testing.T, webhook string) (*Notifier, *bytes.Buffer) {
	var log bytes.Buffer
	n := New(Options{
		Store: storetest.SQLite(t), Webhook: func() string { return webhook }, PageURL: "https://example.test/pi/",
		Log: slog.New(slog.NewTextHandler(&log, nil)),
	})
	n.firstDelay = time.Millisecond
	t.Cleanup(func() { n.Close(context.Background()) })
	return n, &log
}

func sendAndWait(n *Notifier, e Event) {
	n.Send(e)
	n.sending.Wait()
}

type browser struct {
	key  *ecdh.PrivateKey
	auth []byte
}

func newBrowser() browser {
	return browser{must(ecdh.P256().GenerateKey(rand.Reader)), []byte(rand.Text()[:16])}
}

func (b browser) at(endpoint string) client.PushSubscription {
	return client.PushSubscription{
		PushEndpoint: client.PushEndpoint{Endpoint: endpoint},
		Keys:         map[string]string{"p256dh": b64.EncodeToString(b.key.PublicKey().Bytes()), "auth": b64.EncodeToString(b.auth)},
	}
}

// decrypt follows RFC 8291, section 3.4.
func (b browser) decrypt(body []byte) []byte {
	salt, sender, sealed := body[:16], body[21:86], body[86:]
	shared := must(b.key.ECDH(must(ecdh.P256().NewPublicKey(sender))))
	secret := must(hkdf.Key(sha256.New, shared, b.auth, "WebPush: info\x00"+string(b.key.PublicKey().Bytes())+string(sender), 32))
	key := must(hkdf.Key(sha256.New, secret, salt, "Content-Encoding: aes128gcm\x00", 16))
	nonce := must(hkdf.Key(sha256.New, secret, salt, "Content-Encoding: nonce\x00", 12))
	padded := must(must(cipher.NewGCM(must(aes.NewCipher(key)))).Open(nil, nonce, sealed, nil))
	return bytes.TrimSuffix(bytes.TrimRight(padded, "\x00"), []byte{2})
}

// signedBy checks an Authorization header as RFC 8292 has a push service do.
func signedBy(header, publicKey, audience string) bool {
	token, key, _ := strings.Cut(strings.TrimPrefix(header, "vapid t="), ", k=")
	parts := strings.Split(token, ".")
	digest, signature := sha256.Sum256([]byte(parts[0]+"."+parts[1])), must(b64.DecodeString(parts[2]))
	signer := must(ecdsa.ParseUncompressedPublicKey(elliptic.P256(), must(b64.DecodeString(publicKey))))
	return key == publicKey && bytes.Contains(must(b64.DecodeString(parts[1])), []byte(`"aud":"`+audience+`"`)) &&
		ecdsa.Verify(signer, digest[:], new(big.Int).SetBytes(signature[:32]), new(big.Int).SetBytes(signature[32:]))
}

func subscribe(t *testing.T, n *Notifier, device string, s client.PushSubscription) {
	t.Helper()
	if err := n.Subscribe(t.Context(), device, s); err != nil {
		t.Fatal(err)
	}
}

func TestEachBrowserCanReadItsPush(t *testing.T) {
	n, _ := notifier(t, "")
	publicKey := must(n.PublicKey(t.Context()))
	topics := map[string]bool{}
	for _, name := range []string{"a", "b", "a"} {
		service, requests := receiver(t)
		b := newBrowser()
		subscribe(t, n, "", b.at(service+"/id"))
		// JSON spends six bytes on each of these, and the id is as long as a UUID.
		id := strings.Repeat(name, 36)
		sendAndWait(n, Event{NeedsYou, id, strings.Repeat("<", 5000), strings.Repeat("\x01", 5000), nil})
		if len(requests) != 1 {
			t.Fatalf("%d pushes arrived", len(requests))
		}
		r := <-requests
		var got notice
		if err := json.Unmarshal(b.decrypt(r.body), &got); err != nil || got.SessionID != id || got.Kind != NeedsYou || !strings.HasSuffix(got.Title, "<…") {
			t.Errorf("got %+v, %v", got, err)
		}
		if !signedBy(r.header.Get("Authorization"), publicKey, service) || r.header.Get("Urgency") != "high" || len(r.body) > 2800 {
			t.Errorf("got %d bytes with %v", len(r.body), r.header)
		}
		if r.header.Get("TTL") != "43200" || r.header.Get("Content-Encoding") != "aes128gcm" || len(must(b64.DecodeString(r.header.Get("Topic")))) != 24 {
			t.Errorf("got %v", r.header)
		}
		topics[r.header.Get("Topic")] = true
	}
	if len(topics) != 2 {
		t.Errorf("two sessions had the topics %v", topics)
	}
}

func TestSubscriptionsEnd(t *testing.T) {
	n, _ := notifier(t, "")
	gone, toGone := receiver(t, http.StatusGone)
	revoked, toRevoked := receiver(t)
	kept, toKept := receiver(t)
	subscribe(t, n, "phone", newBrowser().at(gone))
	subscribe(t, n, "lost", newBrowser().at(revoked))
	subscribe(t, n, "desk", newBrowser().at(kept))
	if err := n.Forget(t.Context(), "lost"); err != nil {
		t.Fatal(err)
	}
	sendAndWait(n, event)
	sendAndWait(n, event)
	if len(toGone) != 1 || len(toRevoked) != 0 || len(toKept) != 2 {
		t.Errorf("pushes: %d to the expired, %d to the revoked, %d to the other", len(toGone), len(toRevoked), len(toKept))
	}
}

func TestBadSubscriptions(t *testing.T) {
	n, _ := notifier(t, "")
	badKey, badAuth := newBrowser().at("https://push.test/1"), newBrowser().at("https://push.test/1")
	badKey.Keys["p256dh"], badAuth.Keys["auth"] = "AAAA", ""
	for want, s := range map[string]client.PushSubscription{"endpoint": newBrowser().at("http://push.test/1"), "p256dh": badKey, "auth": badAuth} {
		if err := n.Subscribe(t.Context(), "", s); !errors.Is(err, ErrSubscription) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a refusal of %s", err, want)
		}
	}
}

func TestWebhook(t *testing.T) {
	address, requests := receiver(t)
	n, _ := notifier(t, address)
	n.Send(event)
	n.Close(t.Context())
	if len(requests) != 1 {
		t.Fatalf("%d requests had arrived when Close returned", len(requests))
	}
	var got struct{ Kind, SessionID, Title, URL, Text string }
	if err := json.Unmarshal((<-requests).body, &got); err != nil || got.Kind != "needs-you" || got.SessionID != "s 1" ||
		got.Title != event.Title || got.URL != link || got.Text != "Needs you: Night &lt;!channel&gt;\ngit push\n"+link {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestANoticeIsComposedInItsTurn(t *testing.T) {
	for _, channel := range []string{"webhook", "push"} {
		address, _ := receiver(t)
		n, _ := notifier(t, map[string]string{"webhook": address}[channel])
		if channel == "push" {
			subscribe(t, n, "", newBrowser().at(address))
		}
		var inTurn bool
		sendAndWait(n, Event{Kind: Done, More: func(context.Context) string {
			n.mu.Lock()
			defer n.mu.Unlock()
			inTurn = n.lines[address] != nil && len(n.lines[address].turn) == 1
			return ""
		}})
		if !inTurn {
			t.Errorf("by %s, a later notice could overtake one that is slow to compose", channel)
		}
	}
}

func TestRetries(t *testing.T) {
	for _, c := range []struct {
		statuses []int
		requests int
		logged   string
	}{{[]int{503, 429, 429, 429}, 5, ""}, {[]int{500, 500, 500}, 3, "500"}, {[]int{400}, 1, "400"}, {[]int{302}, 1, "302"}} {
		address, requests := receiver(t, c.statuses...)
		n, log := notifier(t, address)
		sendAndWait(n, event)
		if len(requests) != c.requests || (log.Len() == 0) != (c.logged == "") || !strings.Contains(log.String(), c.logged) {
			t.Errorf("after %v: %d requests, and the log %q", c.statuses, len(requests), log)
		}
	}
}

func TestARevokedDeviceDoesNotGetANoticeThatWaited(t *testing.T) {
	n, log := notifier(t, "")
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 1 && n.Forget(r.Context(), "lost") == nil {
			w.WriteHeader(http.StatusTooManyRequests)
		}
	}))
	defer server.Close()
	subscribe(t, n, "lost", newBrowser().at(server.URL))
	if sendAndWait(n, event); requests.Load() != 1 || log.Len() > 0 {
		t.Errorf("%d requests, and the log %q", requests.Load(), log)
	}
}

func TestAStalledReceiverBlocksNothingAndLeaksNothing(t *testing.T) {
	arrived, release := make(chan struct{}, 3), make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		arrived <- struct{}{}
		<-release
	}))
	defer server.Close()
	defer close(release)
	n, log := notifier(t, server.URL+"/secret")
	for range 3 {
		n.Send(event)
	}
	<-arrived
	ended, end := context.WithCancel(t.Context())
	end()
	n.Close(ended)
	left := must(n.o.Store.List(t.Context(), leftBucket))
	if text := fmt.Sprintf("%s %s", log, left); len(left) != 1 || strings.Contains(text, "secret") {
		t.Errorf("the log and the store have %.500s", text)
	}
}

func TestAFailureIsLoggedWithoutTheAddress(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer server.Close()
	n, log := notifier(t, server.URL+"/secret")
	sendAndWait(n, event)
	if text := log.String(); !strings.Contains(text, "did not reach the webhook") || strings.Contains(text, "secret") || strings.Contains(text, event.Body) {
		t.Errorf("the log is %.500s", text)
	}
}

func TestTheNextPierSendsWhatWaitedToWhoeverLacksIt(t *testing.T) {
	hook, toHook := receiver(t, http.StatusTooManyRequests)
	busy, toBusy := receiver(t, http.StatusTooManyRequests)
	n, _ := notifier(t, hook)
	n.firstDelay = time.Hour
	subscribe(t, n, "phone", newBrowser().at(busy))
	n.Send(event)
	<-toHook
	<-toBusy
	later, toLater := receiver(t)
	subscribe(t, n, "desk", newBrowser().at(later))
	ended, end := context.WithCancel(t.Context())
	end()
	n.Close(ended)

	for range 2 {
		next := New(n.o)
		next.Resume(t.Context())
		next.Close(t.Context())
	}
	if len(toHook) != 1 || len(toBusy) != 1 || len(toLater) != 0 {
		t.Fatalf("then came %d to the webhook, %d to the busy device and %d to a later one", len(toHook), len(toBusy), len(toLater))
	}
	if body := (<-toHook).body; !bytes.Contains(body, []byte(event.Body)) {
		t.Errorf("the webhook got %s", body)
	}
}

// leave has a pier end while its notice waits behind another session's.
func leave(t *testing.T, hook string, tried func(), e Event) Options {
	n, _ := notifier(t, hook)
	n.firstDelay = time.Hour
	n.Send(Event{Kind: Parked, SessionID: "other", Body: "ahead"})
	tried()
	n.Send(e)
	ended, end := context.WithCancel(t.Context())
	end()
	n.Close(ended)
	return n.o
}

func TestANoticeThatIsLeftUntriedIsWhole(t *testing.T) {
	hook, toHook := receiver(t, http.StatusTooManyRequests)
	withReport := event
	withReport.More = func(ctx context.Context) string { return fmt.Sprint("report ", ctx.Err()) }
	next := New(leave(t, hook, func() { <-toHook }, withReport))
	next.Resume(t.Context())
	next.Close(t.Context())
	if len(toHook) != 2 {
		t.Fatalf("%d came", len(toHook))
	}
	if both := string((<-toHook).body) + string((<-toHook).body); !strings.Contains(both, "report \\u003cnil") {
		t.Errorf("the webhook got %s", both)
	}
}

func TestNewerNewsDropsWhatWasLeft(t *testing.T) {
	hook, toHook := receiver(t, http.StatusTooManyRequests)
	options := leave(t, hook, func() { <-toHook }, event)
	sendAndWait(New(options), event)
	<-toHook
	next := New(options)
	next.Resume(t.Context())
	next.Close(t.Context())
	if len(toHook) != 1 || !bytes.Contains((<-toHook).body, []byte("ahead")) {
		t.Error("not just the other session's notice came")
	}
}
