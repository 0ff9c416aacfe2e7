package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"testing"

	"github.com/pier/pier/internal/pitest"
	"github.com/pier/pier/internal/server"
	"github.com/pier/pier/internal/worker"
)

func TestMain(m *testing.M) {
	if err := withServer(func() { m.Run() }); err != nil {
		log.Fatal(err)
	}
}

// withServer gives the examples a server, in the variables that they read.
func withServer(run func()) error {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "pier-examples-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	w, err := pitest.Open(ctx, dir, worker.PinnedVersion)
	if err != nil {
		return err
	}
	defer w.Close()
	settings := filepath.Join(dir, "config.json")
	if err := os.WriteFile(settings, fmt.Appendf(nil, `{"deadlines":{"patienceMs":%d}}`, pitest.Patience.Milliseconds()), 0o600); err != nil {
		return err
	}
	s, err := server.Start(ctx, server.Options{DataDir: w.DataDir, CacheDir: w.CacheDir, Config: settings, Environ: w.Environ})
	if err != nil {
		return err
	}
	if err = errors.Join(os.Setenv("PIER_URL", s.URL()), os.Setenv("PIER_TOKEN", s.Token()), os.Setenv("PWD", w.Cwd)); err == nil {
		run()
	}
	return errors.Join(err, s.Close(ctx))
}
