// Package workspace looks at the folder in which a session works: what changed
// in it, and which files and folders it holds.
//
// Only Worktree writes to a repository. The rest takes no lock, so it never
// gets in the way of the agent's own git commands.
package workspace

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ErrNoRepository refuses a worktree of a folder that is not under git.
var ErrNoRepository = errors.New("the folder is not in a git repository")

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

func gitCommand(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", slices.Concat([]string{"--no-optional-locks", "-c", "core.fsmonitor=false"}, args)...)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	// A repository's filters and hooks must not see pier's token, and a pier
	// started from a git hook must not look at that hook's repository.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return strings.HasPrefix(name, "PIER_") || name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	})
	return cmd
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

// status is how a working tree stands. Its commit is empty before the first one.
type status struct {
	commit, branch string
	dirty          []string // absolute paths
}

// pathFields gives the path's place in each kind of record of porcelain v2.
var pathFields = map[byte]int{'1': 8, 'u': 10, '?': 1}

func (r repository) status(ctx context.Context) (s status, err error) {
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
		} else if n, ok := pathFields[record[0]]; ok {
			s.dirty = append(s.dirty, filepath.Join(string(r), strings.SplitN(record, " ", n+1)[n]))
		}
	}
	return s, err
}

// between returns the absolute paths in which two commits differ.
func (r repository) between(ctx context.Context, from, to string) ([]string, error) {
	if from == to {
		return nil, nil
	}
	args := []string{"diff-tree", "-r", "-z", "--name-only", "--no-renames", from, to}
	if from == "" || to == "" {
		args = []string{"ls-tree", "-r", "-z", "--name-only", from + to}
	}
	out, err := git(ctx, string(r), args...)
	paths := records(out)
	for i, path := range paths {
		paths[i] = filepath.Join(string(r), path)
	}
	return paths, err
}

// commitReader reads files of one commit through one git process.
type commitReader struct {
	repository repository
	commit     string
	cmd        *exec.Cmd
	in         io.WriteCloser
	out        *bufio.Reader
}

// read returns the zero version for a path that the commit lacks.
func (c *commitReader) read(ctx context.Context, path string) (version, error) {
	name, inside := strings.CutPrefix(path, string(c.repository)+"/")
	if c.commit == "" || !inside || strings.ContainsAny(name, "\r\n") {
		return version{}, nil
	}
	if c.cmd == nil {
		if err := c.start(ctx); err != nil {
			return version{}, err
		}
	}
	if _, err := fmt.Fprintf(c.in, "%s:%s\n", c.commit, name); err != nil {
		return version{}, err
	}
	head, err := c.out.ReadString('\n')
	kind, digits, _ := strings.Cut(strings.TrimSuffix(head, "\n"), " ")
	size, notSize := strconv.Atoi(digits)
	if err != nil || notSize != nil {
		return version{}, err
	}
	v := version{exists: kind == "blob", size: int64(size)}
	if v.exists && size <= maxFile {
		v.content, v.known = make([]byte, size), true
		if _, err := io.ReadFull(c.out, v.content); err != nil {
			return version{}, err
		}
	}
	_, err = c.out.Discard(size - len(v.content) + len("\n"))
	return v, err
}

func (c *commitReader) start(ctx context.Context) error {
	cmd := gitCommand(ctx, string(c.repository), "cat-file", "--batch=%(objecttype) %(objectsize)")
	in, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	c.cmd, c.in, c.out = cmd, in, bufio.NewReader(out)
	return nil
}

func (c *commitReader) close() {
	if c.cmd != nil {
		_ = c.in.Close() // every answer is in, or a read has reported why not
		_ = c.cmd.Wait()
	}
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
		return "", ErrNoRepository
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
