package install

import (
	"cmp"
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/pier/pier/internal/util/environ"
)

const (
	oldestNode   = "22.19"
	nodePackage  = "nodejs>=" + oldestNode + ",<23"
	installLimit = 15 * time.Minute
)

//go:embed pinned/package.json pinned/package-lock.json
var pinned embed.FS

// Pinned returns pier's own copy of pi, which it installs on first use.
func (s Setup) Pinned(ctx context.Context) (Runtime, error) {
	project, err := fs.Sub(pinned, "pinned")
	if err != nil {
		return Runtime{}, err
	}
	return s.Install(ctx, PinnedVersion, project)
}

// Install returns the pi of an npm project that has a lock file, installing it if need be.
func (s Setup) Install(ctx context.Context, version string, project fs.FS) (Runtime, error) {
	lock, err := fs.ReadFile(project, "package-lock.json")
	if err != nil {
		return Runtime{}, err
	}
	node, err := s.node(ctx)
	if err != nil {
		return Runtime{}, err
	}
	sum := sha256.Sum256(lock)
	dir := filepath.Join(s.CacheDir, fmt.Sprintf("pi-%s-%x", version, sum[:4]))
	r := Runtime{Pi: filepath.Join(dir, "node_modules", ".bin", "pi"), Node: node, Pinned: true}
	return r, s.once(ctx, "pi "+version, dir, r.Pi, func(ctx context.Context) error {
		// npm runs on the first Node on PATH.
		withNode := s
		withNode.Environ = append(slices.Clip(s.Environ), "PATH="+filepath.Dir(node)+":"+environ.Get(s.Environ, "PATH"))
		npm := first(withNode.onPath("npm"))
		if npm == "" {
			return errors.New("npm is not on PATH: install it, or install pi yourself")
		}
		if err := os.CopyFS(dir, project); err != nil {
			return err
		}
		return withNode.run(ctx, dir, npm, "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier")
	})
}

func completeMark(dir string) string { return filepath.Join(dir, ".complete") }

func isInstalled(dir, program string) bool {
	_, err := os.Stat(completeMark(dir))
	return err == nil && isProgram(program)
}

// once fills dir unless that has been done. Of several piers one installs and
// the others wait, and what an interrupted installation left is thrown away.
func (s Setup) once(ctx context.Context, what, dir, program string, fill func(context.Context) error) (err error) {
	if isInstalled(dir, program) {
		return nil
	}
	defer func() {
		if err != nil {
			err = fmt.Errorf("install %s: %w", what, err)
		}
	}()
	ctx, cancel := context.WithTimeoutCause(ctx, installLimit, fmt.Errorf("not finished after %s", installLimit))
	defer cancel()
	if err := os.MkdirAll(s.CacheDir, 0o700); err != nil {
		return err
	}
	progress := cmp.Or(s.Progress, io.Discard)
	fmt.Fprintf(progress, "Installing %s into %s. This happens once.\n", what, dir)
	lock := flock.New(dir + ".lock")
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil || isInstalled(dir, program) {
		return err
	}
	began := time.Now()
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	if err := fill(ctx); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	fmt.Fprintf(progress, "Installed %s in %s.\n", what, time.Since(began).Round(time.Second))
	return os.WriteFile(completeMark(dir), nil, 0o600)
}

// run runs an installer. Its output is of interest only if it fails.
func (s Setup) run(ctx context.Context, dir, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = dir, s.Environ
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 2 * time.Second
	output, err := cmd.CombinedOutput()
	if err != nil {
		end := strings.ToValidUTF8(string(output[max(0, len(output)-1500):]), "")
		return fmt.Errorf("%s: %w\n%s", filepath.Base(program), err, strings.TrimSpace(end))
	}
	return nil
}
