package queue

// Entry is a row as a store keeps it.
type Entry struct {
	Row
	// Rank orders the rows. Ranks are sparse, so that a move rewrites one row,
	// and may be negative.
	Rank int64
	// Reserved means that the row was handed over, and may have been delivered.
	Reserved bool
	// SameImages, in Delta.Put, means that the row is stored with these images
	// already. A store need not write them again, and does not keep the flag.
	SameImages bool
}

// Departure is a row that left the queue, whole, for its history.
type Departure struct {
	Row
	Fate string
}

// The fates of a row.
const (
	FateDelivered = "delivered"
	FateCompleted = "completed"
	FateRemoved   = "removed"
	FateRetrieved = "retrieved"
	FateMerged    = "merged"
)

// fateOf returns the fate of a row that reached the agent or ran to its end.
func fateOf(row Row) string {
	if isCommand(row) {
		return FateCompleted
	}
	return FateDelivered
}

// Receipt remembers how a request ended. Stores keep it for at least 24 hours.
type Receipt struct {
	RequestID string
	// Outcome is opaque to the store.
	Outcome []byte
}

// Delta is what changed between two revisions. A row is in at most one list.
//
// A write that reports failure may yet have happened, and is retried merged
// with later changes. So a store accepts a delta whenever its own revision lies
// between From and Revision, and applies it idempotently. A row in Gone need
// never have been stored.
type Delta struct {
	From, Revision int64
	Identity       Identity
	// Modes is empty for a lane that follows Config.Modes.
	Modes Modes
	// Put holds the rows that are new, or whose text or images changed.
	Put []Entry
	// Placed holds the rows of which only Lane, Paused, Rank or Reserved changed.
	Placed []Entry
	// Gone is in order of departure.
	Gone     []Departure
	Receipts []Receipt
}

// Saved is a queue as a store returns it: the sum of its deltas.
type Saved struct {
	Revision int64
	Identity Identity
	Modes    Modes
	// Entries may be in any order.
	Entries []Entry
	// RequestIDs names the receipts that the store holds.
	RequestIDs []string
}
