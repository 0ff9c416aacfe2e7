package problem

import (
	"errors"
	"fmt"
	"net/http/httptest"
	"strconv"
	"testing"
)

func TestAProblemIsAWholeReply(t *testing.T) {
	for want, p := range map[string]*Problem{
		`400 {"error":{"code":"VALIDATION_FAILED","message":"no folder \"a\"","fields":["cwd"]}}`: Invalid("cwd", "no folder %q", "a"),
		`400 {"error":{"code":"VALIDATION_FAILED","message":"no field"}}`:                         Invalid("", "no field"),
		`404 {"error":{"code":"NOT_FOUND","message":"no job 7"}}`:                                 NotFound("no job %d", 7),
		`413 {"error":{"code":"TOO_LARGE","message":"a body may hold at most 16 KiB"}}`:           TooLarge("a body", 16<<10),
		`413 {"error":{"code":"TOO_LARGE","message":"a row may hold at most 1 MiB"}}`:             TooLarge("a row", 1<<20),
		`503 {"error":{"code":"UNAVAILABLE","message":"the disk is 100% full"}}`:                  Unavailable(errors.New("the disk is 100% full")),
	} {
		w := httptest.NewRecorder()
		p.Write(w)
		if got := fmt.Sprint(w.Code, " ", w.Body); got != want+"\n" || p.GetStatus() != w.Code {
			t.Errorf("got %s with the status %d, want %s", got, p.GetStatus(), want)
		}
		if h := w.Header(); h.Get("Content-Length") != strconv.Itoa(w.Body.Len()) || h.Get("Content-Type") != "application/json" {
			t.Errorf("%d bytes came with %v", w.Body.Len(), h)
		}
	}
}
