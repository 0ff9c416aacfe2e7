package run

import (
	"context"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/pi/transcript"
	"github.com/pier/pier/internal/run/command"
	"github.com/pier/pier/internal/run/failure"
	"github.com/pier/pier/internal/util/wallclock"
	"github.com/pier/pier/queue"
)

// This file turns what pi says into events, and answers pi at its boundaries.

// Handle takes the attached pi's next event. It leaves tool calls and questions to the host.
func (l *Loop) Handle(p *pi.Process, e pi.Event) {
	field := func(path string) gjson.Result { return gjson.GetBytes(e.Raw, path) }
	switch e.Type {
	case "message_update", "message_start", "tool_execution_start", "tool_execution_end":
		l.mu.Lock()
		l.state.alive = wallclock.Now() // Progress, without the cost of a step for each word
		l.mu.Unlock()
	case pi.EventHook:
		l.hold(p, e.Hook)
	case pi.EventHandshake:
		l.follow(p.Info())
	case pi.EventHanded:
		l.sending.Lock()
		defer l.sending.Unlock()
		l.settle(p, Event{Kind: Handed, Flag: field("running").Bool()})
	case pi.EventCalls:
		l.heed(l.driver.Collect()) // counts the reply's cost now, so that any later cost is known to come from the calls
		l.step(Event{Kind: Calls, Count: int(field("running").Int())})
	case pi.EventAbandoned, pi.EventQuitting:
		l.Renew()
	case pi.EventPreempted:
		l.step(Event{Kind: Preempted})
	case pi.EventBackground:
		var names []string
		for _, name := range field("names").Array() {
			names = append(names, name.Str)
		}
		l.step(Event{Kind: Background, Names: names})
	case "response": // for a prompt of a Shared pi's own client, this is the earliest sign of its run
		if field("command").Str == "prompt" && field("data.disposition").Str == "started" {
			l.step(Event{Kind: Started})
		}
	case "extension_error":
		if field("event").Str == "command" {
			l.step(Event{Kind: Threw, Text: field("error").Str})
		}
	case "agent_start":
		l.step(Event{Kind: Started})
	case "turn_start":
		l.step(Event{Kind: TurnStarted})
	case "message_end":
		l.countUnfiled(field("message.usage"))
		if field("message.role").Str == "user" {
			l.driver.Announce(field("message.pierRow").Str, func(row queue.Row) { l.stepRecorded(Event{Kind: Entered, Text: row.ID}, row) })
		}
	case "entry_appended":
		if usage := field("entry.usage"); usage.Exists() {
			l.countUnfiled(usage)
			l.heed(l.driver.Collect())
		}
	case "turn_end":
		l.digest = digestOf(e.Raw)
	case "auto_retry_start", "summarization_retry_scheduled":
		l.step(Event{Kind: Progress, Length: time.Duration(field("delayMs").Int()) * time.Millisecond})
	case "compaction_start":
		l.queue.Observe(queue.Observation{Kind: queue.CompactionStarted, Compaction: queue.Compaction(field("reason").Str)})
		l.step(Event{Kind: Compacting, Flag: true})
	case "compaction_end":
		l.countUnfiled(field("result.usage"))
		l.heed(l.driver.Collect())
		l.queue.Observe(queue.Observation{
			Kind: queue.CompactionEnded, Compaction: queue.Compaction(field("reason").Str),
			OK: field("result").IsObject(), WillRetry: field("willRetry").Bool(), Error: field("errorMessage").Str,
		})
		l.step(Event{Kind: Compacting})
	case "agent_settled":
		l.settle(p, Event{Kind: Settled})
	}
}

// countUnfiled counts from pi's events where there is no file to count from, as under --no-session.
func (l *Loop) countUnfiled(usage gjson.Result) {
	l.mu.Lock()
	unfiled := l.file == ""
	l.mu.Unlock()
	if unfiled && usage.Exists() {
		l.Spend(transcript.UsageIn(usage))
	}
}

// settle applies an event that may leave pi without a run. If it does, every row that pi was given first gets its outcome.
func (l *Loop) settle(p *pi.Process, e Event) {
	l.mu.Lock()
	a, doubt := l.state.pi, l.state.doubt(l.world().Limits)
	l.mu.Unlock()
	if e.Kind == Exited || e.Kind == Settled && !a.handing || e.Kind == Handed && !e.Flag && !a.running {
		trouble := l.driver.Collect()
		if l.driver.Waiting() {
			// Left in pi's own queue, a row would slip into the next run.
			ctx, cancel := context.WithTimeout(l.life, l.settings.Get().Deadlines.PatienceMs.Duration())
			_ = p.ClearQueue(ctx) // fails only if pi is gone, and its queue with it
			cancel()
			l.heed(l.driver.Collect())
			l.driver.GiveUp(doubt)
		}
		l.heed(trouble)
	}
	l.step(e)
}

// Exited says that the attached pi has ended, and that Handle has had its last event.
func (l *Loop) Exited(p *pi.Process) {
	l.exiting.Lock()
	defer l.exiting.Unlock()
	switch attached := l.attached(); {
	case attached != p && attached != nil:
	case l.exited != p:
		l.exited = p
		l.settle(p, Event{Kind: Exited, Text: p.Err().Error()})
	default: // its end was dealt with, but work may have been handed to it since
		l.settle(p, Event{Kind: Handed})
	}
}

// hold answers a boundary, on a goroutine of its own: that may take as long as a steering command.
func (l *Loop) hold(p *pi.Process, h *pi.Hook) {
	switch h.Kind {
	case pi.HookStart:
		refused := l.stepRecorded(Event{Kind: Starting}).Refuse
		go l.admit(h, refused)
	case pi.HookTurnEnd:
		go l.endTurn(p, h, turnOf(h, l.digest))
	case pi.HookAgentEnd:
		go func() {
			l.nothingLeft(p, h)
			l.answer(h, false)
		}()
	}
}

// admit lets a run begin that pier did not ask for. Borrowing its pi wakes that
// from its rest, and gives it the session's model after a change of conversation.
func (l *Loop) admit(h *pi.Hook, refused bool) {
	if !refused {
		if _, giveBack, err := l.host.Borrow(h.Context()); err == nil {
			giveBack()
		}
	}
	l.answer(h, refused)
}

func turnOf(h *pi.Hook, digest uint64) Turn {
	turn := Turn{Stop: queue.Healthy, Tools: h.ToolResults, Queued: h.ToolResults == 0 && !h.Last, Digest: digest}
	switch {
	case h.StopReason == "aborted":
		turn.Stop = queue.Aborted
	case h.StopReason == "error":
		turn.Stop, turn.Error = queue.Failed, h.ErrorMessage
		turn.Failure = failure.Classify(failure.Report{
			Message: h.ErrorMessage, Transient: h.Transient, RetryAfter: h.RetryAfter, BaseURL: h.BaseURL, Proxies: h.Proxies,
		}, wallclock.Now())
	case h.StopReason == "length", h.ToolResults == 0 && (!h.Spoke || h.StopReason == "toolUse"):
		turn.Stop = queue.Length
	}
	return turn
}

func (l *Loop) endTurn(p *pi.Process, h *pi.Hook, turn Turn) {
	trouble := l.driver.Collect()
	if note := l.step(Event{Kind: TurnEnded, Turn: turn}).Note; note != "" {
		_ = p.Tell(h.Context(), note) // fails only if pi is gone
	}
	l.heed(trouble)
	_ = l.CheckFolder() // on an error it has parked the queue
	l.feed(p, h, queue.TurnEnd)
	if !passed(h) && turn.Stop == queue.Healthy && h.Last && !l.driver.Waiting() {
		// pi takes its own follow-ups here, without ending and restarting its loop.
		if _, ready := l.queue.Ready(queue.AgentEnd); ready {
			l.nothingLeft(p, h)
		}
	}
	if !passed(h) {
		l.answer(h, l.step(Event{Kind: Leaving}).Refuse)
	}
}

// nothingLeft is the boundary at which the agent has no more to do.
func (l *Loop) nothingLeft(p *pi.Process, h *pi.Hook) {
	l.step(Event{Kind: Rested})
	l.feed(p, h, queue.AgentEnd)
}

// feed dispatches to a held run. A command, and a row that an extension consumed,
// leave nothing in flight, so the next row gets its turn at the same boundary.
func (l *Loop) feed(p *pi.Process, h *pi.Hook, at queue.Boundary) {
	l.mu.Lock()
	l.held = h
	l.mu.Unlock()
	for !passed(h) && !l.driver.Waiting() && !l.host.Standing().Disowned {
		row, ready := l.queue.Ready(at)
		if !ready {
			return
		}
		head := headOf(row)
		if !head.Command {
			head.NeedsIdlePi, _ = command.IsExtensions(h.Context(), p, row) // fails only if pi is gone
		}
		if l.step(Event{Kind: Offered, Head: head}).Refuse {
			return
		}
		// An error has parked the queue with its reason.
		if sent, err := l.queue.Dispatch(l.life, at); err != nil || len(sent.Rows) == 0 {
			return
		}
	}
}

// passed reports whether pi has left a boundary, as it does with a row that it takes.
func passed(h *pi.Hook) bool { return h.Context().Err() != nil }

func (l *Loop) answer(h *pi.Hook, halt bool) {
	switch {
	case l.host.Standing().Disowned:
	case halt:
		h.Halt()
	default:
		h.Release()
	}
}
