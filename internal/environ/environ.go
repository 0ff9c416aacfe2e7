// Package environ reads and filters the environment that a child process is given.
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

// WithoutSecrets returns an environment for what the agent may have written.
func WithoutSecrets(pairs []string) []string {
	return slices.DeleteFunc(append([]string{}, pairs...), func(pair string) bool {
		return strings.HasPrefix(pair, "PIER_TOKEN=") || strings.HasPrefix(pair, "PIER_DB=")
	})
}
