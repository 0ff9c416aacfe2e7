package session

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/clip"
	"github.com/pier/pier/internal/driver"
	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/review"
	"github.com/pier/pier/internal/session/record"
	"github.com/pier/pier/queue"
)

// A run's record keeps this many bytes of its row and of its last reply.
const (
	runText   = 500
	runDetail = 4000
)

// listen takes pi's events, in order.
func (s *Session) listen(b *binding, e pi.Event) {
	s.stream.Publish(b.chunks.Translate(e.Type, e.Raw)...)
	switch e.Type {
	case pi.EventHook:
		if e.Hook.Kind == pi.HookToolCall || e.Hook.Kind == pi.HookOwnTool {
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
	case "agent_start":
		defer s.nudge() // an extension may have started it
	case "turn_start":
		s.update(func() { s.record.Unfinished, s.record.Ran, s.record.Yielded = true, true, false })
	case "message_end":
		s.account(gjson.GetBytes(e.Raw, "message"))
	case "entry_appended": // such as pi's warming of a provider's cache
		if entry := gjson.GetBytes(e.Raw, "entry"); entry.Get("type").Str == "usage" {
			s.spend(entry.Get("usage"))
		}
	case "compaction_end":
		if gjson.GetBytes(e.Raw, "errorMessage").Exists() {
			b.worker.Doubt()
		}
		s.compacted(gjson.GetBytes(e.Raw, "result"))
	}
	b.driver.Handle(e)
}

// account adds a finished message to the session's figures.
func (s *Session) account(message gjson.Result) {
	if message.Get("role").Str != "assistant" {
		if usage := message.Get("usage"); usage.Exists() { // a tool has used a model, as a subagent does
			s.spend(usage)
		}
		s.changed() // there is more to mirror
		return
	}
	var texts []string
	for _, text := range message.Get(`content.#(type=="text")#.text`).Array() {
		texts = append(texts, text.Str)
	}
	usage := message.Get("usage")
	s.review.Replied(clip.Bytes(strings.Join(texts, "\n"), runDetail), usage.Get("cost.total").Float())
	s.update(func() {
		s.record.Spend(usage)
		s.record.Stats.ContextTokens = cmp.Or(usage.Get("totalTokens").Int(), s.record.Stats.ContextTokens)
		s.record.UpdatedAt = time.Now()
		if message.Get("stopReason").Str != "error" {
			s.outage = record.Outage{}
		}
	})
}

// spend counts a use of a model that is no reply in the conversation.
func (s *Session) spend(usage gjson.Result) {
	s.review.Replied("", usage.Get("cost.total").Float())
	s.update(func() { s.record.Spend(usage) })
}

func (s *Session) compacted(result gjson.Result) {
	if result.IsObject() {
		s.update(func() {
			s.record.Spend(result.Get("usage"))
			s.record.Stats.ContextTokens = result.Get("estimatedTokensAfter").Int()
		})
	}
}

// entered notes that a row's message has joined the conversation.
func (s *Session) entered(row queue.Row) {
	s.review.Begin(client.Run{RowID: row.ID, Text: clip.Bytes(row.Text, runText)})
	s.update(func() {
		s.record.LastRow = row.ID
		s.record.TitleFrom(row)
		if i := slices.IndexFunc(s.record.Passes, func(p record.Pass) bool { return p.Text == row.Text }); i >= 0 {
			s.approver.PassOnce(s.record.Passes[i].Call)
			s.record.Passes = slices.Delete(slices.Clone(s.record.Passes), i, i+1)
		}
	})
}

// settled decides what is left of a run that is over.
func (s *Session) settled(result driver.Result) {
	s.approver.EndRun()
	outcome, limits := review.Done, s.settings().Deadlines
	s.update(func() {
		retries := s.outage
		s.outage = record.Outage{}
		switch {
		case s.closing && result != driver.Result{}:
			outcome = review.Interrupted
		case result.Stopped:
			outcome, s.record.Unfinished = review.Stopped, false
		case result.Halted:
			outcome, s.record.Yielded = review.Interrupted, s.record.Yielded || result.Yielded
		case result.Failure != "":
			outcome = review.Failed
			if result.Outage {
				s.outage = retries.Extended(time.Now(), limits)
			}
		case !s.record.Yielded: // else an extension took a steer, and the run is still to go on
			s.record.Unfinished = false
		}
	})
	if outcome != review.Failed {
		result.Failure = ""
	}
	if result.Failure != "" {
		s.stream.Publish(client.Chunk{Type: "error", ErrorText: result.Failure})
	}
	s.stream.EndRun()
	s.review.End(outcome, result.Failure)
}

// pauseGracefully is the queue's GracefulPause port.
func (s *Session) pauseGracefully(ctx context.Context) error {
	s.mu.Lock()
	w := s.work
	if w != nil {
		w.pausing = true
	}
	s.mu.Unlock()
	if w == nil || w.kind == runCommand {
		return nil // the queue is paused, and that is enough
	}
	s.reconsider()
	select {
	case <-w.done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
