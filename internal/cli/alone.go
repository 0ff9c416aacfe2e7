package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/config/datadir"
	"github.com/pier/pier/queue"
)

// This file serves the commands on one session that need no running server.

// aloneFlags belong to the commands that need no running server and start no pi.
type aloneFlags struct {
	sessionFlags
	storeFlags
}

// visited is a session during a visit.
type visited struct {
	target
	// brief says that the server ends with the visit, and so must not be given work.
	brief bool
}

func (f aloneFlags) onSession(ctx context.Context, con *console, use func(context.Context, visited) error) (t visited, err error) {
	err = f.visit(ctx, con, f.clientFlags, func(ctx context.Context, h host) (err error) {
		if t.Client, t.brief = h.Client, h.own != nil; t.id == "" {
			if t.id, err = findSession(ctx, h.Client, f.Session); err != nil {
				return err
			}
		}
		return use(ctx, t)
	})
	return t, f.explain(t.id, err)
}

// fetch reads something of the session that the flags name.
func fetch[T any](ctx context.Context, con *console, f aloneFlags, read func(context.Context, target) (T, error)) (value T, err error) {
	_, err = f.onSession(ctx, con, func(ctx context.Context, t visited) (err error) {
		value, err = read(ctx, t.target)
		return err
	})
	return value, err
}

// change is onSession for a command that writes. It never falls back on a scratch data folder, where the change would be lost.
func (f aloneFlags) change(ctx context.Context, con *console, use func(context.Context, visited) error) (visited, error) {
	if _, err := f.connect(); errors.Is(err, datadir.ErrNoServer) && f.unused(f.DataDir) {
		if f.DB == "" {
			return visited{}, fmt.Errorf("%s has no sessions: start one with `pier run`, or check --data-dir", f.DataDir)
		}
		if err := os.MkdirAll(f.DataDir, 0o700); err != nil { // checkpoints may go there
			return visited{}, err
		}
	}
	return f.onSession(ctx, con, use)
}

// workFlags belong to the commands that may give the agent work.
type workFlags struct {
	jsonFlag
	aloneFlags
	piFlag
}

// work hosts a session as `pier run` does, from begin until it rests.
func (f workFlags) work(ctx context.Context, con *console, id string, begin func(context.Context, target) ([]queue.Row, error)) error {
	r := &runCommand{Session: id, jsonFlag: f.jsonFlag, hostingFlags: f.hosting(f.clientFlags, f.piFlag)}
	j := &job{runCommand: r, con: con, key: rand.Text(), since: time.Now(), begin: begin}
	j.choices.Env = r.environ()
	return j.run(ctx)
}

// requeue queues rows of the history again. A running server takes them, and queued gets their
// new ids. Without one, they run here.
func (f workFlags) requeue(ctx context.Context, con *console, names []string, queued func(ids []string) error) error {
	var ids []string
	t, err := f.change(ctx, con, func(ctx context.Context, t visited) (err error) {
		if ids, err = t.rowIDs(ctx, names); err == nil && !t.brief {
			ids, err = t.Requeue(ctx, t.id, ids...)
		}
		return err
	})
	if err != nil {
		return err
	} else if !t.brief {
		return queued(ids)
	}
	return f.explain(t.id, f.work(ctx, con, t.id, func(ctx context.Context, t target) ([]queue.Row, error) {
		added, err := t.Requeue(ctx, t.id, ids...)
		return t.rows(ctx, added...), err
	}))
}

// rows returns the ids and texts of those rows that the queue or the history has.
func (t target) rows(ctx context.Context, ids ...string) (rows []queue.Row) {
	for _, id := range ids {
		if id == "" {
			continue
		}
		if row, err := t.Row(ctx, t.id, id); !client.HasCode(err, client.CodeNotFound) {
			rows = append(rows, queue.Row{ID: id, Text: row.Text})
		}
	}
	return rows
}
