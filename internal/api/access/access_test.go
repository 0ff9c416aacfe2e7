package access

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/store/storetest"
)

const local = "http://127.0.0.1:3141"

var echoPath = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.URL.Path) })

func newSite(t *testing.T, listen, publicURL string) *Site {
	t.Helper()
	site, err := NewSite(net.TCPAddrFromAddrPort(netip.MustParseAddrPort(listen)), publicURL)
	if err != nil {
		t.Fatal(err)
	}
	return site
}

func newGuard(t *testing.T, db *store.Store, publicURL, token string) *Guard {
	t.Helper()
	g, err := New(t.Context(), db, newSite(t, "127.0.0.1:3141", publicURL), token)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

// request makes a request that is only ever handed to a handler. Headers come as name, value.
func request(url string, headers ...string) *http.Request {
	r := httptest.NewRequest(http.MethodGet, url, nil)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	return r
}

func answer(h http.Handler, r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return w
}

func signIn(t *testing.T, g *Guard, r *http.Request, secret string) *http.Cookie {
	t.Helper()
	cookie, err := g.SignIn(r, secret)
	if err != nil {
		t.Fatal(err)
	}
	return cookie
}

func withCookie(cookie *http.Cookie, headers ...string) *http.Request {
	r := request(local, headers...)
	r.AddCookie(cookie)
	return r
}

func TestHostsAndOrigins(t *testing.T) {
	alone, open := newSite(t, "127.0.0.1:3141", ""), newSite(t, "0.0.0.0:3141", "")
	proxied := newSite(t, "127.0.0.1:3141", "https://Pier.example:443/pi/")
	for _, c := range []struct {
		name        string
		site        *Site
		url, origin string
		want        int
	}{
		{"loopback", alone, local, local, 200},
		{"a tunnel's port", alone, "http://localhost:9", "http://localhost:9", 200},
		{"IPv6", alone, "http://[::1]:3141", "", 200},
		{"a rebound name", alone, "http://other.example:3141", "http://other.example:3141", 403},
		{"a name that starts like ours", alone, "http://localhost.other.example", "", 403},
		{"another address", alone, "http://192.0.2.1:3141", "", 403},
		{"another site", alone, local, "https://other.example", 403},
		{"another port's page", alone, local, "http://127.0.0.1:8080", 403},
		{"a sandboxed page", alone, local, "null", 403},
		{"any address once listening on all", open, "http://192.0.2.1:3141", "http://192.0.2.1:3141", 200},
		{"but still no name", open, "http://other.example:3141", "", 403},
		{"a proxy that keeps Host", proxied, "http://pier.example/", "https://pier.example", 200},
		{"a proxy that rewrites Host", proxied, local, "https://pier.example", 200},
		{"a sibling of the proxy", proxied, "http://pier.example/", "https://a.pier.example", 403},
	} {
		w := answer(c.site.Handler(echoPath), request(c.url+"/", "Origin", c.origin))
		if w.Code != c.want || !strings.Contains(w.Header().Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%s: got %d %s, %v", c.name, w.Code, w.Body, w.Header())
		}
	}
}

func TestThePublicPathIsRemovedIfTheProxyLeftIt(t *testing.T) {
	h := newSite(t, "127.0.0.1:3141", "https://pier.example/pi/").Handler(echoPath)
	for path, want := range map[string]string{"/pi/api/info": "/api/info", "/api/info": "/api/info", "/pi/": "/", "/pier.svg": "/pier.svg"} {
		if got := answer(h, request(local+path)).Body.String(); got != want {
			t.Errorf("%s became %s", path, got)
		}
	}
	if got := answer(h, request(local+"/pi?session=s")).Header().Get("Location"); got != "/pi/?session=s" {
		t.Errorf("sent on to %q", got)
	}
}

func TestABadPublicURLIsRefused(t *testing.T) {
	for _, url := range []string{"pier.example", "ftp://pier.example", "https://", "https://u:p@pier.example", "https://pier.example/?q"} {
		if _, err := NewSite(&net.TCPAddr{}, url); err == nil || !strings.Contains(err.Error(), "--public-url") {
			t.Errorf("%s: %v", url, err)
		}
	}
}

func TestCredentials(t *testing.T) {
	g := newGuard(t, storetest.SQLite(t), "", "secret")
	cookie := signIn(t, g, request(local), "secret")
	for name, c := range map[string]struct {
		*http.Request
		want int
	}{
		"none":                          {request(local), 401},
		"the token":                     {request(local, "Authorization", "bearer secret"), 200},
		"an empty token":                {request(local, "Authorization", "Bearer "), 401},
		"a longer token":                {request(local, "Authorization", "Bearer secrets"), 401},
		"the token in the query":        {request(local + "/?token=secret"), 401},
		"the token as the cookie":       {withCookie(&http.Cookie{Name: cookie.Name, Value: "secret"}), 401},
		"the cookie":                    {withCookie(cookie), 200},
		"the cookie and a proxy's user": {withCookie(cookie, "Authorization", "Basic dTpw"), 200},
		"the cookie and a wrong token":  {withCookie(cookie, "Authorization", "Bearer wrong"), 401},
		"the cookie from another port":  {withCookie(cookie, "Sec-Fetch-Site", "same-site"), 403},
	} {
		if w := answer(g.Require(echoPath), c.Request); w.Code != c.want {
			t.Errorf("%s: got %d %s", name, w.Code, w.Body)
		}
	}
}

func TestTheTokenOutlivesARestartAndANewOneSignsEveryoneOut(t *testing.T) {
	db := storetest.SQLite(t)
	first := newGuard(t, db, "", "")
	cookie := signIn(t, first, request(local), first.Token())
	if w := answer(newGuard(t, db, "", "").Require(echoPath), withCookie(cookie)); w.Code != 200 || len(first.Token()) < 26 {
		t.Errorf("after a restart: %d", w.Code)
	}
	changed := newGuard(t, db, "", "new")
	cookie.Name = changed.cookie
	if w := answer(changed.Require(echoPath), withCookie(cookie)); w.Code != 401 {
		t.Errorf("under a new token: %d", w.Code)
	}
	if list, err := changed.Devices(t.Context()); err != nil || len(list) != 0 {
		t.Errorf("still listed: %v, %v", list, err)
	}
}

func TestALinkSignsInAndDropsTheToken(t *testing.T) {
	g := newGuard(t, storetest.SQLite(t), "https://pier.example/pi/", "secret")
	for url, want := range map[string]string{
		local + "/?token=secret&session=s":            "Path=/; Max-Age=34560000; HttpOnly; SameSite=Strict",
		"http://pier.example/?token=secret&session=s": "Path=/pi/; Max-Age=34560000; HttpOnly; Secure; SameSite=Strict",
		local + "/?token=wrong&session=s":             "",
	} {
		h := answer(g.Links(echoPath), request(url)).Header()
		value, got, _ := strings.Cut(h.Get("Set-Cookie"), "; ")
		location, refused := strings.CutSuffix(h.Get("Location"), "#link-refused")
		if got != want || strings.Contains(value, "secret") || location != "./?session=s" || refused != (want == "") {
			t.Errorf("%s: %v", url, h)
		}
	}
}

func TestAPairingCodeWorksOnceAndInTime(t *testing.T) {
	db := storetest.SQLite(t)
	g := newGuard(t, db, "https://pier.example/pi/", "secret")
	pairing, err := g.Pair(t.Context())
	if err != nil || pairing.URL != "https://pier.example/pi/?token="+pairing.Code {
		t.Fatal(pairing, err)
	}
	if open, err := g.Pairings(t.Context()); err != nil || len(open) != 1 || open[0] != pairing.ID {
		t.Errorf("open pairings: %v, %v", open, err)
	}
	typed := strings.ToLower(strings.NewReplacer("-", " ", "O", "0", "I", "1").Replace(pairing.Code))
	phone := request(local, "Idempotency-Key", "k", "User-Agent", "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) Version/18.0 Safari/604.1")
	if first, repeat := signIn(t, g, phone, typed), signIn(t, g, phone, typed); first.Value != repeat.Value {
		t.Error("a repeat got another cookie")
	}
	if _, err := g.SignIn(request(local), pairing.Code); err == nil {
		t.Error("the code worked twice")
	}
	if list, err := g.Devices(t.Context()); err != nil || len(list) != 1 || list[0].Name != "Safari on iPhone" {
		t.Errorf("devices: %v, %v", list, err)
	}
	if err := db.Put(t.Context(), codes, g.codeKey("OLD"), []byte(time.Now().Add(-time.Second).Format(time.RFC3339Nano))); err != nil {
		t.Fatal(err)
	}
	if open, err := g.Pairings(t.Context()); err != nil || len(open) != 0 {
		t.Errorf("open after use and expiry: %v, %v", open, err)
	}
	if _, err := g.SignIn(request(local), "OLD"); err == nil {
		t.Error("an expired code worked")
	}
}

func TestRevokingEndsADevicesRequests(t *testing.T) {
	g := newGuard(t, storetest.SQLite(t), "", "secret")
	cookie, other := signIn(t, g, request(local), "secret"), signIn(t, g, request(local), "secret")
	answer(g.Require(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if err := g.Revoke(context.WithoutCancel(r.Context()), DeviceID(r.Context())); err != nil {
			t.Error(err)
		}
		select {
		case <-r.Context().Done():
		case <-time.After(time.Minute):
			t.Error("its stream stayed open")
		}
	})), withCookie(cookie))
	if revoked, kept := answer(g.Require(echoPath), withCookie(cookie)), answer(g.Require(echoPath), withCookie(other)); revoked.Code != 401 || kept.Code != 200 {
		t.Errorf("the revoked device got %d, and the other %d", revoked.Code, kept.Code)
	}
}
