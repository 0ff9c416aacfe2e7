// Package chunks translates pi's events into the chunks of pier's stream.
package chunks

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/pi/transcript"
	"github.com/pier/pier/internal/util/clip"
)

// Frames carry previews. The finished message's own route has the rest.
const (
	maxInput  = 32 << 10
	maxOutput = 16 << 10
)

// Translator follows one conversation. The zero value needs only SessionID.
type Translator struct {
	SessionID string
	reply     string // key of the assistant message being streamed
	// open means that the last reply has had no finish: it is under way, or failed and may yet be retried.
	open   bool
	drafts drafts
}

// Translate returns the chunks for one event of pi.
func (t *Translator) Translate(kind string, event []byte) []client.Chunk {
	field := func(path string) gjson.Result { return gjson.GetBytes(event, path) }
	switch kind {
	case "message_start":
		if message := field("message"); message.Get("role").Str == "assistant" {
			retried := t.close(client.Chunk{Type: "finish-step"})
			t.reply, t.open, t.drafts = transcript.Key([]byte(message.Raw)), true, nil
			return append(retried, client.Chunk{Type: "start", MessageID: t.reply})
		}
	case "message_update":
		return t.update(field("assistantMessageEvent"))
	case "message_end":
		return t.finish(field("message"))
	case "tool_execution_start":
		return []client.Chunk{{
			Type: "tool-input-available", ToolCallID: field("toolCallId").Str, ToolName: field("toolName").Str,
			Input: input(field("args")),
		}}
	case "tool_execution_update":
		text := output(field("partialResult"))
		return []client.Chunk{{Type: "tool-output-available", ToolCallID: field("toolCallId").Str, Output: &text, Preliminary: true}}
	case "tool_execution_end":
		text := output(field("result"))
		if field("isError").Bool() {
			return []client.Chunk{{Type: "tool-output-error", ToolCallID: field("toolCallId").Str, ErrorText: text}}
		}
		return []client.Chunk{{Type: "tool-output-available", ToolCallID: field("toolCallId").Str, Output: &text}}
	}
	return nil
}

var updateTypes = map[string]string{
	"text_start": "text-start", "text_delta": "text-delta", "text_end": "text-end",
	"thinking_start": "reasoning-start", "thinking_delta": "reasoning-delta", "thinking_end": "reasoning-end",
}

func (t *Translator) update(e gjson.Result) []client.Chunk {
	switch e.Get("type").Str {
	case "toolcall_start":
		return t.drafts.begin(e)
	case "toolcall_delta":
		return t.drafts.grow(e)
	}
	kind, ok := updateTypes[e.Get("type").Str]
	if !ok {
		return nil
	}
	id := t.reply + "/" + strconv.FormatInt(e.Get("contentIndex").Int(), 10)
	return []client.Chunk{{Type: kind, ID: id, Delta: e.Get("delta").Str}}
}

var finishReasons = map[string]string{"stop": "stop", "length": "length"}

func (t *Translator) finish(message gjson.Result) []client.Chunk {
	var out []client.Chunk
	switch stop := message.Get("stopReason").Str; {
	case message.Get("role").Str != "assistant":
	case stop == "error": // readers stop at finish, so it waits for the run's error or its next try
	case stop == "toolUse": // readers stop at finish, and the tools and the answer are yet to come
		out = t.close(client.Chunk{Type: "finish-step"})
	default:
		out = t.close(client.Chunk{Type: "finish", FinishReason: cmp.Or(finishReasons[stop], "other")})
	}
	if converted, ok := transcript.Convert(t.SessionID, []byte(message.Raw)); ok {
		out = append(out, Data("data-pier-message", converted))
	}
	return out
}

func (t *Translator) close(ending client.Chunk) []client.Chunk {
	if !t.open {
		return nil
	}
	t.open = false
	return []client.Chunk{ending}
}

// End returns what ends a run, after its error if it has one.
func (t *Translator) End() []client.Chunk {
	return t.close(client.Chunk{Type: "finish", FinishReason: "error"})
}

// Data returns a data-* chunk. The value is one of pier's own types, all of
// which encode.
func Data(kind string, value any) client.Chunk {
	data, _ := json.Marshal(value)
	return client.Chunk{Type: kind, Data: data}
}

// input returns a call's arguments, with long values cut if there are too many bytes.
func input(args gjson.Result) json.RawMessage {
	if !args.IsObject() {
		return json.RawMessage("{}")
	}
	if len(args.Raw) <= maxInput {
		return json.RawMessage(args.Raw)
	}
	short := map[string]string{}
	room := maxInput
	args.ForEach(func(key, value gjson.Result) bool {
		text := clip.Bytes(value.String(), room/2)
		short[key.Str] = text
		room -= len(key.Str) + len(text)
		return room > 0
	})
	data, _ := json.Marshal(short) // strings always encode
	return data
}

// output returns the end of a result's text, which is the part that is new.
func output(result gjson.Result) string {
	var parts []string
	for _, text := range result.Get("content.#.text").Array() {
		parts = append(parts, text.Str)
	}
	return clip.LastBytes(strings.Join(parts, "\n"), maxOutput)
}
