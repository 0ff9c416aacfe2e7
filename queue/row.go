package queue

import "slices"

// Lane says how early in a run a row may be delivered.
type Lane string

// The two lanes share one timeline: a row never passes a row of the other lane.
const (
	// Steer rows may join a run between two model requests.
	Steer Lane = "steer"
	// FollowUp rows wait until the agent has nothing left to do.
	FollowUp Lane = "followUp"
)

// Mode says how many rows of one lane a boundary delivers.
type Mode string

// The delivery modes.
const (
	OneAtATime Mode = "one-at-a-time"
	All        Mode = "all"
)

// Modes holds the mode of each lane.
type Modes struct {
	Steer    Mode `json:"steer"`
	FollowUp Mode `json:"followUp"`
}

func (m Modes) of(lane Lane) Mode {
	if lane == Steer {
		return m.Steer
	}
	return m.FollowUp
}

// Image is an image in a message, in pi's shape.
type Image struct {
	// Type is always "image".
	Type string `json:"type"`
	// Data is base64. Strings are shared, so copying an Image is cheap.
	Data     string `json:"data"`
	MimeType string `json:"mimeType"`
}

// Row is one queued message or command.
type Row struct {
	// ID is steer-N or follow-up-N. It never changes and is never reused.
	ID     string  `json:"id"`
	Lane   Lane    `json:"lane"`
	Text   string  `json:"text"`
	Images []Image `json:"images"`
	// Sequence orders rows by when they were enqueued, not by when they run.
	Sequence int64 `json:"sequence"`
	// Paused holds the row, and with it every row behind it.
	Paused bool `json:"paused"`
}

// clone returns a row that shares nothing mutable with r. Its Images are never
// nil, as the wire promises a list.
func (r Row) clone() Row {
	if r.Images = slices.Clone(r.Images); r.Images == nil {
		r.Images = []Image{}
	}
	return r
}

// Copy returns what queues the row again, under a new id.
func (r Row) Copy() Submission {
	return Submission{Lane: r.Lane, Text: r.Text, Images: r.Images, Paused: r.Paused}
}

func cloneRows(rows []Row) []Row {
	rows = slices.Clone(rows)
	for i := range rows {
		rows[i] = rows[i].clone()
	}
	return rows
}

// Identity holds the high-water marks that keep ids unique across restarts.
type Identity struct {
	NextIDNumber int64 `json:"nextIdNumber"`
	NextSequence int64 `json:"nextSequence"`
}

// Place says where a submitted row enters the timeline. No place is ahead of a
// row in flight.
type Place int

// The places.
const (
	Last Place = iota
	BeforeFollowUps
	First
)

// Submission is a row that has no id yet.
type Submission struct {
	Lane   Lane
	Text   string
	Images []Image
	Paused bool

	// Place and Express depend on the moment of sending, so a repeated request
	// may differ in them.
	Place Place
	// Express lets the row run although the queue is paused, ahead of the
	// parked rows. It turns an error hold into a plain pause. The next pause
	// removes the mark.
	Express bool
}

// The limits of one queue.
const (
	MaxRows       = 5000
	MaxRowText    = 1 << 20
	MaxQueueText  = 64 << 20
	MaxImageBytes = 20 << 20
	// MaxQueueImages counts as MaxImageBytes does, before base64.
	MaxQueueImages = 256 << 20
	MaxRequestID   = 256
)
