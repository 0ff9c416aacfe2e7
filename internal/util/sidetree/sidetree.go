// Package sidetree knows where a project's worktrees lie: in a folder beside it.
package sidetree

import (
	"os"
	"path/filepath"
	"strings"
)

const suffix = ".worktrees"

// Holder returns the folder that holds the worktrees of a repository's working tree.
func Holder(top string) string { return top + suffix }

// Project returns the name of the worktree that holds a folder, and the same folder in the project.
// Both are "" if it is in none. The path must have no links.
func Project(dir string) (project, name string) {
	at := strings.LastIndex(dir, suffix+"/")
	if at < 0 {
		return "", ""
	}
	top := dir[:at]
	name, below, _ := strings.Cut(dir[at+len(suffix)+1:], "/")
	if info, err := os.Lstat(filepath.Join(Holder(top), name, ".git")); err != nil || !info.Mode().IsRegular() {
		return "", ""
	}
	return filepath.Join(top, below), name
}
