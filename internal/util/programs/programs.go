// Package programs finds those that pier runs by itself, with the user's rights.
package programs

import (
	"os/exec"
	"path/filepath"
)

// Find returns the first program of that name on a search path that is trusted, or else the system's.
// An absolute name stands for itself.
func Find(name, searchPath string, trusted func(path string) bool) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	for _, dir := range filepath.SplitList(searchPath) {
		if path := filepath.Join(dir, name); filepath.IsAbs(path) && trusted(path) {
			if _, err := exec.LookPath(path); err == nil {
				return path
			}
		}
	}
	return filepath.Join("/usr/bin", name)
}
