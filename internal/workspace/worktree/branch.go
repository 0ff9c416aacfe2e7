package worktree

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pier/pier/internal/util/clip"
	"github.com/pier/pier/internal/workspace/git"
)

func isOurs(branch string) bool {
	return strings.HasPrefix(branch, "pier/") || strings.HasPrefix(branch, "pier-")
}

func isBranchName(ctx context.Context, repo git.Repo, name string) bool {
	_, err := repo.Run(ctx, "check-ref-format", heads+name)
	return err == nil
}

// branchOf returns "" for a detached HEAD.
func branchOf(ctx context.Context, repo git.Repo) string {
	ref, _ := repo.Run(ctx, "symbolic-ref", "--quiet", "HEAD")
	return strings.TrimPrefix(ref, heads)
}

// takeName offers free names until one is taken, as another pier may be quicker.
func (t *Tree) takeName(ctx context.Context, repo git.Repo, title string, take func(branch string) error) (err error) {
	registering.Lock()
	defer registering.Unlock()
	for range 3 {
		var out string
		if out, err = repo.Run(ctx, "for-each-ref", "--format=%(refname:lstrip=2)", heads); err != nil {
			return err
		}
		all, prefix := strings.Split(strings.ToLower(out+"\n"+t.Base), "\n"), "pier/" // as its own base, a branch would always seem merged
		if slices.Contains(all, "pier") {                                             // a branch cannot also be a folder of branches
			prefix = "pier-"
		}
		stem := prefix + cmp.Or(clip.Slug(title), filepath.Base(t.Path))
		name := stem
		for n := 2; slices.ContainsFunc(all, func(other string) bool { return strings.HasPrefix(other+"/", name+"/") }); n++ {
			name = fmt.Sprint(stem, "-", n)
		}
		if err = take(name); err == nil {
			t.Branch = name
			return nil
		}
	}
	return err
}

func (t *Tree) claimBranch(ctx context.Context, title string) error {
	repo := t.in(ctx, t.Path)
	if t.Branch = branchOf(ctx, repo); t.Branch != "" {
		return nil
	}
	err := t.takeName(ctx, repo, title, func(branch string) error {
		_, err := repo.Run(ctx, "branch", "--no-track", branch, "HEAD")
		return err
	})
	if err == nil {
		_, err = repo.Run(ctx, "symbolic-ref", "HEAD", heads+t.Branch)
	}
	return err
}

// Unnamed reports whether the branch still waits for a title that gives it a name.
func (t *Tree) Unnamed(title string) bool {
	return strings.HasSuffix(t.Branch, filepath.Base(t.Path)) && clip.Slug(title) != "" && !strings.HasSuffix(t.Branch, clip.Slug(title))
}

// Name renames the branch after a title, unless it has been pushed.
func (t *Tree) Name(ctx context.Context, title string) error {
	repo := t.in(ctx, t.Path)
	if tip, err := commitOf(ctx, repo, heads+t.Branch); tip == "" { // a kill came between the renaming and its record
		if now := branchOf(ctx, repo); isOurs(now) {
			t.Branch = now
		}
		return err
	}
	if pushed, err := repo.Run(ctx, "for-each-ref", "refs/remotes/*/"+t.Branch); pushed != "" || err != nil {
		return err
	}
	return t.takeName(ctx, repo, title, func(branch string) error {
		_, err := repo.Run(ctx, "branch", "--move", t.Branch, branch)
		return err
	})
}
