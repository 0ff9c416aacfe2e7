package review

import (
	"context"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/workspace/checkpoint"
)

const remarkMixed = "Others changed the same lines between its rows, so changes made meanwhile are among these."

// Together returns one diff for some writers, without what others changed between them.
func Together(ctx context.Context, f *checkpoint.Folder, writers []client.Run, withDiffs bool) (diff client.TaskDiff, err error) {
	whole, last := *writers[0].Checkpoints, writers[len(writers)-1].Checkpoints
	whole.After, whole.NestedAfter = last.After, last.NestedAfter
	if !adjoin(writers) {
		before, conflicts, _, err := Without(ctx, f, writers, last.After)
		switch {
		case err != nil:
			return diff, err
		case len(conflicts) > 0:
			diff.Remarks = []string{remarkMixed}
		default:
			whole.Before = before
		}
	}
	diff.Files, diff.Omitted, err = f.Review(ctx, whole, withDiffs)
	return diff, err
}

// adjoin reports whether each writer found the folder as the one before it left it.
func adjoin(writers []client.Run) bool {
	for i, run := range writers[1:] {
		if run.Checkpoints.Before != writers[i].Checkpoints.After {
			return false
		}
	}
	return true
}
