package cli

import (
	"context"

	"github.com/pier/pier/client"
)

type queueHistory struct{ pastFlags }

func (c *queueHistory) Run(ctx context.Context, con *console) error {
	return c.with(ctx, func(t target) error {
		rows, err := latest(c.Limit, func(p client.Page) ([]client.PastRow, string, error) {
			page, err := t.History(ctx, t.id, p)
			return page.Rows, page.NextCursor, err
		})
		if err != nil {
			return err
		}
		return table(con, c.jsonFlag, rows, "No row has left the queue yet.", "ROW FATE AGE TEXT", func(r client.PastRow) []string {
			return []string{r.ID, r.Fate, age(r.At), r.Text}
		})
	})
}

type queueRequeue struct {
	jsonFlag
	rowArgs
}

func (c *queueRequeue) Run(ctx context.Context, con *console) error {
	return c.with(ctx, func(t target) error {
		ids, err := t.rowIDs(ctx, c.Rows)
		if err != nil {
			return err
		}
		if ids, err = t.Requeue(ctx, t.id, ids...); err != nil {
			return err
		}
		return c.showStaged(con, client.Staged{OK: true, RowIDs: ids})
	})
}
