package api_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/jpeg"
	"io"
	"io/fs"
	"mime/multipart"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/polltest"
	"github.com/pier/pier/internal/testkit/servertest"
	"github.com/pier/pier/queue"
)

func (f *fixture) listed(q client.SessionQuery) (ids []string) {
	f.t.Helper()
	for {
		page := must(f.Sessions(f.ctx, q))(f.t)
		for _, s := range page.Sessions {
			ids = append(ids, s.SessionID)
		}
		if q.Cursor = page.NextCursor; q.Cursor == "" {
			return ids
		}
	}
}

func TestCreateListAndArchive(t *testing.T) {
	f := start(t)
	created := f.Raw(t, "POST /api/sessions", fmt.Sprintf(`{"cwd":%q,"title":"Tide <b>tables</b>","mode":"ask"}`, f.Home))
	second := gjson.Get(created.Body, "sessionId").Str
	if s := must(f.Session(f.ctx, second))(t); created.Status != 201 || s.Cwd != f.Home || s.Mode != "ask" || s.Title != "Tide <b>tables</b>" || s.Busy {
		t.Errorf("%s gave %+v", created, s)
	}
	same(t, "one to a page", f.listed(client.SessionQuery{Limit: 1}), second, f.id)
	same(t, "by folder", f.listed(client.SessionQuery{Cwd: f.Cwd}), f.id)
	same(t, "by title", f.listed(client.SessionQuery{Search: "tide"}), second)
	same(t, "recent folders", must(f.Folder(f.ctx, "~"))(t).Recent, f.Home, f.Cwd)

	f.hold("a", "")
	f.followUp("later")
	stream := follow(t, f.Stream(f.ctx, f.id))
	stream.control(client.ControlState, nil)
	for range 2 {
		check(t, f.Archive(f.ctx, f.id))
	}
	stream.control(client.ControlStatus, func(c client.Control) bool { return c.State == "ended" })
	for _, route := range []string{"messages", "steer", "follow_up", "stage", "requeue", "queue", "clear_queue", "abort"} {
		if got := summary(f.Raw(t, "POST "+f.path+"/"+route, validBody(route))); got != "409 SESSION_STOPPED" {
			t.Errorf("%s: %s", route, got)
		}
	}
	same(t, "listed", f.listed(client.SessionQuery{}), second)
	same(t, "archived", f.listed(client.SessionQuery{Archived: true}), f.id)
	same(t, "transcript", f.said(), "!hold a")

	if s := must(f.Update(f.ctx, f.id, client.SessionPatch{Archived: new(false), Title: new("back")}))(t); s.Status != client.StatusParked || s.Title != "back" {
		t.Errorf("reopened: %+v", s)
	}
	same(t, "queued", f.queued(), "later")
}

func TestThePastIsReadWithoutStartingPi(t *testing.T) {
	f := start(t)
	write := `!tool write {"path":"notes.txt","content":"high water\n"}`
	rows := must(f.Stage(f.ctx, f.id, client.Plan{Rows: []client.PlanRow{{Text: "one"}, {Text: write}, {Text: "three"}}}))(t).RowIDs
	f.until(client.StatusDone)
	if catalog := must(f.Catalog(f.ctx, f.id))(t); !slices.ContainsFunc(catalog.Models, func(m client.Model) bool { return m.ID == "scripted/beta" }) {
		t.Errorf("catalog: %+v", catalog)
	}
	f.Stop(t)
	f.Server = servertest.Start(t, f.World)

	var all []client.Message
	for page := (client.Page{Limit: 3}); ; {
		got := must(f.Messages(f.ctx, f.id, page))(t)
		if all, page.Before = append(got.Messages, all...), got.NextCursor; page.Before == "" {
			break
		}
	}
	var roles []string
	for _, m := range all {
		roles = append(roles, m.Role)
	}
	same(t, "roles", roles, "user", "assistant", "user", "assistant", "toolResult", "assistant", "user", "assistant")
	if m := must(f.Message(f.ctx, f.id, all[2].ID))(t); m.RowID != rows[1] || m.Content[0].Text != write {
		t.Errorf("one message: %+v", m)
	}
	if runs := must(f.Runs(f.ctx, f.id, client.Page{}))(t).Runs; len(runs) != 3 || runs[0].RowID != rows[2] {
		t.Errorf("runs: %+v", runs)
	}
	if run := must(f.Run(f.ctx, f.id, rows[1]))(t); run.Outcome != "done" || len(run.Files) != 1 || !strings.Contains(run.Files[0].Diff, "+high water") {
		t.Errorf("one run: %+v", run)
	}
	for row, want := range map[string]int64{rows[0]: 0, rows[1]: 1} {
		if reply := f.Raw(t, "GET "+f.path+"/trace?row="+row, ""); !gjson.Get(reply.Body, "entries").IsArray() || gjson.Get(reply.Body, "entries.#").Int() != want {
			t.Errorf("the verdicts of %s: %s", row, reply)
		}
	}
	for _, format := range []string{"md", "jsonl"} {
		if export := must(io.ReadAll(must(f.Export(f.ctx, f.id, format))(t)))(t); !bytes.Contains(export, []byte("three")) {
			t.Errorf("%s: %s", format, export)
		}
	}
	same(t, "files", must(f.Files(f.ctx, f.id, "ntx"))(t), "notes.txt")
	if diff := must(f.Diff(f.ctx, f.id))(t); diff.Git {
		t.Errorf("diff: %+v", diff)
	}
	same(t, "found by text", f.listed(client.SessionQuery{Search: "three"}), f.id)
	f.id = must(f.Fork(f.ctx, f.id, all[1].ID))(t)
	same(t, "the fork", f.said(), "one")
	if starts := f.metric("pier_worker_starts_total"); starts != "0" {
		t.Errorf("pi was started %s times", starts)
	}
}

func (f *fixture) metric(name string) string {
	f.t.Helper()
	match := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(name) + ` (.*)$`).FindStringSubmatch(f.Raw(f.t, "GET /api/metrics", "").Body)
	if match == nil {
		f.t.Fatal("there is no metric", name)
	}
	return match[1]
}

func TestIdleWorkersEndAndLogsHoldNoSecrets(t *testing.T) {
	f := start(t)
	servertest.Configure(t, f.World, `{"workers":{"idleMs":0,"max":2}}`)
	sessions := []*fixture{f, open(t, f.Server), open(t, f.Server)}
	for _, s := range sessions {
		s.send("!bash echo ran >> ran # confidential")
	}
	for _, s := range sessions {
		s.until(client.StatusDone)
	}
	ran, pids := strings.Fields(string(must(os.ReadFile(filepath.Join(f.Cwd, "ran")))(t))), f.Pis()
	same(t, "starts", []string{f.metric("pier_worker_starts_total")}, fmt.Sprint(len(pids)))
	polltest.Until(t, "every pi to end", func() bool { return !slices.ContainsFunc(pids, servertest.Alive) })
	same(t, "metrics", []string{fmt.Sprint(len(ran)), f.metric("pier_workers_busy"), f.metric(`pier_http_requests_total{route="send",status="200"}`)}, "3", "0", "3")

	f.listed(client.SessionQuery{Search: "confidential"})
	f.Raw(t, "GET /?token="+servertest.Token, "")
	if log := f.Log(); strings.Contains(log, "confidential") || strings.Contains(log, servertest.Token) || !strings.Contains(log, "route=send") {
		t.Error("the log holds what it must not, or nothing")
	}
}

func TestAttachmentsCanBeQueuedWhileBusy(t *testing.T) {
	f := start(t)
	var photo, form bytes.Buffer
	check(t, jpeg.Encode(&photo, image.NewGray(image.Rect(0, 0, 4832, 2756)), nil))
	parts := multipart.NewWriter(&form)
	must(must(parts.CreateFormFile("file", "photo.jpg"))(t).Write(photo.Bytes()))(t)
	check(t, parts.Close())
	ids := []string{
		gjson.Get(f.Raw(t, "POST /api/attachments", form.String(), "Content-Type", parts.FormDataContentType()).Body, "attachmentId").Str,
		must(f.Attach(f.ctx, `C:\notes\"tides".txt`, []byte("\uFEFFhigh water")))(t).AttachmentID,
		must(f.Attach(f.ctx, "../../chart.bin", []byte{0, 1, 2}))(t).AttachmentID,
	}
	damaged := queue.Image{Type: "image", Data: "AAAA", MimeType: "image/png"}
	f.hold("a", "")
	must(f.FollowUp(f.ctx, f.id, client.Prompt{Message: "see", AttachmentIDs: ids, Images: []queue.Image{pngImage(4, 4), damaged}}))(t)
	same(t, "the queued image", must(f.Queue(f.ctx, f.id))(t).Rows[0].Images[1:2], damaged)
	f.Model.Release("a")
	f.until(client.StatusDone)

	seen := f.Model.Requests()[1].Messages
	last, saved := seen[len(seen)-1], must(fs.Glob(os.DirFS(f.Cwd), ".pier-attachments/*/chart.bin"))(t)[0]
	if want := "see\n\n<file name=\"_tides_.txt\">\nhigh water\n</file>\n\nAttached file: " + saved + "\n\n[Image omitted: the image is damaged"; !strings.HasPrefix(last.Text, want) || len(last.Images) != 2 {
		t.Fatalf("the model got %q and %d images", last.Text, len(last.Images))
	}
	same(t, "the saved file", must(os.ReadFile(filepath.Join(f.Cwd, saved)))(t), 0, 1, 2)
	_, data, _ := strings.Cut(last.Images[1], ",")
	size, _, err := image.DecodeConfig(base64.NewDecoder(base64.StdEncoding, strings.NewReader(data)))
	if err != nil || size.Width > 2000 || size.Width <= size.Height {
		t.Errorf("the photo arrived as %dx%d: %v", size.Width, size.Height, err)
	}
	stored := must(f.Messages(f.ctx, f.id, client.Page{}))(t).Messages[2].Content[1].Image
	if reply := f.Raw(t, "GET /api/"+stored.URL, ""); reply.Body != string(pngBytes(4, 4)) || reply.Header.Get("Content-Type") != "image/png" {
		t.Errorf("%s: %d %v", stored.URL, reply.Status, reply.Header)
	}
}
