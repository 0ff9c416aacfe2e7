package gateenv

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/pier/pier/internal/util/environ"
)

const gitLimit = 5 * time.Second

// ignoredBy asks git, which runs unconfined in a repository that a command may have changed. So it is
// the system's own, whatever PATH names, and neither its monitor nor a fetch can start a program.
func ignoredBy(piEnviron []string) func(folder string, paths []string) ([]string, error) {
	env := []string{"GIT_ALLOW_PROTOCOL=", "HOME=" + environ.Get(piEnviron, "HOME"), "XDG_CONFIG_HOME=" + environ.Get(piEnviron, "XDG_CONFIG_HOME")}
	return func(folder string, paths []string) ([]string, error) {
		ctx, cancel := context.WithTimeout(context.Background(), gitLimit)
		defer cancel()
		var ignored []string
		for top, paths := range byRepository(folder, paths) {
			// Before git 2.36, "false" would be taken for the name of a monitor.
			cmd := exec.CommandContext(ctx, systemGit(), "-c", "core.fsmonitor=", "check-ignore", "-z", "--stdin")
			cmd.Dir, cmd.Env, cmd.Stdin = top, env, strings.NewReader(strings.Join(paths, "\x00")+"\x00")
			out, _ := cmd.Output() // without git or a repository, nothing is ignored
			if ctx.Err() != nil {
				return nil, errors.New("git did not answer in time")
			}
			ignored = append(ignored, strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })...)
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

func systemGit() string {
	for _, dir := range []string{"/usr/local/bin", "/opt/homebrew/bin", "/run/current-system/sw/bin"} {
		if git, err := exec.LookPath(dir + "/git"); err == nil {
			return git
		}
	}
	return "/usr/bin/git"
}
