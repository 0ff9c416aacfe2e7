package command

import (
	"context"
	"errors"
)

// Committer commits what the session's rows have changed, and returns what there is to say.
// An empty message is made from the task. shell runs git as /verify would.
type Committer func(ctx context.Context, message string, shell func(ctx context.Context, line string) error) (output string, err error)

func (r Runner) commit(ctx context.Context, message string) (string, error) {
	if r.Commit == nil {
		return "", errors.New("/commit needs checkpoints to tell the rows' changes from yours, and `pier pi` takes none")
	}
	return r.Commit(ctx, message, func(ctx context.Context, line string) error {
		_, _, err := r.check(ctx, "git commit", line)
		return err
	})
}

// AsideCommit begins the row that takes out what a task had committed before it was set aside.
const AsideCommit = "/pier:commit Set aside: "
