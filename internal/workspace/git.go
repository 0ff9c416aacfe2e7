// Package workspace looks at the folder in which a session works: what changed
// in it, and which files and folders it holds.
//
// Only Worktree and Attach write to it. The rest takes no lock, so it never
// gets in the way of the agent's own git commands.
package workspace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pier/pier/internal/util/programs"
)

var errNoRepository = errors.New("the folder is not in a git repository")

// repository is the top folder of a git working tree, or "" for none.
type repository string

// repositoryOf takes a path without links.
func repositoryOf(dir string) repository {
	for {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return repository(dir)
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return ""
		}
		dir = parent
	}
}

// gitCommand runs with the user's rights, so it must start no program that the repository names.
func gitCommand(ctx context.Context, dir string, args ...string) *exec.Cmd {
	options := []string{"--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=" + os.DevNull}
	if args[0] == "status" || args[0] == "worktree" { // only these pass files through filters
		options = append(options, withoutFilters(ctx, dir)...)
	}
	cmd := exec.CommandContext(ctx, gitProgram(dir), append(options, args...)...)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	// The user's filters must not see pier's token, and a pier
	// started from a git hook must not look at that hook's repository.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return strings.HasPrefix(name, "PIER_") || name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	})
	cmd.Env = append(cmd.Env, "PIER_NOTHING=")
	if args[0] != "worktree" { // fetching a missing object would run the repository's ssh command
		cmd.Env = append(cmd.Env, "GIT_ALLOW_PROTOCOL=")
	}
	return cmd
}

// gitProgram passes over the project's own folders on PATH, such as a virtual environment's.
func gitProgram(dir string) string {
	project := cmp.Or(string(repositoryOf(dir)), dir) + "/"
	return programs.Find("git", os.Getenv("PATH"), func(path string) bool { return !strings.HasPrefix(path, project) })
}

// knownFilter matches those that a checkout needs, and that run nothing of the project's.
var knownFilter = regexp.MustCompile(`^"?git-(lfs|crypt)"? (clean|smudge|filter-process)( --skip)?( -- %f)?$`)

// withoutFilters returns the options that turn off a repository's own filters, which the agent may have written.
func withoutFilters(ctx context.Context, dir string) (options []string) {
	out, _ := git(ctx, dir, "config", "-z", "--show-scope", "--get-regexp", `^filter\..*\.(clean|smudge|process)$`) // it fails if there is none
	for pair := range slices.Chunk(records(out), 2) {
		key, command, _ := strings.Cut(pair[len(pair)-1], "\n")
		if (pair[0] == "local" || pair[0] == "worktree") && !knownFilter.MatchString(command) {
			required := key[:strings.LastIndex(key, ".")] + ".required"
			options = append(options, "--config-env="+key+"=PIER_NOTHING", "--config-env="+required+"=PIER_NOTHING") // -c would split a name at "="
		}
	}
	return options
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	out, err := gitCommand(ctx, dir, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		return "", fmt.Errorf("git %s: %s", args[0], bytes.TrimSpace(exit.Stderr))
	} else if err != nil {
		return "", fmt.Errorf("git %s: %w", args[0], err)
	}
	return string(out), nil
}

func records(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

// objects names, for each absolute path, what a commit holds there, or "" for
// nothing. git finds an object by its id at once, and by its path only by
// reading every folder on the way again.
type objects map[string]string

func (o objects) note(path, id string) {
	if strings.Trim(id, "0") == "" {
		id = ""
	}
	o[path] = id
}

// status is how a working tree stands. Its commit is empty before the first one.
type status struct {
	commit, branch string
	// dirty holds the paths that differ from the commit.
	dirty objects
}

func (r repository) status(ctx context.Context) (status, error) {
	s := status{dirty: objects{}}
	if r == "" {
		return s, nil
	}
	out, err := git(ctx, string(r), "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind",
		"--no-renames", "--untracked-files=all", "--ignore-submodules")
	for _, record := range records(out) {
		if commit, ok := strings.CutPrefix(record, "# branch.oid "); ok && commit != "(initial)" {
			s.commit = commit
		} else if branch, ok := strings.CutPrefix(record, "# branch.head "); ok {
			s.branch = branch
		}
		switch record[0] {
		case '1':
			fields := strings.SplitN(record, " ", 9)
			s.dirty.note(r.join(fields[8]), fields[6])
		case 'u': // of a conflict's sides, the second is the commit's
			fields := strings.SplitN(record, " ", 11)
			s.dirty.note(r.join(fields[10]), fields[8])
		case '?': // a file taken out of the index has had a record of the first kind too
			path := r.join(record[len("? "):])
			s.dirty.note(path, s.dirty[path])
		}
	}
	return s, err
}

func (r repository) join(name string) string { return filepath.Join(string(r), name) }

// between returns what one commit holds at the paths in which another differs.
func (r repository) between(ctx context.Context, from, to string) (objects, error) {
	differing := objects{}
	if from == to {
		return differing, nil
	}
	if from == "" || to == "" {
		empty, err := git(ctx, string(r), "hash-object", "-t", "tree", os.DevNull)
		if err != nil {
			return nil, err
		}
		empty = strings.TrimSpace(empty)
		from, to = cmp.Or(from, empty), cmp.Or(to, empty)
	}
	out, err := git(ctx, string(r), "diff-tree", "-r", "-z", "--no-renames", from, to)
	for pair := range slices.Chunk(records(out), 2) { // ":mode mode id id status", and the path
		differing.note(r.join(pair[1]), strings.Fields(pair[0])[2])
	}
	return differing, err
}

// Worktree checks the folder's present commit out beside its repository, on a
// new branch pier/NAME, and returns the folder's place in that copy. Asking for
// the same name again returns the same place.
func Worktree(ctx context.Context, dir, name string) (string, error) {
	if !filepath.IsLocal(name) || name != filepath.Base(name) || name == "." {
		return "", fmt.Errorf("%q cannot name a worktree", name)
	}
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return "", err
	}
	top := string(repositoryOf(dir))
	if top == "" {
		return "", errNoRepository
	}
	tree := filepath.Join(top+".worktrees", name)
	if repositoryOf(tree) != repository(tree) {
		if _, err := git(ctx, top, "worktree", "add", "--quiet", "-b", "pier/"+name, tree, "HEAD"); err != nil {
			return "", err
		}
	}
	place := filepath.Join(tree, strings.TrimPrefix(dir, top))
	return place, os.MkdirAll(place, 0o750) // git leaves out a folder without tracked files
}
