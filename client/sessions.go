package client

import (
	"context"
	"io"
	"net/http"
)

// Page selects a stretch of a list. The zero value selects the latest.
type Page struct {
	// Before is the NextCursor of the page read last.
	Before string `query:"before" doc:"The nextCursor of the page read last."`
	Limit  int    `query:"limit" minimum:"0" maximum:"1000" doc:"100 unless set."`
}

func (p Page) query() string { return query("before", p.Before, "limit", p.Limit) }

// Create makes a session and returns its id.
func (c *Client) Create(ctx context.Context, s NewSession) (string, error) {
	created, err := post[Created](ctx, c, "sessions", s)
	return created.SessionID, err
}

// Sessions lists sessions, newest first.
func (c *Client) Sessions(ctx context.Context, q SessionQuery) (SessionPage, error) {
	return get[SessionPage](ctx, c, "sessions"+query("q", q.Search, "cwd", q.Cwd, "archived", q.Archived, "limit", q.Limit, "cursor", q.Cursor))
}

// Session returns one session.
func (c *Client) Session(ctx context.Context, id string) (Session, error) {
	return get[Session](ctx, c, path("sessions", id))
}

// Update changes the fields that the patch sets, and returns the session.
func (c *Client) Update(ctx context.Context, id string, patch SessionPatch) (Session, error) {
	return call[Session](ctx, c, http.MethodPatch, path("sessions", id), patch)
}

// Archive stops a session and closes it to writes. Update can reopen it.
func (c *Client) Archive(ctx context.Context, id string) error {
	return c.act(ctx, http.MethodDelete, path("sessions", id), nil)
}

// Fork copies a conversation, up to a message or else whole, into a new session.
func (c *Client) Fork(ctx context.Context, id, messageID string) (string, error) {
	created, err := post[Created](ctx, c, path("sessions", id, "fork"), ForkPoint{MessageID: messageID})
	return created.SessionID, err
}

// Warm gets a pi ready for a session that is about to be used.
func (c *Client) Warm(ctx context.Context, id string) error {
	return c.act(ctx, http.MethodPost, path("sessions", id, "warm"), nil)
}

// Abort stops the run and parks the queue. It returns once the run has stopped.
func (c *Client) Abort(ctx context.Context, id string) error {
	return c.act(ctx, http.MethodPost, path("sessions", id, "abort"), nil)
}

// Catalog returns the models and commands that a session's pi offers.
func (c *Client) Catalog(ctx context.Context, id string) (Catalog, error) {
	return get[Catalog](ctx, c, path("sessions", id, "catalog"))
}

// Messages returns a stretch of the transcript, oldest first.
func (c *Client) Messages(ctx context.Context, id string, p Page) (MessagePage, error) {
	return get[MessagePage](ctx, c, path("sessions", id, "messages")+p.query())
}

// Message returns one message with nothing cut.
func (c *Client) Message(ctx context.Context, id, messageID string) (Message, error) {
	return get[Message](ctx, c, path("sessions", id, "messages", messageID))
}

// Image returns the bytes that a reference stands for.
func (c *Client) Image(ctx context.Context, ref ImageRef) ([]byte, error) {
	return c.download(ctx, ref.URL)
}

// Export opens the whole transcript in the format "md" or "jsonl". Reading it
// fails if it is cut short. The caller closes it.
func (c *Client) Export(ctx context.Context, id, format string) (export io.ReadCloser, err error) {
	r := request{method: http.MethodGet, path: path("sessions", id, "export") + query("format", format)}
	err = c.persist(ctx, func() error {
		response, _, err := c.send(ctx, r) //nolint:bodyclose // the caller does
		if err == nil {
			export = response.Body
		}
		return err
	})
	return export, err
}

// Files returns the paths in a session's folder that best match a search.
func (c *Client) Files(ctx context.Context, id, search string) ([]string, error) {
	list, err := get[FileList](ctx, c, path("sessions", id, "files")+query("q", search))
	return list.Files, err
}
