package api_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/servertest"
	"github.com/pier/pier/queue"
)

// summary gives a refusal as its status, code and fields.
func summary(reply servertest.Reply) string {
	var body struct{ Error client.Error }
	if err := json.Unmarshal([]byte(reply.Body), &body); err != nil || body.Error.Message == "" || reply.Header.Get("Content-Type") != "application/json" {
		return reply.String()
	}
	return strings.TrimSpace(fmt.Sprint(reply.Status, " ", body.Error.Code, " ", strings.Join(body.Error.Fields, " ")))
}

func TestBadInputIsRefusedAndChangesNothing(t *testing.T) {
	f := start(t)
	f.operate(queue.OpPause)
	f.followUp("kept")
	before := must(f.Queue(f.ctx, f.id))(t).Revision
	cwd := fmt.Sprintf("%q", f.Cwd)
	cut := must(f.Attach(f.ctx, "cut.png", pngBytes(4, 4)[:40]))(t)
	for _, c := range []struct{ request, body, want string }{
		{"POST /api/sessions", `{"cwd":`, "400 INVALID_JSON"},
		{"POST /api/sessions", ``, "400 INVALID_JSON"},
		{"POST /api/sessions", `{"cwd":` + cwd + `} {}`, "400 INVALID_JSON"},
		{"POST /api/sessions", `[]`, "400 VALIDATION_FAILED"},
		{"POST /api/sessions", `null`, "400 VALIDATION_FAILED"},
		{"POST /api/sessions", `{}`, "400 VALIDATION_FAILED cwd"},
		{"POST /api/sessions", `{"cwd":7,"title":[]}`, "400 VALIDATION_FAILED cwd title"},
		{"POST /api/sessions", `{"cwd":"relative"}`, "400 VALIDATION_FAILED cwd"},
		{"POST /api/sessions", `{"cwd":"/no/such/folder"}`, "400 VALIDATION_FAILED cwd"},
		{"POST /api/sessions", `{"cwd":` + cwd + `,"mode":"yolo"}`, "400 VALIDATION_FAILED mode"},
		{"POST /api/sessions", `{"cwd":` + cwd + `,"titel":"x"}`, "400 VALIDATION_FAILED titel"},
		{"POST /api/sessions", `{"cwd":` + cwd + `,"worktree":true}`, "400 VALIDATION_FAILED worktree"},
		{"GET /api/sessions?limit=-1", ``, "400 VALIDATION_FAILED limit"},
		{"GET /api/sessions?limit=many", ``, "400 VALIDATION_FAILED limit"},
		{"GET /api/sessions?cursor=made-up", ``, "400 VALIDATION_FAILED cursor"},
		{"PATCH ID", `{"budget":{"cost":-1}}`, "400 VALIDATION_FAILED budget.cost"},
		{"POST ID/messages", `{}`, "400 VALIDATION_FAILED message"},
		{"POST ID/messages", `{"message":""}`, "400 VALIDATION_FAILED message"},
		{"POST ID/steer", `{"message":" \n"}`, "400 VALIDATION_FAILED message"},
		{"POST ID/follow_up", `{"message":5}`, "400 VALIDATION_FAILED message"},
		{"POST ID/messages", `{"message":"x","streamingBehavior":"now"}`, "400 VALIDATION_FAILED streamingBehavior"},
		{"POST ID/messages", `{"message":"x","images":[{"type":"image","data":"AAAA"}]}`, "400 VALIDATION_FAILED images[0].mimeType"},
		{"POST ID/messages", `{"message":"x","images":[{"type":"image","data":"AAAA","mimeType":"image/heic"}]}`, "400 VALIDATION_FAILED images[0].data"},
		{"POST ID/messages", `{"message":"x","images":[{"type":"image","data":"*","mimeType":"image/png"}]}`, "400 VALIDATION_FAILED images[0].data"},
		{"POST ID/messages", `{"message":"x","attachmentIds":["` + cut.AttachmentID + `"]}`, "400 VALIDATION_FAILED attachmentIds[0]"},
		{"POST ID/messages", `{"message":"x","images":[null]}`, "400 VALIDATION_FAILED images[0]"},
		{"POST ID/messages", `{"message":"x","attachmentIds":["att_none"]}`, "400 VALIDATION_FAILED attachmentIds[0]"},
		{"POST ID/follow_up", `{"message":"` + strings.Repeat("x", queue.MaxRowText+1) + `"}`, "413 TOO_LARGE"},
		{"POST ID/stage", `{}`, "400 VALIDATION_FAILED plan"},
		{"POST ID/stage", `{"plan":"\n"}`, "400 VALIDATION_FAILED plan"},
		{"POST ID/stage", `{"rows":[{"text":"good"},{"text":""}]}`, "400 VALIDATION_FAILED"},
		{"POST ID/stage", `{"rows":[{"text":"x"}` + strings.Repeat(`,{"text":"x"}`, queue.MaxRows-1) + `]}`, "413 TOO_LARGE"},
		{"POST ID/requeue", `{"rowIds":[]}`, "400 VALIDATION_FAILED rowIds"},
		{"POST ID/requeue", `{"rowIds":["steer-99"]}`, "400 VALIDATION_FAILED rowIds"},
		{"POST ID/clear_queue", `{`, "400 INVALID_JSON"},
		{"POST ID/queue", `{"version":`, "400 INVALID_JSON"},
		{"POST ID/ui-response", `{"id":"none","confirmed":true}`, "409 UNKNOWN_EXTENSION_UI"},
		{"POST ID/ui-response", `{"type":"extension_ui_response","id":"none","cancelled":true}`, "409 UNKNOWN_EXTENSION_UI"},
		{"POST ID/ui-response", `{"id":"none","confirmed":"yes"}`, "400 VALIDATION_FAILED confirmed"},
		{"POST ID/retry", `{"traceId":"none"}`, "400 VALIDATION_FAILED traceId"},
		{"GET ID/messages?before=made-up", ``, "400 VALIDATION_FAILED before"},
		{"GET ID/history?before=made-up", ``, "400 VALIDATION_FAILED before"},
		{"GET ID/export?format=pdf", ``, "400 VALIDATION_FAILED format"},
		{"GET ID/messages/none", ``, "404 NOT_FOUND"},
		{"GET ID/runs/none", ``, "404 NOT_FOUND"},
		{"GET ID/queue/rows/none", ``, "404 NOT_FOUND"},
		{"GET ID/queue/rows/follow-up-1/images/-1", ``, "404 NOT_FOUND"},
		{"GET /api/sessions/%00%ff", ``, "404 SESSION_NOT_FOUND"},
		{"GET /api/folders?path=/no/such/folder", ``, "400 VALIDATION_FAILED path"},
		{"GET /api/catalog?cwd=/no/such/folder", ``, "400 VALIDATION_FAILED cwd"},
		{"POST /api/warm?cwd=/no/such/folder", ``, "400 VALIDATION_FAILED cwd"},
		{"GET /api/files?cwd=relative", ``, "400 VALIDATION_FAILED cwd"},
		{"POST /api/attachments", ``, "400 VALIDATION_FAILED file"},
		{"POST /api/attachments", strings.Repeat("x", client.MaxAttachment+1), "413 TOO_LARGE"},
		{"POST /api/signin", strings.Repeat(" ", 1<<20), "413 TOO_LARGE"},
		{"POST /api/push/subscribe", `{"endpoint":"x","keys":{}}`, "400 VALIDATION_FAILED"},
		{"PUT ID", ``, "405 METHOD_NOT_ALLOWED"},
		{"GET /api/nothing", ``, "404 NOT_FOUND"},
	} {
		reply := f.Raw(t, strings.Replace(c.request, "ID", f.path, 1), c.body)
		if got := summary(reply); got != c.want {
			t.Errorf("%s %.60s:\n got %s\nwant %s", c.request, c.body, reply, c.want)
		}
	}
	if sessions := must(f.Sessions(f.ctx, client.SessionQuery{}))(t).Sessions; len(sessions) != 1 || must(f.Queue(f.ctx, f.id))(t).Revision != before {
		t.Errorf("something changed: %v, %q", sessions, f.queued())
	}
}

func TestBodiesAsPeopleSendThem(t *testing.T) {
	f := start(t)
	f.operate(queue.OpPause)
	for _, c := range []struct{ body, contentType string }{
		{`{"message":"a"}`, "application/x-www-form-urlencoded"},
		{"\uFEFF{\"message\":\"b\"}\r\n", "text/plain; charset=UTF-8"},
		{`{"message":"c","images":null,"attachmentIds":[]}`, ""},
	} {
		if reply := f.Raw(t, "POST "+f.path+"/follow_up", c.body, "Content-Type", c.contentType, "Accept", "text/html"); reply.Status != 200 {
			t.Errorf("%q: %s", c.body, reply)
		}
	}
	same(t, "queued", f.queued(), "a", "b", "c")
}

func TestAnOversizedRequestIsRefusedBeforeItIsSent(t *testing.T) {
	f := start(t)
	conn := must(new(net.Dialer).DialContext(f.ctx, "tcp", strings.TrimPrefix(f.URL, "http://")))(t)
	defer conn.Close()
	fmt.Fprintf(conn, "POST %s/messages HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n",
		f.path, servertest.Token, client.MaxRequest+1)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	check(t, err)
	defer response.Body.Close()
	if body := string(must(io.ReadAll(response.Body))(t)); response.StatusCode != http.StatusRequestEntityTooLarge || !strings.Contains(body, "a request may hold at most 64 MiB") {
		t.Errorf("got %d %s", response.StatusCode, body)
	}
	// A client that sends it all before it reads must meet no broken pipe.
	must(conn.Write(make([]byte, 8<<20)))(t)
}

// everyRoute lists the described routes as requests about a session.
func everyRoute(t *testing.T, sessionID string) (requests []string) {
	var description struct{ Paths map[string]map[string]any }
	check(t, json.Unmarshal(must(os.ReadFile("../../docs/openapi.json"))(t), &description))
	for path, methods := range description.Paths {
		path = regexp.MustCompile(`{\w+}`).ReplaceAllString(strings.Replace(path, "{id}", sessionID, 1), "0")
		if strings.HasSuffix(path, "/arrival") {
			path += "?key=k"
		}
		for method := range methods {
			requests = append(requests, strings.ToUpper(method)+" /api"+path)
		}
	}
	return requests
}

func TestEveryRouteIsGuarded(t *testing.T) {
	f := start(t)
	for _, request := range everyRoute(t, f.id) {
		for _, c := range []struct{ header, value, want string }{
			{"Authorization", "", "401 UNAUTHORIZED"},
			{"Authorization", "Bearer wrong", "401 UNAUTHORIZED"},
			{"Origin", "https://other.example", "403 FORBIDDEN"},
			{"Host", "rebound.example", "403 FORBIDDEN"},
		} {
			if got := summary(f.Raw(t, request, `{"token":"wrong"}`, c.header, c.value)); got != c.want {
				t.Errorf("%s with %s %q: got %s", request, c.header, c.value, got)
			}
		}
	}
	if health := f.Raw(t, "GET /healthz", "", "Authorization", "", "Host", "balancer.example"); health.Status != 200 {
		t.Errorf("health: %s", health)
	}
}

// validBodies holds a body that passes the schema, by the last segment of a route that needs one.
var validBodies = map[string]string{
	"messages": `{"message":"x"}`, "steer": `{"message":"x"}`, "follow_up": `{"message":"x"}`,
	"stage": `{"plan":"x"}`, "requeue": `{"rowIds":["steer-1"]}`, "ui-response": `{"id":"x","confirmed":true}`,
	"terminals": `{"cols":80,"rows":24}`, "input": `{"data":""}`, "0": `{"cols":80,"rows":24}`,
	"retry": `{"traceId":"x"}`, "dismiss": `{"traceId":"x"}`,
	"queue": `{"version":1,"requestId":"r","operation":{"type":"enqueue","lane":"steer","text":"x"}}`,
}

func validBody(request string) string {
	if body, ok := validBodies[request[strings.LastIndex(request, "/")+1:]]; ok {
		return body
	}
	return "{}"
}

func TestEveryRouteOfAnUnknownSession(t *testing.T) {
	f := start(t)
	for _, request := range everyRoute(t, "unknown") {
		if !strings.Contains(request, "unknown") {
			continue
		}
		if got := summary(f.Raw(t, request, validBody(request))); got != "404 SESSION_NOT_FOUND" {
			t.Errorf("%s: got %s", request, got)
		}
	}
}

func TestTheWireAnswersInItsOwnShape(t *testing.T) {
	f := start(t)
	f.operate(queue.OpPause)
	for _, c := range []struct{ query, id, rest, want string }{
		{"", "a", `"operation":{"type":"enqueue","lane":"steer","text":"x"}`, "200 true  1"},
		{"", "a", `"operation":{"type":"enqueue","lane":"steer","text":"x"}`, "200 true  1"},
		{"", "a", `"operation":{"type":"enqueue","lane":"steer","text":"y"}`, "409 false conflict 1"},
		{"?snapshot=none", "b", `"operation":{"type":"enqueue","lane":"steer","text":"y"}`, "200 true  none"},
		{"", "c", `"expectedRevision":0,"operation":{"type":"resume"}`, "409 false conflict 2"},
		{"", "d", `"operation":{"type":"explode"}`, "400 false invalid 2"},
		{"", "e", `"operation":{"type":"enqueue","lane":"steer","images":[{"type":"image","data":"AAAA","mimeType":"image/heic"}],"text":"x"}`, "400 false invalid 2"},
	} {
		raw := f.Raw(t, "POST "+f.path+"/queue"+c.query, fmt.Sprintf(`{"version":1,"requestId":%q,%s}`, c.id, c.rest))
		var reply queue.Reply
		check(t, json.Unmarshal([]byte(raw.Body), &reply))
		rows := "none"
		if reply.Snapshot != nil {
			rows = fmt.Sprint(len(reply.Snapshot.Rows))
		}
		if got := fmt.Sprintf("%d %v %s %s", raw.Status, reply.OK, reply.Code, rows); got != c.want || reply.RequestID != c.id || reply.Version != 1 {
			t.Errorf("%s:\n got %s\nwant %s", c.rest, raw, c.want)
		}
	}
}
