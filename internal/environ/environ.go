// Package environ reads the environment that a child process is given.
package environ

import (
	"slices"
	"strings"
)

// Get returns a variable's last setting, which is the one that the child sees.
func Get(pairs []string, name string) string {
	for _, pair := range slices.Backward(pairs) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}
