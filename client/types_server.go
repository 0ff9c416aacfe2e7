package client

import (
	"errors"
	"slices"
	"time"
)

// The limits of the HTTP API, in bytes. Package queue has those of a queue.
const (
	MaxRequest    = 64 << 20
	MaxAttachment = 20 << 20
)

// The codes of an Error.
const (
	CodeInvalidJSON      = "INVALID_JSON"
	CodeValidationFailed = "VALIDATION_FAILED"
	CodeUnauthorized     = "UNAUTHORIZED"
	CodeForbidden        = "FORBIDDEN"
	CodeSessionNotFound  = "SESSION_NOT_FOUND"
	CodeNotFound         = "NOT_FOUND"
	CodeMethodNotAllowed = "METHOD_NOT_ALLOWED"
	CodeSessionStopped   = "SESSION_STOPPED"
	CodeUnknownDialog    = "UNKNOWN_EXTENSION_UI"
	CodeConflict         = "CONFLICT"
	CodeFilesConflict    = "FILES_CONFLICT"
	CodeFilesInTheWay    = "FILES_IN_THE_WAY"
	CodeTooLarge         = "TOO_LARGE"
	CodeInternal         = "INTERNAL"
	CodeUnavailable      = "UNAVAILABLE"
)

// Error is a request that the server refused.
type Error struct {
	Status  int      `json:"-"`
	Code    string   `json:"code" enum:"INVALID_JSON,VALIDATION_FAILED,UNAUTHORIZED,FORBIDDEN,SESSION_NOT_FOUND,NOT_FOUND,METHOD_NOT_ALLOWED,SESSION_STOPPED,UNKNOWN_EXTENSION_UI,CONFLICT,FILES_CONFLICT,FILES_IN_THE_WAY,TOO_LARGE,INTERNAL,UNAVAILABLE"`
	Message string   `json:"message"`
	Fields  []string `json:"fields,omitempty" doc:"The fields at fault, such as images[0].data."`
}

func (e *Error) Error() string { return e.Message }

// HasCode reports whether err is a refusal with one of the codes.
func HasCode(err error, codes ...string) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && slices.Contains(codes, refusal.Code)
}

// Info describes a server.
type Info struct {
	Version     string `json:"version"`
	Demo        bool   `json:"demo" doc:"The model is scripted."`
	Cwd         string `json:"cwd" doc:"The folder in which pier was started."`
	Home        string `json:"home"`
	Setup       string `json:"setup,omitempty" doc:"How installing pi goes, or why pi cannot start."`
	NoModel     bool   `json:"noModel,omitempty" doc:"pi has no model that it can use."`
	Probing     bool   `json:"probing,omitempty" doc:"pi is being started, so setup and noModel may be about to change."`
	ConfigError string `json:"configError,omitempty" doc:"Why the last edit of the configuration was not applied."`

	Sandbox Sandbox `json:"sandbox" doc:"What holds on this machine, in every mode but open."`
}

// Done is the reply of a call that has nothing more to say.
type Done struct {
	OK bool `json:"ok"`
}

// Created names a new session.
type Created struct {
	SessionID string `json:"sessionId"`
}

// ForkPoint says how much of a transcript a fork takes.
type ForkPoint struct {
	MessageID string `json:"messageId,omitempty" doc:"The last message to keep. All of them unless set."`
}

// RowList names rows.
type RowList struct {
	RowIDs []string `json:"rowIds" minItems:"1" maxItems:"5000"`
	Order  []string `json:"order,omitempty" doc:"The queue as it was, these rows included. Each copy then goes where its row stood, and not last."`
}

// TraceRef names an entry of a trace.
type TraceRef struct {
	TraceID string `json:"traceId" minLength:"1"`
}

// DialogList holds the open dialogs.
type DialogList struct {
	Dialogs []Dialog `json:"dialogs"`
}

// FileList holds paths within a session's folder.
type FileList struct {
	Files []string `json:"files"`
}

// Folder is a folder on the server.
type Folder struct {
	Path    string   `json:"path"`
	Parent  string   `json:"parent"`
	Folders []string `json:"folders" doc:"The names of the folders in it."`
	Recent  []string `json:"recent" doc:"The folders of the latest sessions."`
}

// Attachment names an uploaded file.
type Attachment struct {
	AttachmentID string `json:"attachmentId"`
	Name         string `json:"name"`
	MimeType     string `json:"mimeType"`
}

// Credentials signs a browser in.
type Credentials struct {
	Token string `json:"token" minLength:"1" doc:"The server's token, or a pairing code."`
}

// Pairing signs one device in, once.
type Pairing struct {
	ID        string    `json:"id" doc:"Names it in the list of devices. It signs nobody in."`
	URL       string    `json:"url"`
	Code      string    `json:"code"`
	ExpiresAt time.Time `json:"expiresAt"`
}

// Device is a browser that is signed in.
type Device struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	CreatedAt time.Time `json:"createdAt"`
	Current   bool      `json:"current" doc:"It made this request."`
}

// DeviceList holds the devices, oldest first.
type DeviceList struct {
	Devices  []Device `json:"devices"`
	Pairings []string `json:"pairings,omitempty" doc:"The ids of the pairings that are neither used nor expired."`
}

// PushKey is the server's key for PushManager.subscribe.
type PushKey struct {
	Key string `json:"key"`
}

// PushEndpoint names a push subscription.
type PushEndpoint struct {
	Endpoint string `json:"endpoint" minLength:"1"`
}

// PushSubscription is a browser's PushSubscription as JSON.
type PushSubscription struct {
	PushEndpoint
	ExpirationTime *float64          `json:"expirationTime,omitempty" nullable:"true"`
	Keys           map[string]string `json:"keys" doc:"p256dh and auth."`
}
