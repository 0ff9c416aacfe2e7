package checkpoint

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/util/fspath"
	"github.com/pier/pier/internal/workspace/git"
)

// This file notices changes inside submodules and nested repositories, which no tree holds. The state of one
// is a digest, a space and, for a submodule, its commit as `git diff` names it. git would look into them by
// itself, but with the filters that they name.

const (
	// nestedTime is how long one checkpoint spends on them all. The rest stay unknown.
	nestedTime = time.Second
	unknown    = "unknown"
	dirty      = "-dirty"
)

// submodules lists the checked-out submodules in an index. Most repositories have none, which the index's bytes tell faster than git.
func submodules(ctx context.Context, repo git.Repo, index string) (paths []string) {
	gitlinkMode := []byte{0, 0, 0xe0, 0}
	if data, _ := os.ReadFile(index); !bytes.Contains(data, gitlinkMode) && !fspath.Exists(filepath.Join(repo.Dir, ".gitmodules")) {
		return nil
	}
	out, _ := repo.Run(ctx, "ls-files", "-z", "--stage") // git has just read that index
	for _, entry := range git.Records(out) {
		if mode, path, _ := strings.Cut(entry, "\t"); strings.HasPrefix(mode, Gitlink) && fspath.Exists(filepath.Join(repo.Dir, path, ".git")) {
			paths = append(paths, path)
		}
	}
	return slices.Compact(paths)
}

func nestedStates(ctx context.Context, repo git.Repo, submodules, clones []string) map[string]string {
	if len(submodules)+len(clones) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, nestedTime)
	defer cancel()
	states := map[string]string{}
	for i, path := range slices.Concat(submodules, clones) {
		switch digest, commit, err := nestedState(ctx, repo.Nested(ctx, path)); {
		case err != nil:
			states[asStored(path)] = unknown
		case i < len(submodules):
			states[asStored(path)] = digest + " " + commit
		default:
			states[asStored(path)] = digest + " "
		}
	}
	return states
}

// fieldsBeforePath says how many fields precede the path in each kind of line of `git status --porcelain=v2`.
var fieldsBeforePath = map[byte]int{'1': 8, 'u': 10, '?': 1}

func nestedState(ctx context.Context, repo git.Repo) (digest, commit string, err error) {
	out, err := repo.Run(ctx, "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty")
	if err != nil {
		return "", "", err
	}
	sum, suffix := sha256.New(), ""
	var modules, clones []string
	for _, line := range git.Records(out) {
		if id, ok := strings.CutPrefix(line, "# branch.oid "); ok {
			commit = id
		} else if n := fieldsBeforePath[line[0]]; n > 0 {
			path := strings.SplitN(line, " ", n+1)[n]
			if line[0] != '?' { // as for git, new files make none dirty
				suffix = dirty
			}
			if fmt.Fprintln(sum, line); strings.HasSuffix(path, "/") {
				clones = append(clones, path)
			} else if info, err := os.Lstat(filepath.Join(repo.Dir, path)); err == nil {
				fmt.Fprintln(sum, info.Size(), info.ModTime().UnixNano())
			}
		}
	}
	if fspath.Exists(filepath.Join(repo.Dir, ".gitmodules")) {
		modules = submodules(ctx, repo, "")
	}
	inner := nestedStates(ctx, repo, modules, clones)
	for state := range maps.Values(inner) {
		if strings.HasSuffix(state, dirty) {
			suffix = dirty
		}
	}
	fmt.Fprintln(sum, commit, inner)
	return fmt.Sprintf("%x", sum.Sum(nil)[:8]), commit + suffix, ctx.Err()
}

// touched lists the repositories whose state is known to differ.
func touched(before, after map[string]string) []string {
	all := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(path string) bool {
		was, _, _ := strings.Cut(before[path], " ")
		is, _, _ := strings.Cut(after[path], " ")
		return was == is || was == unknown || is == unknown
	})
}

// Review is Changes for a row. It also has the submodules in which the row edited files.
func (f *Folder) Review(ctx context.Context, c client.Checkpoints, withDiffs bool) (files []client.FileChange, omitted int, err error) {
	files, omitted, err = f.Changes(ctx, c.Before, c.After, withDiffs)
	return f.withDirty(files, c.Nested, c.NestedAfter, withDiffs), omitted, err
}

// NestedRemarks tell a person what a row has changed beyond the reach of an undo.
func (f *Folder) NestedRemarks(c client.Checkpoints) []string {
	paths := touched(c.Nested, c.NestedAfter)
	if len(paths) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("An undo leaves alone what changed in a submodule or nested repository: %s.", Listed(f.AllShown(paths)))}
}

// withDirty adds what git shows of submodules that have uncommitted edits, or no longer have.
func (f *Folder) withDirty(files []client.FileChange, before, after map[string]string, withDiffs bool) []client.FileChange {
	for _, path := range touched(before, after) {
		_, was, _ := strings.Cut(before[path], " ")
		_, is, _ := strings.Cut(after[path], " ")
		commit, isDirty := strings.CutSuffix(is, dirty)
		shown := f.Shown(path)
		if i := slices.IndexFunc(files, func(c client.FileChange) bool { return c.Path == shown }); i >= 0 {
			if isDirty {
				files[i].Diff = strings.Replace(files[i].Diff, "+Subproject commit "+commit, "+Subproject commit "+is, 1)
			}
			continue
		} else if isDirty {
			was = commit
		} else if is == "" || was != is+dirty {
			continue
		}
		c := client.FileChange{Path: shown, Status: "modified"}
		if withDiffs {
			c.Diff = fmt.Sprintf("--- a/%s\n+++ b/%[1]s\n@@ -1 +1 @@\n-Subproject commit %s\n+Subproject commit %s\n", path, was, is)
		}
		files = append(files, c)
	}
	return files
}
