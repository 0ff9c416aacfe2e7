package store

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"testing"
	"time"
)

// fill gives every field a value of its own.
func fill(t *testing.T, v reflect.Value, count *int) {
	*count++
	switch {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(int64(*count), 0).UTC()))
	case v.Type() == reflect.TypeFor[json.RawMessage]():
		v.SetBytes([]byte(strconv.Itoa(*count)))
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			fill(t, v.Field(i), count)
		}
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(t, v.Elem(), count)
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(t, v.Index(0), count)
	case v.Kind() == reflect.Map:
		v.Set(reflect.ValueOf(map[string]string{"name": strconv.Itoa(*count)}))
	case v.Kind() == reflect.String:
		v.SetString(strconv.Itoa(*count))
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.CanInt() || v.CanFloat():
		v.Set(reflect.ValueOf(*count).Convert(v.Type()))
	default:
		t.Fatalf("fill cannot make a %s", v.Type())
	}
}

// expectStored sets one field at a time, so that two flags cannot stand in for each other.
func expectStored[T, D any](t *testing.T, from func(T) D, to func(D) T, derived ...string) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		if field.Anonymous {
			continue
		}
		var put, got T
		fill(t, reflect.ValueOf(&put).Elem().FieldByIndex(field.Index), new(int))
		var w script
		if err := asDocument(&got, to)(w.json(from(put))); err != nil {
			t.Fatal(err)
		}
		if stored := reflect.DeepEqual(got, put); stored == slices.Contains(derived, field.Name) {
			t.Errorf("%T.%s must be either in %T or listed here as derived", put, field.Name, *new(D))
		}
	}
}

func TestEveryFieldIsStoredOrDerived(t *testing.T) {
	expectStored(t, fromSession, toSession, "Snippet", "Sandbox")
	expectStored(t, fromRun, toRun)
	expectStored(t, fromVerdict, toVerdict, "Detail", "Call", "Inbox") // these have columns
}

func expectRewritten[T, D any](t *testing.T, from func(T) D, to func(D) T, document string) {
	var value T
	var want bytes.Buffer
	if err := json.Compact(&want, []byte(document)); err != nil {
		t.Fatal(err)
	}
	if err := asDocument(&value, to)(want.Bytes()); err != nil {
		t.Fatal(err)
	}
	if got := new(script).json(from(value)); !bytes.Equal(got, want.Bytes()) {
		t.Errorf("got  %s\nwant %s", got, &want)
	}
}

// Each document has every field of format 1.
func TestDocumentsKeepTheirNames(t *testing.T) {
	const at = `"2030-01-01T00:00:00.5Z"`
	expectRewritten(t, fromSession, toSession, `{"sessionId": "s", "cwd": "/p", "title": "t", "status": "waiting", "busy": true,
		"mode": "ask", "model": "a/b", "thinking": "high", "sessionFile": "/f", "createdAt": `+at+`, "updatedAt": `+at+`,
		"queued": 1, "pauseReason": "p", "wait": {"for": "row", "reason": "r", "until": `+at+`}, "error": "e", "dialogs": 2,
		"denied": 3, "inboxStamp": 4, "stats": {"cost": 0.5, "tokens": 5, "contextTokens": 6, "contextWindow": 7},
		"budget": {"cost": 1.5, "timeMs": 8}, "grants": ["g"], "trusted": true, "skippedResources": true, "unknownTools": ["u"],
		"terminal": true, "files": ["/f"], "awaits": "", "state": {"ran": true}}`)
	expectRewritten(t, fromRun, toRun, `{"rowId": "r", "text": "t", "outcome": "done", "detail": "d", "startedAt": `+at+`,
		"durationMs": 1, "cost": 0.5, "files": [{"path": "p", "status": "added", "added": 2, "removed": 3, "diff": "+", "truncated": true}],
		"omitted": 4, "allowed": 5, "denied": 6}`)
	expectRewritten(t, fromVerdict, toVerdict, `{"id": "i", "at": `+at+`, "tool": "bash", "preview": "p", "mode": "ask",
		"kind": "deny", "source": "s", "pattern": "*", "reason": "r", "rowId": "row"}`)
	expectRewritten(t, fromDialogs, toDialogs, `[{"sessionId": "s", "id": "i", "method": "select", "title": "t", "message": "m",
		"options": ["o"], "placeholder": "p", "prefill": "f", "timeout": 1, "expiresAt": `+at+`, "kind": "gate", "tool": "bash",
		"preview": "v", "remember": ["r"], "detail": "d", "call": "c"}]`)
}
