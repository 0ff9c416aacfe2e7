// Package web holds pier's page, built from src/ into dist/ and embedded, so
// that Go alone builds pier.
package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/pier/pier/internal/util/accepts"
)

//go:embed dist
var dist embed.FS

// The system's table of types differs between machines, and a browser refuses
// a module of the wrong type.
var contentTypes = map[string]string{
	".html":        "text/html; charset=utf-8",
	".js":          "text/javascript; charset=utf-8",
	".css":         "text/css; charset=utf-8",
	".svg":         "image/svg+xml",
	".png":         "image/png",
	".webmanifest": "application/manifest+json",
}

// Handler serves the page. A path that names no file gets 404, never the page:
// a stale tab must see that its script is gone.
func Handler() http.Handler { return http.HandlerFunc(serve) }

func serve(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "method not allowed", http.StatusMethodNotAllowed)
		return
	}
	name := strings.TrimPrefix(r.URL.Path, "/")
	if name == "" {
		name = "index.html"
	}
	contentType, known := contentTypes[path.Ext(name)]
	body, err := dist.ReadFile("dist/" + name)
	if !known || err != nil {
		http.NotFound(w, r)
		return
	}
	header := w.Header()
	header.Set("Content-Type", contentType)
	header.Add("Vary", "Accept-Encoding")
	if accepts.Gzip(r) {
		if packed, err := dist.ReadFile("dist/" + name + ".gz"); err == nil {
			header.Set("Content-Encoding", "gzip")
			body = packed
		}
	}
	if strings.HasPrefix(name, "assets/") { // named by their content
		header.Set("Cache-Control", "public, max-age=31536000, immutable")
	} else {
		header.Set("Cache-Control", "no-cache")
		header.Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(body)))
	}
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(body))
}
