package driver

import (
	"context"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/queue"
)

// Handle takes the process's next event. It answers the boundary hooks, each
// on a goroutine of its own, and leaves other hooks to the host.
func (d *Driver) Handle(e pi.Event) {
	if e.Hook != nil {
		switch e.Hook.Kind {
		case pi.HookTurnEnd:
			d.update(func(r *run) { r.midTurn = false })
			go d.turnEnded(e.Hook)
		case pi.HookAgentEnd:
			go d.agentEnded(e.Hook)
		}
		return
	}
	field := func(path string) gjson.Result { return gjson.GetBytes(e.Raw, path) }
	switch e.Type {
	case "agent_start":
		d.begin()
		d.update(func(r *run) { r.started = true })
		if d.result().Stopped {
			go d.abort() // the first abort overtook the prompt
		}
	case "turn_start":
		d.update(func(r *run) { r.midTurn = true })
	case "message_end":
		if field("message.role").Str != "user" {
			return
		}
		if row, ok := d.receipts.announce(field("message.pierRow").Str); ok && d.Entered != nil {
			d.Entered(row)
		}
	case "compaction_start":
		d.Queue.Observe(queue.Observation{Kind: queue.CompactionStarted, Compaction: queue.Compaction(field("reason").Str)})
	case "compaction_end":
		d.Queue.Observe(queue.Observation{
			Kind:       queue.CompactionEnded,
			Compaction: queue.Compaction(field("reason").Str),
			OK:         field("result").IsObject(),
			WillRetry:  field("willRetry").Bool(),
			Error:      field("errorMessage").Str,
		})
	case "auto_retry_end":
		d.update(func(r *run) { r.result.Outage = !field("success").Bool() })
	case "agent_settled":
		if r := d.current(); r != nil {
			d.settle(r)
		}
	}
}

// Exited settles the run of a process that has ended. The host parks the queue first.
func (d *Driver) Exited(cause error) {
	if r := d.update(func(r *run) { r.result.Failure, r.result.Outage = cause.Error(), false }); r != nil {
		d.Queue.Interrupt() // a steering command does not outlive its run
		d.settle(r)
	}
}

func (d *Driver) turnEnded(h *pi.Hook) {
	d.collect()
	stop := d.classify(h)
	if !d.result().Yielded { // that abort is no reason to park
		d.Queue.Observe(queue.Observation{Kind: queue.Tail, Stop: stop, Error: h.ErrorMessage})
	}
	halt := d.atBoundary(queue.TurnEnd)
	yield := d.dispatch(h, queue.TurnEnd)
	if passed(h) {
		return
	}
	halt = halt || d.atBoundary(queue.TurnEnd) // a steering command may have taken hours
	if stop == queue.Healthy && h.Last && !d.receipts.waiting() {
		// pi takes its own follow-ups here, without ending and restarting its loop.
		if _, ready := d.Queue.Ready(queue.AgentEnd); ready {
			if d.nothingLeft(h); passed(h) {
				return
			}
		}
	}

	// Only a turn that called tools has a next request to withhold. A row
	// handed over just now must be stored first, so the cut waits a turn.
	cuttable := stop == queue.Healthy && h.ToolResults > 0 && !d.receipts.waiting()
	cut := false
	d.update(func(r *run) {
		r.result.Yielded = r.result.Yielded || cuttable && yield
		r.result.Halted = r.result.Halted || cuttable && (halt || yield || r.pausing)
		cut = r.result.Stopped || r.result.Halted
	})
	if cut && stop != queue.Aborted {
		d.answer(h.Halt)
	} else {
		d.answer(h.Release)
	}
}

// passed reports whether pi has left a boundary, as it does with a row that it takes.
func passed(h *pi.Hook) bool { return h.Context().Err() != nil }

func (d *Driver) answer(hook func()) {
	if d.owned() {
		hook()
	}
}

func (d *Driver) owned() bool { return d.Owned == nil || d.Owned() }

// classify names how a turn ended and records a failure. pi's own label is not
// enough: older versions call an abort at a tool boundary an error.
func (d *Driver) classify(h *pi.Hook) queue.Stop {
	stop := queue.Healthy
	d.update(func(r *run) {
		r.result.Failure = ""
		switch failed := h.StopReason == "error"; {
		case h.StopReason == "aborted", failed && (r.result.Stopped || r.result.Halted):
			stop = queue.Aborted
		case failed:
			stop, r.result.Failure = queue.Failed, h.ErrorMessage
		case h.StopReason == "length":
			stop = queue.Length
		}
	})
	return stop
}

func (d *Driver) agentEnded(h *pi.Hook) {
	d.nothingLeft(h)
	d.answer(h.Release)
}

// nothingLeft is the boundary at which the agent has no more to do.
func (d *Driver) nothingLeft(h *pi.Hook) {
	d.Queue.Observe(queue.Observation{Kind: queue.AgentEnded})
	d.atBoundary(queue.AgentEnd)
	d.dispatch(h, queue.AgentEnd)
}

func (d *Driver) atBoundary(at queue.Boundary) (halt bool) {
	return d.AtBoundary != nil && d.AtBoundary(at)
}

// dispatch feeds the held run. A row that an extension consumed leaves nothing
// in flight, so the next one gets its turn at the same boundary.
func (d *Driver) dispatch(h *pi.Hook, at queue.Boundary) (yield bool) {
	d.update(func(r *run) { r.held = h })
	for !passed(h) && !d.receipts.waiting() {
		if r := d.result(); r.Stopped || r.Halted {
			return false
		}
		if head, ready := d.Queue.Ready(at); ready && d.YieldsTo != nil && d.YieldsTo(head) {
			return true
		}
		// An error has parked the queue with its reason.
		if sent, err := d.Queue.Dispatch(context.Background(), at); err != nil || len(sent.Rows) == 0 {
			return false
		}
	}
	return false
}

// collect takes the receipts that are due, and parks if the file is in trouble.
func (d *Driver) collect() {
	switch shared, err := d.receipts.collect(); {
	case err != nil:
		d.Queue.Park(queue.CauseStorage, "pi's session file cannot be read or synced: "+err.Error())
	case shared:
		d.Queue.Park(queue.CauseConflict, "Another program is writing to this session. Close it there, then resume.")
	default:
		return
	}
	d.update(func(r *run) { r.pausing = true })
}

// watchStart sees to a run that was begun for a prompt. If pi took no message,
// there is nothing to wait for.
func (d *Driver) watchStart(r *run) {
	d.mu.Lock()
	started := r.started
	d.mu.Unlock()
	switch {
	case started:
	case d.receipts.waiting():
		go d.awaitStart(r)
	default:
		d.settleIfIdle(r)
	}
}

// awaitStart guards against a prompt that pi accepts and then drops.
func (d *Driver) awaitStart(r *run) {
	check := time.NewTicker(d.Patience)
	defer check.Stop()
	for {
		select {
		case <-r.settled:
			return
		case <-check.C:
		case <-d.Process.Done():
		}
		if started := d.settleIfIdle(r); started {
			return
		}
	}
}

// settleIfIdle settles a run that never started. One that did is left to pi or
// to Exited, which alone know how it ended.
func (d *Driver) settleIfIdle(r *run) (started bool) {
	ctx, cancel := d.patiently()
	defer cancel()
	state, err := d.Process.State(ctx)
	d.mu.Lock()
	started = r.started
	unexplained := d.run == r && !r.ending && r.result == Result{}
	d.mu.Unlock()
	if started || err == nil && (state.IsStreaming || state.IsCompacting) {
		return started
	}
	if ended := d.Process.Err(); ended != nil && unexplained {
		d.fail(ended)
	}
	d.settle(r)
	return false
}

// settle ends a run, once. Every row that pi was given gets its outcome.
func (d *Driver) settle(r *run) {
	d.mu.Lock()
	claimed := !r.ending
	r.ending = true
	result := r.result
	dropped := r.midTurn && result.Failure == ""
	d.mu.Unlock()
	if !claimed {
		return
	}
	if dropped { // pi reports no error, as it cannot store that either
		result.Failure = "pi dropped the run, as it does when it cannot write its session file"
		d.Queue.Park(queue.CauseError, result.Failure+". Free some disk space, then resume.")
	}
	d.collect()
	if d.receipts.waiting() {
		// Left in pi's own queue, a row would slip into the next run.
		ctx, cancel := d.patiently()
		_, _ = d.Process.Call(ctx, "clear_queue", nil) // fails only if pi is gone, and its queue with it
		cancel()
		d.collect()
		d.receipts.giveUp(result.Stopped)
	}
	d.Queue.Observe(queue.Observation{Kind: queue.RunSettled})
	if d.Settled != nil {
		d.Settled(result)
	}
	d.mu.Lock()
	d.run = nil
	d.mu.Unlock()
	close(r.settled)
}
