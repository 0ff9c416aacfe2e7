package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/util/fspath"
	"github.com/pier/pier/internal/workspace/checkpoint"
	"github.com/pier/pier/internal/workspace/git"
	"github.com/pier/pier/internal/workspace/whose"
)

// ConflictError names the files for which a merge changed nothing.
type ConflictError struct {
	Files []string
	// Folder is set if the branches agree, and what is in the way is uncommitted or ignored there.
	Folder string
}

func (e *ConflictError) Error() string {
	if e.Folder != "" {
		return fmt.Sprintf("your own files in %s are in the way; commit or move them: %s", e.Folder, checkpoint.Listed(e.Files))
	}
	return "both branches have changed " + checkpoint.Listed(e.Files)
}

// merge is a merge under way. Until it lands it has made only objects.
type merge struct {
	*Tree
	client.Merge
	source *checkpoint.Folder
	hold   *checkpoint.Hold // on source
	repo   git.Repo
	// head is the tree's commit, and tip that with its uncommitted work. ours is where Into is, and result where it will be.
	head, tip, ours, result string
}

// Merge brings the tree's work into a branch. An error means that nothing was changed.
func (t *Tree) Merge(ctx context.Context, how client.Merge) (done client.Merged, err error) {
	m := merge{Tree: t, Merge: how}
	m.Into = cmp.Or(how.Into, t.Base)
	done.Into = m.Into
	if m.source, err = t.open(ctx, t.Path); err != nil {
		return done, err
	}
	m.repo = m.source.Git().Set("submodule.recurse=false")
	if m.hold, err = seize(ctx, m.source); err != nil {
		return done, err
	}
	defer m.hold.Release()
	if m.ours, _ = commitOf(ctx, m.repo, heads+m.Into); m.ours == "" || !isBranchName(ctx, m.repo, m.Into) {
		return done, fmt.Errorf("%s is no branch of this repository: name the one to merge into", m.Into)
	} else if branchOf(ctx, m.repo) == m.Into {
		return done, fmt.Errorf("the worktree is itself on %s", m.Into)
	}
	now, err := m.source.Take(ctx)
	if err != nil {
		return done, err
	}
	for _, remark := range m.source.Remarks(now) {
		done.Remarks = append(done.Remarks, remark+" That stays in the worktree, unmerged.")
	}
	if err = m.prepare(ctx, now.Tree); err != nil || m.result == "" {
		return done, err
	}
	changed, err := m.source.Differences(ctx, m.ours, m.result)
	if err != nil {
		return done, err
	}
	if done.Files, done.Omitted, err = m.source.Changes(ctx, m.ours, m.result, false); err != nil {
		return done, err
	}
	if err = m.land(ctx, changed); err != nil {
		return client.Merged{Into: m.Into}, err
	}
	done.Commit, done.Remarks = m.result, slices.Concat(done.Remarks, remarksOn(changed), m.leftInside(ctx))
	return done, nil
}

// seize takes a folder in which neither a run nor git is in the middle of something.
func seize(ctx context.Context, f *checkpoint.Folder) (*checkpoint.Hold, error) {
	if err := whose.CheckAtRest(ctx, f); err != nil {
		return nil, fmt.Errorf("%s: %w", f.Top, err)
	}
	hold, err := f.Seize()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Top, err)
	}
	return hold, nil
}

// prepare makes the commits. It leaves result empty if there is nothing to merge.
func (m *merge) prepare(ctx context.Context, files string) error {
	out, err := m.repo.Run(ctx, "rev-parse", "HEAD", "HEAD^{tree}", m.ours+"^{tree}")
	if err != nil {
		return err
	}
	ids := strings.Fields(out)
	m.head, m.tip = ids[0], ids[0]
	uncommitted, oursTree := files != ids[1], ids[2]
	if uncommitted { // nobody is asked to sign for a merge that then conflicts
		if m.tip, err = m.repo.Throwaway(ctx, "-p", m.head, files); err != nil {
			return err
		}
	}
	known, err := m.withSquashed(ctx, m.repo, m.ours, m.head)
	if err != nil || isAncestor(ctx, m.repo, m.tip, known) {
		return err
	}
	tree, ahead := files, isAncestor(ctx, m.repo, m.ours, m.head)
	if !ahead {
		if tree, err = mergeTree(ctx, m.repo, known, m.tip); err != nil {
			return err
		}
	}
	if m.Squash && tree == oursTree {
		return nil
	}
	ff, _ := m.repo.Run(ctx, "config", "--type=bool-or-str", "merge.ff") // it is seldom set
	if ff == "only" && !ahead && !m.Squash {
		return fmt.Errorf("merge.ff is \"only\", and %s has gone on: squash, or rebase the worktree", m.Into)
	}
	commit := committer(ctx, m.repo)
	if uncommitted {
		if m.tip, err = commit(m.Message, "-p", m.head, files); err != nil {
			return err
		}
	}
	switch {
	case m.Squash:
		m.result, err = commit(m.Message, "-p", m.ours, tree)
	case ahead && ff != "false":
		m.result = m.tip
	default:
		m.result, err = commit(m.Message, "-p", m.ours, "-p", m.tip, tree)
	}
	return err
}

func mergeTree(ctx context.Context, repo git.Repo, ours, theirs string) (string, error) {
	tree, conflicts, err := repo.MergeTree(ctx, ours, theirs)
	if len(conflicts) > 0 {
		return "", &ConflictError{Files: conflicts}
	}
	return tree, err
}

// committer makes commits as the user. What signs them is never a program that the repository names.
func committer(ctx context.Context, repo git.Repo) func(message string, args ...string) (string, error) {
	command := []string{"commit-tree"}
	if signs, _ := repo.Run(ctx, "config", "--type=bool", "commit.gpgsign"); signs == "true" {
		command = append(command, "--gpg-sign")
		settings := repo.Settings(ctx, `^gpg\..*(program|defaultkeycommand)$`)
		repo = repo.Set("gpg.program=gpg", "gpg.x509.program=gpgsm", "gpg.ssh.program=ssh-keygen", "gpg.ssh.defaultKeyCommand=false")
		for _, s := range settings {
			if !s.Local {
				repo = repo.Set(s.Key + "=" + s.Value)
			}
		}
	}
	return func(message string, args ...string) (string, error) {
		id, err := repo.Feed(ctx, strings.TrimSpace(message)+"\n", slices.Concat(command, args)...)
		if err != nil && strings.Contains(err.Error(), "identity unknown") {
			err = errors.New("git does not know who you are: set user.name and user.email")
		}
		return id, err
	}
}

// runsLater matches what tools load or run unasked, outside any sandbox.
var runsLater = regexp.MustCompile(`(^|/)(\.(pi|agents|husky|githooks|vscode|devcontainer|github/workflows)/|` +
	`(\.envrc|\.mcp\.json|\.pier\.json|\.worktreeinclude|\.gitmodules|\.pre-commit-config\.yaml|\.?lefthook\.ya?ml|\.?mise\.toml)$)`)

func remarksOn(changed []checkpoint.Difference) (remarks []string) {
	var potent, modules []string
	for _, d := range changed {
		if d.New.Mode == checkpoint.Gitlink {
			modules = append(modules, d.Path)
		} else if runsLater.MatchString(d.Path) {
			potent = append(potent, d.Path)
		}
	}
	if len(potent) > 0 {
		remarks = append(remarks, fmt.Sprintf("These can later run with your rights, so read them: %s.", checkpoint.Listed(potent)))
	}
	if len(modules) > 0 {
		remarks = append(remarks, fmt.Sprintf("These submodules now name another commit, which may be only in the worktree's copy: %s.", checkpoint.Listed(modules)))
	}
	return remarks
}

// leftInside remarks on work that no commit of this repository can hold.
func (m *merge) leftInside(ctx context.Context) (remarks []string) {
	if !fspath.Exists(filepath.Join(m.Path, ".gitmodules")) {
		return nil
	}
	modules, _, _ := entries(ctx, m.repo) // it only serves a remark
	for _, path := range modules {
		if dir := filepath.Join(m.Path, path); fspath.Exists(filepath.Join(dir, ".git")) {
			if left, _, _ := status(ctx, m.in(ctx, dir)); len(left) > 0 {
				remarks = append(remarks, fmt.Sprintf("What is uncommitted in the submodule %s stays in the worktree, unmerged.", path))
			}
		}
	}
	return remarks
}
