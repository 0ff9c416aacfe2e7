// Package gist reads what a client is told of a session. Those who follow one, in a
// terminal or an editor, share it so that they agree on what they saw.
package gist

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/client"
	"github.com/pier/pier/queue"
)

// Text joins a message's texts.
func Text(m client.Message) string {
	var text strings.Builder
	for _, part := range m.Content {
		text.WriteString(part.Text)
	}
	return text.String()
}

// Note returns what pier tells the model in a message, if it is one of pier's.
func Note(m client.Message) string {
	if m.Role != "custom" || len(m.Content) == 0 {
		return ""
	}
	if text, ok := strings.CutPrefix(m.Content[0].Text, "[pier]"); ok {
		return strings.TrimSpace(text)
	}
	return ""
}

// Subject returns what a call is about.
func Subject(input json.RawMessage) string {
	for _, field := range gjson.GetManyBytes(input, "command", "pattern", "path", "question", "plan") {
		if field.Str != "" {
			return field.Str
		}
	}
	return strings.TrimPrefix(string(input), "{}")
}

// Question reports whether a request of pi's awaits an answer. Only those have a deadline.
func Question(request json.RawMessage) (d client.Dialog, asks bool) {
	err := json.Unmarshal(request, &d)
	return d, err == nil && !d.ExpiresAt.IsZero()
}

// Notice returns what an extension tells the person in a request, if that is what it does.
func Notice(request json.RawMessage) (text, level string) {
	fields := gjson.GetManyBytes(request, "method", "message", "notifyType")
	if fields[0].Str != "notify" {
		return "", ""
	}
	return fields[1].Str, cmp.Or(fields[2].Str, "info")
}

// Rows yields the rows of a queue frame in order, each with its preview.
func Rows(frame *client.Control) iter.Seq2[client.RowView, string] {
	return func(yield func(client.RowView, string) bool) {
		if frame.Queue == nil {
			return
		}
		previews := map[queue.Lane][]string{queue.Steer: frame.Steering, queue.FollowUp: frame.FollowUp}
		for _, row := range frame.Queue.Rows {
			texts := previews[row.Lane]
			if len(texts) == 0 {
				continue
			}
			if previews[row.Lane] = texts[1:]; !yield(row, texts[0]) {
				return
			}
		}
	}
}

// AtRest reports whether nothing more happens in a session, and no deadline runs,
// until a person acts. Its queue is nil until the stream has told of it.
func AtRest(s client.Session, q *client.QueueView) bool {
	if s.Status == client.StatusWaiting {
		nextIsHeld := q != nil && len(q.Rows) > 0 && q.Rows[0].Paused && q.Editing == ""
		return nextIsHeld && !s.Busy && s.Wait != nil && s.Wait.For == client.ForPerson
	}
	return s.Status != "" && s.Status != client.StatusRunning
}

// CaughtUp reports whether a stream that last showed seen has told all that led to now.
func CaughtUp(seen, now client.Session) bool {
	return seen.Status == now.Status && seen.Queued == now.Queued && seen.UpdatedAt.Equal(now.UpdatedAt)
}

// WaitReason says what a session waits for, and until when by the clock that gave now.
func WaitReason(w client.Wait, now time.Time) string {
	if w.Until.IsZero() {
		return w.Reason
	}
	until, layout := w.Until.In(now.Location()), time.TimeOnly
	if until.Format(time.DateOnly) != now.Format(time.DateOnly) {
		layout = "Mon 2 Jan " + layout
	}
	return fmt.Sprintf("%s (until %s)", strings.TrimSuffix(w.Reason, "."), until.Format(layout))
}
