package schedule

import (
	"fmt"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/session/record"
)

// This file holds the rules. It does no I/O, and reads no clock.

const (
	// firingLimit bounds the start of a session, whose worktree may be slow to make.
	firingLimit = 10 * time.Minute
	// claimTerm is how long other nodes leave a firing to the one that began it.
	claimTerm = firingLimit + time.Minute
	// yieldTime lets the other nodes have a turn at a firing that one gave up.
	yieldTime = 90 * time.Second
	// strandedAfter is how long a schedule may be overdue before a node without its folder says so.
	strandedAfter = 5 * time.Minute
	// correction is the step back from which a clock is taken to have been wrong before.
	correction = 3 * time.Hour
)

// entry is a stored schedule, without its plan's text.
type entry struct {
	client.Schedule
	// Reckoned is when Next was worked out.
	Reckoned time.Time `json:"reckoned"`
	// Previous is the latest firing that started work.
	Previous client.Firing `json:"previous,omitzero"`
	// Claim is set from the start of a firing to its end.
	Claim *claim `json:"claim,omitempty"`
	// Told is the problem of the latest notice, unless work has started since.
	Told client.Firing `json:"told,omitzero"`
}

// claim gives a firing to one process.
type claim struct {
	client.Firing
	By    string    `json:"by"`
	Since time.Time `json:"since"`
	// Dropped means that the process has stopped working on it.
	Dropped bool `json:"dropped,omitempty"`
}

// open reports whether a process may take the firing up. Without a shared store, any other process has ended.
func (c claim) open(process string, shared bool, now time.Time) bool {
	age := now.Sub(c.Since).Abs()
	if c.By == process {
		return age >= claimTerm || c.Dropped && (!shared || age >= yieldTime)
	}
	return age >= claimTerm || c.Dropped || !shared
}

func (e entry) due(now time.Time) bool { return !e.Next.After(now) }

// ahead reports whether Next came from a clock that ran far ahead. Waiting for it could take years.
func (e entry) ahead(now time.Time) bool { return e.Reckoned.Sub(now) > correction }

// advance passes over every time up to now, so that all that were missed make one firing.
func (e *entry) advance(now time.Time) error {
	l, err := parseLine(e.Cron)
	if err != nil {
		return invalid("cron", err)
	}
	zone, err := loadZone(e.Zone)
	if err != nil {
		return invalid("zone", err)
	}
	e.Next, e.Reckoned = l.after(now, zone), now
	return nil
}

// obstacle says why the previous firing's session holds up the next, or returns "".
// A parked session has left half-done work in its folder, which matters unless that is its own.
func obstacle(previous client.Session) string {
	id := previous.SessionID[:min(8, len(previous.SessionID))]
	aboutToBegin := previous.Status == client.StatusIdle && previous.Queued > 0
	switch {
	case aboutToBegin || previous.Busy || record.IsActive(previous.Status):
		return fmt.Sprintf("Its last session, %s, is still at work.", id)
	case previous.Status == client.StatusParked && previous.Worktree == nil:
		return fmt.Sprintf("Its last session, %s, is parked in the same folder: finish it, or archive it.", id)
	}
	return ""
}

// worthTelling reports whether being held up by a session deserves a notice. One that merely runs long does not.
func (e entry) worthTelling(previous client.Session, now time.Time) bool {
	return previous.Status == client.StatusParked || now.Sub(e.Previous.At) >= day-time.Hour
}

// tell reports whether a notice of the last problem is due, and counts it as sent. The same one comes daily.
func (e *entry) tell(now time.Time) bool {
	if e.Last.Problem == "" || e.Last.Problem == e.Told.Problem && now.Sub(e.Told.At).Abs() < day-time.Hour {
		return false
	}
	e.Told = client.Firing{At: now, Problem: e.Last.Problem}
	return true
}

// settle ends the claimed firing.
func (e *entry) settle(failure error) {
	firing := e.Claim.Firing
	if failure == nil {
		e.Previous, e.Told = firing, client.Firing{}
	} else {
		firing.SessionID, firing.Problem = "", failure.Error()
	}
	e.Claim, e.Last = nil, &firing
}
