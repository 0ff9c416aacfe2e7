package store

import (
	"encoding/json"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/queue"
)

// These types are the stored format. They stand apart from the API's, so that a
// change there cannot change what is on disk. A field may be added; its name and
// meaning then stay for good.
//
// Where a document has the same fields as the API's type, a conversion makes the
// compiler notice a difference. For the others, a test does.

type sessionDocument struct {
	SessionID   string    `json:"sessionId"`
	Cwd         string    `json:"cwd"`
	Title       string    `json:"title"`
	Status      string    `json:"status"`
	Busy        bool      `json:"busy"`
	Mode        string    `json:"mode"`
	Model       string    `json:"model"`
	Thinking    string    `json:"thinking,omitempty"`
	SessionFile string    `json:"sessionFile"`
	CreatedAt   time.Time `json:"createdAt"`
	UpdatedAt   time.Time `json:"updatedAt"`

	Worktree *worktreeDocument `json:"worktree,omitempty"`
	Aside    []asideDocument   `json:"aside,omitempty"`

	Queued      int            `json:"queued"`
	PauseReason string         `json:"pauseReason,omitempty"`
	Pause       *pauseDocument `json:"pause,omitempty"`
	Wait        *waitDocument  `json:"wait,omitempty"`
	Error       string         `json:"error,omitempty"`
	Dialogs     int            `json:"dialogs"`
	Denied      int            `json:"denied"`
	InboxStamp  int64          `json:"inboxStamp"`

	Stats      statsDocument  `json:"stats"`
	Budget     budgetDocument `json:"budget,omitzero"`
	BudgetUsed budgetDocument `json:"budgetUsed,omitzero"`
	Grants     []string       `json:"grants,omitempty"`
	Trusted    bool           `json:"trusted,omitempty"`

	SkippedResources bool     `json:"skippedResources,omitempty"`
	UnknownTools     []string `json:"unknownTools,omitempty"`
	Warnings         []string `json:"warnings,omitempty"`
	Terminal         bool     `json:"terminal,omitempty"`

	Files  []string        `json:"files,omitempty"`
	Awaits *string         `json:"awaits,omitempty"`
	State  json.RawMessage `json:"state,omitempty"`
}

// sessionHead is the part of a sessionDocument that is read on its own.
type sessionHead struct {
	SessionID string `json:"sessionId"`
	Cwd       string `json:"cwd"`
	Title     string `json:"title"`
}

type worktreeDocument struct {
	Path    string `json:"path"`
	Project string `json:"project"`
	Branch  string `json:"branch"`
	Base    string `json:"base"`
	Removed bool   `json:"removed,omitempty"`
}

type asideDocument struct {
	Task     string        `json:"task"`
	Text     string        `json:"text"`
	Run      string        `json:"run"`
	At       time.Time     `json:"at"`
	Reason   string        `json:"reason"`
	Pause    pauseDocument `json:"pause"`
	Restored bool          `json:"restored,omitempty"`
}

func fromAside(a client.Aside) asideDocument {
	return asideDocument{a.Task, a.Text, a.Run, a.At, a.Reason, pauseDocument(a.Pause), a.Restored}
}

func toAside(d asideDocument) client.Aside {
	return client.Aside{Task: d.Task, Text: d.Text, Run: d.Run, At: d.At, Reason: d.Reason, Pause: queue.Pause(d.Pause), Restored: d.Restored}
}

type pauseDocument struct {
	Cause  queue.Cause       `json:"cause"`
	Code   string            `json:"code"`
	Args   map[string]string `json:"args,omitempty"`
	Advice string            `json:"advice,omitempty"`
}

type waitDocument struct {
	For    string    `json:"for"`
	Reason string    `json:"reason"`
	Until  time.Time `json:"until,omitzero"`
}

type statsDocument struct {
	Cost          float64 `json:"cost"`
	Tokens        int64   `json:"tokens"`
	ContextTokens int64   `json:"contextTokens"`
	ContextWindow int64   `json:"contextWindow"`
}

type budgetDocument struct {
	Cost   float64 `json:"cost,omitempty"`
	TimeMs int64   `json:"timeMs,omitempty"`
}

func fromSession(s Session) sessionDocument {
	return sessionDocument{
		SessionID: s.SessionID, Cwd: s.Cwd, Title: s.Title, Status: string(s.Status), Busy: s.Busy, Mode: s.Mode,
		Model: s.Model, Thinking: s.Thinking, SessionFile: s.SessionFile, CreatedAt: s.CreatedAt, UpdatedAt: s.UpdatedAt,
		Queued: s.Queued, PauseReason: s.PauseReason, Pause: (*pauseDocument)(s.Pause), Wait: (*waitDocument)(s.Wait), Error: s.Error,
		Dialogs: s.Dialogs, Denied: s.Denied, InboxStamp: s.InboxStamp,
		Stats: statsDocument(s.Stats), Budget: budgetDocument(s.Budget), BudgetUsed: budgetDocument(s.BudgetUsed), Grants: s.Grants, Trusted: s.Trusted,
		SkippedResources: s.SkippedResources, UnknownTools: s.UnknownTools, Warnings: s.Warnings, Terminal: s.Terminal,
		Worktree: (*worktreeDocument)(s.Worktree), Aside: convertAll(s.Aside, fromAside), Files: s.Files, Awaits: s.Awaits, State: s.State,
	}
}

func toSession(d sessionDocument) Session {
	return Session{
		Session: client.Session{
			SessionID: d.SessionID, Cwd: d.Cwd, Title: d.Title, Status: client.Status(d.Status), Busy: d.Busy, Mode: d.Mode,
			Model: d.Model, Thinking: d.Thinking, SessionFile: d.SessionFile, CreatedAt: d.CreatedAt, UpdatedAt: d.UpdatedAt,
			Queued: d.Queued, PauseReason: d.PauseReason, Pause: (*queue.Pause)(d.Pause), Wait: (*client.Wait)(d.Wait), Error: d.Error,
			Dialogs: d.Dialogs, Denied: d.Denied, InboxStamp: d.InboxStamp,
			Stats: client.Stats(d.Stats), Budget: client.Budget(d.Budget), BudgetUsed: client.Budget(d.BudgetUsed), Grants: d.Grants, Trusted: d.Trusted,
			SkippedResources: d.SkippedResources, UnknownTools: d.UnknownTools, Warnings: d.Warnings, Terminal: d.Terminal,
			Worktree: (*client.Worktree)(d.Worktree), Aside: convertAll(d.Aside, toAside),
		},
		Files: d.Files, Awaits: d.Awaits, State: d.State,
	}
}

type runDocument struct {
	RowID      string           `json:"rowId"`
	Text       string           `json:"text"`
	Outcome    string           `json:"outcome"`
	Detail     string           `json:"detail,omitempty"`
	StartedAt  time.Time        `json:"startedAt"`
	DurationMs int64            `json:"durationMs"`
	Cost       float64          `json:"cost"`
	Files      []changeDocument `json:"files,omitempty"`
	Omitted    int              `json:"omitted,omitempty"`
	Allowed    int              `json:"allowed"`
	Denied     int              `json:"denied"`

	Checkpoints   *checkpointsDocument `json:"checkpoints,omitempty"`
	Untracked     string               `json:"untracked,omitempty"`
	Remarks       []string             `json:"remarks,omitempty"`
	Commit        string               `json:"commit,omitempty"`
	Undoes        []string             `json:"undoes,omitempty"`
	Task          string               `json:"task,omitempty"`
	Aside         *asideDocument       `json:"aside,omitempty"`
	UndoneBy      string               `json:"undoneBy,omitempty"`
	Conversations []string             `json:"conversations,omitempty"`
}

type checkpointsDocument struct {
	Repository string    `json:"repository"`
	Before     string    `json:"before"`
	After      string    `json:"after,omitempty"`
	Origin     string    `json:"origin,omitempty"`
	At         time.Time `json:"at"`
	LeftOut    []string  `json:"leftOut,omitempty"`

	Discarded   []string          `json:"discarded,omitempty"`
	Nested      map[string]string `json:"nested,omitempty"`
	NestedAfter map[string]string `json:"nestedAfter,omitempty"`
}

type changeDocument struct {
	Path      string `json:"path"`
	From      string `json:"from,omitempty"`
	Status    string `json:"status"`
	Added     int    `json:"added"`
	Removed   int    `json:"removed"`
	Diff      string `json:"diff,omitempty"`
	Truncated bool   `json:"truncated,omitempty"`
}

func fromRun(r client.Run) runDocument {
	return runDocument{
		RowID: r.RowID, Text: r.Text, Outcome: r.Outcome, Detail: r.Detail, StartedAt: r.StartedAt, DurationMs: r.DurationMs,
		Cost: r.Cost, Omitted: r.Omitted, Allowed: r.Allowed, Denied: r.Denied,
		Checkpoints: (*checkpointsDocument)(r.Checkpoints), Untracked: r.Untracked, Remarks: r.Remarks, Commit: r.Commit,
		Task: r.Task, Aside: convertOne(r.Aside, fromAside), Undoes: r.Undoes, UndoneBy: r.UndoneBy, Conversations: r.Conversations,
		Files: convertAll(r.Files, func(c client.FileChange) changeDocument { return changeDocument(c) }),
	}
}

func toRun(d runDocument) client.Run {
	return client.Run{
		RowID: d.RowID, Text: d.Text, Outcome: d.Outcome, Detail: d.Detail, StartedAt: d.StartedAt, DurationMs: d.DurationMs,
		Cost: d.Cost, Omitted: d.Omitted, Allowed: d.Allowed, Denied: d.Denied,
		Checkpoints: (*client.Checkpoints)(d.Checkpoints), Untracked: d.Untracked, Remarks: d.Remarks, Commit: d.Commit,
		Task: d.Task, Aside: convertOne(d.Aside, toAside), Undoes: d.Undoes, UndoneBy: d.UndoneBy, Conversations: d.Conversations,
		Files: convertAll(d.Files, func(c changeDocument) client.FileChange { return client.FileChange(c) }),
	}
}

type traceDocument struct {
	ID      string    `json:"id"`
	At      time.Time `json:"at"`
	Tool    string    `json:"tool"`
	Preview string    `json:"preview"`
	Mode    string    `json:"mode"`
	Kind    string    `json:"kind"`
	Source  string    `json:"source"`
	Pattern string    `json:"pattern,omitempty"`
	Reason  string    `json:"reason,omitempty"`
	RowID   string    `json:"rowId,omitempty"`
}

func toTraceEntry(d traceDocument) client.TraceEntry { return client.TraceEntry(d) }

// verdictDocument is a trace entry, with what a late answer to it needs.
type verdictDocument struct {
	traceDocument
	Why          string   `json:"why,omitempty"`
	Where        string   `json:"where,omitempty"`
	Question     string   `json:"question,omitempty"`
	Options      []string `json:"options,omitempty"`
	Conversation string   `json:"conversation,omitempty"`
}

func fromVerdict(v Verdict) verdictDocument {
	return verdictDocument{traceDocument(v.TraceEntry), v.Why, v.Where, v.Question, v.Options, v.Conversation}
}

func toVerdict(d verdictDocument) Verdict {
	return Verdict{TraceEntry: toTraceEntry(d.traceDocument), Why: d.Why, Where: d.Where, Question: d.Question, Options: d.Options, Conversation: d.Conversation}
}

type dialogDocument struct {
	SessionID   string    `json:"sessionId"`
	ID          string    `json:"id"`
	Method      string    `json:"method"`
	Title       string    `json:"title"`
	Message     string    `json:"message,omitempty"`
	Options     []string  `json:"options,omitempty"`
	Placeholder string    `json:"placeholder,omitempty"`
	Prefill     string    `json:"prefill,omitempty"`
	Timeout     int64     `json:"timeout"`
	ExpiresAt   time.Time `json:"expiresAt"`

	Kind     string   `json:"kind"`
	Tool     string   `json:"tool,omitempty"`
	Preview  string   `json:"preview,omitempty"`
	Remember []string `json:"remember,omitempty"`
	Detail   string   `json:"detail,omitempty"`
	Call     string   `json:"call,omitempty"`
	Where    string   `json:"where,omitempty"`
}

func fromDialogs(open []client.Dialog) []dialogDocument {
	return convertAll(open, func(d client.Dialog) dialogDocument { return dialogDocument(d) })
}

func toDialogs(open []dialogDocument) []client.Dialog {
	return convertAll(open, func(d dialogDocument) client.Dialog { return client.Dialog(d) })
}

func convertAll[From, To any](list []From, convert func(From) To) (converted []To) {
	for _, item := range list {
		converted = append(converted, convert(item))
	}
	return converted
}

func convertOne[From, To any](item *From, convert func(From) To) *To {
	if item == nil {
		return nil
	}
	return new(convert(*item))
}
