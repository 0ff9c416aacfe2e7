package cli

import (
	"context"
	"fmt"
	"strconv"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/cli/follow"
	"github.com/pier/pier/queue"
)

// rowID completes a row's number. Ids share one counter, so at most one row has it.
func (t target) rowID(ctx context.Context, name string) (string, error) {
	if _, err := strconv.ParseUint(name, 10, 64); err != nil {
		return name, nil //nolint:nilerr // it is an id already
	}
	for prefix := range laneNames {
		if row, err := t.Row(ctx, t.id, prefix+"-"+name); !client.HasCode(err, client.CodeNotFound) {
			return row.ID, err
		}
	}
	return "", fmt.Errorf("no row's id ends in %s: see `pier queue`", name)
}

func (t target) rowIDs(ctx context.Context, names []string) (ids []string, err error) {
	ids = make([]string, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		ids[i], err = t.rowID(ctx, names[i])
	}
	return ids, err
}

func (t target) operate(ctx context.Context, op queue.Operation) error {
	_, err := t.Operate(ctx, t.id, op)
	return err
}

// operate applies an operation to each of the rows, or without any to the queue.
func (f sessionFlags) operate(ctx context.Context, op queue.Operation, rows ...string) error {
	return f.with(ctx, func(t target) error {
		if len(rows) == 0 {
			return t.operate(ctx, op)
		}
		ids, err := t.rowIDs(ctx, rows)
		for i := 0; i < len(ids) && err == nil; i++ {
			op.ID = ids[i]
			err = t.operate(ctx, op)
		}
		return err
	})
}

type rowArg struct {
	Row string `arg:"" help:"The row's id, or its number."`
}

type rowsArg struct {
	Rows []string `arg:"" name:"row" help:"The rows' ids, or their numbers."`
}

type rowArgs struct {
	rowsArg
	sessionFlags
}

type queueMove struct {
	rowArg
	Position int `arg:"" help:"Its new position. 1 is the first."`
	sessionFlags
}

func (c *queueMove) Run(ctx context.Context, _ *console) error {
	if c.Position < 1 {
		return usagef("positions start at 1")
	}
	return c.with(ctx, func(t target) error {
		id, err := t.rowID(ctx, c.Row)
		if err != nil {
			return err
		}
		s, err := t.Session(ctx, t.id)
		if err != nil {
			return err
		}
		return t.operate(ctx, queue.Operation{Type: queue.OpMove, ID: id, Index: new(max(min(c.Position, s.Queued)-1, 0))})
	})
}

type queueLane struct {
	rowArg
	Lane string `arg:"" enum:"steer,follow-up" help:"steer or follow-up."`
	sessionFlags
}

func (c *queueLane) Run(ctx context.Context, _ *console) error {
	return c.operate(ctx, queue.Operation{Type: queue.OpLane, Lane: laneNames[c.Lane]}, c.Row)
}

type queueBatch struct {
	Lane string     `arg:"" enum:"steer,follow-up" help:"steer or follow-up."`
	Mode queue.Mode `arg:"" enum:"one-at-a-time,all" help:"one-at-a-time or all."`
	sessionFlags
}

func (c *queueBatch) Run(ctx context.Context, _ *console) error {
	if laneNames[c.Lane] == queue.Steer {
		return c.operate(ctx, queue.Operation{Type: queue.OpModes, Steer: c.Mode})
	}
	return c.operate(ctx, queue.Operation{Type: queue.OpModes, FollowUp: c.Mode})
}

type (
	queueHold    struct{ rowArgs }
	queueRelease struct{ rowArgs }
	queueRemove  struct{ rowArgs }
	queueResume  struct{ sessionFlags }
	queueSkip    struct{ sessionFlags }
	queueCancel  struct{ sessionFlags }
	queueJoin    struct{ sessionFlags }
)

func (c *queueHold) Run(ctx context.Context, _ *console) error {
	return c.operate(ctx, queue.Operation{Type: queue.OpHold, Paused: new(true)}, c.Rows...)
}

func (c *queueRelease) Run(ctx context.Context, _ *console) error {
	return c.operate(ctx, queue.Operation{Type: queue.OpHold, Paused: new(false)}, c.Rows...)
}

func (c *queueRemove) Run(ctx context.Context, _ *console) error {
	return c.operate(ctx, queue.Operation{Type: queue.OpRemove}, c.Rows...)
}

func (c *queueResume) Run(ctx context.Context, con *console) error {
	return c.goOn(ctx, con, queue.Operation{Type: queue.OpResume})
}

func (c *queueSkip) Run(ctx context.Context, con *console) error {
	return c.goOn(ctx, con, queue.Operation{Type: queue.OpSkip})
}

// goOn sets a parked queue going, and warns of what its work lacks.
func (f sessionFlags) goOn(ctx context.Context, con *console, op queue.Operation) error {
	return f.with(ctx, func(t target) error {
		if err := t.operate(ctx, op); err != nil {
			return err
		}
		s, err := t.Session(ctx, t.id)
		for _, warning := range s.Warnings {
			con.note("Warning: %s", warning)
		}
		return err
	})
}

func (c *queueCancel) Run(ctx context.Context, _ *console) error {
	return c.operate(ctx, queue.Operation{Type: queue.OpCancelGate})
}

func (c *queueJoin) Run(ctx context.Context, _ *console) error {
	return c.operate(ctx, queue.Operation{Type: queue.OpDrain})
}

type queuePause struct {
	AfterRun bool `help:"Let the whole run finish first."`
	sessionFlags
}

func (c *queuePause) Run(ctx context.Context, _ *console) error {
	if c.AfterRun {
		return c.operate(ctx, queue.Operation{Type: queue.OpPause})
	}
	return c.with(ctx, func(t target) error { return follow.Pause(ctx, t.Client, t.id) })
}
