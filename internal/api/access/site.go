package access

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/api/problem"
)

// The page runs only its own scripts and loads nothing from elsewhere, so
// text from a model can neither run nor phone out.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; " +
	"font-src 'self'; connect-src 'self'; worker-src 'self'; manifest-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// Site is the set of addresses at which the server is meant to be reached.
type Site struct {
	local  string   // for programs on this machine
	public *url.URL // nil without a proxy; no slash at the end
	names  []string // host names that are ours
	anyIP  bool     // the listener is not bound to loopback
}

// NewSite describes a server that listens on addr. Each of others is a URL by
// which it is also known, and may be empty, as may publicURL.
func NewSite(addr *net.TCPAddr, publicURL string, others ...string) (*Site, error) {
	s := &Site{local: "http://" + addr.String(), names: []string{"localhost"}, anyIP: !addr.IP.IsLoopback()}
	if addr.IP.IsUnspecified() {
		s.local = fmt.Sprintf("http://127.0.0.1:%d", addr.Port)
	}
	if publicURL != "" {
		u, err := url.Parse(strings.TrimRight(publicURL, "/"))
		if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
			return nil, fmt.Errorf("--public-url must look like https://example.com/pi/, not %q", publicURL)
		}
		// Browsers write an origin in lower case and without its default port.
		u.Host = strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
		s.public = u
	}
	for _, other := range append(others, publicURL) {
		if u, err := url.Parse(other); err == nil && u.Hostname() != "" {
			s.names = append(s.names, strings.ToLower(u.Hostname()))
		}
	}
	return s, nil
}

// Local returns the address for programs on this machine.
func (s *Site) Local() string { return s.local }

// Public returns the address for people, without a slash at the end.
func (s *Site) Public() string {
	if s.public != nil {
		return s.public.String()
	}
	return s.local
}

// Handler refuses requests that are meant for, or come from, another site.
// It removes the public URL's path, if the proxy has not.
func (s *Site) Handler(next http.Handler) http.Handler {
	prefix := ""
	if s.public != nil {
		prefix = s.public.Path
	}
	below := http.StripPrefix(prefix, next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", contentPolicy)
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		switch refusal := s.refusal(r); {
		case refusal != "":
			problem.New(http.StatusForbidden, client.CodeForbidden, "%s", refusal).Write(w)
		case prefix != "" && r.URL.Path == prefix: // the page's relative URLs need the slash
			http.Redirect(w, r, (&url.URL{Path: prefix + "/", RawQuery: r.URL.RawQuery}).String(), http.StatusTemporaryRedirect)
		case strings.HasPrefix(r.URL.Path, prefix+"/"):
			below.ServeHTTP(w, r)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (s *Site) refusal(r *http.Request) string {
	if !s.ownsHost(r.Host) {
		return fmt.Sprintf("pier does not answer for the host %q: start it with --public-url to serve it under that name", r.Host)
	}
	origin := r.Header.Get("Origin")
	if origin != "" && !strings.EqualFold(origin, "http://"+r.Host) && !s.isPublic(origin) {
		return fmt.Sprintf("pier does not take requests from %q: start it with --public-url if that is its own address", origin)
	}
	return ""
}

// ownsHost defeats DNS rebinding, which needs a name that a stranger controls.
// The port is free, so that a tunnel works.
func (s *Site) ownsHost(host string) bool {
	name := strings.ToLower((&url.URL{Host: host}).Hostname())
	if slices.Contains(s.names, name) {
		return true
	}
	ip, err := netip.ParseAddr(name)
	return err == nil && (s.anyIP || ip.IsLoopback())
}

func (s *Site) isPublic(origin string) bool {
	return s.public != nil && strings.EqualFold(origin, s.public.Scheme+"://"+s.public.Host)
}

// scope confines a cookie to the public URL, if that is how r came.
func (s *Site) scope(r *http.Request, cookie *http.Cookie) {
	cookie.Path = "/"
	if s.public == nil {
		return
	}
	if strings.EqualFold(r.Host, s.public.Host) || s.isPublic(r.Header.Get("Origin")) || r.Header.Get("X-Forwarded-Proto") != "" {
		cookie.Path, cookie.Secure = s.public.Path+"/", s.public.Scheme == "https"
	}
}
