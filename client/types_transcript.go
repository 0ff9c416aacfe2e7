package client

import (
	"encoding/json"
)

// Message is one entry of a transcript. It keeps pi's names, with images
// replaced by references and very long parts cut.
type Message struct {
	ID        string `json:"id,omitempty" doc:"pi's entry id. Absent on the stream, where the entry is not yet written."`
	Key       string `json:"key" doc:"The same on the stream and in pages, so that the two can be merged."`
	Role      string `json:"role" doc:"user, assistant, toolResult, bashExecution, custom, compactionSummary or branchSummary."`
	Content   []Part `json:"content"`
	Timestamp int64  `json:"timestamp" doc:"Unix milliseconds."`
	RowID     string `json:"rowId,omitempty" doc:"The queue row that this message delivered."`

	Model        string  `json:"model,omitempty"`
	StopReason   string  `json:"stopReason,omitempty"`
	ErrorMessage string  `json:"errorMessage,omitempty"`
	Cost         float64 `json:"cost,omitempty"`

	ToolCallID string `json:"toolCallId,omitempty"`
	ToolName   string `json:"toolName,omitempty"`
	IsError    bool   `json:"isError,omitempty"`
	Diff       string `json:"diff,omitempty" doc:"What an edit changed."`

	Truncated bool `json:"truncated,omitempty" doc:"Parts were cut. The message's own route gives all of it."`
}

// Part is one block of a message.
type Part struct {
	Type      string          `json:"type" enum:"text,thinking,image,toolCall"`
	Text      string          `json:"text,omitempty"`
	Thinking  string          `json:"thinking,omitempty"`
	Image     *ImageRef       `json:"image,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
}

// ImageRef stands for an image's bytes.
type ImageRef struct {
	URL      string `json:"url" doc:"Relative to the API's root. Empty while the image is not yet stored."`
	MimeType string `json:"mimeType"`
}

// MessagePage is a stretch of a transcript, oldest first.
type MessagePage struct {
	Messages   []Message `json:"messages"`
	NextCursor string    `json:"nextCursor,omitempty" doc:"Pass as before to get the older page."`
}
