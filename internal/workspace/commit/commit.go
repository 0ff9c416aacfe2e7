// Package commit commits what a session's rows have changed, and nothing of the user's.
//
// git commits from an index of its own, so that the user's identity, signing and hooks apply. The steps are in
// an order that a kill may cut anywhere:
//
//  1. Write that index, and a note of what is meant, in the repository's data.
//  2. Stage the rows' changes in the user's index. A commit of theirs then never takes them back unawares.
//  3. Run git commit, which names the row in the reflog.
//  4. Take out again what a hook added of the user's, and stage what it changed of the rows'.
//
// When the row runs again and the reflog names it, only the last step is left.
package commit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/util/shquote"
	"github.com/pier/pier/internal/workspace/checkpoint"
	"github.com/pier/pier/internal/workspace/git"
	"github.com/pier/pier/internal/workspace/whose"
)

// Job is one /commit row.
type Job struct {
	Place            checkpoint.Place
	SessionID, RowID string
	// Runs are the session's, oldest first.
	Runs []client.Run
	// Message is given the runs that have a part in the commit.
	Message func(rowIDs map[string]bool) string
	// Shell runs a line that may start the project's code. Its error has the line's output.
	Shell func(ctx context.Context, line string) error
}

// Result is what a row has to say, with its commit if there is one.
type Result struct{ Commit, Output string }

// tidyLimit is for putting the user's index in order, which goes on after a Stop.
const tidyLimit = 30 * time.Second

type committer struct {
	Job
	*checkpoint.Folder
	// user is git with the user's own index and settings. A hook may name new filters, so whatever reads files calls Anew.
	user git.Repo
	// gitDir holds the commit's own files, as a confined git can read there, and not in pier's data.
	gitDir *os.Root
}

// Run makes the commit, unless there is nothing to commit.
func Run(ctx context.Context, job Job) (Result, error) {
	f, err := checkpoint.Open(ctx, job.Place)
	if err != nil {
		return Result{}, fmt.Errorf("there are no checkpoints to tell the rows' changes from yours: %w", err)
	}
	dir, err := whose.GitDir(ctx, f)
	if err != nil {
		return Result{}, err
	}
	c := committer{Job: job, Folder: f, user: git.In(ctx, f.Top, job.Place.Environ)}
	if c.gitDir, err = os.OpenRoot(dir); err != nil {
		return Result{}, err
	}
	defer c.gitDir.Close()

	earlier, wasCut := c.readNote()
	if c.landed(ctx) {
		return c.finish(ctx, earlier)
	}
	parent := c.commitAt(ctx, "HEAD")                 // before the survey, so that a commit during it is noticed
	s, err := whose.Look(ctx, f, job.Runs, job.RowID) // with what a hook wrote in an earlier try
	if err != nil {
		return Result{}, err
	}
	parts, err := s.Part(ctx)
	if err == nil && len(parts.Users) > 0 {
		err = c.checkTracked(ctx)
	}
	if err != nil {
		return Result{}, err
	}
	n := note{Parent: parent, Users: parts.Users, Remarks: f.Remarks(s.Now)}
	if len(parts.Tangled) > 0 {
		n.Remarks = append(n.Remarks, "Left out, as the rows' changes cannot be parted from yours: "+c.listed(parts.Tangled)+".")
	}
	if len(parts.Rows) == 0 {
		return Result{Output: strings.Join(append([]string{"Nothing to commit."}, n.Remarks...), "\n")}, nil
	}
	if _, err := c.user.Run(ctx, "var", "GIT_COMMITTER_IDENT"); git.Exited(err, 128) {
		return Result{}, errors.New("git does not know who you are: set user.name and user.email with `git config --global`")
	}
	if n.Tree, err = f.Patched(ctx, s.Head, parts.Rows); err != nil {
		return Result{}, err
	}
	if err = c.prepare(ctx, n, job.Message(parts.RowIDs)); err == nil {
		err = c.stage(ctx, parts.Index)
	}
	if err == nil {
		if err = c.commit(ctx, n.Parent, "commit --file="+shquote.Word(c.path(messageFile))); err == nil {
			return c.finish(ctx, n)
		}
		tidy, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyLimit)
		defer cancel()
		if c.landed(tidy) { // it was stopped in a post-commit hook
			return Result{}, err
		}
		err = errors.Join(err, c.stage(tidy, reversed(parts.Index)))
	}
	if !wasCut && ctx.Err() == nil { // a git that is still running would take a missing index for an empty one
		c.clear()
	}
	return Result{}, err
}

// checkTracked refuses to commit half of the work as if it were all.
func (c committer) checkTracked(ctx context.Context) error {
	out, _ := c.user.Run(ctx, "log", "-1", "--no-show-signature", "--format=%cI") // there may be no commit yet
	since, _ := time.Parse(time.RFC3339, out)
	for _, run := range slices.Backward(c.Runs) {
		switch {
		case run.StartedAt.Before(since), run.Commit != "":
			return nil
		case run.RowID != c.RowID && (run.Untracked != "" || run.Checkpoints == nil && len(run.Files) > 0):
			return fmt.Errorf("the changes of %s cannot be told from yours, so commit them by hand. They were not recorded: %s",
				run.RowID, cmp.Or(run.Untracked, "it ran before pier took checkpoints"))
		}
	}
	return nil
}

// action is what the reflog says of this row's commit.
func (c committer) action() string { return fmt.Sprintf("commit (pier %s %s)", c.SessionID, c.RowID) }

// landed reports whether HEAD is a commit that this row made.
func (c committer) landed(ctx context.Context) bool {
	last, _ := c.user.Run(ctx, "log", "--walk-reflogs", "-1", "--no-show-signature", "--format=%gs", "HEAD", "--") // there may be none
	return strings.HasPrefix(last, c.action())
}

// commitAt returns the commit that a name means, or "".
func (c committer) commitAt(ctx context.Context, name string) string {
	id, _ := c.user.Run(ctx, "rev-parse", "--quiet", "--verify", name)
	return id
}

// commit runs git on the prepared index. It refuses if HEAD has left head, as that index would revert the newer commit.
func (c committer) commit(ctx context.Context, head, arguments string) error {
	return c.Shell(ctx, fmt.Sprintf(`cd %s || exit
if [ "$(git rev-parse --quiet --verify HEAD)" != %s ]; then echo 'Another commit was made meanwhile.'; exit 1; fi
GIT_INDEX_FILE=%s GIT_REFLOG_ACTION=%s git %s --quiet --cleanup=whitespace`, shquote.Word(c.Top), shquote.Word(head), shquote.Word(c.path(indexFile)), shquote.Word(c.action()), arguments))
}

// finish takes the last step, and describes the commit. An empty note means that an earlier try has taken that step.
func (c committer) finish(ctx context.Context, n note) (Result, error) {
	if n.Tree != "" {
		spared, err := c.spareUser(ctx, n)
		if err == nil {
			err = c.followHooks(ctx, n)
		}
		if err != nil {
			return Result{}, fmt.Errorf("the commit is made, but what its hooks changed is not in order yet; run this row again: %w", err)
		}
		if len(spared) > 0 {
			n.Remarks = append(n.Remarks, "A hook added changes of yours, which were taken out of the commit again: "+c.listed(spared)+".")
		}
	}
	c.clear()
	out, err := c.user.Run(ctx, "log", "-1", "--no-show-signature", "--format=%H %h %s")
	id, line, _ := strings.Cut(out, " ")
	if _, err := c.user.Run(ctx, "symbolic-ref", "--quiet", "HEAD"); git.Exited(err, 1) {
		n.Remarks = append(n.Remarks, "HEAD is detached, so the commit is on no branch.")
	}
	return Result{id, strings.Join(append([]string{line}, n.Remarks...), "\n")}, err
}

func (c committer) listed(paths []string) string { return checkpoint.Listed(c.AllShown(paths)) }
