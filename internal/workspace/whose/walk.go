// Package whose tells which of a folder's uncommitted changes a session's rows made, and which are the user's.
//
// What changed between a row's two checkpoints is the row's, and all else is the user's. So an edit
// that the user makes while a row is writing counts as that row's.
package whose

import (
	"slices"
	"time"

	"github.com/pier/pier/internal/workspace/checkpoint"
)

type version = checkpoint.Version

// none is a file that is not there.
var none version

// edit is what one run did to one file.
type edit struct {
	old, new version
	rowID    string
	from, to time.Time
	// committed marks a commit instead, which took all that the rows had done to the file and made it new.
	committed bool
}

// walk goes back through a file's edits until it is as in base, and returns those that it passed,
// oldest first. whole means that they account for every difference between base and now.
func walk(edits []edit, base, now version) (passed []edit, whole bool) {
	whole = true
	for i, e := range slices.Backward(edits) {
		if e.committed && e.new == base && now != base && whole { // a row that went on after the commit has one edit, from before it
			if earlier, own := walk(edits[:i], e.old, now); own && len(earlier) > 0 {
				slices.Reverse(passed)
				return append(earlier, passed...), true
			}
		}
		if now == base || e.new == base {
			break
		} else if !e.committed {
			passed, whole, now = append(passed, e), whole && e.new == now, e.old
		}
	}
	slices.Reverse(passed)
	return passed, whole && now == base
}

// joined makes one of the edits that follow each other with nothing of the user's between them.
func joined(edits []edit) (stretches []edit) {
	for _, e := range edits {
		if last := len(stretches) - 1; last >= 0 && stretches[last].new == e.old {
			stretches[last].new = e.new
		} else {
			stretches = append(stretches, e)
		}
	}
	return stretches
}
