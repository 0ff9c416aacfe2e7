// Package record is what outlasts a session's pi and its owner, beside the
// rows, and the rules that follow from that alone, such as its status.
// It does no I/O and reads no clock.
package record

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/approval"
	"github.com/pier/pier/internal/gate"
	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/pi/transcript"
	"github.com/pier/pier/internal/run"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/util/clip"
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
	// Writing is the row that lacks its second checkpoint. Until it has that, the session is stored as running, so that a restart takes it.
	Writing string
	// Queue is the queue's state when the record was written, by the pier that Boot names.
	Queue queue.Brief
}

// Memory is the part of a record that only a later owner reads.
type Memory struct {
	run.Saved
	// Counted means that Saved's totals and bookmark agree with pi's files. A
	// session that has only run elsewhere, or under an older pier, has neither.
	Counted  bool           `json:"counted,omitempty"`
	Approval approval.State `json:"approval"`
	Boot     string         `json:"boot,omitempty"`
	// Shell and Extended are those of the latest pi.
	Shell    pi.Shell `json:"shell,omitzero"`
	Extended bool     `json:"extended,omitempty"`
	// OwnEnv means that the session was given an environment, which is not stored.
	OwnEnv bool `json:"ownEnv,omitempty"`
	// Setup is the worktree.setup that has yet to succeed, and TreeNotes are the warnings about the worktree.
	Setup     string   `json:"setup,omitempty"`
	TreeNotes []string `json:"treeNotes,omitempty"`
	// Task is the row that began the latest one.
	Task string `json:"task,omitempty"`
	// Going is for /keep-going, and Shelf has every task that was ever set aside, oldest first.
	Going Going     `json:"going,omitzero"`
	Shelf []Shelved `json:"shelf,omitempty"`
	// Reversals counts the undos and rewinds, and Reversal is the one under way.
	Reversals int       `json:"reversals,omitempty"`
	Reversal  *Reversal `json:"reversal,omitempty"`
}

// Reversal is what is left to do of an undo or a rewind. Its run has the trees.
type Reversal struct {
	RunID string `json:"runId"`
	// Note is what the model is told.
	Note string `json:"note,omitempty"`
	// Conversation is set if that changes too.
	Conversation *Conversation `json:"conversation,omitempty"`
	Move         *Move         `json:"move,omitempty"`
}

// Conversation is a point in a session's past.
type Conversation struct {
	// Files are pi's files up to that point. The last one goes on as a copy, up to and including Entry, or whole.
	// If its name is empty, a new conversation begins.
	Files []string `json:"files"`
	Entry string   `json:"entry,omitempty"`
}

// document is a Memory as the store keeps it, with what a later owner needs of the queue's brief.
type document struct {
	Memory
	Queue struct {
		Revision                   int64
		Paused, ErrorHold, Editing bool
		PauseCause                 queue.Cause
		PauseReason                string
		Pause                      *queue.Pause `json:",omitempty"`
	} `json:"queue"`
}

// Decode reads a stored session. One that was begun in pi's terminal has no Memory yet.
func Decode(stored store.Session) (Record, error) {
	r := Record{Session: stored.Session, Files: stored.Files, Archived: stored.Status == client.StatusArchived}
	var d document
	d.Approval.Mode, d.Ran = gate.Mode(stored.Mode), stored.Status == client.StatusDone
	if stored.State != nil {
		if err := json.Unmarshal(stored.State, &d); err != nil {
			return r, err
		}
	}
	q := d.Queue
	r.Memory, r.Queue = d.Memory, queue.Brief{
		Revision: q.Revision, Paused: q.Paused, ErrorHold: q.ErrorHold, Editing: q.Editing, PauseCause: q.PauseCause, PauseReason: q.PauseReason, Pause: q.Pause,
	}
	r.Saved.Budget, r.Used = BudgetOf(r.Budget), transcript.Usage{Cost: r.Stats.Cost, Tokens: r.Stats.Tokens}
	return r, nil
}

// BudgetOf returns a budget as the rules for runs take it.
func BudgetOf(b client.Budget) run.Budget {
	return run.Budget{Cost: b.Cost, Time: time.Duration(min(b.TimeMs, math.MaxInt64/int64(time.Millisecond))) * time.Millisecond}
}

// Encode returns the record as the store keeps it.
func (r Record) Encode() store.Session {
	d := document{Memory: r.Memory}
	q, brief := &d.Queue, r.Queue
	q.Revision, q.Paused, q.ErrorHold, q.Editing = brief.Revision, brief.Paused, brief.ErrorHold, brief.Editing
	q.PauseCause, q.PauseReason, q.Pause = brief.PauseCause, brief.PauseReason, brief.Pause
	state, _ := json.Marshal(d) // plain data
	return store.Session{Session: r.Session, Files: r.Files, Awaits: r.Awaits, State: state}
}

// AddFile makes a file the present conversation. It may take the place of the one
// before, as its copy does: the transcript would otherwise show that twice.
func (r *Record) AddFile(file string, replaces bool) {
	if file == r.SessionFile {
		return
	}
	files := slices.DeleteFunc(slices.Clone(r.Files), func(other string) bool { return other == file || replaces && other == r.SessionFile })
	files = append(files, file)
	r.SessionFile, r.Files = file, files
}

// TitleFrom names an untitled session after its first message.
func (r *Record) TitleFrom(row queue.Row) {
	if _, isCommand := queue.ParseCommand(row); r.Title == "" && !isCommand && !strings.HasPrefix(row.Text, client.OwnPrefix) {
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

// TitleOf returns the title that a session would take from its rows, for those who need it before they have run.
func TitleOf(rows ...client.PlanRow) string {
	var r Record
	for _, row := range rows {
		r.TitleFrom(queue.Row{Text: row.Text})
	}
	return r.Title
}
