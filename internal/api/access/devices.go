package access

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/api/problem"
	"github.com/pier/pier/internal/store"
)

// codes is the store's bucket of when each pairing code expires, by its hash.
const codes = "codes"

const (
	codeLife   = 10 * time.Minute
	cookieLife = 400 * 24 * time.Hour // the longest that browsers keep one
)

var errWrongSecret = problem.New(http.StatusUnauthorized, client.CodeUnauthorized,
	"that token or code is wrong, used or expired: run `pier pair` for a new one")

// Pair makes a code that signs one device in.
func (g *Guard) Pair(ctx context.Context) (client.Pairing, error) {
	issued, err := g.store.List(ctx, codes)
	for key, expiry := range issued {
		if expired(expiry) {
			err = errors.Join(err, g.store.Delete(ctx, codes, key))
		}
	}
	if err != nil {
		return client.Pairing{}, err
	}
	letters := rand.Text() // 60 bits of it: short enough to type, too many to guess in time
	code := letters[:4] + "-" + letters[4:8] + "-" + letters[8:12]
	pairing := client.Pairing{ID: g.codeKey(code), URL: g.site.Public() + "/?token=" + code, Code: code, ExpiresAt: time.Now().Add(codeLife).UTC()}
	return pairing, g.store.Put(ctx, codes, pairing.ID, []byte(pairing.ExpiresAt.Format(time.RFC3339Nano)))
}

// Pairings returns the ids of those that can still sign a device in.
func (g *Guard) Pairings(ctx context.Context) ([]string, error) {
	issued, err := g.store.List(ctx, codes)
	maps.DeleteFunc(issued, func(_ string, expiry []byte) bool { return expired(expiry) })
	return slices.Sorted(maps.Keys(issued)), err
}

// asIssued forgives a person who types a code. No code has a 0, a 1 or an 8.
var asIssued = strings.NewReplacer("-", "", " ", "", "0", "O", "1", "I", "8", "B")

func (g *Guard) codeKey(code string) string {
	return g.hash("code", strings.ToUpper(asIssued.Replace(code)))
}

func expired(expiry []byte) bool {
	at, err := time.Parse(time.RFC3339Nano, string(expiry))
	return err != nil || time.Now().After(at)
}

// SignIn trades the token or a pairing code for a device's cookie.
func (g *Guard) SignIn(r *http.Request, secret string) (*http.Cookie, error) {
	ctx := r.Context()
	// A repeat under one Idempotency-Key derives the same cookie, and so finds
	// its device although the code is spent.
	value := g.hash("sign-in", secret+"\x00"+cmp.Or(r.Header.Get(client.KeyHeader), rand.Text()))
	if g.known(ctx, value) {
		return g.newCookie(r, value, cookieLife), nil
	}
	if err := g.redeem(ctx, secret); err != nil {
		return nil, err
	}
	if held, err := r.Cookie(g.cookie); err == nil && g.known(ctx, held.Value) { // still the same device
		return g.newCookie(r, held.Value, cookieLife), nil
	}
	device := client.Device{ID: g.deviceID(value), Name: deviceName(r.UserAgent()), CreatedAt: time.Now().UTC()}
	record, err := json.Marshal(device)
	if err != nil {
		return nil, err
	}
	return g.newCookie(r, value, cookieLife), g.store.Put(ctx, g.devices, device.ID, record)
}

func (g *Guard) known(ctx context.Context, cookie string) bool {
	_, err := g.store.Get(ctx, g.devices, g.deviceID(cookie))
	return err == nil
}

func (g *Guard) redeem(ctx context.Context, secret string) error {
	if g.isToken(secret) {
		return nil
	}
	expiry, err := g.store.Take(ctx, codes, g.codeKey(secret))
	if errors.Is(err, store.ErrNotFound) || (err == nil && expired(expiry)) {
		return errWrongSecret
	}
	return err
}

// Erasure returns a cookie that makes the browser drop the one it has.
func (g *Guard) Erasure(r *http.Request) *http.Cookie { return g.newCookie(r, "", -time.Second) }

// Revoke signs a device out. One that is not signed in is left so.
func (g *Guard) Revoke(ctx context.Context, id string) error {
	return g.store.Delete(ctx, g.devices, id)
}

// Devices lists the devices, oldest first.
func (g *Guard) Devices(ctx context.Context) ([]client.Device, error) {
	records, err := g.store.List(ctx, g.devices)
	if err != nil {
		return nil, err
	}
	list := make([]client.Device, 0, len(records))
	for _, record := range records {
		var device client.Device
		if err := json.Unmarshal(record, &device); err != nil {
			return nil, err
		}
		device.Current = device.ID == DeviceID(ctx)
		list = append(list, device)
	}
	slices.SortFunc(list, func(a, b client.Device) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return list, nil
}

// Links answers /?token=X by signing in and sending the browser on without the
// token. If that fails, the page offers to sign in by hand. A fragment tells it why.
func (g *Guard) Links(page http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		if r.Method != http.MethodGet || r.URL.Path != "/" || !query.Has("token") {
			page.ServeHTTP(w, r)
			return
		}
		fragment := ""
		if cookie, err := g.SignIn(r, query.Get("token")); err == nil {
			http.SetCookie(w, cookie)
		} else if errors.Is(err, errWrongSecret) {
			fragment = "#link-refused"
		}
		query.Del("token")
		// Relative, as only the browser knows the path in front of a proxy.
		w.Header().Set("Location", strings.TrimSuffix("./?"+query.Encode(), "?")+fragment)
		w.Header().Set("Cache-Control", "no-store")
		w.WriteHeader(http.StatusSeeOther)
	})
}

func (g *Guard) newCookie(r *http.Request, value string, life time.Duration) *http.Cookie {
	cookie := &http.Cookie{Name: g.cookie, Value: value, MaxAge: int(life.Seconds()), HttpOnly: true, SameSite: http.SameSiteStrictMode}
	g.site.scope(r, cookie)
	return cookie
}

// deviceName gives a name such as "Safari on iPhone". Each user agent also
// claims to be those that come after it in the lists.
func deviceName(userAgent string) string {
	first := func(otherwise string, marks ...[2]string) string {
		for _, mark := range marks {
			if strings.Contains(userAgent, mark[0]) {
				return mark[1]
			}
		}
		return otherwise
	}
	browser := first("Browser", [][2]string{
		{"Edg", "Edge"}, {"Firefox", "Firefox"}, {"FxiOS", "Firefox"}, {"Chrome", "Chrome"}, {"CriOS", "Chrome"}, {"Safari", "Safari"},
	}...)
	return browser + first("", [][2]string{
		{"iPhone", " on iPhone"}, {"iPad", " on iPad"}, {"Android", " on Android"},
		{"Mac OS", " on macOS"}, {"Windows", " on Windows"}, {"Linux", " on Linux"},
	}...)
}
