package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"testing"

	"github.com/pier/pier/internal/server"
	"github.com/pier/pier/internal/testkit/pitest"
)

func TestMain(m *testing.M) {
	ctx := context.Background()
	if err := pitest.With(ctx, func(w *pitest.World) error { return runWithServer(ctx, m, w) }); err != nil {
		log.Fatal(err)
	}
}

// runWithServer gives the examples a server, in the variables that they read.
func runWithServer(ctx context.Context, m *testing.M, w *pitest.World) error {
	settings := filepath.Join(w.Home, "config.json")
	if err := os.WriteFile(settings, fmt.Appendf(nil, `{"deadlines":{"patienceMs":%d}}`, pitest.Patience.Milliseconds()), 0o600); err != nil {
		return err
	}
	s, err := server.Start(ctx, server.Options{DataDir: w.DataDir, CacheDir: w.CacheDir, Config: settings, Environ: w.Environ})
	if err != nil {
		return err
	}
	if err = errors.Join(os.Setenv("PIER_URL", s.URL()), os.Setenv("PIER_TOKEN", s.Token()), os.Setenv("PWD", w.Cwd)); err == nil {
		m.Run()
	}
	return errors.Join(err, s.Close(ctx))
}
