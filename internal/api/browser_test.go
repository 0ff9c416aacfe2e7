package api_test

import (
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/server"
	"github.com/pier/pier/internal/testkit/servertest"
	"github.com/pier/pier/queue"
)

// asBrowser sends an Origin in place of the token.
type asBrowser struct {
	http.RoundTripper
	origin string
}

func (b asBrowser) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Del("Authorization")
	r.Header.Set("Origin", b.origin)
	return b.RoundTripper.RoundTrip(r)
}

func TestBelowAPathBehindATLSProxy(t *testing.T) {
	for _, strips := range []bool{true, false} {
		t.Run(fmt.Sprint("the proxy strips the path: ", strips), func(t *testing.T) {
			proxy := httptest.NewUnstartedServer(nil)
			origin := "https://" + proxy.Listener.Addr().String()
			f := start(t, func(o *server.Options) { o.PublicURL = origin + "/pi/" })
			proxy.Config.Handler = httputil.NewSingleHostReverseProxy(must(url.Parse(f.URL))(t))
			if strips {
				proxy.Config.Handler = http.StripPrefix("/pi", proxy.Config.Handler)
			}
			proxy.StartTLS()
			t.Cleanup(proxy.Close)
			phone := client.New(origin+"/pi", "")
			phone.RetryFor = 0
			phone.HTTP = &http.Client{Transport: asBrowser{proxy.Client().Transport, origin}, Jar: must(cookiejar.New(nil))(t)}

			page, err := phone.HTTP.Get(must(f.Pair(f.ctx))(t).URL)
			check(t, err)
			page.Body.Close()
			if page.StatusCode != http.StatusOK || page.Request.URL.String() != origin+"/pi/" || !strings.HasPrefix(page.Header.Get("Content-Type"), "text/html") {
				t.Errorf("the link led to %s: %s", page.Request.URL, page.Status)
			}
			stream := follow(t, phone.Stream(f.ctx, f.id))
			stream.control(client.ControlState, nil)
			must(phone.Operate(f.ctx, f.id, queue.Operation{Type: queue.OpPause}))(t)
			stream.control(client.ControlQueue, func(c client.Control) bool { return c.Queue.Paused })

			devices := must(phone.Devices(f.ctx))(t)
			if len(devices) != 1 || !devices[0].Current {
				t.Fatalf("devices: %+v", devices)
			}
			check(t, f.Revoke(f.ctx, devices[0].ID))
			_, err = phone.Info(f.ctx)
			refused(t, err, 401, client.CodeUnauthorized)
		})
	}
}

func TestSigningInAndOut(t *testing.T) {
	f := start(t)
	in := f.Raw(t, "POST /api/signin", fmt.Sprintf(`{"token":%q}`, servertest.Token), "Authorization", "")
	cookie, _, _ := strings.Cut(in.Header.Get("Set-Cookie"), ";")
	browser := []string{"Authorization", "", "Cookie", cookie}
	if info := f.Raw(t, "GET /api/info", "", browser...); gjson.Get(info.Body, "cwd").Str != f.Cwd || info.Header.Get("Cache-Control") != "no-store" {
		t.Errorf("signed in: %s %v", info, info.Header)
	}
	if key := f.Raw(t, "GET /api/push/key", "", browser...); gjson.Get(key.Body, "key").Str == "" {
		t.Errorf("push key: %s", key)
	}
	if out := f.Raw(t, "POST /api/signout", "", browser...); out.Status != 200 || !strings.Contains(out.Header.Get("Set-Cookie"), "Max-Age=0") {
		t.Errorf("signing out: %s %v", out, out.Header)
	}
	if got := summary(f.Raw(t, "GET /api/info", "", browser...)); got != "401 UNAUTHORIZED" {
		t.Errorf("signed out: %s", got)
	}
}
