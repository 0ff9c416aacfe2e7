package cli

import (
	"context"

	"github.com/pier/pier/client"
)

type queueHistory struct{ pastFlags }

func (c *queueHistory) Run(ctx context.Context, con *console) error {
	rows, err := fetch(ctx, con, c.aloneFlags, func(ctx context.Context, t target) ([]client.PastRow, error) {
		return latest(c.Limit, func(p client.Page) ([]client.PastRow, string, error) {
			page, err := t.History(ctx, t.id, p)
			return page.Rows, page.NextCursor, err
		})
	})
	if err != nil {
		return err
	}
	return table(con, c.jsonFlag, rows, "No row has left the queue yet.", "ROW FATE AGE TEXT", func(r client.PastRow) []string {
		return []string{r.ID, r.Fate, age(r.At), r.Text}
	})
}

type queueRequeue struct {
	rowsArg
	workFlags
}

func (c *queueRequeue) Run(ctx context.Context, con *console) error {
	return c.requeue(ctx, con, c.Rows, func(ids []string) error { return c.showStaged(con, client.Staged{OK: true, RowIDs: ids}) })
}
