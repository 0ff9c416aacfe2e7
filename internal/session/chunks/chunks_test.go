package chunks

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/pier/pier/client"
	"github.com/pier/pier/queue"
)

func TestFramesCarryPreviewsOfLargeCalls(t *testing.T) {
	huge := strings.Repeat("潮", 1<<20)
	var translator Translator
	call := translator.Translate("tool_execution_start", fmt.Appendf(nil, `{"args":{"content":"%s","path":"a.txt"}}`, huge))[0]
	var input struct{ Content, Path string }
	if err := json.Unmarshal(call.Input, &input); err != nil || len(call.Input) > maxInput || input.Path != "a.txt" || !strings.HasSuffix(input.Content, "潮…") {
		t.Errorf("input of %d bytes, path %q, %v", len(call.Input), input.Path, err)
	}
	result := *translator.Translate("tool_execution_end", fmt.Appendf(nil, `{"result":{"content":[{"text":"%send"}]}}`, huge))[0].Output
	if len(result) > maxOutput+len("…") || !strings.HasSuffix(result, "end") || !utf8.ValidString(result) {
		t.Errorf("output of %d bytes", len(result))
	}
}

func TestAFullQueueMakesASmallFrame(t *testing.T) {
	var snapshot queue.Snapshot
	text, image := strings.Repeat("x", 10<<10), queue.Image{Data: strings.Repeat("A", 1<<20), MimeType: "image/png"}
	for i := range queue.MaxRows {
		snapshot.Rows = append(snapshot.Rows, queue.Row{ID: fmt.Sprint("follow-up-", i), Lane: queue.FollowUp, Text: text})
	}
	snapshot.Rows[0].Images = []queue.Image{image}
	frames, size := QueueFrames(snapshot, false)
	encoded, _ := json.Marshal(frames)
	if len(encoded) > 2<<20 || size < len(encoded)/2 {
		t.Errorf("%d bytes, estimated as %d", len(encoded), size)
	}
	if first := frames[1].Payload.Queue.Rows[0]; !first.Truncated || !strings.HasSuffix(first.Images[0].URL, "/follow-up-0/images/0") {
		t.Errorf("first row: %+v", first)
	}
}

func TestALargeCallReportsItsProgressInFewFrames(t *testing.T) {
	var translator Translator
	update := func(format string, args ...any) []client.Chunk {
		return translator.Translate("message_update", fmt.Appendf(nil, `{"assistantMessageEvent":{"contentIndex":1,`+format+`}}`, args...))
	}
	if start := update(`"type":"toolcall_start","id":"c","toolName":"write"`)[0]; start.Type != "tool-input-start" || start.ToolName != "write" {
		t.Errorf("began with %+v", start)
	}
	const piece, pieces = "潮汐潮汐潮汐潮汐潮汐", 35_000
	var reports []client.Chunk
	for range pieces {
		reports = append(reports, update(`"type":"toolcall_delta","delta":%q`, piece)...)
	}
	text := ""
	for _, report := range reports {
		text += *report.InputTextDelta
	}
	last, size := reports[len(reports)-1], len(piece)*pieces
	if len(reports) > 400 || last.ToolCallID != "c" || last.InputBytes < size*98/100 || text != strings.Repeat(piece, 34)+"潮" {
		t.Errorf("%d reports with %d bytes of text, the last at %d of %d bytes", len(reports), len(text), last.InputBytes, size)
	}
}
