package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/workspace/checkpoint"
)

// This file takes the checkpoints. A row that only reads gets none.

const (
	// beforeLimit is how long a call waits for its checkpoint. Nothing waits for the one after, but the next row's first write.
	beforeLimit = 8 * time.Second
	afterLimit  = time.Minute
	// freshFor is how long the checkpoint after one row also serves as the one before the next.
	freshFor = 2 * time.Second

	remarkShared  = "Another session wrote in this folder meanwhile, so its changes may be among these."
	remarkCrashed = "pier ended during this row, so changes made until it started again are among these."
	remarkBoth    = "Others changed the same lines during a break in this row, so what it did before that is not listed, and an undo leaves it, in: %s."
)

// errEarlierPier is for a row that an older pier began. Its files stay listed as that pier stored them.
var errEarlierPier = errors.New("it began before pier took checkpoints, and only what it did until its first break is listed")

// span is the time from a row's first write to its end, or to a command that comes in between.
type span struct {
	record *record
	folder *checkpoint.Folder
	// hold keeps undos out of the folder, even if the span has no checkpoint.
	hold    *checkpoint.Hold
	tracked bool
}

// ending is how a span ended.
type ending struct {
	checkpoint.Checkpoint
	hold string
	at   time.Time
}

func limited(limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(context.Background(), limit,
		fmt.Errorf("git took more than %g s to look at the folder, as it may with a slow filter or disk", limit.Seconds()))
}

// Writing precedes whatever may change the folder. It returns once the row at work has been saved with
// a checkpoint, or with the reason that it has none.
func (r *Recorder) Writing() {
	r.lookNow(func() {
		r.mu.Lock()
		c := cmp.Or(r.command, r.row)
		hopeless := c == nil || c.looked && c.Untracked != ""
		r.mu.Unlock()
		if hopeless || r.open != nil && r.open.record == c {
			return
		}
		if r.open != nil {
			r.closeSpan()
		}
		kept, remarks, err := r.openSpan(c)
		r.mu.Lock()
		defer r.mu.Unlock()
		if c.looked = true; err != nil {
			c.Untracked = err.Error()
		} else { // if it was undone in a break, it now has changes again
			c.Checkpoints, c.UndoneBy, c.Remarks = kept, "", withRemarks(c.Remarks, remarks...)
		}
		r.save(c)
	})
}

func (r *Recorder) openSpan(c *record) (kept *client.Checkpoints, remarks []string, err error) {
	ctx, cancel := limited(beforeLimit)
	defer cancel()
	s := &span{record: c}
	if c.Checkpoints == nil {
		s.folder, err = checkpoint.Open(ctx, r.Place())
	} else {
		s.folder, err = checkpoint.Reopen(ctx, r.Place(), *c.Checkpoints)
	}
	if err == nil {
		s.hold, err = s.folder.Join(ctx)
	}
	if err != nil {
		return nil, nil, err
	}
	if r.open = s; c.Checkpoints == nil && len(c.Files) > 0 {
		return nil, nil, errEarlierPier
	}
	now, known, err := r.present(ctx, s)
	if err != nil {
		return nil, nil, err
	}
	kept = &client.Checkpoints{Repository: s.folder.Repository, Before: now.Tree, At: now.At, LeftOut: now.LeftOut, Nested: now.Nested}
	if c.Checkpoints != nil && c.Checkpoints.After != "" {
		kept, remarks, err = rebased(ctx, s.folder, *c.Checkpoints, now)
	}
	if err == nil && (!known || kept.Before != now.Tree) {
		err = s.folder.Keep(ctx, r.SessionID, kept.Before)
	}
	s.tracked = err == nil
	return kept, remarks, err
}

// present returns how the folder looks. known means that the span before has just seen and kept that.
func (r *Recorder) present(ctx context.Context, s *span) (now checkpoint.Checkpoint, known bool, err error) {
	last := r.latest
	if r.latest = nil; last != nil && last.hold == s.hold.Previous && time.Since(last.at) < freshFor {
		return last.Checkpoint, true, nil
	}
	now, err = s.folder.Take(ctx)
	return now, false, err
}

// rebased returns the start of a row that goes on after a break: its first checkpoint with what others have
// changed since its last, so that it has one diff. The time stays, or the files that it made would seem older than it.
func rebased(ctx context.Context, f *checkpoint.Folder, c client.Checkpoints, now checkpoint.Checkpoint) (_ *client.Checkpoints, remarks []string, err error) {
	tree, conflicts, err := f.Merge(ctx, c.After, c.Before, now.Tree)
	if err != nil {
		return nil, nil, err
	}
	c.Origin, c.After = cmp.Or(c.Origin, c.Before), ""
	c.LeftOut = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.LeftOut, now.LeftOut))))
	if c.Before, err = f.Overlay(ctx, tree, now.Tree, conflicts); len(conflicts) > 0 {
		remarks = []string{fmt.Sprintf(remarkBoth, checkpoint.Listed(f.AllShown(conflicts)))}
	}
	return &c, remarks, err
}

func (r *Recorder) closeSpan() {
	s := r.open
	r.open = nil
	defer s.hold.Release()
	if !s.tracked {
		return
	}
	ctx, cancel := limited(afterLimit)
	defer cancel()
	r.mu.Lock()
	run := s.record.Run
	r.mu.Unlock()
	if after, ok := r.conclude(ctx, s.folder, &run); ok && s.hold.Alone() {
		r.latest = &ending{after, s.hold.Name(), time.Now()}
	} else if ok && len(run.Files) > 0 {
		run.Remarks = withRemarks(run.Remarks, remarkShared)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	c := s.record
	c.Checkpoints, c.Files, c.Omitted, c.Remarks, c.Untracked = run.Checkpoints, run.Files, run.Omitted, run.Remarks, run.Untracked
	r.save(c)
}

// conclude takes a run's second checkpoint, and lists its files.
func (r *Recorder) conclude(ctx context.Context, f *checkpoint.Folder, run *client.Run) (after checkpoint.Checkpoint, ok bool) {
	kept := *run.Checkpoints
	var remarks []string
	after, err := f.Take(ctx)
	if err == nil {
		kept.After, kept.NestedAfter = after.Tree, after.Nested
		kept.Before, remarks, err = f.Comparable(ctx, checkpoint.Checkpoint{Tree: kept.Before, At: kept.At, LeftOut: kept.LeftOut}, after)
	}
	if err == nil && (kept.After != run.Checkpoints.Before || kept.Before != kept.After) {
		err = f.Keep(ctx, r.SessionID, kept.Before, kept.After)
	}
	if err == nil {
		run.Files, run.Omitted, err = f.Review(ctx, kept, false)
	}
	if err != nil {
		giveUp(run, err)
		return after, false
	}
	run.Checkpoints, run.Remarks = &kept, withRemarks(run.Remarks, append(remarks, f.NestedRemarks(kept)...)...)
	return after, true
}

// giveUp marks a run's changes as not recorded. It keeps the first checkpoint, to which a rewind can still return.
func giveUp(run *client.Run, cause error) {
	kept := *run.Checkpoints
	kept.After = kept.Before
	run.Checkpoints, run.Files, run.Omitted, run.Untracked = &kept, nil, 0, cause.Error()
}

func withRemarks(remarks []string, more ...string) []string {
	for _, remark := range more {
		if !slices.Contains(remarks, remark) {
			remarks = append(slices.Clip(remarks), remark)
		}
	}
	return remarks
}

// Unconcluded reports whether a stored run lacks its second checkpoint.
func Unconcluded(run client.Run) bool { return run.Checkpoints != nil && run.Checkpoints.After == "" }

// Recovered returns an unconcluded run with the checkpoint that a crash kept from being taken.
func (r *Recorder) Recovered(run client.Run) client.Run {
	ctx, cancel := limited(beforeLimit)
	defer cancel()
	if f, err := checkpoint.Reopen(ctx, r.Place(), *run.Checkpoints); err != nil {
		giveUp(&run, err)
	} else if _, ok := r.conclude(ctx, f, &run); ok && len(run.Files) > 0 {
		run.Remarks = withRemarks(run.Remarks, remarkCrashed)
	}
	return run
}
