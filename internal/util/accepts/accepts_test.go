package accepts_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/pier/pier/internal/util/accepts"
)

func TestGzip(t *testing.T) {
	for lines, want := range map[string]bool{
		"gzip": true, "br, GZIP ; Q=0.5": true, "br\ngzip": true,
		"": false, "br": false, "notgzip": false, "gzip;q=0": false, "gzip;\tq=0.000": false, "gzip;q=x": false,
	} {
		r := &http.Request{Header: http.Header{"Accept-Encoding": strings.Split(lines, "\n")}}
		if got := accepts.Gzip(r); got != want {
			t.Errorf("%q gives %t", lines, got)
		}
	}
}
