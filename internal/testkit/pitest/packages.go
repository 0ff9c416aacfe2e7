package pitest

import (
	"context"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gofrs/flock"
)

//go:embed subagents/package*.json editors/package*.json
var projects embed.FS

// Package makes the world's pi load one of the real packages in subagents/package.json.
func (w *World) Package(t testing.TB, name string) {
	t.Helper()
	if err := w.LoadPackage(filepath.Join(w.Modules(t, "subagents"), name)); err != nil {
		t.Fatal(err)
	}
}

// LoadPackage makes the world's pi load the package in a folder.
func (w *World) LoadPackage(dir string) error {
	path := filepath.Join(w.AgentDir, "settings.json")
	var settings map[string]any
	data, err := os.ReadFile(path)
	if err := errors.Join(err, json.Unmarshal(data, &settings)); err != nil {
		return err
	}
	packages, _ := settings["packages"].([]any)
	settings["packages"] = append(packages, dir)
	data, _ = json.Marshal(settings) // it was just decoded
	return os.WriteFile(path, data, 0o600)
}

// Subagents makes the world's pi load pi-subagents. It changes Environ, so it comes before anything that starts pi.
func (w *World) Subagents(t testing.TB) {
	t.Helper()
	w.Package(t, "pi-subagents")
	// Otherwise the model has to ask for the tool in a turn of its own.
	WriteFile(t, filepath.Join(w.AgentDir, "extensions", "subagent", "config.json"), `{"toolActivation":"eager"}`)
	// The package keeps its runs among the temporary files, where those of all tests would mix.
	others := slices.DeleteFunc(slices.Clone(w.Environ), func(v string) bool { return strings.HasPrefix(v, "TMPDIR=") })
	w.Environ = slices.Clip(append(others, "TMPDIR="+t.TempDir()))
}

// SubagentCall returns the line of a script that starts a child, which follows a script of its own.
func SubagentCall(background bool, childScript string) string {
	// The child's prompt puts a label before the task's first line.
	input, _ := json.Marshal(map[string]any{"agent": "delegate", "async": background, "task": "Follow this script.\n" + childScript})
	return "!tool subagent " + string(input)
}

// Modules returns the node_modules folder of an npm project beside this file, which it installs on first use.
func (w *World) Modules(t testing.TB, project string) string {
	t.Helper()
	dir, err := w.install(t.Context(), project)
	if err != nil {
		t.Fatalf("install %s: %v", project, err)
	}
	return filepath.Join(dir, "node_modules")
}

// Prepare builds pier and installs every npm project. Otherwise the first test to need one does, within its own deadlines.
func Prepare(ctx context.Context) error {
	return With(ctx, func(w *World) error {
		_, err := buildPier()
		for _, project := range []string{"subagents", "editors"} {
			if err == nil {
				_, err = w.install(ctx, project)
			}
		}
		return err
	})
}

// install returns a project's folder. It installs under another name first, so a folder that exists is complete.
func (w *World) install(ctx context.Context, name string) (string, error) {
	project, err := fs.Sub(projects, name)
	if err != nil {
		return "", err
	}
	locked, err := fs.ReadFile(project, "package-lock.json")
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(locked)
	dir := filepath.Join(w.CacheDir, fmt.Sprintf("%s-%x", name, sum[:4]))
	lock := flock.New(dir + ".lock")
	defer lock.Close()
	if err := lock.Lock(); err != nil {
		return "", err
	}
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return dir, err
	}
	partial := dir + ".partial"
	if err := errors.Join(os.RemoveAll(partial), os.CopyFS(partial, project)); err != nil {
		return "", err
	}
	// The shell finds the npm beside pi's Node. Installers need the user's own settings, such as a proxy.
	npm := exec.CommandContext(ctx, "sh", "-c", "exec npm ci --legacy-peer-deps --ignore-scripts --no-audit --no-fund --no-update-notifier")
	npm.Dir, npm.Env = partial, append(os.Environ(), "PATH="+filepath.Dir(w.Runtime.Node)+":"+os.Getenv("PATH"))
	if output, err := npm.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, output)
	}
	return dir, os.Rename(partial, dir)
}
