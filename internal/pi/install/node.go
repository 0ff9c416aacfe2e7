package install

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
)

// node returns a Node that pi can run on: a preferred one, one on PATH, or conda-forge's.
func (s Setup) node(ctx context.Context, preferred ...string) (string, error) {
	for _, node := range append(preferred, s.onPath("node")...) {
		if s.isRecent(ctx, node) {
			return node, nil
		}
	}
	dir := filepath.Join(s.CacheDir, "node")
	node := filepath.Join(dir, "bin", "node")
	conda := first(s.onPath("micromamba", "mamba", "conda"))
	if conda == "" && !isInstalled(dir, node) {
		return "", fmt.Errorf("pi needs Node %s or later: install it from https://nodejs.org and put it on PATH", oldestNode)
	}
	return node, s.once(ctx, "Node from conda-forge", dir, node, func(ctx context.Context) error {
		return s.run(ctx, s.CacheDir, conda, "create", "--yes", "--quiet", "--prefix", dir,
			"--override-channels", "--channel", "conda-forge", nodePackage)
	})
}

// isRecent reports whether a Node is new enough. Node answers --version without starting its engine.
func (s Setup) isRecent(ctx context.Context, node string) bool {
	cmd := exec.CommandContext(ctx, node, "--version")
	cmd.Env = append(slices.Clip(s.Environ), "NODE_OPTIONS=")
	version, err := cmd.Output()
	return err == nil && atLeast(string(version), oldestNode)
}
