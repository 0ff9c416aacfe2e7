package client

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"

	"github.com/pier/pier/queue"
)

// Send runs a message now if the session is idle, even while its queue is
// parked, and otherwise queues it. It returns the id of the stored row.
func (c *Client) Send(ctx context.Context, id string, p Prompt) (string, error) {
	return c.prompt(ctx, id, "messages", p)
}

// Steer queues a message ahead of the follow-ups, for the next model request.
func (c *Client) Steer(ctx context.Context, id string, p Prompt) (string, error) {
	return c.prompt(ctx, id, "steer", p)
}

// FollowUp queues a message last, for when the agent has nothing left to do.
func (c *Client) FollowUp(ctx context.Context, id string, p Prompt) (string, error) {
	return c.prompt(ctx, id, "follow_up", p)
}

func (c *Client) prompt(ctx context.Context, id, route string, p Prompt) (string, error) {
	accepted, err := post[Accepted](ctx, c, path("sessions", id, route), p)
	return accepted.RowID, err
}

// Arrived reports whether a prompt that was sent under this key, by any of the three ways, was stored.
func (c *Client) Arrived(ctx context.Context, id, key string) (bool, error) {
	arrival, err := get[Arrival](ctx, c, path("sessions", id, "arrival")+query("key", key))
	return arrival.Arrived, err
}

// Stage adds the rows of a plan, all or none.
func (c *Client) Stage(ctx context.Context, id string, plan Plan) (Staged, error) {
	return post[Staged](ctx, c, path("sessions", id, "stage"), plan)
}

// ClearQueue takes back every row that is not in flight.
func (c *Client) ClearQueue(ctx context.Context, id string) (Retrieved, error) {
	return post[Retrieved](ctx, c, path("sessions", id, "clear_queue"), nil)
}

// Queue returns the whole queue.
func (c *Client) Queue(ctx context.Context, id string) (queue.Snapshot, error) {
	return get[queue.Snapshot](ctx, c, path("sessions", id, "queue"))
}

// Row returns one row of the queue or of its history.
func (c *Client) Row(ctx context.Context, id, rowID string) (queue.Row, error) {
	return get[queue.Row](ctx, c, path("sessions", id, "queue", "rows", rowID))
}

// Operate applies one operation to the queue. The reply has no snapshot, so the
// call costs the same however long the queue is.
func (c *Client) Operate(ctx context.Context, id string, op queue.Operation) (queue.Reply, error) {
	return c.wire(ctx, path("sessions", id, "queue")+query("snapshot", "none"), queue.Request{Operation: op})
}

// Do sends a request in the queue's wire format, filling in Version and
// RequestID if they are unset. The reply has a snapshot, after a conflict too.
func (c *Client) Do(ctx context.Context, id string, r queue.Request) (queue.Reply, error) {
	return c.wire(ctx, path("sessions", id, "queue"), r)
}

func (c *Client) wire(ctx context.Context, path string, r queue.Request) (reply queue.Reply, err error) {
	r.Version, r.RequestID = cmp.Or(r.Version, queue.Version), cmp.Or(r.RequestID, keyOf(ctx))
	body, err := json.Marshal(r)
	if err != nil {
		return reply, err
	}
	header := http.Header{"Content-Type": {"application/json"}}
	body, err = c.fetch(WithKey(ctx, r.RequestID), request{http.MethodPost, path, header, body})
	if err != nil {
		_ = json.Unmarshal(body, &reply) // not every refusal is a wire reply
		return reply, err
	}
	return decode[queue.Reply](body, nil)
}

// History lists the rows that have left the queue, newest first.
func (c *Client) History(ctx context.Context, id string, p Page) (HistoryPage, error) {
	return get[HistoryPage](ctx, c, path("sessions", id, "history")+p.query())
}

// Requeue adds copies of past rows, and returns their new ids.
func (c *Client) Requeue(ctx context.Context, id string, rowIDs ...string) ([]string, error) {
	staged, err := post[Staged](ctx, c, path("sessions", id, "requeue"), RowList{RowIDs: rowIDs})
	return staged.RowIDs, err
}

// PutBack is Requeue to the places that the rows have in order, which lists the queue as it was.
func (c *Client) PutBack(ctx context.Context, id string, order []string, rowIDs ...string) ([]string, error) {
	staged, err := post[Staged](ctx, c, path("sessions", id, "requeue"), RowList{RowIDs: rowIDs, Order: order})
	return staged.RowIDs, err
}
