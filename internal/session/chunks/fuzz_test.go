package chunks

import (
	"encoding/json"
	"testing"

	"github.com/tidwall/gjson"
)

func FuzzTranslate(f *testing.F) {
	for _, event := range []string{
		`{"type":"message_start","message":{"role":"assistant","timestamp":1}}`,
		`{"type":"message_update","assistantMessageEvent":{"type":"text_delta","contentIndex":0,"delta":"a\ud83d"}}`,
		`{"type":"message_end","message":{"role":"assistant","stopReason":"toolUse","usage":{"cost":{"total":1e999}},"content":[{"type":"toolCall","arguments":{"a":1}}]}}`,
		`{"type":"message_end","message":{"role":"toolResult","content":[{"type":"image"},{"type":"text","text":"a"}],"details":{"diff":"b"}}}`,
		`{"type":"tool_execution_start","toolCallId":"1","args":{"command":"ls"}}`,
		`{"type":"tool_execution_end","toolCallId":"1","isError":true,"result":{"content":[{"text":"a"}]}}`,
	} {
		f.Add([]byte(event))
	}
	f.Fuzz(func(t *testing.T, event []byte) {
		chunks := (&Translator{SessionID: "s"}).Translate(gjson.GetBytes(event, "type").Str, event)
		if !json.Valid(event) {
			return // the feed drops what cannot be encoded
		}
		for _, chunk := range chunks {
			if _, err := json.Marshal(chunk); err != nil || chunk.Type == "" || chunk.Type == "data-pier-message" && !json.Valid(chunk.Data) {
				t.Errorf("got %+v, %v", chunk, err)
			}
		}
	})
}
