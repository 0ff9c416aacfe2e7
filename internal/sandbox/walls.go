package sandbox

import (
	"path/filepath"
	"strings"
)

// Access is what a confined command may do with a path and all below it.
type Access int

// The degrees of access. Names can be listed everywhere.
const (
	Hidden Access = iota
	Read
	Write
)

// Dotfiles stands for every hidden entry of a folder, as the last step of a path.
const Dotfiles = ".*"

// Walls say what a confined command can reach.
type Walls struct {
	// Paths are absolute, with links resolved. The longest that holds a file decides, and without one it is Hidden.
	Paths map[string]Access
	// Sockets hold the unix sockets that may be connected to, beside the session's own.
	Sockets []string
	// Closed holds the ports of this machine that may not be connected to.
	Closed []uint16
}

// At returns the access to a path.
func (w Walls) At(path string) Access {
	for ; ; path = filepath.Dir(path) {
		if access, named := w.Paths[path]; named || path == filepath.Dir(path) {
			return access
		}
		if access, named := w.Paths[filepath.Join(filepath.Dir(path), Dotfiles)]; named && filepath.Base(path)[0] == '.' {
			return access
		}
	}
}

// Throughout returns the least access to a path or anything below it.
func (w Walls) Throughout(path string) Access {
	least, inside := w.At(path), strings.TrimSuffix(path, "/")+"/"
	for other, access := range w.Paths {
		if strings.HasPrefix(other, inside) {
			least = min(least, access)
		}
	}
	return least
}
