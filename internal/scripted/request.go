package scripted

import (
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// Request is what pi sent to the model.
type Request struct {
	At time.Time `json:"at"`
	// Model is "alpha" or "beta".
	Model string `json:"model"`
	// Thinking is the reasoning effort, if any.
	Thinking string    `json:"thinking"`
	Tools    []string  `json:"tools"`
	Messages []Message `json:"messages"`
}

// Message is one message of a Request.
type Message struct {
	// Role is system, user, assistant or tool.
	Role string `json:"role"`
	Text string `json:"text"`
	// Images holds data URLs.
	Images []string `json:"images"`
}

func parseRequest(at time.Time, body []byte) Request {
	root := gjson.ParseBytes(body)
	r := Request{At: at, Model: root.Get("model").Str, Thinking: root.Get("reasoning_effort").Str}
	for _, name := range root.Get("tools.#.function.name").Array() {
		r.Tools = append(r.Tools, name.Str)
	}
	for _, raw := range root.Get("messages").Array() {
		content := raw.Get("content")
		m := Message{Role: strings.Replace(raw.Get("role").Str, "developer", "system", 1), Text: content.Str}
		if content.IsArray() {
			for _, part := range content.Array() {
				m.Text += part.Get("text").Str
				if url := part.Get("image_url.url"); url.Exists() {
					m.Images = append(m.Images, url.Str)
				}
			}
		}
		if m.Role == "user" && strings.HasPrefix(m.Text, "Attached image(s) from tool result") {
			m.Role = "tool" // this API has no place for images in a tool's result
		}
		r.Messages = append(r.Messages, m)
	}
	return r
}

// Texts returns the text of each message that has the role.
func (r Request) Texts(role string) []string {
	var texts []string
	for _, m := range r.Messages {
		if m.Role == role {
			texts = append(texts, m.Text)
		}
	}
	return texts
}

// Prompt returns the text of the latest user message.
func (r Request) Prompt() string {
	prompt, _ := r.position()
	return prompt
}

// IsCompaction reports whether pi is asking for a summary of the conversation.
func (r Request) IsCompaction() bool {
	return len(r.Messages) > 0 && r.Messages[0].Role == "system" &&
		strings.Contains(r.Messages[0].Text, "context summarization assistant")
}

// position returns the latest user message, and how many of its turns have been played.
// pier follows a reply with a note if that reply was incomplete, so such a turn is played again.
func (r Request) position() (prompt string, replies int) {
	before := ""
	for _, m := range r.Messages {
		switch {
		case m.Role == "user" && !strings.HasPrefix(m.Text, "[pier]"):
			prompt, replies = m.Text, 0
		case m.Role == "user" && before == "assistant":
			replies--
		case m.Role == "assistant":
			replies++
		}
		before = m.Role
	}
	return prompt, replies
}
