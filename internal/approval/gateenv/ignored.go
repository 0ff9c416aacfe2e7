package gateenv

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/pier/pier/internal/util/environ"
	"github.com/pier/pier/internal/workspace/checkpoint"
	"github.com/pier/pier/internal/workspace/git"
)

const gitLimit = 5 * time.Second

// systemPath is where the system's own git may be, whatever PATH names.
const systemPath = "/usr/local/bin:/opt/homebrew/bin:/run/current-system/sw/bin:/usr/bin"

// unkeptBy finds the files that are ignored or too large. git runs unconfined, in a repository that a command may have changed.
func unkeptBy(piEnviron []string) func(folder string, paths []string) ([]string, error) {
	env := []string{"PATH=" + systemPath, "HOME=" + environ.Get(piEnviron, "HOME"), "XDG_CONFIG_HOME=" + environ.Get(piEnviron, "XDG_CONFIG_HOME")}
	return func(folder string, paths []string) ([]string, error) {
		ctx, cancel := context.WithTimeout(context.Background(), gitLimit)
		defer cancel()
		var unkept []string
		for top, paths := range byRepository(folder, paths) {
			unkept = append(unkept, ignored(ctx, git.In(ctx, top, env), paths)...)
			if ctx.Err() != nil {
				return nil, errors.New("git did not answer in time")
			}
		}
		for _, path := range paths {
			if info, err := os.Lstat(path); err == nil && info.Size() > checkpoint.MaxFile {
				unkept = append(unkept, path)
			}
		}
		return unkept, nil
	}
}

// ignored asks as a checkpoint would: a folder that is outside git, or that its repository ignores, goes by its own rules alone.
// Without git, nothing is ignored.
func ignored(ctx context.Context, repo git.Repo, paths []string) []string {
	if !isWatched(ctx, repo) {
		blank, err := os.MkdirTemp("", "pier-ignored-")
		if err != nil {
			return paths
		}
		defer os.RemoveAll(blank)
		repo = repo.With("GIT_DIR="+blank, "GIT_WORK_TREE="+repo.Dir)
		_, _ = repo.Run(ctx, "init", "-q", "--template=") // if it fails, so does the question
	}
	out, _ := repo.Feed(ctx, git.Joined(paths), "check-ignore", "-z", "--stdin") // it fails if none is
	return git.Records(out)
}

func isWatched(ctx context.Context, repo git.Repo) bool {
	if top := git.Top(repo.Dir); top == "" || top == repo.Dir {
		return top != ""
	}
	_, err := repo.Run(ctx, "check-ignore", "-q", repo.Dir+"/")
	return git.Exited(err, 1)
}

// byRepository groups paths by the folder to ask in, as git refuses those of a submodule.
func byRepository(folder string, paths []string) map[string][]string {
	groups := map[string][]string{}
	for _, path := range paths {
		top := filepath.Dir(path)
		for ; len(top) > len(folder); top = filepath.Dir(top) {
			if _, err := os.Lstat(top + "/.git"); err == nil {
				break
			}
		}
		groups[top] = append(groups[top], path)
	}
	return groups
}
