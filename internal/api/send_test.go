package api_test

import (
	"bytes"
	"encoding/base64"
	"image"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/image/bmp"

	"github.com/pier/pier/client"
	"github.com/pier/pier/queue"
)

func TestASavedFileBelongsToOneAcceptedMessage(t *testing.T) {
	f := start(t)
	f.operate(queue.OpPause)
	ids := []string{must(f.Attach(f.ctx, "chart.bin", []byte{0, 1}))(t).AttachmentID}
	saved := func() []string { return must(fs.Glob(os.DirFS(f.Cwd), ".pier-attachments/[^.]*"))(t) }

	_, err := f.FollowUp(f.ctx, f.id, client.Prompt{Message: strings.Repeat("x", queue.MaxRowText), AttachmentIDs: ids})
	refused(t, err, 413, client.CodeTooLarge)
	same(t, "left by a refused message", saved())

	prompt, keyed := client.Prompt{Message: "see", AttachmentIDs: ids}, client.WithKey(f.ctx, "once")
	must(f.FollowUp(keyed, f.id, prompt))(t)
	first := filepath.Join(saved()[0], "chart.bin")
	check(t, os.WriteFile(filepath.Join(f.Cwd, first), []byte("edited"), 0o600))
	must(f.FollowUp(keyed, f.id, prompt))(t)
	_, err = f.FollowUp(keyed, f.id, client.Prompt{Message: "other", AttachmentIDs: ids})
	refused(t, err, 409, client.CodeConflict)
	must(f.FollowUp(f.ctx, f.id, prompt))(t)

	var contents []string
	for _, text := range f.queued() {
		contents = append(contents, string(must(os.ReadFile(filepath.Join(f.Cwd, strings.TrimPrefix(text, "see\n\nAttached file: "))))(t)))
	}
	same(t, "what the rows name", contents, "edited", "\x00\x01")
	if len(saved()) != 2 {
		t.Errorf("two rows have %q", saved())
	}
}

func TestLimitsOnWhatABodyUnfoldsTo(t *testing.T) {
	f := start(t)
	f.operate(queue.OpPause)
	route := "POST " + f.path + "/follow_up"
	for want, reply := range map[string]string{
		"50000 JSON values": f.Raw(t, route, `{"message":"\\","images":[{}`+strings.Repeat(",{}", 30_000)+`]}`).Body,
		"any other text":    f.Raw(t, "PATCH "+f.path, `{"title":"`+strings.Repeat("x", 7<<20)+`\`).Body,
		"million lines":     f.Raw(t, "POST "+f.path+"/stage", `{"plan":"`+strings.Repeat(`\n`, 2_000_001)).Body, // cut short, so not decoded
		"100 images":        f.Raw(t, route, `{"message":"x","attachmentIds":["a"`+strings.Repeat(`,"a"`, 100)+`]}`).Body,
		"compressed":        f.Raw(t, route, "\x1f\x8b", "Content-Encoding", "gzip").Body,
		"16 KiB":            f.Raw(t, "GET "+f.path+"/stream", strings.Repeat(" ", 1<<20)).Body,
	} {
		if !strings.Contains(reply, want) {
			t.Errorf("got %.200s, want %q", reply, want)
		}
	}
	// In a string these are no values, and the rest takes six times its length in JSON.
	text := strings.Repeat(`",[{`, 30_000) + strings.Repeat("<", queue.MaxRowText-120_000)
	images := slices.Repeat([]queue.Image{pngImage(4, 4)}, 100)
	images[0].Data = base64.StdEncoding.EncodeToString(append(pngBytes(4, 4), make([]byte, 5<<20)...))
	must(f.FollowUp(f.ctx, f.id, client.Prompt{Message: text, Images: images}))(t)
	if queued := f.queued(); len(queued) != 1 || queued[0] != text {
		t.Errorf("%d rows are queued, or the text changed", len(queued))
	}
}

func TestAnImageIsFittedWhenItIsUploaded(t *testing.T) {
	f := start(t)
	var bitmap bytes.Buffer
	check(t, bmp.Encode(&bitmap, image.NewGray(image.Rect(0, 0, 4, 4))))
	if upload := must(f.Attach(f.ctx, "old.bmp", bitmap.Bytes()))(t); upload.MimeType != "image/png" {
		t.Errorf("got %+v", upload)
	}
}

func TestASearchIsPagedInOrder(t *testing.T) {
	f := start(t)
	for i := range 30 {
		must(f.Create(f.ctx, client.NewSession{Cwd: f.Cwd, Title: []string{"Ebb", "Flood", "Slack ebb"}[i%3]}))(t)
	}
	var want, got []string
	for _, s := range must(f.Sessions(f.ctx, client.SessionQuery{}))(t).Sessions {
		if strings.HasSuffix(s.Title, "bb") {
			want = append(want, s.SessionID)
		}
	}
	for q, more := (client.SessionQuery{Search: "EBB", Limit: 3}), true; more; {
		page := must(f.Sessions(f.ctx, q))(t)
		for _, s := range page.Sessions {
			got = append(got, s.SessionID)
		}
		q.Cursor, more = page.NextCursor, page.NextCursor != ""
	}
	if same(t, "found", got, want...); len(want) != 20 {
		t.Errorf("%d titles match", len(want))
	}
}
