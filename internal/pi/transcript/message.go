package transcript

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"math"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/util/clip"
)

// limits are the most bytes that a converted message keeps of each part.
type limits struct{ prose, output int }

var (
	previews = limits{prose: 128 << 10, output: 16 << 10}
	whole    = limits{math.MaxInt, math.MaxInt}
)

// fields is a JSON object by key, which spares a scan of it for each field.
type fields map[string]gjson.Result

// Key identifies a message both on pi's stream and in its file. An assistant
// message has its key from the start.
func Key(message []byte) string { return fields(gjson.ParseBytes(message).Map()).key() }

func (m fields) key() string {
	role, at := m["role"].Str, m["timestamp"].Int()
	var detail string
	switch role {
	case "assistant":
	case "toolResult":
		detail = m["toolCallId"].Str
	case "custom":
		// pi stores the time of writing in place of the message's own.
		at, detail = at/time.Minute.Milliseconds(), textOf(m["content"])
	default:
		detail = m[stampField].Str + textOf(m["content"])
	}
	key := role + "-" + strconv.FormatInt(at, 10)
	if detail != "" {
		key += "-" + strconv.FormatUint(uint64(crc32.ChecksumIEEE([]byte(detail))), 36)
	}
	return key
}

// Convert turns a message of pi's stream into pier's, with long parts cut. It
// reports false for one that people are not meant to see.
func Convert(sessionID string, message []byte) (client.Message, bool) {
	return convert(sessionID, "", gjson.ParseBytes(message).Map(), previews)
}

// entryRoles are the entries that stand for a message without wrapping one.
var entryRoles = map[string]string{
	"custom_message": "custom", "compaction": "compactionSummary", "branch_summary": "branchSummary",
}

// message returns the message that an entry holds or stands for, or nil.
func (l line) message() fields {
	kind := l.get("type").Str
	if kind == "message" {
		m := fields(l.get("message").Map())
		if m["role"].Str == "hookMessage" { // as files before version 3 call it
			m["role"] = gjson.Result{Type: gjson.String, Str: "custom"}
		}
		return m
	}
	role, ok := entryRoles[kind]
	if !ok {
		return nil
	}
	m := gjson.ParseBytes(l.data).Map()
	if m != nil {
		m["role"] = gjson.Result{Type: gjson.String, Str: role}
		m["timestamp"] = gjson.Result{Type: gjson.Number, Num: float64(m["timestamp"].Time().UnixMilli())}
	}
	return m
}

func (l line) convert(sessionID string, limit limits) (client.Message, bool) {
	return convert(sessionID, l.get("id").Str, l.message(), limit)
}

func convert(sessionID, entryID string, m fields, limit limits) (client.Message, bool) {
	role := m["role"].Str
	if role == "" || role == "system" || (role == "custom" && !m["display"].Bool()) {
		return client.Message{}, false
	}
	c := converter{Message: client.Message{
		ID: entryID, Role: role, Content: []client.Part{}, Timestamp: m["timestamp"].Int(),
		RowID: rowOf(sessionID, m[stampField].Str),
	}, sessionID: sessionID, limits: limit}
	if sessionID != "" { // an export has none, and is spared reading the text twice
		c.Key = m.key()
	}
	room := limit.prose
	switch role {
	case "assistant":
		c.Model = strings.TrimPrefix(m["provider"].Str+"/"+m["model"].Str, "/")
		c.StopReason, c.ErrorMessage = m["stopReason"].Str, c.cut(m["errorMessage"].Str, limit.output)
		c.Cost = finite(m["usage"].Get("cost.total").Num)
	case "toolResult":
		c.ToolCallID, c.ToolName, c.IsError = m["toolCallId"].Str, m["toolName"].Str, m["isError"].Bool()
		c.Diff = c.cut(m["details"].Get("diff").Str, limit.prose)
		room = limit.output
	case "bashExecution":
		c.IsError = m["exitCode"].Int() != 0 || m["cancelled"].Bool()
		c.addText("$ "+m["command"].Str+"\n"+m["output"].Str, limit.output)
	case "compactionSummary", "branchSummary":
		c.addText(m["summary"].Str, limit.prose)
	}
	c.addContent(m["content"], room)
	return c.Message, true
}

// finite guards the encoding of a page against a number such as 1e999.
func finite(n float64) float64 {
	if math.IsInf(n, 0) || math.IsNaN(n) {
		return 0
	}
	return n
}

type converter struct {
	client.Message
	sessionID string
	limits    limits
}

func (c *converter) addContent(content gjson.Result, room int) {
	if content.Type == gjson.String {
		c.addText(content.Str, room)
		return
	}
	images := 0
	for _, block := range content.Array() {
		switch block.Get("type").Str {
		case "text":
			c.addText(block.Get("text").Str, room)
		case "thinking":
			c.Content = append(c.Content, client.Part{Type: "thinking", Thinking: c.cut(block.Get("thinking").Str, room)})
		case "toolCall":
			c.Content = append(c.Content, client.Part{
				Type: "toolCall", ID: block.Get("id").Str, Name: block.Get("name").Str, Arguments: c.arguments(block.Get("arguments")),
			})
		case "image":
			ref := &client.ImageRef{MimeType: strings.Clone(block.Get("mimeType").Str)}
			if c.ID != "" {
				ref.URL = fmt.Sprintf("sessions/%s/messages/%s/images/%d", c.sessionID, url.PathEscape(c.ID), images)
			}
			c.Content = append(c.Content, client.Part{Type: "image", Image: ref})
			images++
		}
	}
}

func (c *converter) addText(text string, room int) {
	c.Content = append(c.Content, client.Part{Type: "text", Text: c.cut(text, room)})
}

// cut keeps the end of a failure, which is where a program says what went wrong, and the start of anything else.
func (c *converter) cut(text string, room int) string {
	c.Truncated = c.Truncated || len(text) > room
	if c.IsError {
		return clip.LastBytes(text, room)
	}
	return clip.Bytes(text, room)
}

// arguments keeps the shape of long arguments and cuts the strings in them.
func (c *converter) arguments(args gjson.Result) json.RawMessage {
	empty := json.RawMessage("{}")
	raw := []byte(args.Raw)
	if !args.IsObject() || !json.Valid(raw) {
		return empty
	}
	if len(raw) <= c.limits.output {
		return raw
	}
	short, err := json.Marshal(c.cutStrings(args.Value()))
	if err != nil || len(short) > c.limits.prose {
		c.Truncated = true
		return empty
	}
	return short
}

func (c *converter) cutStrings(value any) any {
	switch v := value.(type) {
	case string:
		return c.cut(v, c.limits.output)
	case []any:
		for i := range v {
			v[i] = c.cutStrings(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = c.cutStrings(v[key])
		}
	}
	return value
}

// textOf joins the text of a message's content, which is a string or blocks.
func textOf(content gjson.Result) string {
	if content.Type == gjson.String {
		return content.Str
	}
	var texts []string
	for _, block := range content.Array() {
		if text := block.Get("text").Str; text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n")
}
