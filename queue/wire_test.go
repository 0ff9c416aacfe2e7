package queue

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func wire(operation string) string {
	return `{"version":1,"requestId":"r","operation":` + operation + `}`
}

func withImage(image string) string {
	return wire(`{"type":"enqueue","lane":"steer","images":[` + image + `]}`)
}

var goodRequests = []string{
	wire(`{"type":"snapshot"}`),
	wire(`{"type":"enqueue","lane":"steer","text":"A","images":null,"paused":false}`),
	withImage(`{"type":"image","data":"cGl4ZWw=","mimeType":"IMAGE/PNG"}`),
	wire(`{"type":"edit-select","id":"steer-1"}`),
	wire(`{"type":"edit-patch","patch":{"text":"","images":[],"lane":"followUp","paused":true,"removed":false}}`),
	wire(`{"type":"reorder","id":"steer-2","direction":-1}`),
	wire(`{"type":"move","id":"steer-2","index":0}`),
	wire(`{"type":"hold","id":"steer-1","paused":false}`),
	wire(`{"type":"modes","followUp":"all"}`),
	"\uFEFF" + `{"version":1,"requestId":"r","expectedRevision":0,` + "\r\n" + `"operation":{"type":"drain"}}` + "\r\n",
}

// badRequests maps each request to a part of its error.
var badRequests = map[string]string{
	``:                                    "cannot be read",
	`[]`:                                  "the request must be an object",
	`null`:                                "version must be 1",
	`{"version":2,"requestId":"r"}`:       "version must be 1",
	`{"version":"1"}`:                     "version must be a whole number",
	`{"version":1}`:                       "requestId is missing",
	`{"version":1,"requestId":"a\u0000"}`: "without NUL",
	`{"version":1,"requestId":"r"}`:       `operation.type "" is none of cancel-gate, drain`,

	`{"version":1,"requestId":"` + strings.Repeat("r", 257) + `"}`: "longer than 256 bytes",
	`{"version":1,"requestId":"r","expectedRevision":-1}`:          "must not be negative",

	wire(`{"type":"pause"}`) + `{}`:                                  "followed by more text",
	wire(`{"type":"pause","id":"steer-1"}`):                          "pause does not take operation.id",
	wire(`{"type":"enqueue","lane":"steer","txet":"A"}`):             `unknown field "txet"`,
	wire(`{"type":"enqueue","text":"A"}`):                            "enqueue needs operation.lane",
	wire(`{"type":"enqueue","lane":"follow-up","text":"A"}`):         `lane must be "steer" or "followUp"`,
	wire(`{"type":"enqueue","lane":"steer","text":" \n"}`):           "a row needs text or an image",
	wire(`{"type":"enqueue","lane":"steer","text":7}`):               "operation.text must be a string",
	wire(`{"type":"enqueue","lane":"steer","images":{}}`):            "operation.images must be a list",
	wire(`{"type":"edit-patch"}`):                                    "edit-patch needs operation.patch",
	wire(`{"type":"edit-patch","patch":{"lane":""}}`):                "lane must be",
	wire(`{"type":"lane","id":"steer-1","lane":"fast"}`):             "lane must be",
	wire(`{"type":"hold","id":"steer-1"}`):                           "hold needs operation.paused",
	wire(`{"type":"hold","id":"steer-1","paused":"yes"}`):            "operation.paused must be true or false",
	wire(`{"type":"reorder","id":"steer-1","direction":2}`):          "direction must be -1 or 1",
	wire(`{"type":"move","id":"steer-1","index":-1}`):                "index must not be negative",
	wire(`{"type":"move","id":"steer-1","index":0.5}`):               "operation.index must be a whole number",
	wire(`{"type":"modes"}`):                                         "modes needs operation.steer or operation.followUp",
	wire(`{"type":"modes","steer":"some"}`):                          `steer must be "one-at-a-time" or "all"`,
	wire(`{"type":"remove","id":"` + strings.Repeat("x", 99) + `"}`): "is not a row's id",

	withImage(`{"data":"cGl4ZWw=","mimeType":"image/png"}`):                   `images[0].type must be "image"`,
	withImage(`{"type":"image","data":"cGl4ZWw=","mimeType":"text/html"}`):    "images[0].mimeType must name an image type",
	withImage(`{"type":"image","data":"cGl4ZWw=","mimeType":"image/\u0000"}`): "images[0].mimeType must name an image type",
	withImage(`{"type":"image","data":"data:,pixel","mimeType":"image/png"}`): "images[0].data must be base64",
}

func TestParseRequest(t *testing.T) {
	for _, text := range goodRequests {
		if _, err := ParseRequest([]byte(text)); err != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
	for text, want := range badRequests {
		if _, err := ParseRequest([]byte(text)); codeOf(err) != Invalid || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an invalid request: %s", text, err, want)
		}
	}
}

func FuzzRequest(f *testing.F) {
	for _, text := range goodRequests {
		f.Add([]byte(text), false)
		f.Add([]byte(text), true)
	}
	for text := range badRequests {
		f.Add([]byte(text), false)
	}
	f.Fuzz(func(t *testing.T, data []byte, editing bool) {
		r, err := ParseRequest(data)
		if err != nil {
			if code := codeOf(err); code != Invalid && code != TooLarge || utf8.RuneCountInString(err.Error()) > 500 {
				t.Fatalf("want a short refusal, got %q with code %q", err, code)
			}
			return
		}
		c := New(Config{})
		_, _ = c.core.submit([]Submission{{Lane: Steer, Text: "A"}, {Lane: Steer, Text: "B"}})
		if editing {
			_ = c.core.selectRow("steer-2")
		}
		c.core.endStep()
		before, reply := c.Snapshot(), c.Do(t.Context(), r)
		if !reply.OK && (reply.Code != Conflict || !reflect.DeepEqual(*reply.Snapshot, before)) {
			t.Fatalf("a valid request was refused with %+v", reply)
		}
		encoded, _ := json.Marshal(r)
		again, err := ParseRequest(encoded)
		if repeat := c.Do(t.Context(), again); err != nil || !reflect.DeepEqual(repeat, reply) {
			t.Fatalf("%s, repeated as %s, got %+v (%v), want %+v", data, encoded, repeat, err, reply)
		}
	})
}

func TestSnapshotOnTheWire(t *testing.T) {
	c := New(Config{SessionID: "s"})
	_, _ = c.core.submit([]Submission{{Lane: Steer, Text: "A"}, {Lane: FollowUp, Images: []Image{pixel}}})
	c.core.reserve(Idle)
	c.core.endStep()
	c.Observe(Observation{Kind: CompactionStarted, Compaction: Threshold})
	c.Park(CauseBudget, "Spent.")
	must(t, c.Do(t.Context(), request(Operation{Type: OpEditBegin, ID: "follow-up-2"})))

	const first = `{"id":"steer-1","lane":"steer","text":"A","images":[],"sequence":1,"paused":false`
	const second = `{"id":"follow-up-2","lane":"followUp","text":"",` +
		`"images":[{"type":"image","data":"cGl4ZWw=","mimeType":"image/png"}],"sequence":2,"paused":false`
	const want = `{"version":1,"sessionId":"s","revision":4,"rows":[` + first + `},` + second + `}],` +
		`"identity":{"nextIdNumber":3,"nextSequence":3},"uncertainRowIds":[],` +
		`"paused":true,"pauseCause":"budget","pauseReason":"Spent.",` +
		`"pause":{"cause":"budget","code":"stated","args":{"text":"Spent."}},"errorHold":false,` +
		`"modes":{"steer":"one-at-a-time","followUp":"one-at-a-time"},"gracefulPausePending":false,` +
		`"editing":{"selectedId":"follow-up-2","rows":[` + first + `,"removed":false},` + second + `,"removed":false}]},` +
		`"inFlight":{"attemptId":"attempt-1","rowIds":["steer-1"]},"compaction":"threshold"}`
	if got, _ := json.Marshal(c.Snapshot()); string(got) != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestLimitsAreRefusedByName(t *testing.T) {
	longest := strings.Repeat("x", MaxRowText)
	hugeImage := Image{Type: "image", MimeType: "image/png", Data: strings.Repeat("AAAA", MaxImageBytes/3+2)}
	for name, test := range map[string]struct {
		rows int
		text string
		op   Operation
		want string
	}{
		"row":     {0, "", enqueue(longest + "x").Operation, "1 MiB a row"},
		"image":   {0, "", enqueue("", hugeImage).Operation, "20 MiB an image"},
		"rows":    {MaxRows, "x", enqueue("x").Operation, "at most 5000 rows"},
		"queue":   {MaxQueueText / MaxRowText, longest, enqueue("x").Operation, "at most 64 MiB"},
		"drained": {2, longest, Operation{Type: OpDrain}, "1 MiB a row"},
	} {
		c := New(Config{})
		if _, err := c.core.submit(slices.Repeat([]Submission{{Lane: Steer, Text: test.text}}, test.rows)); err != nil {
			t.Fatalf("%s: at the limit: %v", name, err)
		}
		if reply := c.DoBrief(t.Context(), request(test.op)); reply.Code != TooLarge || !strings.Contains(reply.Error, test.want) || c.Brief().Rows != test.rows {
			t.Errorf("%s: got %+v and %d rows, want a refusal: %s", name, reply, c.Brief().Rows, test.want)
		}
	}
}

func TestDraftsCountTowardsTheTextLimit(t *testing.T) {
	c, longest := New(Config{}), strings.Repeat("x", MaxRowText)
	rows := slices.Repeat([]Submission{{Lane: Steer, Text: longest}}, MaxQueueText/MaxRowText-1)
	if _, err := c.core.submit(append(rows, Submission{Lane: Steer, Text: "A"}, Submission{Lane: Steer, Text: "B"})); err != nil {
		t.Fatal(err)
	}
	for i, step := range []struct {
		op   Operation
		want Code
	}{
		{Operation{Type: OpEditBegin, ID: "steer-64"}, ""},
		{Operation{Type: OpEditPatch, Patch: &Patch{Text: &longest}}, TooLarge},
		{Operation{Type: OpEditPatch, Patch: &Patch{Text: new(longest[1:])}}, ""},
		{enqueue("C").Operation, ""},
		{Operation{Type: OpEditSave}, TooLarge},
		{Operation{Type: OpEditPatch, Patch: &Patch{Text: new(longest[2:])}}, ""},
		{Operation{Type: OpEditSave}, ""},
	} {
		if reply := c.DoBrief(t.Context(), request(step.op)); reply.Code != step.want {
			t.Fatalf("step %d, %s: got %+v, want code %q", i, step.op.Type, reply, step.want)
		}
	}
}

func TestImagesHaveATotalLimit(t *testing.T) {
	const each = 3 << 18
	large := []Image{{Type: "image", MimeType: "image/png", Data: strings.Repeat("AAAA", each/3)}}
	before := New(Config{})
	if _, err := before.core.submit(slices.Repeat([]Submission{{Lane: Steer, Images: large}}, MaxQueueImages/each)); err != nil {
		t.Fatal(err)
	}
	var delta Delta
	before.core.takeChanges(&delta)
	c := New(Config{Saved: &Saved{Identity: before.core.identity, Entries: delta.Put}})
	oneMore := enqueue("", large...).Operation
	for i, step := range []struct {
		op   Operation
		want Code
	}{
		{oneMore, TooLarge},
		{enqueue("text still fits").Operation, ""},
		{Operation{Type: OpRemove, ID: "steer-1"}, ""},
		{oneMore, ""},
		{Operation{Type: OpEditBegin, ID: "steer-2"}, ""},
		{Operation{Type: OpEditPatch, Patch: &Patch{Images: new(slices.Concat(large, large))}}, TooLarge},
		{Operation{Type: OpEditPatch, Patch: &Patch{Text: new("no image"), Images: &[]Image{}}}, ""},
		{Operation{Type: OpEditSave}, ""},
		{oneMore, ""},
		{Operation{Type: OpDrain}, ""},
		{oneMore, TooLarge},
	} {
		if reply := c.DoBrief(t.Context(), request(step.op)); reply.Code != step.want {
			t.Fatalf("step %d, %s: got %+v, want code %q", i, step.op.Type, reply, step.want)
		}
	}
}

func TestSubmitAddsAllRowsOrNone(t *testing.T) {
	c, good := New(Config{}), Submission{Lane: FollowUp, Text: "A"}
	for want, rows := range map[Code][]Submission{Invalid: {good, {Lane: FollowUp}}, TooLarge: slices.Repeat([]Submission{good}, MaxRows+1)} {
		if _, _, err := c.Submit(t.Context(), "plan", rows...); codeOf(err) != want || c.Brief().Rows > 0 {
			t.Errorf("got %v and %d rows, want code %s and none", err, c.Brief().Rows, want)
		}
	}
	if ids, _, err := c.Submit(t.Context(), "plan", good, good); err != nil || !slices.Equal(ids, []string{"follow-up-1", "follow-up-2"}) {
		t.Errorf("got %v, %v; want the id still unused and two rows", ids, err)
	}
}

func TestParseCommand(t *testing.T) {
	for text, want := range map[string]Command{
		"/new":                         {Name: "new"},
		"\uFEFF  /Compact keep it\r\n": {Name: "compact", Args: "keep it"},
		"/verify\tmake A=1\nmake B":    {Name: "verify", Args: "make A=1\nmake B"},
		"/pier:sleep 30m":              {Name: "sleep", Args: "30m", Scope: "pier"},
		"/fabric  await peer-1":        {Name: "fabric await", Args: "peer-1"},
		"/fabric status":               {},
		"/pi:verify":                   {},
		"/newer":                       {},
		"/new/file.go is wrong":        {},
		"try /new":                     {},
		"/":                            {},
	} {
		if got, ok := ParseCommand(Row{Text: text}); got != want || ok != (want != Command{}) {
			t.Errorf("%q: got %+v, %t; want %+v", text, got, ok, want)
		}
	}
}
