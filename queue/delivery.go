package queue

import "errors"

// Boundary is a moment at which the agent can take a row.
type Boundary string

// The boundaries.
const (
	// Idle is any time at which no run is under way.
	Idle Boundary = "idle"
	// TurnEnd lies between two model requests of one run.
	TurnEnd Boundary = "turn-end"
	// AgentEnd is when the agent has nothing left to do, but the run is still open.
	AgentEnd Boundary = "agent-end"
	// Settled is when a run is over, retries and compaction included.
	Settled Boundary = "settled"
)

// Batch is the rows of one dispatch: messages of one lane, or one command.
type Batch struct {
	AttemptID string
	Boundary  Boundary
	Rows      []Row
}

// Outcome is what became of a row that was handed over.
type Outcome string

// The outcomes. Subscribers never see Pending, and see Returned as Rejected.
const (
	// Accepted retires a message.
	Accepted Outcome = "accepted"
	// Completed retires a command. With an Error, it is a check that failed and is being repaired.
	Completed Outcome = "completed"
	// Rejected means not delivered: the row stays and the queue parks.
	Rejected Outcome = "rejected"
	// Uncertain means perhaps delivered: the row stays, marked, and the queue parks.
	Uncertain Outcome = "uncertain"
	// Pending keeps the row reserved until Acknowledge gives its outcome.
	Pending Outcome = "pending"
	// Returned means not delivered, and nothing wrong: the row stays.
	Returned Outcome = "returned"
)

// Ack gives the outcome of one row of a batch.
type Ack struct {
	AttemptID string  `json:"attemptId"`
	RowID     string  `json:"rowId"`
	Outcome   Outcome `json:"outcome"`
	Error     string  `json:"error,omitempty"`
}

// ErrUncertain says, when the Command port's error wraps it, that the command
// may have had its effect.
var ErrUncertain = errors.New("the outcome is unknown")

// ObservationKind names an event in the life of a run.
type ObservationKind string

// The kinds of observation, with the fields that each reads.
const (
	// Tail is the end of a turn: Stop, Error.
	Tail ObservationKind = "tail"
	// AgentEnded precedes the AgentEnd boundary. If it has a Stop, it is a Tail too.
	AgentEnded ObservationKind = "agent-ended"
	// RunSettled precedes the Settled boundary.
	RunSettled ObservationKind = "run-settled"
	// CompactionStarted raises a barrier: Compaction.
	CompactionStarted ObservationKind = "compaction-started"
	// CompactionEnded lowers it: Compaction, OK, WillRetry, Error.
	CompactionEnded ObservationKind = "compaction-ended"
)

// Stop says how the assistant's last message ended.
type Stop string

// The stops.
const (
	Healthy Stop = "healthy"
	Failed  Stop = "failed"
	Aborted Stop = "aborted"
	// Length means that the reply was cut at the output limit, or was empty.
	Length Stop = "length"
)

// Compaction says why the conversation is being compacted.
type Compaction string

// The kinds of compaction.
const (
	Manual    Compaction = "manual"
	Threshold Compaction = "threshold"
	Overflow  Compaction = "overflow"
)

// Observation is something that the host saw the agent do.
type Observation struct {
	Kind       ObservationKind
	Stop       Stop
	Error      string
	Compaction Compaction
	// OK means that the compaction succeeded, WillRetry that the run goes on.
	OK, WillRetry bool
}
