package web

import (
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
)

func fetch(t *testing.T, method, path string, header ...string) *httptest.ResponseRecorder {
	t.Helper()
	r := httptest.NewRequestWithContext(t.Context(), method, path, nil)
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	w := httptest.NewRecorder()
	Handler().ServeHTTP(w, r)
	return w
}

// linked returns the paths of the files that the page names. A link that is
// not relative would break the page under a sub-path.
func linked(t *testing.T) (paths []string) {
	t.Helper()
	page := fetch(t, http.MethodGet, "/").Body.String()
	for _, match := range regexp.MustCompile(`(?:src|href)="([^"]*)"`).FindAllStringSubmatch(page, -1) {
		path, relative := strings.CutPrefix(match[1], "./")
		if !relative {
			t.Errorf("the page links to %q, which is not relative", match[1])
		}
		paths = append(paths, "/"+path)
	}
	if len(paths) == 0 {
		t.Fatalf("the page links to nothing:\n%s", page)
	}
	return paths
}

func TestFirstLoadIsSmallAndCached(t *testing.T) {
	const mostScript = 100_000
	script := 0
	for _, path := range linked(t) {
		plain := fetch(t, http.MethodGet, path, "Accept-Encoding", "gzip;q=0")
		if plain.Code != http.StatusOK || plain.Header().Get("Content-Encoding") != "" {
			t.Fatalf("%s: status %d, headers %v", path, plain.Code, plain.Header())
		}
		if !strings.HasPrefix(path, "/assets/") {
			continue
		}
		packed := fetch(t, http.MethodGet, path, "Accept-Encoding", "br, gzip")
		if strings.HasSuffix(path, ".js") {
			script += packed.Body.Len()
		}
		if got := packed.Header().Get("Cache-Control"); !strings.Contains(got, "immutable") {
			t.Errorf("%s: Cache-Control is %q", path, got)
		}
		reader, err := gzip.NewReader(packed.Body)
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		if unpacked, err := io.ReadAll(reader); err != nil || string(unpacked) != plain.Body.String() {
			t.Errorf("%s differs once unpacked (error %v)", path, err)
		}
	}
	if script == 0 || script > mostScript {
		t.Errorf("the first load has %d bytes of script, want 1 to %d", script, mostScript)
	}
}

func TestStatuses(t *testing.T) {
	tag := fetch(t, http.MethodGet, "/").Header().Get("ETag")
	for _, c := range []struct {
		method, path, tag string
		want              int
	}{
		{http.MethodGet, "/", tag, http.StatusNotModified},
		{http.MethodGet, "/", `"stale"`, http.StatusOK},
		{http.MethodHead, "/sw.js", "", http.StatusOK},
		{http.MethodGet, "/assets/gone.js", "", http.StatusNotFound},
		{http.MethodGet, "/assets/", "", http.StatusNotFound},
		{http.MethodGet, "/../index.html", "", http.StatusNotFound},
		{http.MethodPost, "/", "", http.StatusMethodNotAllowed},
	} {
		if got := fetch(t, c.method, c.path, "If-None-Match", c.tag).Code; got != c.want {
			t.Errorf("%s %s: got %d, want %d", c.method, c.path, got, c.want)
		}
	}
}
