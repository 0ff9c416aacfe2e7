package gateenv

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/pier/pier/internal/util/environ"
	"github.com/pier/pier/internal/workspace/git"
)

const gitLimit = 5 * time.Second

// systemPath is where the system's own git may be, whatever PATH names.
const systemPath = "/usr/local/bin:/opt/homebrew/bin:/run/current-system/sw/bin:/usr/bin"

// ignoredBy asks git, which runs unconfined in a repository that a command may have changed.
func ignoredBy(piEnviron []string) func(folder string, paths []string) ([]string, error) {
	env := []string{"PATH=" + systemPath, "HOME=" + environ.Get(piEnviron, "HOME"), "XDG_CONFIG_HOME=" + environ.Get(piEnviron, "XDG_CONFIG_HOME")}
	return func(folder string, paths []string) ([]string, error) {
		ctx, cancel := context.WithTimeout(context.Background(), gitLimit)
		defer cancel()
		var ignored []string
		for top, paths := range byRepository(folder, paths) {
			out, _ := git.In(ctx, top, env).Feed(ctx, git.Joined(paths), "check-ignore", "-z", "--stdin") // without git or a repository, nothing is ignored
			if ctx.Err() != nil {
				return nil, errors.New("git did not answer in time")
			}
			ignored = append(ignored, git.Records(out)...)
		}
		return ignored, nil
	}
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
