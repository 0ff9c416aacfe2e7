package client

import "time"

// Dialog is an open question. It keeps the names of pi's extension_ui_request.
type Dialog struct {
	SessionID   string    `json:"sessionId"`
	ID          string    `json:"id"`
	Method      string    `json:"method" enum:"select,confirm,input,editor"`
	Title       string    `json:"title"`
	Message     string    `json:"message,omitempty"`
	Options     []string  `json:"options,omitempty"`
	Placeholder string    `json:"placeholder,omitempty"`
	Prefill     string    `json:"prefill,omitempty"`
	Timeout     int64     `json:"timeout" doc:"The whole wait, in milliseconds."`
	ExpiresAt   time.Time `json:"expiresAt"`

	Kind     string   `json:"kind" enum:"gate,plan,feedback,ask,extension"`
	Tool     string   `json:"tool,omitempty"`
	Preview  string   `json:"preview,omitempty" doc:"The start of the command, or the path."`
	Remember []string `json:"remember,omitempty" doc:"The allow rules that remembering a yes would add."`
	Detail   string   `json:"detail,omitempty" doc:"The whole command, diff or plan. Only the dialog's own route gives it."`
	Call     string   `json:"call,omitempty" doc:"Identifies the exact tool call that a gate dialog is about."`
	Where    string   `json:"where,omitempty" enum:"sandbox,outside,extension" doc:"Where a yes lets a shell command run: in the sandbox, outside it, or, for an extension's own shell or a subagent in another folder, where the message says."`
}

// Answer replies to a dialog with one of Confirmed, Value and Cancelled.
type Answer struct {
	ID        string  `json:"id" minLength:"1"`
	Confirmed *bool   `json:"confirmed,omitempty"`
	Value     *string `json:"value,omitempty"`
	Cancelled bool    `json:"cancelled,omitempty"`
	Remember  string  `json:"remember,omitempty" enum:"session,always"`
	Type      string  `json:"type,omitempty" enum:"extension_ui_response" doc:"Ignored. It lets an answer in pi's own shape pass."`
}

// TraceEntry is one final verdict on a tool call.
type TraceEntry struct {
	ID      string    `json:"id"`
	At      time.Time `json:"at"`
	Tool    string    `json:"tool"`
	Preview string    `json:"preview"`
	Mode    string    `json:"mode"`
	Kind    string    `json:"kind" enum:"allow,deny"`
	Source  string    `json:"source"`
	Pattern string    `json:"pattern,omitempty"`
	Reason  string    `json:"reason,omitempty"`
	RowID   string    `json:"rowId,omitempty"`
}

// Trace is the latest stretch of a session's verdicts, oldest first. The
// counts cover the whole session.
type Trace struct {
	Entries    []TraceEntry `json:"entries"`
	Allowed    int          `json:"allowed"`
	Denied     int          `json:"denied"`
	NextCursor string       `json:"nextCursor,omitempty" doc:"Pass as before to get older entries."`
}

// Denial is a call that was denied because nobody answered, or a plan or a question that expired.
type Denial struct {
	SessionID string `json:"sessionId"`
	TraceEntry
	Detail   string   `json:"detail,omitempty" doc:"The whole command, diff, plan or question."`
	Why      string   `json:"why,omitempty" doc:"The mode, and why the gate asked about the call."`
	Where    string   `json:"where,omitempty" enum:"sandbox,outside,extension" doc:"Where a yes lets a shell command run: in the sandbox, outside it, or, for an extension's own shell or a subagent in another folder, where the message says."`
	Question string   `json:"question,omitempty" enum:"plan,ask" doc:"Set if this is no call, but a question that can still be answered."`
	Options  []string `json:"options,omitempty"`
}

// Retry settles a Denial with a yes, or with an answer.
type Retry struct {
	TraceID string `json:"traceId" minLength:"1"`
	Value   string `json:"value,omitempty" doc:"The answer to an expired question. For a plan it is one of the options, by default the first."`
}

// Inbox is everything that needs a person, across sessions.
type Inbox struct {
	Dialogs  []Dialog          `json:"dialogs"`
	Denials  []Denial          `json:"denials"`
	Sessions []Session         `json:"sessions" doc:"Those that are parked, or have tasks set aside."`
	Titles   map[string]string `json:"titles" doc:"Session titles by id."`
	Folders  map[string]string `json:"folders" doc:"Session folders by id."`
}
