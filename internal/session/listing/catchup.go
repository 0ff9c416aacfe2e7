package listing

import (
	"cmp"
	"context"
	"path/filepath"
	"time"

	"github.com/pier/pier/internal/pi/transcript"
	"github.com/pier/pier/internal/store"
)

// coarsestClock is how far a file's time may lag behind the write.
const coarsestClock = 2 * time.Second

// CatchUp enters the sessions that have begun in pi's terminal, and calls wentOn for each
// session that is at rest in pier but was continued elsewhere: its file has later work than its record.
func (d *Listing) CatchUp(ctx context.Context, wentOn func(s store.Session, until time.Time)) error {
	d.looking.Lock()
	defer d.looking.Unlock()
	began := time.Now()
	if err := d.discover(ctx); err != nil {
		return err
	}
	written, err := transcript.WrittenSince(d.Root, d.looked.Add(-coarsestClock))
	if err == nil && len(written) > 0 {
		err = d.Each(ctx, store.Query{}, func(s store.Session) bool {
			name := filepath.Base(s.SessionFile)
			if path, ok := written[name]; ok && !s.Busy {
				if at := transcript.LastActive(path); at.After(s.UpdatedAt) {
					wentOn(s, at)
				}
			}
			delete(written, name)
			return len(written) > 0 && ctx.Err() == nil
		})
	}
	if err = cmp.Or(err, ctx.Err()); err == nil {
		d.looked = began
	}
	return err
}

// Reread describes a session anew from its file. It is for one that no pier has opened, and
// returns store.ErrChanged if one has meanwhile.
func (d *Listing) Reread(ctx context.Context, old store.Session, at time.Time) error {
	summary := transcript.Summarize(old.SessionFile)
	if summary.ID != old.SessionID { // the file is another machine's, or was replaced
		return nil
	}
	summary.UpdatedAt = at
	return d.Store.Replace(ctx, old, d.entryFor(summary))
}
