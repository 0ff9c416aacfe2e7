package queue

import "fmt"

// Version is the version of the wire format.
const Version = 1

// Request asks for one operation.
type Request struct {
	Version int `json:"version"`
	// RequestID makes the request safe to repeat: it takes effect once.
	RequestID string `json:"requestId"`
	// ExpectedRevision, if set, refuses the request at any other revision.
	ExpectedRevision *int64    `json:"expectedRevision,omitempty"`
	Operation        Operation `json:"operation"`
}

// Operation is a Type and the fields which that type takes.
type Operation struct {
	Type string `json:"type"`
	ID   string `json:"id,omitempty"`

	Lane   Lane    `json:"lane,omitempty"`
	Text   string  `json:"text,omitempty"`
	Images []Image `json:"images,omitempty"`
	Paused *bool   `json:"paused,omitempty"`
	Patch  *Patch  `json:"patch,omitempty"`
	// Tail asks that an enqueue append, as every enqueue does.
	Tail bool `json:"tail,omitempty"`

	// Direction is -1, towards the head, or 1.
	Direction int `json:"direction,omitempty"`
	// Index is where the row will be after the move, counted from 0.
	Index *int `json:"index,omitempty"`

	// EditID is a name that a client gives its edit, by which the edit stays its own.
	EditID  string   `json:"editId,omitempty"`
	Changes []Change `json:"changes,omitempty"`
	// Order lists rows as they are to stand. It places the changes that are Moved.
	Order []string `json:"order,omitempty"`
	// Open keeps the changes as the drafts of an edit session, and does not save them.
	Open bool `json:"open,omitempty"`

	Steer    Mode `json:"steer,omitempty"`
	FollowUp Mode `json:"followUp,omitempty"`
}

// The types of operation, with the fields that each takes.
const (
	OpSnapshot      = "snapshot"
	OpEnqueue       = "enqueue"     // lane, text, images?, paused?, tail?
	OpEdit          = "edit"        // changes?, order?, editId?, open?
	OpEditBegin     = "edit-begin"  // id
	OpEditSelect    = "edit-select" // id
	OpEditPatch     = "edit-patch"  // patch
	OpEditSave      = "edit-save"
	OpEditCancel    = "edit-cancel"
	OpRemove        = "remove"  // id
	OpReorder       = "reorder" // id, direction
	OpMove          = "move"    // id, index
	OpLane          = "lane"    // id, lane
	OpHold          = "hold"    // id, paused
	OpModes         = "modes"   // steer?, followUp?
	OpDrain         = "drain"
	OpPause         = "pause"
	OpResume        = "resume"
	OpSkip          = "skip"
	OpGracefulPause = "graceful-pause"
	OpCancelGate    = "cancel-gate"
)

// Patch changes the draft of the selected row. A nil field is left alone.
type Patch struct {
	Text    *string  `json:"text,omitempty"`
	Images  *[]Image `json:"images,omitempty"`
	Lane    *Lane    `json:"lane,omitempty"`
	Paused  *bool    `json:"paused,omitempty"`
	Removed *bool    `json:"removed,omitempty"`
}

// Change is what an edit operation does to one row.
type Change struct {
	ID string `json:"id"`
	Patch
	// Was, if set, refuses the edit unless the row has this text, or already the new one.
	Was *string `json:"was,omitempty"`
	// Moved puts the row behind the nearest one that precedes it in Order and is still queued.
	Moved bool `json:"moved,omitempty"`
}

// Reply answers a Request.
type Reply struct {
	Version   int    `json:"version"`
	RequestID string `json:"requestId"`
	OK        bool   `json:"ok"`
	Error     string `json:"error,omitempty"`
	Code      Code   `json:"code,omitempty"`
	// RowID names the row that an enqueue added, or the first that a drain joined others to.
	RowID    string    `json:"rowId,omitempty"`
	Snapshot *Snapshot `json:"snapshot,omitempty"`
}

// Err returns the reply's failure as an *Error, or nil if it is OK.
func (r Reply) Err() error {
	if r.OK {
		return nil
	}
	return &Error{Code: r.Code, Message: r.Error}
}

// Event tells a subscriber of a change.
type Event struct {
	Version int `json:"version"`
	// Type is "snapshot", or "dispatch" if Ack is set.
	Type     string   `json:"type"`
	Snapshot Snapshot `json:"snapshot"`
	Ack      *Ack     `json:"ack,omitempty"`
}

// Code classifies a refusal.
type Code string

// The codes. Only after Storage may the request have changed anything.
const (
	// Invalid means that the request is malformed.
	Invalid Code = "invalid"
	// Conflict means that the request does not fit the queue as it is now.
	Conflict Code = "conflict"
	// TooLarge means that the request would pass a limit.
	TooLarge Code = "too-large"
	// Storage means that the change is not known to be saved. Repeat the
	// request under the same id.
	Storage Code = "storage"
	// Closed means that the controller no longer owns the queue.
	Closed Code = "closed"
)

// Error is a refusal, with a message for a person.
type Error struct {
	Code    Code
	Message string
}

func (e *Error) Error() string { return e.Message }

func refuse(code Code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}
