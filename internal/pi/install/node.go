package install

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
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

// isRecent reports whether a Node is new enough. Asking it would add a twentieth
// to every launch, so a yes is remembered until the file changes.
func (s Setup) isRecent(ctx context.Context, node string) bool {
	file, err := os.Stat(node)
	if err != nil {
		return false
	}
	identity := sha256.Sum256(fmt.Appendln(nil, node, file.Size(), file.ModTime().UnixNano(), oldestNode))
	note := filepath.Join(s.CacheDir, "recent-nodes", hex.EncodeToString(identity[:8]))
	if _, err := os.Stat(note); err == nil {
		return true
	}
	cmd := exec.CommandContext(ctx, node, "--print", "process.version + ' ' + process.execPath")
	cmd.Env = append(slices.Clip(s.Environ), "NODE_OPTIONS=")
	answer, err := cmd.Output()
	version, program, _ := strings.Cut(strings.TrimSpace(string(answer)), " ")
	if err != nil || !atLeast(version, oldestNode) {
		return false
	}
	// A version manager's launcher may choose another Node tomorrow.
	if ran, err := os.Stat(program); err == nil && os.SameFile(file, ran) {
		_ = errors.Join(os.MkdirAll(filepath.Dir(note), 0o700), os.WriteFile(note, nil, 0o600)) // or it is asked again
	}
	return true
}
