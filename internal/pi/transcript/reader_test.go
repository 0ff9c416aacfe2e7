package transcript

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/pier/pier/client"
)

func TestPagesFollowTheLastBranch(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		var files, want []string
		for file := range rapid.IntRange(1, 3).Draw(r, "files") {
			lines, known := []string{head}, []string{""}
			paths := map[string][]string{} // the visible ids from the root to each entry
			for i := range rapid.IntRange(0, 12).Draw(r, "entries") {
				id := fmt.Sprintf("%d-%d", file, i)
				parent := known[max(0, len(known)-rapid.SampledFrom([]int{1, 1, 1, 2, 4}).Draw(r, "back"))]
				line := said(id, parent, "user", strings.Repeat("x", rapid.SampledFrom([]int{1, 1, 900, blockSize + 7}).Draw(r, "size")))
				paths[id] = append(slices.Clone(paths[parent]), id)
				switch rapid.IntRange(0, 6).Draw(r, "kind") {
				case 0:
					lines = append(lines, torn(line)+"\n\n")
					continue
				case 1:
					line, paths[id] = entry("model_change", id, parent, `"modelId":"m"`), paths[parent]
				case 2:
					line = strings.Replace(line, "\n", "\r\n", 1)
				}
				lines, known = append(lines, line), append(known, id)
			}
			text := strings.Join(lines, "")
			if rapid.Bool().Draw(r, "no last newline") {
				text = strings.TrimSuffix(text, "\n")
			}
			files, want = append(files, write(t, text)), append(want, paths[known[len(known)-1]]...)
		}
		if got := ids(readAll(rapid.IntRange(1, 5).Draw(r, "limit"), files...)); got != strings.Join(want, " ") {
			r.Fatalf("got %s, want %s", got, want)
		}
	})
}

func TestACursorOutlastsGrowth(t *testing.T) {
	files := []string{"/deleted.jsonl", write(t, head, said("a", "", "user", "a"), said("b", "a", "user", "b"))}
	r := NewReader()
	latest := must(r.Page("s", files, "", 1))
	add(t, files[1], said("c", "b", "user", "c"))
	if older := must(r.Page("s", append(files, write(t, head)), latest.NextCursor, 5)); ids(older.Messages) != "a" || older.NextCursor != "" {
		t.Errorf("got %+v", older)
	}
	for _, bad := range []string{"x", "2.0.a", "-1.0.a", "0.-1.a"} {
		if _, err := r.Page("s", files, bad, 1); !errors.Is(err, ErrCursor) {
			t.Errorf("cursor %q: %v", bad, err)
		}
	}
}

func TestConversion(t *testing.T) {
	text := func(s string) []client.Part { return []client.Part{{Type: "text", Text: s}} }
	for message, want := range map[string]client.Message{
		`{"role":"user","content":"hi","pierRow":"s/steer-1"}`:      {Role: "user", Content: text("hi"), RowID: "steer-1"},
		`{"role":"user","content":"hi","pierRow":"forked/steer-1"}`: {Role: "user", Content: text("hi")},
		`{"role":"assistant","provider":"p","model":"m","stopReason":"toolUse","usage":{"cost":{"total":0.5}},"content":[{"type":"thinking","thinking":"hm"},{"type":"toolCall","id":"1","name":"ls","arguments":{"a":1}}]}`: {
			Role: "assistant", Model: "p/m", StopReason: "toolUse", Cost: 0.5,
			Content: []client.Part{{Type: "thinking", Thinking: "hm"}, {Type: "toolCall", ID: "1", Name: "ls", Arguments: json.RawMessage(`{"a":1}`)}},
		},
		`{"role":"toolResult","toolCallId":"1","toolName":"edit","isError":true,"content":"no","details":{"diff":"+1"}}`: {
			Role: "toolResult", ToolCallID: "1", ToolName: "edit", IsError: true, Content: text("no"), Diff: "+1",
		},
		`{"role":"bashExecution","command":"false","output":"x","exitCode":1}`: {Role: "bashExecution", IsError: true, Content: text("$ false\nx")},
		`{"role":"custom","display":false,"content":"hidden"}`:                 {},
		`{"role":"system","content":"hidden"}`:                                 {},
	} {
		live, visible := Convert("s", []byte(message))
		stored := readAll(1, write(t, head, entry("message", "a", "", `"message":`+message)))
		if visible {
			want.Key = Key([]byte(message))
		}
		if !reflect.DeepEqual(live, want) || visible != (len(stored) == 1) {
			t.Errorf("%s\n got %+v\nwant %+v", message, live, want)
		}
		if want.ID = "a"; visible && !reflect.DeepEqual(stored[0], want) {
			t.Errorf("%s is stored as %+v", message, stored[0])
		}
	}
}

func TestPagesCarryPreviewsAndReferences(t *testing.T) {
	long := strings.Repeat("é", 1<<20)
	files := []string{write(t, head,
		entry("message", "a", "", `"message":{"role":"user","content":[{"type":"image","data":"MA==","mimeType":"image/png"},{"type":"image","data":"MQ==","mimeType":"image/gif"}]}`),
		entry("message", "b", "a", `"message":{"role":"assistant","content":[{"type":"toolCall","arguments":{"path":"p","content":"`+long+`"}}]}`),
		said("c", "b", "toolResult", long),
	), write(t, head)}
	hinted := NewReader()
	page := must(hinted.Page("s", files, "", 0))
	encoded := string(must(json.Marshal(page)))
	if len(encoded) > 64<<10 || strings.Count(encoded, `"truncated":true`) != 2 || !strings.Contains(encoded, `"path":"p"`) ||
		page.Messages[0].Content[1].Image.URL != "sessions/s/messages/a/images/1" {
		t.Errorf("a page of %d bytes: %.400s", len(encoded), encoded)
	}
	for _, r := range []*Reader{hinted, NewReader()} {
		if m := must(r.Message("s", files, "c")); m.Truncated || m.Content[0].Text != long {
			t.Error("the message's own route cut it")
		}
		if data, mime, err := r.Image(files, "a", 1); string(data) != "1" || mime != "image/gif" || err != nil {
			t.Errorf("got %q, %s, %v", data, mime, err)
		}
		_, _, noImage := r.Image(files, "a", 2)
		if _, noMessage := r.Message("s", files, "z"); !errors.Is(noImage, ErrNotFound) || !errors.Is(noMessage, ErrNotFound) {
			t.Errorf("got %v and %v", noImage, noMessage)
		}
	}
}

func TestExport(t *testing.T) {
	kept := []string{head, said("a", "", "user", "Look"), said("x", "a", "assistant", "abandoned"), said("b", "a", "toolResult", "```\n", `"toolName":"read"`)}
	files := []string{write(t, append(kept, torn(said("c", "b", "user", "torn")))...), write(t, head, entry("compaction", "d", "", `"summary":"So far"`))}
	var markdown, lines strings.Builder
	if err := errors.Join(Export(&markdown, "Night\nwork", files, "md"), Export(&lines, "", files[:1], "jsonl")); err != nil {
		t.Fatal(err)
	}
	want := "# Night work\n\n## User\n\nLook\n\n**Result of read**\n\n````\n```\n````\n\n---\n\n*New conversation*\n\n## Summary of the conversation so far\n\nSo far\n"
	if markdown.String() != want || lines.String() != strings.Join(kept, "") {
		t.Errorf("got %q\nand %q", &markdown, &lines)
	}
}

// FuzzFile needs -fuzzminimizetime 100x: by default the fuzzer spends a minute
// shortening each new file. Nothing in it syncs, as that would cost most of a run.
func FuzzFile(f *testing.F) {
	f.Add(head + stamped("a", "", "s/steer-1") + said("b", "a", "assistant", "İstanbul", `"usage":{"cost":{"total":1e999}}`))
	f.Add(head + entry("compaction", "a", "a", `"summary":"x"`) + torn(said("b", "a", "user", "x")))
	f.Add(head + `{"type":"message","message":{"role":"assistant","content":[{"type":"toolCall","arguments":{}},{"type":"image"}]}}`)
	path := filepath.Join(f.TempDir(), "session.jsonl")
	f.Fuzz(func(t *testing.T, text string) {
		add(t, path, text)
		defer os.Remove(path)
		all := readAll(1000, path)
		if paged := readAll(1, path); ids(paged) != ids(all) {
			t.Errorf("pages of one give %q, and one page %q", ids(paged), ids(all))
		}
		must(json.Marshal(all))
		tail := Follow(path, Bookmark{})
		defer tail.Close()
		if _, err := tail.Read(); err != nil {
			t.Error(err)
		}
		must(EndingOf(path))
		Summarize(path)
		NewQuery("x").Search(t.Context(), path)
		if err := Export(io.Discard, "", []string{path}, "md"); err != nil {
			t.Error(err)
		}
	})
}

// chain writes a conversation whose entries have about that size.
func chain(t testing.TB, entries, size int) string {
	lines, parent := []string{head}, ""
	for i := range entries {
		lines = append(lines, said(strconv.Itoa(i), parent, []string{"user", "assistant", "toolResult"}[i%3], strings.Repeat("some words ", size/11)))
		parent = strconv.Itoa(i)
	}
	return write(t, lines...)
}

type countingReader struct {
	io.ReaderAt
	read int
}

func (c *countingReader) ReadAt(p []byte, offset int64) (int, error) {
	c.read += len(p)
	return c.ReaderAt.ReadAt(p, offset)
}

func TestTheLatestLinesCostOneBlock(t *testing.T) {
	f := must(open(chain(t, 5000, 100)))
	defer f.Close()
	counter, lines := &countingReader{ReaderAt: f}, 0
	if err := backwards(counter, f.size, func(line) bool { lines++; return lines <= defaultPage }); err != nil || counter.read != blockSize {
		t.Errorf("read %d of %d bytes: %v", counter.read, f.size, err)
	}
}

func BenchmarkLatestPage(b *testing.B) {
	for _, c := range []struct {
		name          string
		entries, size int
	}{{"5000 entries", 5000, 500}, {"50000 entries", 50_000, 500}, {"100 MB", 10_000, 10_000}} {
		b.Run(c.name, func(b *testing.B) {
			files := []string{chain(b, c.entries, c.size)}
			b.ReportAllocs()
			for b.Loop() {
				must(NewReader().Page("s", files, "", 0))
			}
		})
	}
}

func BenchmarkWholeFile(b *testing.B) {
	path := chain(b, 50_000, 2000)
	for name, read := range map[string]func(){
		"stamps":  func() { must(Stamps(path)) },
		"summary": func() { Summarize(path) },
		"search":  func() { NewQuery("absent").Search(b.Context(), path) },
		"export":  func() { _ = Export(io.Discard, "", []string{path}, "md") },
		"fork":    func() { must(Fork(Folder{Dir: b.TempDir()}, "/work", []string{path}, "")) },
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				read()
			}
		})
	}
}

func TestHookMessagesOfOldFilesAreCustomOnes(t *testing.T) {
	stored := readAll(10, write(t, head,
		entry("message", "a", "", `"message":{"role":"hookMessage","display":false,"content":"hidden"}`),
		entry("message", "b", "a", `"message":{"role":"hookMessage","display":true,"content":"shown"}`)))
	if len(stored) != 1 || stored[0].ID != "b" || stored[0].Role != "custom" {
		t.Errorf("got %+v", stored)
	}
}
