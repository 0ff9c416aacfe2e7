// Package install finds a pi and a Node to run it, and installs them if need be.
package install

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/internal/util/environ"
)

// PinnedVersion is the pi that pier is tested on, and the oldest that it hosts.
const PinnedVersion = "1.11.0"

// IsSupported reports whether a version of pi is recent enough for pier.
func IsSupported(version string) bool { return atLeast(version, PinnedVersion) }

// Setup says where to look for pi and Node, and where to install them.
type Setup struct {
	// Pi is the user's choice, as a path or a name on PATH. It may be empty.
	Pi       string
	CacheDir string
	// Environ is the environment of pi and of the installers.
	Environ []string
	// Progress, if set, is told of what takes time, such as an installation.
	Progress io.Writer
}

// Runtime is a pi that can be run.
type Runtime struct {
	Pi string
	// Node runs Pi. It is empty if Pi is a program of its own or a wrapper.
	Node string
	// Pinned means that pier installed this pi.
	Pinned bool
}

// Command returns the command that runs pi, without arguments and without
// pier's secrets. PATH is left alone, so the agent's commands find the user's Node.
func (r Runtime) Command(piEnviron []string) *exec.Cmd {
	cmd := exec.Command(r.Pi)
	if r.Node != "" {
		cmd = exec.Command(r.Node, r.Pi)
	}
	cmd.Env = environ.WithoutSecrets(piEnviron)
	return cmd
}

// Package returns the folder of pi's npm package. It is empty for a wrapper.
func (r Runtime) Package() string {
	path, _ := filepath.EvalSymlinks(r.Pi) // empty if pi is gone
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if strings.HasSuffix(manifest(dir, "name"), "/pi-coding-agent") {
			return dir
		}
	}
	return ""
}

// Version returns pi's version without starting it. It is empty for a wrapper.
func (r Runtime) Version() string {
	if dir := r.Package(); dir != "" {
		return manifest(dir, "version")
	}
	return ""
}

func manifest(dir, field string) string {
	data, _ := os.ReadFile(filepath.Join(dir, "package.json")) // most folders have none
	return gjson.GetBytes(data, field).Str
}

// Find returns the user's choice of pi, else the one on PATH, else the pinned one.
func (s Setup) Find(ctx context.Context) (Runtime, error) {
	path, err := s.usersPi()
	if err != nil {
		return Runtime{}, err
	}
	if path == "" {
		return s.Pinned(ctx)
	}
	r := Runtime{Pi: path}
	if isNodeScript(path) {
		// A version manager keeps each Node beside the programs installed with it.
		r.Node, err = s.node(ctx, filepath.Join(filepath.Dir(path), "node"))
	}
	return r, err
}

func (s Setup) usersPi() (string, error) {
	if strings.ContainsRune(s.Pi, filepath.Separator) {
		path, err := filepath.Abs(s.Pi)
		if err == nil && !isProgram(path) && !isNodeScript(path) {
			err = fmt.Errorf("--pi %s is not a program", s.Pi)
		}
		return path, err
	}
	if s.Pi == "" {
		return first(s.onPath("pi")), nil
	}
	if path := first(s.onPath(s.Pi)); path != "" {
		return path, nil
	}
	return "", fmt.Errorf("--pi %s is not on PATH", s.Pi)
}

func first(list []string) string {
	if len(list) == 0 {
		return ""
	}
	return list[0]
}

// onPath returns every program of these names. Relative entries of PATH do not
// count: they would let a project's folder supply the program.
func (s Setup) onPath(names ...string) (found []string) {
	for _, name := range names {
		for _, dir := range filepath.SplitList(environ.Get(s.Environ, "PATH")) {
			if path := filepath.Join(dir, name); filepath.IsAbs(dir) && isProgram(path) {
				found = append(found, path)
			}
		}
	}
	return found
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// isNodeScript reports whether the file would run on whichever Node comes first
// on PATH, which may be too old.
func isNodeScript(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	line, _ := bufio.NewReader(file).ReadSlice('\n') // what was read is enough to tell
	return strings.TrimSpace(string(line)) == "#!/usr/bin/env node"
}

// atLeast compares the numbers of two versions, such as v22.19.0 and 22.19.
func atLeast(version, least string) bool {
	numbers := func(version string) []int {
		n := make([]int, 3)
		_, _ = fmt.Sscanf(strings.TrimPrefix(version, "v"), "%d.%d.%d", &n[0], &n[1], &n[2]) // what is missing is 0
		return n
	}
	return slices.Compare(numbers(version), numbers(least)) >= 0
}
