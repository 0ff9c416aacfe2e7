package api

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/pier/pier/client"
)

func TestAListIsEncodedAsItIsNow(t *testing.T) {
	var e encoder
	waiting := func(reason string) client.Session {
		return client.Session{SessionID: "a", Wait: &client.Wait{Reason: reason}}
	}
	other := client.Session{SessionID: "b", Title: "[1]"}
	for _, page := range []client.SessionPage{
		{Sessions: []client.Session{waiting("first"), other}, NextCursor: "[2]"},
		{Sessions: []client.Session{other, waiting("first")}},
		{Sessions: []client.Session{waiting("second")}},
		{Sessions: []client.Session{}},
	} {
		var got strings.Builder
		want, _ := json.Marshal(page)
		if err := e.marshal(&got, page); err != nil || got.String() != string(want)+"\n" {
			t.Errorf("got %s and %v, want %s", &got, err, want)
		}
	}
}
