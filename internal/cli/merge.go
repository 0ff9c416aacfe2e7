package cli

import (
	"context"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/cli/follow"
	"github.com/pier/pier/internal/cli/terminal"
	"github.com/pier/pier/queue"
)

type mergeCommand struct {
	Squash  bool   `help:"Make one commit of it."`
	Message string `short:"m" placeholder:"MESSAGE" help:"The commit's message, if not the session's title."`
	Into    string `placeholder:"BRANCH" help:"The branch to merge into, if not the one that the worktree began from."`
	Agent   bool   `help:"On a conflict, have the agent resolve it in the worktree."`
	workFlags
}

func (*mergeCommand) Help() string {
	return `Uncommitted work comes too. On a conflict both trees stay as they were, and it exits with 1.

    pier merge
    pier merge --squash -m "Retry failed uploads" -s uploads`
}

func (c *mergeCommand) Run(ctx context.Context, con *console) error {
	var merged client.Merged
	merge := func(ctx context.Context, t target, agent bool) (err error) {
		merged, err = t.Merge(ctx, t.id, client.Merge{Squash: c.Squash, Message: c.Message, Into: c.Into, Agent: agent})
		return err
	}
	t, err := c.change(ctx, con, func(ctx context.Context, t visited) error { return merge(ctx, t.target, c.Agent && !t.brief) })
	switch conflict := asConflict(err); {
	case conflict != nil && conflict.Code == client.CodeFilesInTheWay:
		return c.showConflict(con, conflict, "Nothing was merged, as your own uncommitted or ignored files are in the way:",
			"Commit or move them, and then: "+c.offer(t.id, c.words()...))
	case conflict != nil && c.Agent && t.brief:
		err := c.work(ctx, con, t.id, func(ctx context.Context, t target) ([]queue.Row, error) {
			err := merge(ctx, t, true)
			return t.rows(ctx, merged.HandedTo), err
		})
		if merged.HandedTo != "" {
			con.note("Once the conflict is resolved as you want it: %s", c.offer(t.id, c.words()...))
		}
		return err
	case conflict != nil:
		return c.showConflict(con, conflict, "Nothing was merged, as there are conflicts in:",
			"To have the agent resolve them: "+c.offer(t.id, append(c.words(), "--agent")...))
	case err != nil:
		return err
	}
	return c.show(con, merged, func(s *terminal.Screen) {
		switch {
		case merged.HandedTo != "":
			c.showHanded(s, t.id, merged.HandedTo)
			s.Print(terminal.Plain, "And then: "+c.offer(t.id, c.words()...))
			return
		case merged.Commit == "":
			s.Printf(terminal.Plain, "Nothing to merge: %s has all of the work.", merged.Into)
		default:
			s.Printf(terminal.Green, "Merged into %s, which is now at %s.", merged.Into, follow.ShortID(merged.Commit))
		}
		showChanges(s, merged.Files, merged.Omitted)
		showRemarks(s, merged.Remarks)
		s.Print(terminal.Plain, "To put the session and its worktree away: "+c.offer(t.id, "archive"))
	})
}

// words spells the same merge, without the agent.
func (c *mergeCommand) words() []string {
	words := []string{"merge"}
	if c.Squash {
		words = append(words, "--squash")
	}
	return withValue(withValue(words, "--message", c.Message), "--into", c.Into)
}

// hasTree reports whether a session has a worktree that is still there.
func hasTree(s client.Session) bool { return s.Worktree != nil && !s.Worktree.Removed }
