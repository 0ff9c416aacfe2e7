package queue

import (
	"slices"
)

// Checkpoint is the committed state of a queue. It never holds a draft.
type Checkpoint struct {
	Version   int    `json:"version"`
	SessionID string `json:"sessionId"`
	// Revision grows with every change that a snapshot shows.
	Revision int64 `json:"revision"`
	// Rows are in the order in which they will run.
	Rows     []Row    `json:"rows"`
	Identity Identity `json:"identity"`
	// UncertainRowIDs names the rows that may have been delivered already.
	UncertainRowIDs []string `json:"uncertainRowIds"`
}

// Snapshot is everything about a queue at one revision.
type Snapshot struct {
	Checkpoint
	Paused     bool  `json:"paused"`
	PauseCause Cause `json:"pauseCause,omitempty"`
	// PauseReason says, for a person, why the queue is paused and what to do.
	PauseReason string `json:"pauseReason,omitempty"`
	// Pause says the same for a program. It is shared, and must not be changed.
	Pause *Pause `json:"pause,omitempty"`
	// ErrorHold means that a run failed and has not recovered.
	ErrorHold            bool       `json:"errorHold"`
	Modes                Modes      `json:"modes"`
	GracefulPausePending bool       `json:"gracefulPausePending"`
	Editing              *Editing   `json:"editing,omitempty"`
	InFlight             *InFlight  `json:"inFlight,omitempty"`
	Compaction           Compaction `json:"compaction,omitempty"`
}

// Editing is the timeline as it would be if the open edit session were saved.
type Editing struct {
	// ID is the EditID of the operation that opened it, if one did.
	ID         string  `json:"id,omitempty"`
	SelectedID string  `json:"selectedId"`
	Rows       []Draft `json:"rows"`
}

// Draft is a row as an edit session sees it.
type Draft struct {
	Row
	Removed bool `json:"removed"`
}

// InFlight names the rows that are reserved for a dispatch.
type InFlight struct {
	AttemptID string   `json:"attemptId"`
	RowIDs    []string `json:"rowIds"`
}

// Brief is the part of a snapshot that costs nothing to read.
type Brief struct {
	Revision int64
	Rows     int

	Paused, ErrorHold, InFlight, Uncertain, Editing, GracefulPausePending bool

	PauseCause  Cause
	PauseReason string
	Pause       *Pause
	// Epoch changes with each pause that removes the Express marks.
	Epoch int64
}

// Cause classifies a pause.
type Cause string

// The causes. The last four, and CauseStop, are for hosts to give to Park.
const (
	CauseUser       Cause = "user"
	CauseStop       Cause = "stop"
	CauseRestore    Cause = "restore"
	CauseError      Cause = "error"
	CauseUncertain  Cause = "uncertain"
	CauseRejected   Cause = "rejected"
	CauseStorage    Cause = "storage"
	CauseConflict   Cause = "conflict"
	CauseUnattended Cause = "unattended"
	CauseBudget     Cause = "budget"
	CauseRunaway    Cause = "runaway"
)

// clone returns a snapshot that shares nothing mutable with s.
func (s Snapshot) clone() *Snapshot {
	s.Rows, s.UncertainRowIDs = cloneRows(s.Rows), slices.Clone(s.UncertainRowIDs)
	if s.InFlight != nil {
		s.InFlight = &InFlight{AttemptID: s.InFlight.AttemptID, RowIDs: slices.Clone(s.InFlight.RowIDs)}
	}
	if s.Editing != nil {
		s.Editing = &Editing{ID: s.Editing.ID, SelectedID: s.Editing.SelectedID, Rows: slices.Clone(s.Editing.Rows)}
		for i := range s.Editing.Rows {
			s.Editing.Rows[i].Row = s.Editing.Rows[i].clone()
		}
	}
	return &s
}
