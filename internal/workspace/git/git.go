// Package git runs git on pier's own behalf. That is with the user's rights, in a repository
// that the agent can write, so no program that the repository names is ever started.
package git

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
	"syscall"
	"time"

	"github.com/pier/pier/internal/util/environ"
	"github.com/pier/pier/internal/util/programs"
)

// Repo says where and how git runs. It turns off only the programs that the repository had named when the Repo
// was made, so make one for each job, or call Anew.
type Repo struct {
	// Dir is where git runs.
	Dir     string
	program string
	environ []string
	options []string
	// drivers are the options that turn those programs off.
	drivers []string
	// inherited are the files that git gets open.
	inherited []*os.File
}

// Top returns the top of the working tree that holds a folder, or "". The path must have no links.
func Top(dir string) string {
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		} else if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// locating are the variables by which a pier that a git hook started would look at that hook's repository.
var locating = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"}

// In prepares to run git in a folder, with the user's environment and further NAME=value pairs.
func In(ctx context.Context, dir string, user []string, variables ...string) Repo {
	project := cmp.Or(Top(dir), dir) + "/"
	outside := func(path string) bool { return filepath.IsAbs(path) && !strings.HasPrefix(path+"/", project) }
	// git finds the user's filters through PATH, so that must not lead into the project either.
	path := strings.Join(slices.DeleteFunc(filepath.SplitList(environ.Get(user, "PATH")), func(dir string) bool { return !outside(dir) }), ":")
	r := Repo{
		Dir:     dir,
		program: programs.Find("git", path, outside),
		environ: slices.DeleteFunc(unlocated(user), func(pair string) bool { return strings.HasPrefix(pair, "PIER_") }),
		options: []string{"--no-optional-locks", "--no-replace-objects"},
	}
	// Fetching a missing object would run the repository's ssh command.
	r = r.With("PATH="+cmp.Or(path, "/usr/bin:/bin"), "PIER_NOTHING=", "PIER_FALSE=false", "GIT_ALLOW_PROTOCOL=", "GIT_TERMINAL_PROMPT=0", "LC_ALL=C").With(variables...)
	// Before git 2.36, "false" would be taken for the name of a monitor.
	return r.Set("core.fsmonitor=", "core.hooksPath="+os.DevNull, "core.fsync=objects,reference", "core.fsyncMethod=batch", "gc.auto=0", "maintenance.auto=false").Anew(ctx)
}

func unlocated(pairs []string) []string {
	return slices.DeleteFunc(slices.Clone(pairs), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(locating, name)
	})
}

// Anew reads the repository's settings again, for a job that follows the agent's work.
func (r Repo) Anew(ctx context.Context) Repo {
	r.drivers = nil
	r.drivers = r.withoutOwnDrivers(ctx)
	return r
}

// Nested prepares to run git in a repository below Dir, which has settings of its own.
func (r Repo) Nested(ctx context.Context, path string) Repo {
	r.Dir, r.environ = filepath.Join(r.Dir, path), unlocated(r.environ)
	return r.With("GIT_DIR="+filepath.Join(r.Dir, ".git"), "GIT_WORK_TREE="+r.Dir).Anew(ctx)
}

// With adds variables, each given as NAME=value.
func (r Repo) With(variables ...string) Repo {
	r.environ = slices.Concat(r.environ, variables)
	return r
}

// Inheriting has git keep a file open while it runs, and with it any flock on that file.
func (r Repo) Inheriting(file *os.File) Repo {
	r.inherited = append(slices.Clip(r.inherited), file)
	return r
}

// Set overrules settings, each given as key=value.
func (r Repo) Set(settings ...string) Repo {
	for _, setting := range settings {
		r.options = append(slices.Clip(r.options), "-c", setting)
	}
	return r
}

// knownFilter matches those that a checkout needs, and that run nothing of the project's.
var knownFilter = regexp.MustCompile(`^"?git-(lfs|crypt)"? (clean|smudge|filter-process)( --skip)?( -- %f)?$`)

// withoutOwnDrivers returns the options that turn off the repository's filters, and make its merge drivers and Git LFS's helpers fail.
func (r Repo) withoutOwnDrivers(ctx context.Context) (options []string) {
	for _, s := range r.Settings(ctx, `^(filter\..*\.(clean|smudge|process)|merge\..*\.driver|lfs\.(extension\..*\.(clean|smudge)|customtransfer\..*\.path))$`) {
		switch key := s.Key; { // a key may hold "=", at which -c would split it, and --config-env does not
		case !s.Local, knownFilter.MatchString(s.Value):
		case !strings.HasPrefix(key, "filter."):
			options = append(options, "--config-env="+key+"=PIER_FALSE")
		default:
			options = append(options, "--config-env="+key+"=PIER_NOTHING", "--config-env="+key[:strings.LastIndex(key, ".")]+".required=PIER_NOTHING")
		}
	}
	return options
}

// Command is for output that is read as it comes. When ctx ends, so do git's filters.
func (r Repo) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, r.program, slices.Concat(r.options, r.drivers, args)...)
	cmd.Dir, cmd.Env, cmd.WaitDelay, cmd.SysProcAttr = r.Dir, r.environ, time.Second, &syscall.SysProcAttr{Setsid: true}
	cmd.ExtraFiles = r.inherited
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) } // on which git removes its locks
	return cmd
}

// Run returns git's output without its last newline, also when git fails.
func (r Repo) Run(ctx context.Context, args ...string) (string, error) {
	return r.Feed(ctx, "", args...)
}

// Feed is Run with an input.
func (r Repo) Feed(ctx context.Context, input string, args ...string) (string, error) {
	cmd := r.Command(ctx, args...)
	if input != "" {
		cmd.Stdin = strings.NewReader(input)
	}
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ctx.Err() != nil && err != nil {
		err = context.Cause(ctx)
	} else if ok {
		err = &Error{args[0], exit.ExitCode(), cmp.Or(string(bytes.TrimSpace(exit.Stderr)), exit.String())}
	}
	return strings.TrimSuffix(string(out), "\n"), err
}

// Error is git's own refusal.
type Error struct {
	Command string
	Status  int
	// Said is git's message or, if it gave none, how it ended.
	Said string
}

func (e *Error) Error() string { return fmt.Sprintf("git %s: %s", e.Command, e.Said) }

// Exited reports whether git ended with that status.
func Exited(err error, status int) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Status == status
}

// Records splits the output of -z.
func Records(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

// Joined is the input for -z.
func Joined(records []string) string {
	if len(records) == 0 {
		return ""
	}
	return strings.Join(records, "\x00") + "\x00"
}
