package pitest

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gofrs/flock"

	"github.com/pier/pier/internal/pi/install"
	"github.com/pier/pier/internal/scripted"
)

// World is a user's machine in a folder.
type World struct {
	Model   *scripted.Model
	Runtime install.Runtime
	// Home holds AgentDir, which is pi's, and DataDir, which is pier's default. Cwd is an empty project.
	Home, AgentDir, DataDir, Cwd string
	// CacheDir is shared by all worlds.
	CacheDir string
	// Environ is the whole environment for pi and pier. It holds no key of the
	// user's, and its PATH begins with this pi and its Node.
	Environ []string
}

// Open makes a world in dir, with install.PinnedVersion or OldVersion of pi.
func Open(ctx context.Context, dir, version string) (*World, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	home := filepath.Join(dir, "home")
	w := &World{
		Home: home, AgentDir: filepath.Join(home, ".pi", "agent"), DataDir: filepath.Join(home, ".local", "share", "pier"),
		Cwd: filepath.Join(dir, "project"),
	}
	if w.CacheDir, err = CacheDir(); err != nil {
		return nil, err
	}
	if w.Runtime, err = Install(ctx, version); err != nil {
		return nil, err
	}
	w.Environ = []string{
		"HOME=" + home, "LANG=C.UTF-8", "TMPDIR=" + os.TempDir(),
		"PATH=" + strings.Join([]string{filepath.Dir(w.Runtime.Pi), filepath.Dir(w.Runtime.Node), os.Getenv("PATH")}, ":"),
		"PI_CODING_AGENT_DIR=" + w.AgentDir, "PI_OFFLINE=1", "PIER_CACHE_DIR=" + w.CacheDir,
	}
	w.Environ = slices.Clip(w.Environ) // each append makes a copy
	if w.Model, err = scripted.Start(scripted.Options{}); err != nil {
		return nil, err
	}
	if err := errors.Join(w.Model.WriteAgentDir(w.AgentDir), os.MkdirAll(w.Cwd, 0o700)); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// With lends a world with the pinned pi to code that has no test to clean up after it.
func With(ctx context.Context, use func(*World) error) error {
	dir, err := os.MkdirTemp("", "pier-test-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	w, err := Open(ctx, dir, install.PinnedVersion)
	if err != nil {
		return err
	}
	defer w.Close()
	return use(w)
}

// Close stops the model.
func (w *World) Close() { _ = w.Model.Close() }

//go:embed oldest/package.json oldest/package-lock.json
var oldest embed.FS

// Install returns install.PinnedVersion or OldVersion of pi.
func Install(ctx context.Context, version string) (install.Runtime, error) {
	cache, err := CacheDir()
	if err != nil {
		return install.Runtime{}, err
	}
	// Installers need the user's own settings, such as a proxy.
	setup := install.Setup{CacheDir: cache, Environ: os.Environ(), Progress: os.Stderr}
	if version == install.PinnedVersion {
		return setup.Pinned(ctx)
	}
	project, err := fs.Sub(oldest, "oldest")
	if err != nil {
		return install.Runtime{}, err
	}
	return setup.Install(ctx, version, project)
}

// root returns the top of the repository that holds the working folder.
var root = sync.OnceValues(func() (string, error) {
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("find the repository: %w", err)
	}
	file := strings.TrimSpace(string(module))
	if file == os.DevNull {
		return "", errors.New("the working folder is not in the repository")
	}
	return filepath.Dir(file), nil
})

// CacheDir returns the folder for what tests install and build.
func CacheDir() (string, error) {
	top, err := root()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(top, ".cache")
	return dir, os.MkdirAll(dir, 0o700)
}

// buildPier builds pier and returns its path. Other packages' tests may be running
// that binary: go build leaves it alone if it is up to date.
var buildPier = sync.OnceValues(func() (string, error) {
	cache, err := CacheDir()
	if err != nil {
		return "", err
	}
	path := filepath.Join(cache, "bin", "pier")
	lock := flock.New(filepath.Join(cache, "bin.lock"))
	defer lock.Close()
	if err := lock.Lock(); err != nil {
		return "", err
	}
	build := exec.Command("go", "build", "-buildvcs=false", "-o", path, "./cmd/pier")
	build.Dir = filepath.Dir(cache)
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build pier: %w\n%s", err, output)
	}
	return path, nil
})
