package approval

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/sandbox"
	"github.com/pier/pier/internal/sandbox/confine"
	"github.com/pier/pier/internal/util/shquote"
)

// This file confines a line that an extension's tool runs by itself.

// launcherLife is how long an unused launcher is kept. A tool may start its line again.
const launcherLife = 30 * 24 * time.Hour

// wrap returns a line that runs the given one in the sandbox. The walls and variables are in
// a launcher among pier's own files, since a tool shows its line, and so does the process list.
func (a *Approver) wrap(h *pi.Hook, ticket, line string) (string, error) {
	scope, err := a.scope(ticket)
	if err != nil {
		return "", err
	}
	if len(h.Shell.Args) == 0 {
		return "", errors.New("pi named no shell")
	}
	walls, environ := confine.Prepare(scope, h.Shell.Environ)
	launcher, err := storeLauncher(filepath.Join(h.BridgeDir(), "launchers"), launcherText(sandbox.Wrap(*walls, h.Shell.Args), h.Shell.Environ, environ))
	return "/bin/sh " + shquote.Word(launcher) + " " + shquote.Word(line), err
}

// launcherText is a script that turns one environment into another, and runs args with its own argument.
// It looks nothing up in PATH, which may lead into the project.
func launcherText(args, from, to []string) string {
	var text strings.Builder
	kept, words := map[string]bool{}, []string{"/usr/bin/env"}
	for _, pair := range to {
		name, _, _ := strings.Cut(pair, "=")
		if kept[name] = true; !slices.Contains(from, pair) {
			text.WriteString("export " + shquote.Word(pair) + "\n")
		}
	}
	for _, pair := range from {
		if name, _, _ := strings.Cut(pair, "="); !kept[name] {
			words = append(words, "-u", name)
		}
	}
	text.WriteString("exec")
	for _, word := range append(words, args...) {
		text.WriteString(" " + shquote.Word(word))
	}
	return text.String() + ` "$1"` + "\n"
}

func storeLauncher(dir, text string) (string, error) {
	entries, _ := os.ReadDir(dir) // it may not exist yet
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > launcherLife {
			_ = os.Remove(filepath.Join(dir, entry.Name())) // the next call tries again
		}
	}
	sum := sha256.Sum256([]byte(text))
	// Another call may be reading it just now.
	path, draft := filepath.Join(dir, fmt.Sprintf("%x", sum[:12])), filepath.Join(dir, rand.Text())
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	if err := os.WriteFile(draft, []byte(text), 0o600); err != nil {
		_ = os.Remove(draft) // there may be none
		return "", err
	}
	return path, os.Rename(draft, path)
}
