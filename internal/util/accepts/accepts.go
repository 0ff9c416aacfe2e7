// Package accepts reads what an HTTP client says that it can take.
package accepts

import (
	"net/http"
	"strconv"
	"strings"
)

// Gzip reports whether the reply to r may be compressed with gzip.
func Gzip(r *http.Request) bool {
	for coding := range strings.SplitSeq(strings.Join(r.Header.Values("Accept-Encoding"), ","), ",") {
		name, weight, weighted := strings.Cut(strings.ToLower(strings.Join(strings.Fields(coding), "")), ";q=")
		if name == "gzip" {
			q, _ := strconv.ParseFloat(weight, 64) // a malformed weight refuses
			return !weighted || q > 0
		}
	}
	return false
}
