package session

import (
	"cmp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/util/clip"
)

// A run's record keeps this many bytes of its row and of its last reply.
const (
	runText   = 500
	runDetail = 4000
)

// listen takes pi's events, in order.
func (s *Session) listen(b *binding, e pi.Event) {
	s.stream.Publish(s.chunks.Translate(e.Type, e.Raw)...)
	switch e.Type {
	case pi.EventHook:
		if e.Hook.ConcernsTools() {
			go s.approver.Handle(e.Hook)
		}
	case pi.EventHandshake:
		s.meet(b.worker.Info())
	case "extension_ui_request":
		if !s.approver.Relay(b.worker.Process, e.Raw) {
			s.stream.Show(e.Raw)
		}
	case "extension_error":
		s.stream.Error("EXTENSION_ERROR", gjson.GetBytes(e.Raw, "error").Str)
	case "session_info_changed":
		s.update(func() { s.record.Title = cmp.Or(clip.Line(gjson.GetBytes(e.Raw, "name").Str, 500), s.record.Title) })
	case "message_end":
		s.noteMessage(gjson.GetBytes(e.Raw, "message"))
	case "compaction_end":
		if gjson.GetBytes(e.Raw, "errorMessage").Exists() {
			b.worker.Doubt()
		}
		if result := gjson.GetBytes(e.Raw, "result"); result.IsObject() {
			s.update(func() { s.record.Stats.ContextTokens = result.Get("estimatedTokensAfter").Int() })
		}
	}
	s.loop.Handle(b.worker.Process, e)
	if e.Type == "agent_settled" {
		s.endReply()
	}
}

// endReply follows a run's end, and so its error.
func (s *Session) endReply() {
	s.stream.Publish(s.chunks.End()...)
	s.stream.EndRun()
}

func (s *Session) noteMessage(message gjson.Result) {
	if message.Get("role").Str != "assistant" {
		s.changed() // there is more to mirror
		return
	}
	var texts []string
	for _, text := range message.Get(`content.#(type=="text")#.text`).Array() {
		texts = append(texts, text.Str)
	}
	s.review.Replied(clip.LastBytes(strings.Join(texts, "\n"), runDetail))
	s.update(func() {
		s.record.Stats.ContextTokens = cmp.Or(message.Get("usage.totalTokens").Int(), s.record.Stats.ContextTokens)
		s.record.UpdatedAt = time.Now()
	})
}
