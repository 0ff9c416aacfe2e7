package chunks

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/client"
)

const (
	// draftText is how much of a call's arguments is passed on while they are written. That is enough to name its subject.
	draftText = 1 << 10
	// Progress is reported after leastGrowth bytes, or a growthShare of those
	// before if that is more. So a megabyte takes about 400 frames, at any speed.
	leastGrowth = 128
	growthShare = 64
)

// draft is a tool call whose arguments the model is writing.
type draft struct {
	id             string
	size, reported int
	unsent         string
}

// drafts are those of one reply, by their place in it.
type drafts map[int64]*draft

func (d *drafts) begin(e gjson.Result) []client.Chunk {
	id := e.Get("id").Str
	if id == "" { // some providers name a call only later
		return nil
	}
	if *d == nil {
		*d = drafts{}
	}
	(*d)[e.Get("contentIndex").Int()] = &draft{id: id}
	return []client.Chunk{{Type: "tool-input-start", ToolCallID: id, ToolName: e.Get("toolName").Str}}
}

func (d *drafts) grow(e gjson.Result) []client.Chunk {
	call, delta := (*d)[e.Get("contentIndex").Int()], e.Get("delta").Str
	if call == nil {
		return nil
	}
	if room := draftText - call.size; room > 0 {
		call.unsent += strings.ToValidUTF8(delta[:min(room, len(delta))], "")
	}
	if call.size += len(delta); call.size-call.reported < max(leastGrowth, call.reported/growthShare) {
		return nil
	}
	text := call.unsent
	call.reported, call.unsent = call.size, ""
	return []client.Chunk{{Type: "tool-input-delta", ToolCallID: call.id, InputTextDelta: &text, InputBytes: call.size}}
}
