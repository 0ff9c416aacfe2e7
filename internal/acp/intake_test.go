package acp

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/tidwall/gjson"
)

const list = `{"jsonrpc":"2.0","id":7,"method":"session/list"}`

var lines = []struct {
	line string
	code int    // of the reply, or 0 for none
	id   string // of the reply
}{
	{" \r", 0, ""},
	{"\ufeff" + list + "\r", codeInvalidRequest, "7"}, // before initialize
	{list + list, codeParse, "7"},
	{`{"jsonrpc":"2.0","id":"a","method":7}`, codeInvalidRequest, `"a"`},
	{`{"jsonrpc":"2.0","id":true,"method":"session/list"}`, codeInvalidRequest, "null"},
	{`{"jsonrpc":"2.0","id":1e999999999,"method":"session/list"}`, codeInvalidRequest, "1e999999999"},
	{`{"jsonrpc":"2.0","id":1,"method":"$/cancel_request"}`, codeInvalidRequest, "1"},
	{`{"jsonrpc":"1.0","id":1,"result":{}}`, codeInvalidRequest, "null"},
	{`{"jsonrpc":"2.0","id":1,"result":{}}`, 0, ""},
	{`{"jsonrpc":"2.0","id":null,"error":{"code":1,"message":""}}`, 0, ""},
	{`{"jsonrpc":"2.0","method":"session/list"}`, 0, ""},
	{`{"jsonrpc":"2.0","method":"session/cancel"}`, 0, ""},
	{`{"jsonrpc":"2.0","method":"$/cancel_request","params":3}`, 0, ""},
	{"null", codeInvalidRequest, "null"},
}

// replies serves an input without a server. In the bubble, an intake that waits for ever fails at once.
func replies(t *testing.T, input string) (all []gjson.Result) {
	var out bytes.Buffer
	synctest.Test(t, func(*testing.T) {
		Serve(context.Background(), strings.NewReader(input), &out, Options{Log: slog.New(slog.DiscardHandler)})
	})
	for line := range strings.Lines(out.String()) {
		if !json.Valid([]byte(line)) || gjson.Get(line, "jsonrpc").Str != "2.0" {
			t.Fatalf("%q got %q", input, line)
		}
		all = append(all, gjson.Parse(line))
	}
	return all
}

func TestEachLineGetsItsReply(t *testing.T) {
	for _, c := range lines {
		got := replies(t, c.line)
		if len(got) != min(1, len(c.id)) || c.code != 0 && (got[0].Get("error.code").Int() != int64(c.code) || got[0].Get("id").Raw != c.id) {
			t.Errorf("%s got %v, want %d for %s", c.line, got, c.code, c.id)
		}
	}
}

func TestAMessageWaitsForTheOneBefore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		i, passed := newIntake(io.Discard), make(chan struct{}, 2)
		defer i.close()
		go i.run(strings.NewReader(list + "\n" + list))
		go func() {
			for messages := json.NewDecoder(i.accepted); messages.Decode(new(any)) == nil; {
				passed <- struct{}{}
			}
		}()
		for want := 1; want <= 2; want++ {
			if synctest.Wait(); len(passed) != want {
				t.Errorf("%d messages have passed, want %d", len(passed), want)
			}
			i.next()
		}
	})
}

func FuzzNoLineStopsTheNext(f *testing.F) {
	for _, c := range lines {
		f.Add(c.line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		if strings.Contains(line, "initialize") {
			return // what follows would need a server
		}
		for _, reply := range replies(t, line+"\n"+`{"jsonrpc":"2.0","id":"last","method":"session/list"}`) {
			if reply.Get("id").Str == "last" {
				return
			}
		}
		t.Errorf("after %q, a request got no reply", line)
	})
}
