package queue

import "cmp"

// pause is one ground for not dispatching. The zero value is none.
type pause struct {
	cause  Cause
	reason string
}

// pauses keeps the two grounds apart, because they end differently: only a
// resume ends a plain pause, while a run that recovers ends the error hold.
type pauses struct {
	plain, errorHold pause
	// epoch counts plain pauses, so that each voids all Express marks at once.
	epoch           int64
	gracefulPending bool
	// gracefulCut means that the pending graceful pause has cut a run.
	gracefulCut bool
}

func (p *pauses) held() bool   { return p.errorHold.cause != "" }
func (p *pauses) paused() bool { return p.plain.cause != "" || p.held() }

func (p *pauses) isExpress(it *item) bool { return it.expressIn == p.epoch }

// lets reports whether a row may run in spite of any pause.
func (p *pauses) lets(it *item) bool { return !p.paused() || !p.held() && p.isExpress(it) }

// shownPause is the ground that a person has to deal with.
func (p *pauses) shownPause() pause {
	if p.held() && (p.plain.cause == "" || p.plain.cause == CauseError) {
		return p.errorHold
	}
	return p.plain
}

func (c Cause) byPerson() bool { return c == CauseUser || c == CauseStop }

func (q *core) set(p *pause, to pause) {
	q.changing = q.changing || *p != to
	*p = to
}

// park pauses the queue. What a person did outranks what happened afterwards.
func (q *core) park(cause Cause, reason string) {
	q.epoch++
	next := pause{cmp.Or(cause, CauseUser), cmp.Or(reason, reasonPaused)}
	switch {
	case next.cause == CauseError && q.held():
		q.set(&q.errorHold, next)
	case next.cause.byPerson() || !q.plain.cause.byPerson():
		q.set(&q.plain, next)
	}
}

// carry takes over the pauses of an earlier owner, which is no change.
func (p *pauses) carry(b Brief) {
	shown := pause{b.PauseCause, b.PauseReason}
	if b.ErrorHold {
		p.errorHold = pause{CauseError, b.PauseReason}
	}
	if shown != p.errorHold {
		p.plain = shown
	}
}

// parkAndTell is park for news that a person must read before resuming: it
// replaces the reason even where it leaves the cause.
func (q *core) parkAndTell(cause Cause, reason string) {
	if q.plain.cause.byPerson() {
		cause = q.plain.cause
	}
	q.park(cause, reason)
}

func (q *core) checkResumable() error {
	if q.gracefulPending {
		return refuse(Conflict, "the run is still finishing its tools; resume once it has parked")
	}
	return nil
}

// checkSkippable keeps a skip from being taken for consent to repeat a command.
func (q *core) checkSkippable() error {
	for _, it := range q.items {
		if !it.uncertain {
			continue
		}
		if c, ok := ParseCommand(it.Row); ok && !c.Waits() {
			return refuse(Conflict, "%s may already have run: remove it before you skip, or resume to run it again", quote(it.Row))
		}
	}
	return q.checkResumable()
}

// resume lifts every pause. It is also the consent to send uncertain rows again.
func (q *core) resume() error {
	if err := q.checkResumable(); err != nil {
		return err
	}
	q.set(&q.plain, pause{})
	q.set(&q.errorHold, pause{})
	for i := 0; q.uncertain > 0; i++ {
		q.setUncertain(q.items[i], false)
	}
	return nil
}

func (q *core) setUncertain(it *item, uncertain bool) {
	if it.uncertain == uncertain {
		return
	}
	it.uncertain, q.changing = uncertain, true
	q.mark(it, placement)
	if uncertain {
		q.uncertain++
	} else {
		q.uncertain--
	}
}

func (q *core) beginGracefulPause() error {
	if q.compaction != "" {
		return refuse(Conflict, "the conversation is being compacted; use pause, or try again afterwards")
	}
	q.park(CauseUser, reasonPausedGracefully)
	q.changing = q.changing || !q.gracefulPending
	q.gracefulPending = true
	return nil
}

func (q *core) endGracefulPause(failure error) {
	if !q.gracefulCut && q.plain.reason == reasonPausedGracefully {
		q.plain.reason = reasonPaused // there was no run, or it ended by itself
	}
	q.gracefulPending, q.gracefulCut, q.changing = false, false, true
	if failure != nil {
		q.parkAndTell(CauseUser, explain("The queue is paused, but the run could not be", failure.Error(), "Stop the run, or resume."))
	}
}

func (q *core) observe(o Observation) {
	switch o.Kind {
	case Tail, AgentEnded:
		q.observeTail(o)
	case RunSettled:
		if q.lastStop == Length {
			// Nothing followed the cut reply, so it was the model's answer.
			q.set(&q.errorHold, pause{})
		}
		if q.held() {
			q.epoch++ // steers sent during the failed run are now older rows
		}
		q.lastStop = ""
	case CompactionStarted:
		q.setCompaction(cmp.Or(o.Compaction, Manual))
	case CompactionEnded:
		overflow := cmp.Or(o.Compaction, q.compaction) == Overflow
		q.setCompaction("")
		switch {
		case overflow && !o.OK:
			q.lastStop = Failed
			q.set(&q.errorHold, pause{CauseError, overflowReason(o.Error)})
		case overflow && o.WillRetry:
			q.set(&q.errorHold, pause{})
		}
	}
}

func (q *core) observeTail(o Observation) {
	q.lastStop = cmp.Or(o.Stop, q.lastStop)
	switch o.Stop {
	case Failed:
		q.set(&q.errorHold, pause{CauseError, failedReason(o.Error)})
	case Healthy:
		q.set(&q.errorHold, pause{})
	case Aborted:
		q.gracefulCut = q.gracefulPending
		// Someone else ended the run, and the next row may build on it.
		if !q.paused() && len(q.items) > 0 {
			q.park(CauseStop, reasonAborted)
		}
	}
}

func (q *core) setCompaction(c Compaction) {
	q.changing = q.changing || q.compaction != c
	q.compaction = c
}
