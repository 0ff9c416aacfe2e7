package review

import (
	"slices"

	"github.com/pier/pier/client"
)

// This file serves those who ask whose a change is.

const remarkUnstashed = "It applied a stash, so changes from there may be among these."

// Doubtful reports whether a run's changes may include those of others.
func Doubtful(run client.Run) bool {
	return slices.ContainsFunc(run.Remarks, func(remark string) bool {
		return remark == remarkShared || remark == remarkCrashed || remark == remarkUnstashed
	})
}

// Open names the row that is writing, if it has the folder to itself. Every run before it has been saved by then.
func (r *Recorder) Open() (rowID string) {
	r.lookNow(func() {
		if r.open != nil && r.open.hold.Alone() {
			rowID = r.open.record.RowID
		}
	})
	return rowID
}

// Remark adds to what there is to know about the files of the row at work.
func (r *Recorder) Remark(text string) {
	r.update(func(c *record) {
		c.Remarks = withRemarks(c.Remarks, text)
		r.save(c)
	})
}

// Discarding notes the tree that holds what the row at work is about to discard.
func (r *Recorder) Discarding(tree string) {
	r.update(func(c *record) {
		if c.Checkpoints != nil {
			kept := *c.Checkpoints
			kept.Discarded = append(slices.Clip(kept.Discarded), tree)
			c.Checkpoints = &kept
		}
	})
	r.Remark("What it discarded is in the git tree " + tree + ".")
}

// Unstashing notes that the row at work is about to apply a stash, whose changes may be the user's.
func (r *Recorder) Unstashing() { r.Remark(remarkUnstashed) }

// CommandID names the command row under way, if there is one.
func (r *Recorder) CommandID() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.command == nil {
		return ""
	}
	return r.command.RowID
}

// Committed notes the commit that the command row under way has made.
func (r *Recorder) Committed(id string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.command != nil {
		r.command.Commit = id
	}
}
