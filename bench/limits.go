package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/queue"
)

// memoryCap is an option of prlimit. It counts all that a process maps for its
// data, used or not, and a Go program that passes it dies.
const memoryCap = "--data=1073741824"

// atOnce is how many clients send the same large request.
const atOnce = 16

func (t *trial) cappedPier() pierServer {
	p := t.pier()
	t.execute("prlimit", memoryCap, "--pid", t.processes()[0])
	return p
}

// parked returns the path of a new session that runs nothing.
func (p pierServer) parked(rows ...client.PlanRow) string {
	id := p.create()
	must(p.api.Operate(p.t.ctx, id, queue.Operation{Type: queue.OpPause}))
	for batch := range slices.Chunk(rows, 50) {
		must(p.api.Stage(p.t.ctx, id, client.Plan{Rows: batch}))
	}
	return "/sessions/" + id
}

// refusal fails unless the request is refused, in words that include why.
func (p pierServer) refusal(why, method, path string, body io.Reader, header ...string) {
	response := p.request(method, path, body, header...) //nolint:bodyclose // readAll does
	reply := readAll(response.Body)
	expect(response.StatusCode/100 == 4 && bytes.Contains(reply, []byte(why)), "want %q, and got %s: %.200s", why, response.Status, reply)
}

// endless is a body without a length, which is sent in chunks.
type endless struct{}

func (endless) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

// excess prepares an input that is past a limit, and returns what offers it.
type excess func(p pierServer) (offer func())

func posting(why, route string, body func() []byte, header ...string) excess {
	return func(p pierServer) func() {
		path, data := strings.Replace(route, "…", p.parked(), 1), body()
		return func() { p.refusal(why, http.MethodPost, path, bytes.NewReader(data), header...) }
	}
}

func streamingTo(why, route string) excess {
	return func(p pierServer) func() {
		path := strings.Replace(route, "…", p.parked(), 1)
		return func() { p.refusal(why, http.MethodPost, path, endless{}) }
	}
}

func getting(why, path string) excess {
	return func(p pierServer) func() { return func() { p.refusal(why, http.MethodGet, path, nil) } }
}

func addingTo(why string, rows, bytesEach int) excess {
	return func(p pierServer) func() {
		path := p.parked(slices.Repeat([]client.PlanRow{{Text: strings.Repeat("x", bytesEach)}}, rows)...)
		return func() {
			p.refusal(why, http.MethodPost, path+"/follow_up", strings.NewReader(`{"message":"one more"}`))
		}
	}
}

func showingImages(why string, files func() [][]byte) excess {
	return posting(why, "…/follow_up", func() []byte { return must(json.Marshal(client.Prompt{Images: inline(files()...)})) })
}

func showingImage(why string, file func() []byte) excess {
	return showingImages(why, func() [][]byte { return [][]byte{file()} })
}

// running gives a command of pier's an endless standard input, and a file of 10 GB as FILE.
func running(why string, args ...string) excess {
	return func(p pierServer) func() {
		p.parked()
		file := filepath.Join(p.t.Home, "huge")
		check(os.WriteFile(file, nil, 0o600))
		check(os.Truncate(file, 10e9))
		command := []string{memoryCap, p.t.tools.pier}
		for _, arg := range args {
			command = append(command, strings.Replace(arg, "FILE", file, 1))
		}
		return func() {
			cmd := p.t.command("prlimit", command...)
			cmd.Stdin = endless{}
			output, err := cmd.CombinedOutput()
			expect(err != nil && bytes.Contains(output, []byte(why)), "want %q, and got %v: %.200s", why, err, output)
		}
	}
}

// filled repeats the middle up to about that size.
func filled(size int, start, middle, end string) func() []byte {
	return func() []byte { return []byte(start + strings.Repeat(middle, size/len(middle)) + end) }
}

func gzipBomb() []byte {
	var member bytes.Buffer
	w := gzip.NewWriter(&member)
	must(w.Write(make([]byte, 10e6)))
	check(w.Close())
	return bytes.Repeat(member.Bytes(), 1000)
}

func tooManyAttachments(p pierServer) func() {
	id := must(p.api.Attach(p.t.ctx, "large", make([]byte, client.MaxAttachment))).AttachmentID
	return posting("64 MiB", "…/follow_up", func() []byte {
		return must(json.Marshal(client.Prompt{AttachmentIDs: slices.Repeat([]string{id}, 100)}))
	})(p)
}

// pastLimits offers an input past each limit that the manual states to one pier
// under a cap on its memory: alone, which is timed, and then many times at once.
func pastLimits() scenario {
	const nearlyAll = client.MaxRequest - 100
	inputs := []struct {
		name string
		excess
	}{
		{"a row over 1 MiB", posting("1 MiB", "…/follow_up", filled(queue.MaxRowText, `{"message":"x`, "x", `"}`))},
		{"a row of 64 MiB", posting("1 MiB", "…/follow_up", filled(nearlyAll, `{"message":"`, "x", `"}`))},
		{"a row of 64 MiB, on the queue's wire", posting("1 MiB", "…/queue", filled(nearlyAll, `{"version":1,"requestId":"r","operation":{"type":"enqueue","lane":"steer","text":"`, "x", `"}}`))},
		{"row 5,001", addingTo("5000 rows", queue.MaxRows, 10)},
		{"a queue over 64 MiB", addingTo("64 MiB", queue.MaxQueueText/queue.MaxRowText, queue.MaxRowText)},
		{"a plan of 13 million rows", posting("million lines", "…/stage", filled(nearlyAll, `{"plan":"`, `- a\n`, `"}`))},
		{"a plan of 100,000 rows", posting("5000 rows", "…/stage", filled(500_000, `{"plan":"`, `- a\n`, `"}`))},
		{"a request over 64 MiB", posting("64 MiB", "…/follow_up", filled(client.MaxRequest, " ", " ", ""))},
		{"an endless request", streamingTo("64 MiB", "…/follow_up")},
		{"an endless sign-in", streamingTo("16 KiB", "/signin")},
		{"22 million JSON values", posting("JSON values", "…/follow_up", filled(nearlyAll, `{"images":[`, "{},", "{}]}"))},
		{"64 million open brackets", posting("JSON values", "…/queue", filled(nearlyAll, "", "[", ""))},
		{"10 GB in gzip", posting("compressed", "…/follow_up", gzipBomb, "Content-Encoding", "gzip")},
		{"an attachment over 20 MiB", posting("20 MiB", "/attachments", filled(client.MaxAttachment, "x", "x", ""))},
		{"an endless attachment", streamingTo("20 MiB", "/attachments")},
		{"2 GB of attachments in a message", tooManyAttachments},
		{"an image over 20 MiB", showingImage("20 MiB", func() []byte { return append(blankPNG(1, 8), make([]byte, queue.MaxImageBytes)...) })},
		{"101 images", showingImages("100 images", func() [][]byte { return slices.Repeat([][]byte{blankPNG(1, 8)}, 101) })},
		{"a PNG of 400 megapixels", showingImage("70 million", func() []byte { return blankPNG(20_000, 8) })},
		{"a GIF of 4,295 megapixels", showingImage("70 million", func() []byte { return []byte("GIF89a\xff\xff\xff\xff\x00\x00\x00") })},
		{"a PNG that takes 600 MB to decode", showingImage("512 MiB", func() []byte { return blankPNG(8000, 16) })},
		{"a page of 1,001", getting("1000", "/sessions?limit=1001")},
		{"a stream of 101 sessions", getting("100", "/events?"+manyTimes("session=%d&", 101))},
		{"an endless plan, to `pier run`", running("64 MiB", "run", "-")},
		{"an endless message, to `pier send`", running("1 MiB", "send", "-")},
		{"a file of 10 GB, to `pier send`", running("20 MiB", "send", "--attach", "FILE")},
		{"settings of 10 GB", running("1 MiB", "gate", "check", "--config", "FILE", "--", "ls")},
	}
	var rows []*row
	for _, in := range inputs {
		rows = append(rows, plainRow("Refusing "+in.name))
	}
	slowest, peak := plainRow("The slowest of these, from 16 clients at once"), memoryRow("pier's peak memory, under a cap of 1 GiB")
	return scenario{"limits", justPier, append(rows, slowest, peak), func(t *trial) {
		p := t.cappedPier()
		var longest, highest float64
		for i, in := range inputs {
			err := attempt(func() {
				offer := in.excess(p)
				t.record(rows[i], timed(offer))
				longest = max(longest, timed(func() { together(atOnce, func(int) { offer() }) }))
				highest = max(highest, t.peakMemory())
			})
			expect(err == nil, "%s: %v", in.name, err)
		}
		t.record(slowest, longest)
		t.record(peak, highest)
		t.converse(p, "pier still works")
	}}
}

func manyTimes(format string, count int) (text string) {
	for i := range count {
		text += fmt.Sprintf(format, i)
	}
	return text
}

// atLimits has many clients at once send the most that is allowed, under the same cap.
func atLimits() scenario {
	uploads, images := plainRow("Taking 16 attachments of 20 MiB at once"), plainRow("Taking 16 PNGs of 69 megapixels at once")
	photos := plainRow("Taking a photo beside 200 stalled uploads")
	peak := memoryRow("pier's peak memory, under a cap of 1 GiB")
	return scenario{"at-limits", justPier, []*row{uploads, images, photos, peak}, func(t *trial) {
		p := t.cappedPier()
		id := strings.TrimPrefix(p.parked(), "/sessions/")
		file, bomb, photo := make([]byte, client.MaxAttachment), inline(blankPNG(8300, 8)), inline(largeJPEG())
		t.record(uploads, timed(func() {
			together(atOnce, func(i int) {
				upload := must(p.api.Attach(t.ctx, fmt.Sprint(i), file))
				must(p.api.FollowUp(t.ctx, id, client.Prompt{AttachmentIDs: []string{upload.AttachmentID}}))
			})
		}))
		t.record(images, timed(func() {
			together(atOnce, func(int) { must(p.api.FollowUp(t.ctx, id, client.Prompt{Images: bomb})) })
		}))
		for range 200 {
			conn := must(net.Dial("tcp", "127.0.0.1:"+p.port))
			defer conn.Close()
			must(fmt.Fprintf(conn, "POST /api/attachments HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s",
				token, len(file), file[:len(file)/4]))
		}
		t.record(photos, timed(func() { must(p.api.FollowUp(t.ctx, id, client.Prompt{Images: photo})) }))
		t.record(peak, t.peakMemory())
	}}
}
