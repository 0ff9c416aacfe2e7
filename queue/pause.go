package queue

import (
	"cmp"
	"slices"
)

// pause is one ground for not dispatching, with its sentence. The zero value is none.
type pause struct {
	Pause
	reason string
	// shared is the copy that callers get, so that the briefs of one state are equal.
	shared *Pause
}

// pauses keeps the two grounds apart, because they end differently: only a
// resume ends a plain pause, while a run that recovers ends the error hold.
type pauses struct {
	plain, errorHold pause
	wording          Wording
	// adviceWithRow is what the plain pause advised before its row was taken out, for when that is put back.
	adviceWithRow string
	// epoch counts plain pauses, so that each voids all Express marks at once.
	epoch           int64
	gracefulPending bool
	// gracefulCut means that the pending graceful pause has cut a run.
	gracefulCut bool
}

func (p *pauses) held() bool   { return p.errorHold.Cause != "" }
func (p *pauses) paused() bool { return p.plain.Cause != "" || p.held() }

func (p *pauses) isExpress(it *item) bool { return it.expressIn == p.epoch }

// lets reports whether a row may run in spite of any pause.
func (p *pauses) lets(it *item) bool { return !p.paused() || !p.held() && p.isExpress(it) }

// shownPause is the ground that a person has to deal with.
func (p *pauses) shownPause() pause {
	if p.held() && (p.plain.Cause == "" || p.plain.Cause == CauseError) {
		return p.errorHold
	}
	return p.plain
}

func (c Cause) byPerson() bool { return c == CauseUser || c == CauseStop }

// onlyHalts reports whether a pause says no more than that a person paused or stopped the queue.
func (p Pause) onlyHalts() bool {
	return p.Cause.byPerson() && (p.Advice == AdviceResume || p.Advice == AdviceNextRow)
}

func (q *core) set(p *pause, to Pause) {
	next := pause{Pause: to}
	if to.Cause != "" {
		next.reason, next.shared = q.wording.Sentence(to), &to
	}
	if p.Cause != next.Cause || p.reason != next.reason {
		*p, q.changing = next, true
	}
}

// advise replaces the advice of the plain pause.
func (q *core) advise(advice string) {
	p := q.plain.Pause
	p.Advice = advice
	q.set(&q.plain, p)
}

// park pauses the queue. What a person did outranks what happened afterwards.
func (q *core) park(p Pause) {
	q.epoch++
	p.Cause = cmp.Or(p.Cause, CauseUser)
	switch {
	case p.Cause == CauseError && q.held():
		q.set(&q.errorHold, p)
	case p.onlyHalts() && q.parkedCheck(AdviceRepair) != nil:
		check := q.plain.Pause // it stays the reason, so that it can still be repaired or skipped
		check.Cause = p.Cause
		q.set(&q.plain, check)
	case p.Cause.byPerson() || !q.plain.Cause.byPerson():
		q.set(&q.plain, p)
	}
}

// carry takes over the pauses of an earlier owner, which is no change.
func (p *pauses) carry(b Brief) {
	p.epoch = max(p.epoch, b.Epoch)
	if !b.Paused {
		return
	}
	shared := cmp.Or(b.Pause, new(stated(b.PauseCause, b.PauseReason)))
	shown := pause{*shared, b.PauseReason, shared}
	if b.ErrorHold {
		p.errorHold = shown
		p.errorHold.Cause = CauseError
	}
	if !b.ErrorHold || shown.Cause != CauseError {
		p.plain = shown
	}
}

// parkAndTell is park for news that a person must read before resuming: it
// replaces the reason even where it leaves the cause.
func (q *core) parkAndTell(p Pause) {
	if q.plain.Cause.byPerson() {
		p.Cause = q.plain.Cause
	}
	q.park(p)
}

// awaitsPerson reports whether nothing but a person's resume is meant to end the plain pause.
func (p *pauses) awaitsPerson() bool {
	return slices.Contains([]Cause{CauseUser, CauseStop, CauseRejected, CauseUncertain, CauseStorage, CauseConflict}, p.plain.Cause)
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
	q.set(&q.plain, Pause{})
	q.set(&q.errorHold, Pause{})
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
	q.park(Pause{Cause: CauseUser, Code: codePausedGracefully, Advice: AdviceContinue})
	q.changing = q.changing || !q.gracefulPending
	q.gracefulPending = true
	return nil
}

func (q *core) endGracefulPause(failure error) {
	if !q.gracefulCut && q.plain.Code == codePausedGracefully {
		q.set(&q.plain, stated(CauseUser, "")) // there was no run, or it ended by itself
	}
	q.gracefulPending, q.gracefulCut, q.changing = false, false, true
	if failure != nil {
		q.parkAndTell(Pause{Cause: CauseUser, Code: "pause-failed", Advice: "stop-or-resume"}.With("error", failure.Error()))
	}
}

func (q *core) observe(o Observation) {
	switch o.Kind {
	case Tail, AgentEnded:
		q.observeTail(o)
	case RunSettled:
		if q.lastStop == Length {
			// The model has answered, if not in full. What follows is for the host to say.
			q.set(&q.errorHold, Pause{})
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
			q.set(&q.errorHold, Pause{Cause: CauseError, Code: "overflow", Advice: adviceShorten}.With("error", o.Error))
		case overflow && o.WillRetry:
			q.set(&q.errorHold, Pause{})
		}
	}
}

func (q *core) observeTail(o Observation) {
	q.lastStop = cmp.Or(o.Stop, q.lastStop)
	switch o.Stop {
	case Failed:
		q.set(&q.errorHold, Pause{Cause: CauseError, Code: "run-failed", Advice: AdviceRetry}.With("error", o.Error))
	case Healthy:
		q.set(&q.errorHold, Pause{})
	case Aborted:
		q.gracefulCut = q.gracefulPending
		// Someone else ended the run, and the next row may build on it.
		if !q.paused() && len(q.items) > 0 {
			q.park(Pause{Cause: CauseStop, Code: "aborted", Advice: AdviceNextRow})
		}
	}
}

func (q *core) setCompaction(c Compaction) {
	q.changing = q.changing || q.compaction != c
	q.compaction = c
}
