package session

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/approval"
	"github.com/pier/pier/internal/chunks"
	"github.com/pier/pier/internal/gate"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/queue"
)

// record is all that outlasts a session's pi and its owner, beside the rows.
// Its slices are replaced and never changed in place, so a copy is a snapshot.
type record struct {
	client.Session
	memory
	files    []string
	awaits   *string
	archived bool
}

// memory is the part of a record that only a later owner reads.
type memory struct {
	Approval approval.State `json:"approval"`
	// Queue is the queue's state when the record was written, by the pier that
	// Boot names.
	Queue queue.Brief `json:"queue"`
	Boot  string      `json:"boot,omitempty"`
	Ran   bool        `json:"ran,omitempty"`
	// Unfinished holds from the start of each turn until the run finishes or a person
	// gives it up. LastRow is the row that it was working on.
	Unfinished bool   `json:"unfinished,omitempty"`
	LastRow    string `json:"lastRow,omitempty"`
	Spent      spent  `json:"spent,omitzero"`
	Passes     []pass `json:"passes,omitempty"`
}

func decodeRecord(stored store.Session) (record, error) {
	r := record{Session: stored.Session, files: stored.Files, archived: stored.Status == client.StatusArchived}
	r.Approval.Mode, r.Ran = gate.Mode(stored.Mode), stored.Status == client.StatusDone
	if stored.State == nil {
		return r, nil
	}
	return r, json.Unmarshal(stored.State, &r.memory)
}

func (r record) encode() store.Session {
	state, _ := json.Marshal(r.memory) // plain data
	return store.Session{Session: r.Session, Files: r.files, Awaits: r.awaits, State: state}
}

// essence is what must never lag behind the rows in the store, because a
// restart or a peer's /await acts on it. The rest may follow a moment later.
type essence struct {
	status     client.Status
	pause      queue.Cause
	unfinished bool
	passes     int
}

func (r record) essence() essence {
	return essence{r.Status, r.Queue.PauseCause, r.Unfinished, len(r.Passes)}
}

// derive fills in the fields that follow from the queue and the work under way.
func (r *record) derive(busy bool, wait *client.Wait, retry outage) {
	q := r.Queue
	r.Busy, r.Queued, r.PauseReason, r.Wait = busy, q.Rows, q.PauseReason, nil
	needsResume := q.Rows > 0 || r.Unfinished || slices.Contains([]queue.Cause{queue.CauseError, queue.CauseUnattended, queue.CauseStorage}, q.PauseCause)
	switch {
	case r.archived && !busy:
		r.Status = client.StatusArchived
	case r.Dialogs > 0:
		r.Wait = &client.Wait{For: "person", Reason: "A question waits for your answer."}
	case wait != nil:
		r.Wait = wait
	case busy:
		r.Status = client.StatusRunning
	case retry.pending(q):
		r.Wait = &client.Wait{For: "retry", Reason: "The provider is failing, and pier will try again.", Until: retry.next}
	case q.Paused && needsResume:
		r.Status = client.StatusParked
	case q.Rows > 0:
		r.Wait = &client.Wait{For: "person", Reason: "The next row is held or being edited."}
	case r.Ran:
		r.Status = client.StatusDone
	default:
		r.Status = client.StatusIdle
	}
	if r.Wait != nil {
		r.Status = client.StatusWaiting
	}
}

// isActive reports whether a session of that status needs an owner.
func isActive(status client.Status) bool {
	return status == client.StatusRunning || status == client.StatusWaiting
}

func (r *record) addFile(file string) {
	if file != r.SessionFile {
		r.SessionFile, r.files = file, append(r.files[:len(r.files):len(r.files)], file)
	}
}

// titleFrom names an untitled session after its first message.
func (r *record) titleFrom(row queue.Row) {
	if _, command := queue.ParseCommand(row); r.Title == "" && !command {
		line, _, _ := strings.Cut(strings.TrimSpace(row.Text), "\n")
		r.Title = chunks.Preview(strings.TrimSpace(line), 80)
	}
}
