package store

import (
	"context"
	"slices"

	"github.com/pier/pier/client"
)

// Verdict is a trace entry with what is needed to review and retry its call.
type Verdict struct {
	client.TraceEntry
	// Detail is the whole command or diff, and Call the call's fingerprint.
	Detail, Call string
	// Why, Where, Question and Options are as in client.Denial.
	Why, Where, Question string
	Options              []string
	// Conversation names the one in which it was asked, if that is known.
	Conversation string
	// Inbox keeps the verdict before a person until it is dismissed.
	Inbox bool
}

const newestVerdict = `FROM trace WHERE session_id = $1 ORDER BY position DESC LIMIT 1`

var addVerdict = `INSERT INTO trace (session_id, position, trace_id, denials, inbox, at, entry, call, detail)
	VALUES ($1, ` + nextPosition("trace") + `, $2, COALESCE((SELECT denials ` + newestVerdict + `), 0) + $3, $4, $5, $6, $7, $8)
	ON CONFLICT (session_id, trace_id) DO NOTHING`

func (w *script) addVerdict(id string, v Verdict) {
	denials := 0
	if v.Kind == "deny" {
		denials = 1
	}
	w.exec(addVerdict, id, v.ID, denials, v.Inbox, v.At.UnixMicro(), w.json(fromVerdict(v)), []byte(v.Call), []byte(v.Detail))
}

func (w *script) dismiss(id, traceID string) {
	w.exec(`UPDATE trace SET inbox = FALSE WHERE session_id = $1 AND trace_id = $2`, id, traceID)
}

// Trace returns the latest verdicts before the cursor, oldest first.
func (s *Store) Trace(ctx context.Context, id, before string, limit int) (trace client.Trace, err error) {
	trace.Entries, trace.NextCursor, err = page(ctx, s.db, "trace", "entry", id, before, limit,
		func(entry *client.TraceEntry) []any { return []any{asDocument(entry, toTraceEntry)} })
	if err != nil {
		return trace, err
	}
	slices.Reverse(trace.Entries)
	_, err = found(one(ctx, s.db, `SELECT position - denials, denials `+newestVerdict, []any{id}, &trace.Allowed, &trace.Denied))
	return trace, err
}

// Denied returns a session's denials, oldest first. They are the verdicts at which the running count rises.
func (s *Store) Denied(ctx context.Context, id string) ([]client.TraceEntry, error) {
	entries, err := all(ctx, s.db, `SELECT t.entry FROM trace t LEFT JOIN trace b ON b.session_id = t.session_id AND b.position = t.position - 1
		WHERE t.session_id = $1 AND t.denials > COALESCE(b.denials, 0) ORDER BY t.position`, []any{id},
		func(r row, entry *client.TraceEntry) error { return r.Scan(asDocument(entry, toTraceEntry)) })
	// The count also seems to rise at a verdict whose predecessor was pruned.
	return slices.DeleteFunc(entries, func(e client.TraceEntry) bool { return e.Kind != "deny" }), err
}

const selectVerdicts = `SELECT entry, detail, call, inbox FROM trace WHERE session_id = $1 AND `

// verdictColumns begins with the entry, which replaces the whole verdict.
func verdictColumns(v *Verdict) []any {
	return []any{asDocument(v, toVerdict), asText(&v.Detail), asText(&v.Call), &v.Inbox}
}

// Verdict returns one verdict, or ErrNotFound.
func (s *Store) Verdict(ctx context.Context, id, traceID string) (v Verdict, err error) {
	err = one(ctx, s.db, selectVerdicts+`trace_id = $2`, []any{id, traceID}, verdictColumns(&v)...)
	return v, err
}

// Waiting returns the verdicts that a session has in the inbox.
func (s *Store) Waiting(ctx context.Context, id string) ([]Verdict, error) {
	return all(ctx, s.db, selectVerdicts+`inbox`, []any{id}, func(r row, v *Verdict) error { return r.Scan(verdictColumns(v)...) })
}

// Denial is the verdict as the inbox shows it.
func (v Verdict) Denial(sessionID string) client.Denial {
	return client.Denial{SessionID: sessionID, TraceEntry: v.TraceEntry, Detail: v.Detail, Why: v.Why, Where: v.Where, Question: v.Question, Options: v.Options}
}
