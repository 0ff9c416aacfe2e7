package git

import (
	"context"
	"slices"
	"strings"
)

// GitDir returns the repository's data for this working tree.
func (r Repo) GitDir(ctx context.Context) (string, error) {
	return r.Run(ctx, "rev-parse", "--absolute-git-dir")
}

// Setting is one entry of git's configuration.
type Setting struct {
	Key, Value string
	// Local means that the repository has set it, and so perhaps the agent.
	Local bool
}

// Settings returns those whose key matches a pattern, in the order in which git reads them.
func (r Repo) Settings(ctx context.Context, pattern string) (all []Setting) {
	out, _ := r.Run(ctx, "config", "-z", "--show-scope", "--get-regexp", pattern) // it fails if there is none
	for pair := range slices.Chunk(Records(out), 2) {
		key, value, _ := strings.Cut(pair[len(pair)-1], "\n")
		all = append(all, Setting{key, value, pair[0] == "local" || pair[0] == "worktree"})
	}
	return all
}

// Ignored returns, in their order, the paths that the working tree's rules ignore, whether or not they are tracked.
func (r Repo) Ignored(ctx context.Context, paths []string) (ignored []string, err error) {
	if len(paths) == 0 {
		return nil, nil
	}
	literal := make([]string, len(paths))
	for i, path := range paths {
		literal[i] = "./" + path // git reads a leading colon as the start of a pathspec's options
	}
	out, err := r.Feed(ctx, Joined(literal), "check-ignore", "--no-index", "-z", "--stdin")
	if Exited(err, 1) {
		return nil, nil
	}
	for _, path := range Records(out) {
		ignored = append(ignored, strings.TrimPrefix(path, "./"))
	}
	return ignored, err
}
