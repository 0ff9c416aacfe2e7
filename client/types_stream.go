package client

import (
	"encoding/json"

	"github.com/pier/pier/queue"
)

// ProtocolVersion is the version of the stream's frames.
const ProtocolVersion = "0.1.0"

// The stream's event names, which Frame.Kind repeats.
const (
	KindChunk   = "uiMessageChunk"
	KindControl = "control"
)

// Frame is one event of a stream. It has a Chunk or a Payload, by Kind.
type Frame struct {
	Kind            string   `json:"kind" enum:"uiMessageChunk,control"`
	ProtocolVersion string   `json:"protocolVersion"`
	SessionID       string   `json:"sessionId,omitempty"`
	Chunk           *Chunk   `json:"chunk,omitempty"`
	Payload         *Control `json:"payload,omitempty"`
}

// Chunk is a piece of a reply, in the vocabulary of the AI SDK's UI message
// stream. Each assistant message has a start. It ends with finish-step if it
// calls tools, and otherwise with finish.
type Chunk struct {
	Type           string          `json:"type" enum:"start,text-start,text-delta,text-end,reasoning-start,reasoning-delta,reasoning-end,tool-input-start,tool-input-delta,tool-input-available,tool-output-available,tool-output-error,error,finish-step,finish,data-pi-queue,data-pier-dispatch,data-pier-message"`
	MessageID      string          `json:"messageId,omitempty" doc:"On start: the key that the finished message will have."`
	ID             string          `json:"id,omitempty"`
	Delta          string          `json:"delta,omitempty"`
	ToolCallID     string          `json:"toolCallId,omitempty"`
	ToolName       string          `json:"toolName,omitempty"`
	InputTextDelta *string         `json:"inputTextDelta,omitempty" doc:"More of the arguments as JSON text. It is empty after their first KiB."`
	InputBytes     int             `json:"inputBytes,omitempty" doc:"How much of the arguments the model has written."`
	Input          json.RawMessage `json:"input,omitempty"`
	Output         *string         `json:"output,omitempty"`
	Preliminary    bool            `json:"preliminary,omitempty" doc:"The tool still runs. The output replaces the one before."`
	ErrorText      string          `json:"errorText,omitempty"`
	FinishReason   string          `json:"finishReason,omitempty"`
	Data           json.RawMessage `json:"data,omitempty" doc:"QueueLists for data-pi-queue, an Ack for data-pier-dispatch, a finished Message for data-pier-message."`
}

// The values of Control.Control.
const (
	ControlStatus       = "session-status"
	ControlState        = "session-state"
	ControlQueue        = "queue"
	ControlUI           = "extension-ui"
	ControlUIClosed     = "extension-ui-closed"
	ControlError        = "error"
	ControlReset        = "reset"
	ControlSessionEntry = "session"
)

// Control is a change of state. Which fields are set depends on Control.
type Control struct {
	Control string `json:"control" enum:"session-status,session-state,queue,extension-ui,extension-ui-closed,error,reset,session" doc:"After reset, drop what the stream said before and read the transcript again. session is an entry of the session list."`

	State    string          `json:"state,omitempty" enum:"initializing,ready,error,ended"`
	Snapshot *State          `json:"snapshot,omitempty"`
	Request  json.RawMessage `json:"request,omitempty" doc:"pi's extension_ui_request: a Dialog, or notify, setStatus, setWidget and the like."`
	ID       string          `json:"id,omitempty" doc:"The dialog that closed."`
	Message  string          `json:"message,omitempty"`
	Code     string          `json:"code,omitempty"`
	Session  *Session        `json:"session,omitempty"`

	Steering []string   `json:"steering,omitzero"`
	FollowUp []string   `json:"followUp,omitzero"`
	Queue    *QueueView `json:"queue,omitempty"`
}

// State is a session as its stream reports it.
type State struct {
	Lifecycle string `json:"lifecycle" enum:"initializing,ready,error,ended"`
	RunsStamp int64  `json:"runsStamp,omitempty" doc:"Changes once there is news to read among the runs, the command rows or the report."`
	Session
}

// QueueLists holds each lane's previews in timeline order.
type QueueLists struct {
	Steering []string `json:"steering"`
	FollowUp []string `json:"followUp"`
}

// QueueView is the queue without its texts: the nth row of a lane has the nth
// preview of that lane's list.
type QueueView struct {
	Revision             int64        `json:"revision"`
	Rows                 []RowView    `json:"rows"`
	Paused               bool         `json:"paused"`
	PauseCause           string       `json:"pauseCause,omitempty"`
	PauseReason          string       `json:"pauseReason,omitempty"`
	Pause                *queue.Pause `json:"pause,omitempty"`
	ErrorHold            bool         `json:"errorHold,omitempty"`
	GracefulPausePending bool         `json:"gracefulPausePending,omitempty"`
	Unfinished           bool         `json:"unfinished,omitempty" doc:"A run was cut. Resume finishes it first, and skip does not."`
	Editing              string       `json:"editing,omitempty" doc:"The selected row of an open edit session."`
	EditID               string       `json:"editId,omitempty" doc:"The name of that edit, if its client gave one."`
	Compaction           string       `json:"compaction,omitempty"`
	Modes                queue.Modes  `json:"modes"`
}

// RowView is a committed row as the stream shows it.
type RowView struct {
	ID        string     `json:"id"`
	Lane      queue.Lane `json:"lane"`
	Paused    bool       `json:"paused,omitempty"`
	Command   bool       `json:"command,omitempty"`
	InFlight  bool       `json:"inFlight,omitempty"`
	Uncertain bool       `json:"uncertain,omitempty"`
	Truncated bool       `json:"truncated,omitempty" doc:"The preview is not the whole text."`
	Images    []ImageRef `json:"images,omitempty"`
}
