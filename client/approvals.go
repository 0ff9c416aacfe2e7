package client

import (
	"context"
	"net/http"
)

// Inbox returns everything that needs a person, across sessions.
func (c *Client) Inbox(ctx context.Context) (Inbox, error) { return get[Inbox](ctx, c, "inbox") }

// Dialogs returns the open questions of all sessions, the most urgent first.
func (c *Client) Dialogs(ctx context.Context) ([]Dialog, error) {
	list, err := get[DialogList](ctx, c, "dialogs")
	return list.Dialogs, err
}

// Dialog returns one open question, with its Detail.
func (c *Client) Dialog(ctx context.Context, id, dialogID string) (Dialog, error) {
	return get[Dialog](ctx, c, path("sessions", id, "dialogs", dialogID))
}

// Answer replies to a question. A late or second answer gets CodeUnknownDialog.
func (c *Client) Answer(ctx context.Context, id string, a Answer) error {
	return c.act(ctx, http.MethodPost, path("sessions", id, "ui-response"), a)
}

// Retry has a denied shell command run once, and continues the session.
func (c *Client) Retry(ctx context.Context, id, traceID string) error {
	return c.AnswerLate(ctx, id, traceID, "")
}

// AnswerLate answers a plan or a question that expired, and continues the session.
func (c *Client) AnswerLate(ctx context.Context, id, traceID, value string) error {
	return c.act(ctx, http.MethodPost, path("sessions", id, "retry"), Retry{TraceID: traceID, Value: value})
}

// Dismiss takes a denied call out of the inbox.
func (c *Client) Dismiss(ctx context.Context, id, traceID string) error {
	return c.act(ctx, http.MethodPost, path("sessions", id, "dismiss"), TraceRef{TraceID: traceID})
}

// Trace returns a stretch of the gate's verdicts, oldest first.
func (c *Client) Trace(ctx context.Context, id string, p Page) (Trace, error) {
	return get[Trace](ctx, c, path("sessions", id, "trace")+p.query())
}
