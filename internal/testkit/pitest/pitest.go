// Package pitest gives tests real pi, with a home of its own and the scripted
// model. Node and pi are installed on first use, by pier's own code, into
// .cache at the top of the repository.
package pitest

import (
	"context"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/pier/pier/internal/config"
	"github.com/pier/pier/internal/pi/install"
	"github.com/pier/pier/internal/pi/worker"
	"github.com/pier/pier/internal/scripted"
	"github.com/pier/pier/internal/util/family"
)

// Patience is a deadline that only a fault reaches, even on a loaded machine.
const Patience = 2 * time.Minute

// New returns a world with the pinned pi, which lasts as long as the test.
func New(t testing.TB) *World { return newForTest(t, install.PinnedVersion) }

// OldVersion is a pi that is too old for pier.
const OldVersion = "0.85.1"

// NewOld returns a world whose user has that pi.
func NewOld(t testing.TB) *World { return newForTest(t, OldVersion) }

func newForTest(t testing.TB, version string) *World {
	t.Helper()
	w, err := Open(t.Context(), t.TempDir(), version)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		// The pis of a pier that was killed are still ending, and would write to the folder as it is removed.
		if err := family.End(family.OwnerOf(w.DataDir).Owns, time.Second); err != nil {
			t.Error(err)
		}
		w.Close()
	})
	return w
}

// Context ends with the test, or after Patience.
func Context(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	t.Cleanup(cancel)
	return ctx
}

// Pool returns a pool that closes with the test. Its settings are the defaults
// with more patience, and then the changes.
func (w *World) Pool(t testing.TB, changes ...func(*config.Config)) *worker.Pool {
	settings := config.Default()
	settings.Deadlines.PatienceMs = config.Millis(Patience.Milliseconds())
	for _, change := range changes {
		change(settings)
	}
	pool := worker.NewPool(worker.Options{
		Setup: install.Setup{Pi: w.Runtime.Pi, CacheDir: w.CacheDir, Environ: w.Environ}, DataDir: w.DataDir,
		Settings: func() *config.Config { return settings },
	})
	t.Cleanup(pool.Close)
	return pool
}

// WriteFile writes a file, which can be run, and its folders.
func WriteFile(t testing.TB, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	// A child that another test forked now would hold the file open, and running it would fail with "text file busy".
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
}

// Extension installs one of the user's own extensions, from its JavaScript.
func (w *World) Extension(t testing.TB, name, source string) {
	t.Helper()
	WriteFile(t, filepath.Join(w.AgentDir, "extensions", name+".js"), source)
}

// Request waits for the model to get a request whose latest user message is the prompt.
func (w *World) Request(t testing.TB, prompt string) scripted.Request {
	t.Helper()
	request, err := w.Model.Await(Context(t), func(r scripted.Request) bool { return r.Prompt() == prompt })
	if err != nil {
		t.Fatalf("the model never got %q: %v", prompt, err)
	}
	return request
}

// Binary returns the path of pier, built from the present source.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := buildPier()
	if err != nil {
		t.Fatal(err)
	}
	return path
}
