package pi

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

//go:embed bridge/*.mjs
var bridgeFiles embed.FS

// BridgePath returns the extension that writeBridge puts in dir.
func BridgePath(dir string) string { return filepath.Join(dir, "bridge.mjs") }

// writeBridge puts the bridge's files in dir, or repairs them.
func writeBridge(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return fs.WalkDir(bridgeFiles, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		want, err := bridgeFiles.ReadFile(name)
		path := filepath.Join(dir, entry.Name())
		if have, _ := os.ReadFile(path); err != nil || bytes.Equal(have, want) {
			return err
		}
		// Another pi may be loading the file just now.
		draft := path + "." + rand.Text()
		if err := os.WriteFile(draft, want, 0o600); err != nil {
			_ = os.Remove(draft) // there may be none
			return err
		}
		return os.Rename(draft, path)
	})
}

// IsBridgeCommand reports whether one of pi's commands is the bridge's own.
func IsBridgeCommand(name string) bool { return name == "queue-steer-control" }

// IsHeadless reports whether pi, in that mode, has no person at a terminal.
func IsHeadless(mode string) bool { return mode != "" && mode != "tui" }

// BridgeDigest changes whenever the bridge does.
func BridgeDigest() string {
	hash := sha256.New()
	names, _ := fs.Glob(bridgeFiles, "bridge/*") // the pattern is valid
	for _, name := range names {
		content, _ := bridgeFiles.ReadFile(name) // it is embedded
		fmt.Fprintf(hash, "%s %d %s", name, len(content), content)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
