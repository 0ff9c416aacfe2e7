package queue

import (
	"cmp"
	"slices"
)

// core is the whole state of a queue and every rule about it. It does no I/O,
// reads no clock and starts no goroutine. A method that refuses has changed
// nothing.
type core struct {
	timeline
	sessionID string
	identity  Identity
	// chosen holds the modes set by an operation. Only these are stored, so
	// that the others follow the host's defaults.
	chosen, defaults Modes

	revision int64
	// changing means that the step under way has altered what a snapshot shows.
	changing bool
	// acks are the outcomes that the step under way has to announce.
	acks []Ack

	pauses
	uncertain  int // rows so marked
	edit       *editSession
	flight     *flight
	compaction Compaction
	// lastStop is how the latest turn of the run under way ended.
	lastStop Stop
}

// newCore restores a queue. Rows that were handed over before the restart are
// settled by delivered; drafts were never stored.
func newCore(cfg Config) *core {
	saved := cmp.Or(cfg.Saved, &Saved{})
	q := &core{
		timeline:  timeline{byID: map[string]*item{}},
		sessionID: cfg.SessionID,
		identity:  Identity{max(1, saved.Identity.NextIDNumber), max(1, saved.Identity.NextSequence)},
		chosen:    saved.Modes,
		defaults:  cfg.Modes,
		revision:  saved.Revision,
		pauses:    pauses{epoch: 1, wording: cfg.Wording},
	}
	for _, e := range slices.SortedFunc(slices.Values(saved.Entries), func(a, b Entry) int { return cmp.Compare(a.Rank, b.Rank) }) {
		if e.Reserved && cfg.Delivered != nil && cfg.Delivered(e.ID) {
			q.gone = append(q.gone, Departure{Row: e.clone(), Fate: fateOf(e.Row)})
			q.changing = true
			continue
		}
		c, _ := ParseCommand(e.Row) // a wait that was cut has done nothing
		it := &item{Row: e.clone(), rank: e.Rank, uncertain: e.Reserved && !c.Waits()}
		q.items, q.byID[it.ID] = append(q.items, it), it
		q.size = q.size.plus(sizeOf(it.Text, it.Images))
		if it.uncertain {
			q.uncertain++
		}
	}
	switch restart := cmp.Or(cfg.Restart, "The host restarted"); {
	case cfg.Carried != nil && (cfg.Carried.Paused || q.uncertain == 0):
		q.carry(*cfg.Carried)
		q.changing = q.changing || cfg.Carried.Editing // its drafts are gone
	case q.uncertain > 0:
		first := q.items[slices.IndexFunc(q.items, func(it *item) bool { return it.uncertain })]
		p := uncertainPause(first.Row, "").With("restart", restart)
		p.Code = "restart-" + p.Code
		q.park(p)
	case cfg.Unfinished:
		q.park(Pause{Cause: CauseRestore, Code: "restart-in-run", Advice: AdviceContinue}.With("restart", restart))
	case len(q.items) > 0:
		q.park(Pause{Cause: CauseRestore, Code: "restart-with-rows", Advice: "check-rows"}.With("restart", restart))
	}
	q.endStep()
	return q
}

// endStep closes a step, which is any number of calls: all that they changed
// becomes one revision.
func (q *core) endStep() (changed bool, acks []Ack) {
	changed, acks = q.changing, q.acks
	q.changing, q.acks = false, nil
	if changed {
		q.revision++
	}
	return changed, acks
}

// takeDelta returns what changed since the store was at revision from. If it
// cannot be written, returnChanges puts it back.
func (q *core) takeDelta(from int64) Delta {
	d := Delta{From: from, Revision: q.revision, Identity: q.identity, Modes: q.chosen}
	q.takeChanges(&d)
	return d
}

func (q *core) modes() Modes {
	return Modes{
		Steer:    cmp.Or(q.chosen.Steer, q.defaults.Steer, OneAtATime),
		FollowUp: cmp.Or(q.chosen.FollowUp, q.defaults.FollowUp, OneAtATime),
	}
}

func (q *core) brief() Brief {
	shown := q.shownPause()
	return Brief{
		Revision: q.revision, Rows: len(q.items), InFlight: q.flight != nil, Uncertain: q.uncertain > 0,
		Paused: q.paused(), PauseCause: shown.Cause, PauseReason: shown.reason, Pause: shown.shared,
		Epoch: q.epoch, ErrorHold: q.held(), Editing: q.edit != nil, GracefulPausePending: q.gracefulPending,
	}
}

func (q *core) snapshot() Snapshot {
	shown := q.shownPause()
	s := Snapshot{
		Checkpoint: Checkpoint{
			Version: Version, SessionID: q.sessionID, Revision: q.revision, Identity: q.identity,
			Rows: make([]Row, len(q.items)), UncertainRowIDs: []string{},
		},
		Paused: q.paused(), PauseCause: shown.Cause, PauseReason: shown.reason, Pause: shown.shared, ErrorHold: q.held(),
		Modes: q.modes(), GracefulPausePending: q.gracefulPending, Compaction: q.compaction,
	}
	if q.flight != nil {
		s.InFlight = &InFlight{AttemptID: q.flight.attemptID}
	}
	for i, it := range q.items {
		s.Rows[i] = it.clone()
		if it.uncertain {
			s.UncertainRowIDs = append(s.UncertainRowIDs, it.ID)
		}
		if it.inFlight {
			s.InFlight.RowIDs = append(s.InFlight.RowIDs, it.ID)
		}
	}
	if q.edit != nil {
		s.Editing = q.edit.project(q.items)
	}
	return s
}
