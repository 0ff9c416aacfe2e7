package run

import (
	"hash/crc32"
	"strconv"
	"strings"
	"time"

	"github.com/pier/pier/internal/run/failure"
	"github.com/pier/pier/queue"
)

// agent is the rig's model of pi with its bridge.
type agent struct {
	phase phase
	// next is its move while it is moving, and what an abort leads to while it waits.
	next func()
	// frozen means that it says nothing at all, and deaf that it ignores aborts.
	frozen, deaf bool
	aborted      bool
	background   bool
	// dawdles means that it summarises before it takes the next prompt.
	dawdles bool
	// compacts means that an extension has asked for a compaction, which is not over.
	compacts bool
	// retries means that it will itself retry the turn that failed.
	retries  bool
	digest   uint64
	unstored *queue.Ack
	// fileOpen means that its file ends short of an answer.
	fileOpen bool
}

type phase int

const (
	idle phase = iota
	moving
	preparing
	requesting
	calling
	held
)

func (a *agent) will(move func()) { a.phase, a.next = moving, move }

func (a *agent) abort() { a.aborted = a.aborted || a.phase != idle && !a.deaf }

func (r *rig) movePi() bool {
	a := &r.agent
	if a.frozen || a.phase == idle || a.phase == held || a.phase != moving && !a.aborted {
		return false
	}
	a.next()
	return true
}

// prompt takes a row or a continuation. An abort may overtake it.
func (r *rig) prompt() {
	a := &r.agent
	switch {
	case a.phase != idle: // an extension was quicker, and its run takes the row
		r.step(Event{Kind: Handed, Flag: true})
	case a.dawdles:
		a.dawdles, a.phase = false, preparing
		a.next = func() {
			a.phase, a.aborted = idle, false
			r.settle(Event{Kind: Handed})
		}
	default:
		a.will(func() {
			r.step(Event{Kind: Handed, Flag: true})
			a.aborted = false
			a.will(r.startRun)
		})
	}
}

func (r *rig) obeyCommand() {
	running := r.agent.phase != idle
	obey := func() {
		r.acknowledge(queue.Accepted, "")
		r.step(Event{Kind: Handed, Flag: running})
	}
	if running {
		obey()
		return
	}
	r.agent.will(func() {
		r.agent.phase, r.agent.aborted = idle, false
		obey()
	})
}

func (r *rig) acknowledge(outcome queue.Outcome, cause string) {
	ack := *r.agent.unstored
	ack.Outcome, ack.Error, r.agent.unstored = outcome, cause, nil
	r.queue.Acknowledge(ack)
}

// askToStart begins a run, or a retry, that pier did not ask for.
func (r *rig) askToStart() {
	if r.step(Event{Kind: Starting}).Refuse {
		r.say("refused")
		r.agent.aborted = true
	} else {
		r.referee.admitted(false)
	}
	r.agent.will(r.startRun)
}

func (r *rig) startRun() {
	r.step(Event{Kind: Started})
	r.agent.will(r.startTurn)
}

func (r *rig) startTurn() {
	a := &r.agent
	r.step(Event{Kind: TurnStarted})
	if a.unstored != nil {
		r.step(Event{Kind: Entered, Text: a.unstored.RowID})
		r.acknowledge(queue.Accepted, "")
	}
	a.fileOpen, a.phase = true, requesting
	a.next = func() { r.endTurn(Turn{Stop: queue.Aborted}) }
}

func (r *rig) endCalls() {
	r.answerBy = zero
	r.step(Event{Kind: Calls})
	r.endTurn(Turn{Stop: queue.Healthy, Tools: 1, Digest: r.agent.digest})
}

// endTurn is Loop.endTurn, with what pi does next.
func (r *rig) endTurn(turn Turn) {
	a := &r.agent
	answered := turn.Stop == queue.Healthy && turn.Tools == 0
	a.fileOpen = !answered
	r.step(Event{Kind: TurnEnded, Turn: turn})
	leave := func() {
		halt := r.step(Event{Kind: Leaving}).Refuse
		if halt && !a.aborted {
			r.say("halt")
		}
		a.aborted = a.aborted || halt
		a.will(r.endRun)
		if turn.Tools > 0 {
			a.will(r.startTurn)
		}
		if turn.Tools > 0 && !halt {
			r.referee.admitted(false)
		}
	}
	a.will(func() {
		r.feed(queue.TurnEnd, func() {
			if _, ready := r.queue.Ready(queue.AgentEnd); !answered || !ready {
				leave()
				return
			}
			r.step(Event{Kind: Rested})
			r.feed(queue.AgentEnd, leave)
		})
	})
}

func (r *rig) endRun() {
	a := &r.agent
	r.step(Event{Kind: Rested})
	r.feed(queue.AgentEnd, func() {
		a.will(func() {
			retries := a.retries && !a.aborted
			if a.retries = false; retries {
				r.askToStart()
				return
			}
			a.phase, a.aborted = idle, false
			r.settle(Event{Kind: Settled})
		})
	})
}

// settle is Loop.settle.
func (r *rig) settle(e Event) {
	switch doubt := r.doubt(r.limits); {
	case r.agent.unstored == nil:
	case doubt == "":
		r.acknowledge(queue.Returned, "")
	default:
		r.acknowledge(queue.Uncertain, doubt)
	}
	r.step(e)
}

func (r *rig) die(cause string) {
	r.agent, r.answerBy = agent{unstored: r.agent.unstored, fileOpen: r.agent.fileOpen}, zero
	r.settle(Event{Kind: Exited, Text: cause})
}

// playPi does what the model, an extension or pi's process does, and reports whether that can happen now.
func (r *rig) playPi(verb, rest string) bool {
	a := &r.agent
	switch {
	case verb == "die":
		r.die("signal 9")
	case a.frozen:
		return false
	case verb == "freeze":
		a.frozen = true
	case verb == "deafen":
		a.deaf = true
	case verb == "dawdle":
		a.dawdles = true
	case verb == "background":
		a.background = !a.background
		r.step(Event{Kind: Background, Names: map[bool][]string{true: {"subagents"}}[a.background]})
	case verb == "spend" && (a.background || a.phase == calling):
		r.step(Event{Kind: Spent, Cost: dollars(rest)})
	case verb == "subagent" && (a.background || a.phase == calling):
		r.step(Event{Kind: Spent, Count: 1})
	case verb == "abort" && (a.phase == requesting || a.phase == calling):
		a.abort()
	case verb == "compact" && !a.compacts && (a.phase == requesting || a.phase == calling):
		a.compacts, a.aborted = true, true
		r.step(Event{Kind: Preempted})
	case verb == "compacted" && a.compacts && a.phase == idle:
		a.compacts = false
		r.step(Event{Kind: Compacting})
	case verb == "extension" && a.phase == idle:
		r.referee.unbidden(r.queue.Brief())
		r.askToStart()
	case verb == "client" && a.phase == idle:
		r.step(Event{Kind: Prompted})
		r.referee.unbidden(queue.Brief{})
		r.askToStart()
	case a.phase == requesting && !a.aborted:
		return r.reply(verb, rest)
	case a.phase != calling:
		return false
	case verb == "return":
		r.endCalls()
	case verb == "ask":
		r.answerBy = r.now.Add(duration(rest))
		r.step(Event{Kind: Tick})
	case verb == "unanswered":
		count, _ := strconv.Atoi(rest)
		r.step(Event{Kind: Silence, Count: count, Flag: true})
	default:
		return false
	}
	return true
}

func (r *rig) reply(verb, rest string) bool {
	a, turn := &r.agent, Turn{Stop: queue.Healthy}
	word, _, _ := strings.Cut(rest, " ")
	switch verb {
	case "stream":
		r.step(Event{Kind: Progress})
		return true
	case "answer", "call", "tool":
	case "empty":
		turn.Stop = queue.Length
	case "fail":
		turn = Turn{Stop: queue.Failed, Error: word, Failure: failure.Verdict{Kind: failure.Kind(word), Variable: "HTTP_PROXY"}}
		if reset := duration(rest); reset > time.Duration(0) {
			turn.Failure.ResetAt = r.now.Add(reset)
		}
		a.retries = strings.HasSuffix(rest, "retries")
	default:
		return false
	}
	if cost := dollars(rest); cost > 0 {
		r.step(Event{Kind: Spent, Cost: cost})
	}
	if verb != "call" && verb != "tool" {
		r.endTurn(turn)
		return true
	}
	a.digest, a.phase, a.next = uint64(crc32.ChecksumIEEE([]byte(word))), calling, r.endCalls
	if word == "poll" {
		a.digest = 0
	}
	r.step(Event{Kind: Calls, Count: 1})
	if verb == "call" {
		r.endCalls()
	}
	return true
}
