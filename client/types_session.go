package client

import (
	"time"

	"github.com/pier/pier/queue"
)

// Status is what a session is doing, in one word.
type Status string

// The statuses of a session.
const (
	StatusIdle     Status = "idle"     // nothing has run yet
	StatusRunning  Status = "running"  // pi or a command row is at work
	StatusWaiting  Status = "waiting"  // for a person, a worker, a wait row, a retry or background work
	StatusParked   Status = "parked"   // work is left, and the queue is paused
	StatusDone     Status = "done"     // everything has run
	StatusArchived Status = "archived" // readable, but closed to writes
)

// Session is a conversation with pi in one folder. Its id outlives /new.
type Session struct {
	SessionID   string    `json:"sessionId"`
	Cwd         string    `json:"cwd"`
	Title       string    `json:"title"`
	Status      Status    `json:"status" enum:"idle,running,waiting,parked,done,archived"`
	Busy        bool      `json:"busy" doc:"True from an accepted message until the run settles."`
	Mode        string    `json:"mode" enum:"plan,ask,auto,open"`
	Model       string    `json:"model" doc:"provider/id. Empty until pi has chosen one."`
	Thinking    string    `json:"thinking,omitempty"`
	SessionFile string    `json:"sessionFile" doc:"pi's file for the present conversation. Empty before the first run."`
	CreatedAt   time.Time `json:"createdAt"`
	UpdatedAt   time.Time `json:"updatedAt"`

	Worktree *Worktree `json:"worktree,omitempty"`
	Aside    []Aside   `json:"aside,omitempty" doc:"The tasks that are set aside and not restored."`

	Queued      int          `json:"queued" doc:"Rows in the queue."`
	PauseReason string       `json:"pauseReason,omitempty"`
	Pause       *queue.Pause `json:"pause,omitempty"`
	Wait        *Wait        `json:"wait,omitempty"`
	Error       string       `json:"error,omitempty" doc:"Why pi last failed to start or ended early."`
	Dialogs     int          `json:"dialogs" doc:"Open questions."`
	Denied      int          `json:"denied" doc:"Calls denied unattended that are not settled. Each is in the inbox, or waits with a task that is set aside."`
	InboxStamp  int64        `json:"inboxStamp" doc:"Changes whenever this session's questions or denials in the inbox do."`

	Stats      Stats    `json:"stats"`
	Budget     Budget   `json:"budget,omitzero"`
	BudgetUsed Budget   `json:"budgetUsed,omitzero" doc:"How much of each limit of the budget is used."`
	Grants     []string `json:"grants,omitempty" doc:"Allow rules remembered for this session."`
	Trusted    bool     `json:"trusted,omitempty" doc:"The user trusted the folder's pi resources for this session."`
	Sandbox    Sandbox  `json:"sandbox,omitzero" doc:"What holds for its commands, on the machine that answers."`

	SkippedResources bool     `json:"skippedResources,omitempty" doc:"pi skipped the folder's resources because it is not trusted."`
	UnknownTools     []string `json:"unknownTools,omitempty" doc:"Tools that will ask for approval until they are allowed."`
	Warnings         []string `json:"warnings,omitempty" doc:"What is amiss, though work can go on."`
	Terminal         bool     `json:"terminal,omitempty" doc:"The session was begun outside pier."`
	Snippet          string   `json:"snippet,omitempty" doc:"In search results, the text that matched."`
}

// WarningEnvLost is among the Warnings of a session whose Env the server no longer has. A patch with an Env ends it.
const WarningEnvLost = "This session had the environment of the shell that started it. That is never stored, so it now has the server's. " +
	"`pier run --session` gives it your shell's again."

// The values of Sandbox.State.
const (
	SandboxOn     = "on"
	SandboxOff    = "off"    // by the setting, or in open mode
	SandboxFailed = "failed" // it is wanted, and does not work on this machine
)

// Sandbox says how far the agent's commands are confined.
type Sandbox struct {
	State   string   `json:"state" enum:"on,off,failed" doc:"off is by the setting or in open mode. Unless it is on, commands run with the user's rights."`
	By      string   `json:"by,omitempty" doc:"The means that hold it."`
	Gaps    []string `json:"gaps,omitempty" doc:"What it does not stop on this machine, though it does on others."`
	Problem string   `json:"problem,omitempty" doc:"Why it failed."`
}

// The values of Wait.For.
const (
	ForPerson     = "person" // to answer a question, or to release a row
	ForWorker     = "worker"
	ForRow        = "row" // a wait row, such as /sleep
	ForRetry      = "retry"
	ForBackground = "background" // work that an extension has declared, such as a subagent's
)

// Wait says what a waiting session waits for.
type Wait struct {
	For    string    `json:"for" enum:"person,worker,row,retry,background"`
	Reason string    `json:"reason"`
	Until  time.Time `json:"until,omitzero"`
}

// Stats is what a session has used.
type Stats struct {
	Cost          float64 `json:"cost" doc:"US dollars, as pi prices the model."`
	Tokens        int64   `json:"tokens"`
	ContextTokens int64   `json:"contextTokens"`
	ContextWindow int64   `json:"contextWindow"`
}

// Budget parks the queue once it is spent. It counts from when it was set, and
// again from each resume of a queue that it parked. Zero means no limit.
type Budget struct {
	Cost   float64 `json:"cost,omitempty" minimum:"0" doc:"US dollars."`
	TimeMs int64   `json:"timeMs,omitempty" minimum:"0" doc:"Time spent running."`
}

// NewSession describes a session to create.
type NewSession struct {
	Cwd      string   `json:"cwd" minLength:"1" doc:"An existing folder, as an absolute path."`
	Title    string   `json:"title,omitempty" maxLength:"500"`
	Model    string   `json:"model,omitempty" doc:"provider/id, or an id that only one provider has."`
	Thinking string   `json:"thinking,omitempty"`
	Mode     string   `json:"mode,omitempty" enum:"plan,ask,auto,open"`
	Worktree bool     `json:"worktree,omitempty" doc:"Work in a new git worktree of the folder."`
	Allow    []string `json:"allow,omitempty" doc:"Allow rules for this session."`
	Trust    bool     `json:"trust,omitempty" doc:"Load the folder's pi resources in this session."`
	Base     string   `json:"base,omitempty" doc:"The branch or commit that the worktree begins from. The folder's present one unless set."`
	Budget   Budget   `json:"budget,omitzero" doc:"A limit that is left out is the one in the settings."`
	Env      []string `json:"env,omitempty" doc:"NAME=value pairs for the agent and /verify, in place of the server's. They are never stored."`
}

// SessionPatch changes the fields that it sets.
type SessionPatch struct {
	Title    *string   `json:"title,omitempty" maxLength:"500"`
	Model    *string   `json:"model,omitempty"`
	Thinking *string   `json:"thinking,omitempty"`
	Mode     *string   `json:"mode,omitempty" enum:"plan,ask,auto,open"`
	Trusted  *bool     `json:"trusted,omitempty"`
	Archived *bool     `json:"archived,omitempty"`
	Budget   *Budget   `json:"budget,omitempty"`
	Grants   *[]string `json:"grants,omitempty" doc:"Replaces the session's allow rules."`
	Cwd      *string   `json:"cwd,omitempty" doc:"The folder's new place. Refused while the session works."`
	Env      *[]string `json:"env,omitempty" doc:"As for a new session. Work under way keeps what it has."`
}

// SessionQuery selects a page of sessions, newest first.
type SessionQuery struct {
	Search   string `query:"q" doc:"Words in the title, the project's name or the transcript."`
	Cwd      string `query:"cwd"`
	Archived bool   `query:"archived" doc:"List archived sessions instead."`
	Limit    int    `query:"limit" minimum:"0" maximum:"1000" doc:"100 unless set."`
	Cursor   string `query:"cursor"`
}

// SessionPage is one page of sessions.
type SessionPage struct {
	Sessions   []Session `json:"sessions"`
	NextCursor string    `json:"nextCursor,omitempty"`
}

// Prompt is a message from the user.
type Prompt struct {
	Message           string        `json:"message"`
	Images            []queue.Image `json:"images,omitempty"`
	AttachmentIDs     []string      `json:"attachmentIds,omitempty"`
	StreamingBehavior string        `json:"streamingBehavior,omitempty" enum:"steer,followUp"`
}

// Accepted says that a row is stored. It does not say that the row has run.
type Accepted struct {
	OK    bool   `json:"ok"`
	RowID string `json:"rowId"`
}

// Retrieved holds the rows that were taken back out of the queue.
type Retrieved struct {
	Steering []string       `json:"steering"`
	FollowUp []string       `json:"followUp"`
	Images   []queue.Image  `json:"images,omitempty"`
	RowIDs   []string       `json:"rowIds,omitempty" doc:"In timeline order, for queueing them again."`
	Rows     []RetrievedRow `json:"rows,omitempty" doc:"In timeline order. The nth row of a lane has the nth text of that lane's list."`
}

// RetrievedRow says which of the texts and images of a Retrieved were one row's.
type RetrievedRow struct {
	Lane   queue.Lane `json:"lane"`
	Images int        `json:"images,omitempty" doc:"How many of the images are this row's."`
}

// Arrival says whether a prompt was stored.
type Arrival struct {
	Arrived bool `json:"arrived"`
}

// PastRow is a row that has left the queue.
type PastRow struct {
	ID     string     `json:"id"`
	Lane   queue.Lane `json:"lane"`
	Text   string     `json:"text"`
	Images []ImageRef `json:"images,omitempty"`
	Fate   string     `json:"fate" enum:"delivered,completed,removed,retrieved,merged"`
	At     time.Time  `json:"at"`
}

// HistoryPage is one page of past rows, newest first.
type HistoryPage struct {
	Rows       []PastRow `json:"rows"`
	NextCursor string    `json:"nextCursor,omitempty"`
}

// Catalog is what a session's pi offers.
type Catalog struct {
	Models         []Model   `json:"models"`
	ThinkingLevels []string  `json:"thinkingLevels"`
	Commands       []Command `json:"commands"`
	Model          string    `json:"model,omitempty" doc:"The model that it uses unless told otherwise."`
	Thinking       string    `json:"thinking,omitempty" doc:"Likewise."`
}

// Defaults are what the settings give a new session in a folder. A Catalog has pi's own.
type Defaults struct {
	Mode   string `json:"mode" enum:"plan,ask,auto,open"`
	Budget Budget `json:"budget,omitzero"`
}

// Branches are those from which a folder's worktree can begin.
type Branches struct {
	Current string   `json:"current,omitempty" doc:"The one that is checked out."`
	Names   []string `json:"names" doc:"The 100 local ones with the latest commits, then as many of remotes."`
}

// Model is a model that pi can use.
type Model struct {
	ID            string `json:"id" doc:"provider/id"`
	Name          string `json:"name"`
	ContextWindow int64  `json:"contextWindow"`
}

// Command is something that a row can start with, after a slash.
type Command struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Source      string `json:"source" doc:"pier, extension, prompt or skill."`
}
