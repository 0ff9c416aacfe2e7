// Package record is what outlasts a session's pi and its owner, beside the
// rows, and the rules that follow from that alone: its status, its budget and
// the pace of its retries. It does no I/O and reads no clock.
package record

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/approval"
	"github.com/pier/pier/internal/clip"
	"github.com/pier/pier/internal/gate"
	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/queue"
)

// Record describes a session. Its slices are replaced and never changed in
// place, so a copy is a snapshot.
type Record struct {
	client.Session
	Memory
	// Files and Awaits are as in store.Session.
	Files    []string
	Awaits   *string
	Archived bool
}

// Memory is the part of a record that only a later owner reads.
type Memory struct {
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
	// Yielded means that the run was cut for a wait row, and has had no turn since.
	Yielded bool   `json:"yielded,omitempty"`
	Spent   Spent  `json:"spent,omitzero"`
	Passes  []Pass `json:"passes,omitempty"`
}

// Pass lets one denied call through, in the run of the message that asks for it.
type Pass struct {
	Text string `json:"text"`
	Call string `json:"call"`
}

// Decode reads a stored session. One that was begun in pi's terminal has no Memory yet.
func Decode(stored store.Session) (Record, error) {
	r := Record{Session: stored.Session, Files: stored.Files, Archived: stored.Status == client.StatusArchived}
	r.Approval.Mode, r.Ran = gate.Mode(stored.Mode), stored.Status == client.StatusDone
	if stored.State == nil {
		return r, nil
	}
	return r, json.Unmarshal(stored.State, &r.Memory)
}

// Encode returns the record as the store keeps it.
func (r Record) Encode() store.Session {
	state, _ := json.Marshal(r.Memory) // plain data
	return store.Session{Session: r.Session, Files: r.Files, Awaits: r.Awaits, State: state}
}

// SameEssence reports whether two records agree in what must never lag behind
// the rows in the store, because a restart or a peer's /await acts on it. The
// rest may follow a moment later.
func (r Record) SameEssence(other Record) bool {
	return r.Status == other.Status && r.Queue.PauseCause == other.Queue.PauseCause && r.Unfinished == other.Unfinished &&
		len(r.Passes) == len(other.Passes) && r.SessionFile == other.SessionFile
}

// AddFile makes a file the present conversation.
func (r *Record) AddFile(file string) {
	if file != r.SessionFile {
		r.SessionFile, r.Files = file, append(slices.Clip(r.Files), file)
	}
}

// TitleFrom names an untitled session after its first message.
func (r *Record) TitleFrom(row queue.Row) {
	if _, command := queue.ParseCommand(row); r.Title == "" && !command {
		line, _, _ := strings.Cut(strings.TrimSpace(row.Text), "\n")
		r.Title = clip.Bytes(strings.TrimSpace(line), 80)
	}
}

// SetModel takes in pi's model, if it has one.
func (r *Record) SetModel(state pi.State) {
	if state.Model != "" {
		r.Model, r.Thinking, r.Stats.ContextWindow = state.Model, state.Thinking, state.ContextWindow
	}
}

// Spend adds the usage that pi reports for one request.
func (r *Record) Spend(usage gjson.Result) {
	cost := usage.Get("cost.total").Float()
	r.Stats.Cost += cost
	r.Spent.Cost += cost
	r.Stats.Tokens += usage.Get("totalTokens").Int()
}

// LeavesCutRun reports whether resume will still have a run to finish after this row.
func (r Record) LeavesCutRun(row queue.Row) bool { return r.Unfinished && !row.ReplacesRun() }
