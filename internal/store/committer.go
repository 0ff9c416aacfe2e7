package store

import (
	"context"
	"errors"
	"slices"
	"sync"
)

// groupBytes is the size at which a group takes no more writes.
const groupBytes = 4 << 20

// committer runs one transaction at a time. Writes that arrive during one form
// the next, so that nothing waits for a timer and a busy store syncs less often.
type committer struct {
	db      database
	changed func(sessionID string)
	// writes is unbuffered: a write whose caller gave up before its turn never runs.
	writes   chan *pending
	stopping chan struct{}
	running  sync.WaitGroup
}

type pending struct {
	*script
	done chan error
}

func startCommitter(db database, changed func(string)) *committer {
	c := &committer{db: db, changed: changed, writes: make(chan *pending), stopping: make(chan struct{})}
	c.running.Go(func() {
		for {
			select {
			case first := <-c.writes:
				c.commit(c.gather(first))
			case <-c.stopping:
				return
			}
		}
	})
	return c
}

func (c *committer) stop() {
	close(c.stopping)
	c.running.Wait()
}

// run returns once the script is synced.
func (c *committer) run(ctx context.Context, s *script) error {
	if s.err != nil || len(s.statements) == 0 {
		return s.err
	}
	write := &pending{s, make(chan error, 1)}
	select {
	case c.writes <- write:
	case <-c.stopping:
		return errClosed
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case err := <-write.done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *committer) gather(first *pending) []*pending {
	group := []*pending{first}
	for total := size(first.statements); total < groupBytes; {
		select {
		case next := <-c.writes:
			group = append(group, next)
			total += size(next.statements)
		default:
			return group
		}
	}
	return group
}

// commit writes a group. A write that is refused fails alone, and the others
// are tried again without it.
func (c *committer) commit(group []*pending) {
	for len(group) > 0 {
		var statements []statement
		var authors []int
		for i, write := range group {
			statements = append(statements, write.statements...)
			for range write.statements {
				authors = append(authors, i)
			}
		}
		err := c.db.transact(statements)
		blame, ok := errors.AsType[*statementError](err)
		if !ok {
			c.finish(group, err)
			return
		}
		author := authors[blame.index]
		group[author].done <- blame.err
		group = slices.Delete(group, author, author+1)
	}
}

// finish tells watchers even of a failure, as the commit may have happened.
func (c *committer) finish(group []*pending, err error) {
	for _, write := range group {
		for _, sessionID := range write.changed {
			c.changed(sessionID)
		}
		write.done <- err
	}
}

// exec commits one statement.
func (s *Store) exec(ctx context.Context, sql string, args ...any) error {
	var w script
	w.exec(sql, args...)
	return s.committer.run(ctx, &w)
}
