package acp

import (
	"encoding/json"
	"slices"
	"testing"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/pier/pier/client"
)

func TestEachPieceIsToldOnce(t *testing.T) {
	start := func(key string) any { return &client.Chunk{Type: "start", MessageID: key} }
	delta := func(text string) any { return &client.Chunk{Type: "text-delta", Delta: text} }
	said := func(key string, part client.Part) any {
		return client.Message{Key: key, Role: roleAssistant, Content: []client.Part{part}}
	}
	whole := said("a", client.Part{Text: "low tide"})
	call := client.Part{Type: "toolCall", ID: "c", Name: "bash", Arguments: []byte("{}")}
	result := client.Message{Key: "r", Role: roleResult, ToolCallID: "c"}
	for name, c := range map[string]struct {
		heard []any
		want  []string
	}{
		"the message completes the stream": {[]any{start("a"), delta("low"), whole, whole}, []string{"a low", "a  tide"}},
		"the stream begins again":          {[]any{start("a"), delta("low"), start("a"), delta("lo"), delta("w tide"), whole}, []string{"a low", "a  tide"}},
		"the stream is behind":             {[]any{whole, start("a"), delta("low"), start("b"), delta("ebb")}, []string{"a low tide", "b ebb"}},
		"a call without a result, and its id again": {
			[]any{said("a", call), said("b", call), result, result}, []string{"c pending", "c failed", "c#2 pending", "c#2 completed"},
		},
	} {
		var updates []sdk.SessionUpdate
		teller := newTeller("/")
		for _, heard := range c.heard {
			switch heard := heard.(type) {
			case *client.Chunk:
				updates = append(updates, teller.chunk(heard)...)
			case client.Message:
				updates = append(updates, teller.message(message{Message: heard})...)
			}
		}
		var got []string
		for _, update := range updates {
			encoded, err := json.Marshal(update)
			if err != nil {
				t.Fatal(err)
			}
			fields := gjson.GetBytes(encoded, "[messageId,toolCallId,content.text,status]").Array()
			got = append(got, fields[0].Str+" "+fields[1].Str)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: told %q, want %q", name, got, c.want)
		}
	}
}
