package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/pier/pier/internal/pi/install"
	"github.com/pier/pier/internal/testkit/pitest"
)

const peerVersion = "0.9.3"

// tools holds the path of pier, and the folder that agegr/pi-web is installed in.
type tools struct{ pier, peer string }

func installTools(ctx context.Context) (tools, error) {
	pi, err := pitest.Install(ctx, install.PinnedVersion)
	if err != nil {
		return tools{}, err
	}
	cache, err := pitest.CacheDir()
	if err != nil {
		return tools{}, err
	}
	execute := func(args ...string) error {
		cmd := exec.CommandContext(ctx, "env", args...)
		cmd.Dir = filepath.Dir(cache)
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", args[1], err, output)
		}
		return nil
	}
	t := tools{pier: filepath.Join(cache, "bin", "pier-release"), peer: filepath.Join(cache, "pi-web-"+peerVersion)}
	if *binary != "" {
		t.pier, err = filepath.Abs(*binary)
	} else {
		err = execute("CGO_ENABLED=0", "go", "build", "-ldflags=-s -w", "-o", t.pier, "./cmd/pier")
	}
	if _, missing := os.Stat(t.peerProgram()); err == nil && missing != nil && !*alone {
		fmt.Fprintln(os.Stderr, "Installing agegr/pi-web into", t.peer)
		err = execute("PATH="+filepath.Dir(pi.Node)+":"+os.Getenv("PATH"),
			"npm", "install", "--prefix", t.peer, "--ignore-scripts", "--no-audit", "--no-fund", "@agegr/pi-web@"+peerVersion)
	}
	return t, err
}

func (t tools) peerProgram() string { return filepath.Join(t.peer, "node_modules", ".bin", "pi-web") }
